"""A CycloneDX 1.6 bill of materials. It has no time or serial number, so it is reproducible."""

from collections.abc import Mapping
from typing import Any

from skillsync import __version__
from skillsync.formats.entry import Entry, Lock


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
