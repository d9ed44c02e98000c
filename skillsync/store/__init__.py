"""A pin's checked content, from the cache, an installed copy or its source."""
