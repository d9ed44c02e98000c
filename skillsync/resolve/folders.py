"""Which skills are on offer, which folder each gets, and which of several with one name. Pure."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from skillsync.content.frontmatter import is_spec_name
from skillsync.content.paths import composed, is_folder_name
from skillsync.errors import ContentError
from skillsync.formats.entry import Entry
from skillsync.sources.source import Source

if TYPE_CHECKING:
    from skillsync.sources.client import Member

_NOT_FOR_USE = frozenset(
    {
        *("node_modules", "site-packages", ".venv", "venv", "__pypackages__"),
        *("test", "tests", "__tests__", "testdata", "test-data", "test_data"),
        *("fixtures", "__fixtures__", "test-fixtures", "test_fixtures"),
    }
)


def folder_name(own_name: str, source: Source) -> str:
    """The name in the front matter if it is a valid one, else the source's, else nothing."""
    if is_spec_name(own_name) and is_folder_name(own_name):
        return composed(own_name)
    return composed(source.usual_name) if is_folder_name(source.usual_name) else ""


def check_member_name(name: str, own_name: str, entry: Entry) -> None:
    """A member cannot choose its key, or it could pass a pattern that is meant for another.

    A patch may change the name in the front matter, but then the manifest has the key.
    """
    if not entry.collection or entry.patch:
        return
    true_name = folder_name(own_name, entry.source)
    if name != true_name:
        raise ContentError(
            f"the collection {entry.collection} would call this skill `{true_name}`",
            hint="the lock was edited; `skillsync update` finds the collection's members",
            code="false-field",
        )


def are_copies(entries: Iterable[Entry]) -> bool:
    return len({entry.upstream for entry in entries}) == 1


def plainness(source: Source) -> tuple[bool, int, str]:
    """Least for the likeliest original of equal copies: `skills/x`, not `.claude/skills/x`."""
    path = source.label
    is_hidden = re.search(r"(^|/)\.[^./]", path) is not None
    return is_hidden, path.count("/"), path


def is_set_aside(place: Source, skill: Source) -> bool:
    """Whether a skill below a place is test data or a dependency's, and no one's to install."""
    above = (place.path_to(skill) or ".").lower().split("/")[:-1]
    for parent, folder in zip(["", *above], above, strict=False):
        is_a_category = parent == "skills" and folder in ("test", "tests")
        if folder in _NOT_FOR_USE and not is_a_category:
            return True
    return False


def listed_name(member: "Member") -> str:
    """For a registry's skill, a guess until it is read."""
    usual = folder_name(member.name or member.title, member.want.source)
    return member.folder or usual or member.path
