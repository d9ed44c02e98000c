"""The skills that a skill expects to find beside itself."""

import re
from collections.abc import Mapping

_CLIMB = re.compile(
    rb"(?P<link>\]\()?(?<![\w./])(?P<up>(?:\.\./){1,9})(?P<name>\w[\w.-]{0,99})/"
    rb"(?P<part>SKILL\.md|references/|scripts/|assets/)?"
)


def find_siblings(files: Mapping[str, bytes]) -> list[str]:
    """The folders that its pages link to, or name a part of, one step above the skill's own."""
    names = set()
    for path, data in files.items():
        if not (path.lower().endswith(".md") and b"../" in data):
            continue
        for match in _CLIMB.finditer(data):
            leads_beside = match["up"].count(b"/") == path.count("/") + 1
            if leads_beside and (match["link"] or match["part"]):
                names.add(match["name"].decode())
    return sorted(names)
