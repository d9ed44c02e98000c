"""A manifest and a lock to one result for each skill. Start with `resolver.py`."""
