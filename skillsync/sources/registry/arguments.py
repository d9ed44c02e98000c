"""Moved to `spec.py`."""

from skillsync.sources.registry.spec import parse_skill as parse_skill
