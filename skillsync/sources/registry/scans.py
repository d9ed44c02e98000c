"""Moved to `replies.py`."""

from skillsync.sources.registry.replies import Scan as Scan
