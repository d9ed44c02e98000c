"""Re-exports for code that still imports from here. Import from `clones` instead."""

from skillsync.git.clones import Scratch, find_ignored, list_tracked

__all__ = ["Scratch", "find_ignored", "list_tracked"]
