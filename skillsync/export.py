"""A lock as documents for other people: a bill of materials, and licence notices. Pure."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

from skillsync import __version__
from skillsync.content.licences import Terms, in_words
from skillsync.escape import one_line
from skillsync.formats.entry import Entry, Lock

# JOINED export.cyclonedx:
# A CycloneDX 1.6 bill of materials. It has no time or serial number, so it is reproducible.


def bill_of_materials(lock: Lock, licences: Mapping[str, str]) -> dict[str, Any]:
    tool = {"type": "application", "name": "skillsync", "version": __version__}
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {"tools": {"components": [tool]}},
        "components": [_component(name, lock[name], licences[name]) for name in sorted(lock)],
    }


def _component(name: str, entry: Entry, licence: str) -> dict[str, Any]:
    facts = {
        "source": str(entry.source),
        "revision": entry.revision,
        "published": entry.published,
        "collection": entry.collection,
        "upstream": entry.before_patch,
        "patch": entry.patch,
    }
    fields = {
        "type": "library",
        "bom-ref": f"skill:{name}",
        "name": name,
        "version": entry.tag or entry.revision or entry.short_revision,
        "description": entry.description,
        "scope": "excluded" if entry.targets == () else "required",
        "hashes": [{"alg": "SHA-256", "content": entry.listing.content.removeprefix("sha256:")}],
        "licenses": licence and [{"expression": licence}],
        "purl": entry.source.package_url(entry.revision),
        "pedigree": entry.patch and {"patches": [{"type": "unofficial"}]},
        "properties": [{"name": f"skillsync:{key}", "value": x} for key, x in facts.items() if x],
    }
    return {key: value for key, value in fields.items() if value}


# JOINED export.notices:
# The licence texts of the vendored skills. One that several skills share is given once.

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
