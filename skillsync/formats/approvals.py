"""`skills.approvals`: what a person has read.

The text is sorted, with a table for each record, so that git can merge approvals of different
skills.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from skillsync.errors import UsageError
from skillsync.formats import toml_text
from skillsync.formats.names import SKILL
from skillsync.formats.toml_text import quote, quote_key, quote_value
from skillsync.limits import MIB

APPROVALS_FILE = "skills.approvals"
MAX_APPROVALS = 16 * MIB
VERSION = 1
PROJECT = "skills.toml"  # the name under which the policy, targets and collections are approved

_HEADER = "# What people have read. Change it with `skillsync approve`."
_HASH = re.compile(r"sha256:[0-9a-f]{64}")


class Approval(NamedTuple):
    """One record. Its texts are untrusted."""

    name: str  # a skill, the path of one outside the lock, or `skills.toml`
    hash: str
    who: str = ""
    note: str = ""
    source: str = ""  # of a locked skill
    # For `skills.toml`, what was checked out, which makes each such record new. In a lock, a commit
    # of the followed project that has the record.
    commit: str = ""

    @property
    def statement(self) -> tuple[str, str, str]:
        """Who has approved what, whenever and with whatever note."""
        return self.name, self.hash, self.who


def record_name(skill: str) -> str:
    """Keep a skill that is called `skills.toml` apart from the project's own record."""
    return SKILL + skill if skill == PROJECT else skill


def path_name(label: str) -> str:
    """Return the name under which a path is approved. It has a slash, unlike a locked skill's."""
    return label if "/" in label else f"./{label}"


def load_approvals(file: Path, filename: str = APPROVALS_FILE) -> tuple[Approval, ...]:
    return parse_approvals(toml_text.read_text(file, MAX_APPROVALS) or "", filename)


def parse_approvals(text: str, filename: str = APPROVALS_FILE) -> tuple[Approval, ...]:
    data = toml_text.parse(text, filename, "run `skillsync lock` to merge the two sides")
    if not data:
        return ()
    version = data.get("version")
    if type(version) is int and version > VERSION:
        message = f"{filename} has a newer format than version {VERSION}"
        raise UsageError(message, hint="upgrade skillsync")
    if type(version) is not int or version != VERSION:
        raise UsageError(f"{filename} has no valid `version`", hint=f"write version = {VERSION}")
    toml_text.table(data, filename, ("version", "approvals"))
    approvals = []
    for name, records in toml_text.table(
        data.get("approvals", {}), f"{filename}: `approvals`"
    ).items():
        if not isinstance(records, list):
            hint = f"start each record with [[approvals.{quote_key(name)}]]"
            raise UsageError(f"{filename}: {name} must be a list of tables", hint=hint)
        approvals += [_read_record(name, record, f"{filename}: {name}") for record in records]
    return tuple(dict.fromkeys(approvals))


def render_approvals(approvals: Iterable[Approval]) -> str:
    lines = [_HEADER, f"version = {VERSION}"]
    for approval in sorted(set(approvals)):
        lines += ["", f"[[approvals.{quote_key(approval.name)}]]"]
        lines += [f"{key} = {quote(value)}" for key, value in _fields(approval).items()]
    return "\n".join(lines) + "\n"


def read_followed_approvals(value: object) -> tuple[Approval, ...]:
    """Read the `approvals` of a collection in a lock."""
    approvals = []
    for name, record in toml_text.table(value, "`approvals`").items():
        approvals.append(_read_record(name, record, f"the approval of {name}"))
    return tuple(sorted(approvals))


def render_followed_approvals(approvals: Iterable[Approval]) -> list[str]:
    lines = []
    for approval in approvals:
        lines.append(f"approvals.{quote_key(approval.name)} = {quote_value(_fields(approval))}")
    return lines


def _fields(approval: Approval) -> dict[str, str]:
    return {key: value for key, value in approval._asdict().items() if value and key != "name"}


def _read_record(name: str, value: object, what: str) -> Approval:
    fields = toml_text.table(value, what, Approval._fields[1:])
    for key, text in fields.items():
        if not isinstance(text, str):
            raise UsageError(f"{what}: `{key}` must be a string")
    if not _HASH.fullmatch(fields.get("hash", "")):
        raise UsageError(f"{what}: `hash` must be a SHA-256 hash", hint="delete that record")
    if not fields.get("who", "").strip():
        raise UsageError(f"{what}: `who` must name someone")
    return Approval(name, **fields)
