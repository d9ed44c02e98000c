"""`skills.approvals`: what a person has read."""

from typing import NamedTuple

APPROVALS_FILE = "skills.approvals"


class Approval(NamedTuple):
    """One record. Its texts are untrusted."""

    name: str  # a skill, the path of one outside the lock, `collection:NAME` or `skills.toml`
    hash: str
    who: str
    note: str = ""
    source: str = ""  # of a locked skill
    commit: str = ""  # what was checked out; only for a collection or `skills.toml`
