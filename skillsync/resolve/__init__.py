"""A manifest and a lock to a new lock."""
