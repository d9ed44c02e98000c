"""The git repository that a project lives in."""

from pathlib import Path

from skillsync.content.folder import is_present


def checkout_root(root: Path) -> Path | None:
    return next((p for p in (root, *root.parents) if is_present(p / ".git")), None)
