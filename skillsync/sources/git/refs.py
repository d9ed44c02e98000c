"""What can be told of a branch, tag or commit id from its spelling."""

import re

from skillsync.errors import UsageError

HEAD = "HEAD"
RANGE = "semver:"  # starts a request for a range of versions. No ref can hold a colon

_BAD_REF = re.compile(r"^[-+/]|[\s~^:?*\[\\]|\.\.|@\{|/$|//")
_COMMIT = re.compile(r"[0-9a-f]{40}")


def is_ref(text: str) -> bool:
    return bool(text) and text.isprintable() and not _BAD_REF.search(text)


def check_ref(ref: str) -> str:
    if not is_ref(ref):
        raise UsageError(f"`{ref}` is not a branch, tag or commit id")
    return ref


def range_in(requested: str) -> str | None:
    return requested.removeprefix(RANGE) if requested.startswith(RANGE) else None


def is_branch_or_tag(full_name: str) -> bool:
    return full_name == HEAD or full_name.startswith(("refs/heads/", "refs/tags/"))


def is_commit_id(text: str) -> bool:
    return _COMMIT.fullmatch(text) is not None


def may_be_commit_id(ref: str) -> bool:
    """Whether git would try this as a commit id, whole or abbreviated."""
    return re.fullmatch(r"[0-9a-fA-F]{4,40}", ref) is not None


def names_another_commit(ref: str, commit: str) -> bool:
    """If it is read as an id. Only the repository can say whether it is a name instead."""
    return may_be_commit_id(ref) and not commit.startswith(ref.lower())
