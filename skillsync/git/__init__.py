"""Runs the system's git and reads its objects. It knows nothing of skills."""
