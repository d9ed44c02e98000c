"""Re-exports for code that still imports from here. Import from the modules below instead."""

from skillsync.content.lint import OFF_SPEC, Notice, Oddity
from skillsync.content.secrets import HEAD_SIZE, is_secret
from skillsync.content.tree import find_siblings

__all__ = ["HEAD_SIZE", "OFF_SPEC", "Notice", "Oddity", "find_siblings", "is_secret"]
