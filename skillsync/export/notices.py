"""The licence texts of the vendored skills. One that several skills share is given once."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from skillsync.content.licences import Terms, in_words
from skillsync.formats.entry import Entry, Lock
from skillsync.visible import one_line

_RULE = "=" * 80
_NO_TEXT = "Its source has no licence file at this pin."
_UNREAD = "(This file is empty, too large, private, or a link that is not followed.)"


def notices(lock: Lock, terms: Mapping[str, Terms]) -> Iterator[str]:
    groups: dict[tuple[tuple[str, bytes], ...], list[str]] = {}
    for name in sorted(terms):
        files = tuple((posixpath.basename(path), x) for path, x in terms[name].files.items())
        groups.setdefault(files, []).append(name)

    yield "Licence notices for the agent skills that are vendored in this project"
    for files, names in groups.items():
        yield from ("", _RULE)
        for name in names:
            yield from _about(name, lock[name], terms[name])
        yield _RULE
        if not files:
            yield from ("", _NO_TEXT)
        for filename, data in files:
            text = data.decode("utf-8-sig", errors="replace").strip("\r\n") or _UNREAD
            yield from ("", f"--- {filename} ---", "", *re.split(r"\r\n|[\r\n\f]", text))


def _about(name: str, entry: Entry, terms: Terms) -> Iterator[str]:
    licence = terms.licence
    facts = {
        "source": str(entry.source),
        "revision": " ".join(filter(None, (entry.tag, entry.revision))),
        "licence": in_words(licence),
        "stated": "" if terms.stated == licence else one_line(terms.stated, 2000),
        "modified": "yes, by a patch" if entry.patch else "",
    }
    yield name
    yield from (f"  {key:<8}  {value}" for key, value in facts.items() if value)
