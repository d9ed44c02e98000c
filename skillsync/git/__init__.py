"""Runs the system's git: to fetch from a remote, to read objects, and to ask about local files."""
