"""Reads a well-known index: draft 0.2.0, or the older form that has no `$schema`. Pure."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from skillsync.content.limits import MAX_LISTED
from skillsync.errors import ContentError
from skillsync.sources.web.spec import is_id

INDEX_PATHS = (".well-known/agent-skills/index.json", ".well-known/skills/index.json")
SKILL_MD, ARCHIVE, FILES = "skill-md", "archive", "files"

_SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"


class Listed(NamedTuple):
    """What a field lacks is found when the skill is read, so that it stops no other."""

    type: str
    description: str
    url: str
    digest: str
    files: tuple[str, ...]
    is_repeated: bool = False


class Listing(NamedTuple):
    url: str  # that the others are relative to
    skills: Mapping[str, Listed]
    skipped: Mapping[str, str]  # why, by name


def parse_index(data: bytes, url: str) -> Listing:
    try:
        index = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise _bad(url, f"it is not valid JSON: {error}") from None
    if not (isinstance(index, dict) and isinstance(index.get("skills"), list)):
        raise _bad(url, "it has no list of `skills`")
    if len(index["skills"]) > MAX_LISTED:
        raise _bad(url, f"it lists more than {MAX_LISTED:,} skills")
    is_older = "$schema" not in index
    if not is_older and index["$schema"] != _SCHEMA:
        raise _bad(url, f"its `$schema` is `{str(index['$schema'])[:200]}`, and not {_SCHEMA}")

    skills: dict[str, Listed] = {}
    skipped = {}
    for number, fields in enumerate(index["skills"], 1):
        name = _text(fields, "name")
        if not is_id(name):
            skipped[f"entry {number}"] = "it has no usable name"
        elif name in skills:
            skills[name] = skills[name]._replace(is_repeated=True)
        elif is_older:
            skills[name] = _listed(FILES, fields)
        elif (type := _text(fields, "type")) in (SKILL_MD, ARCHIVE):
            skills[name] = _listed(type, fields)
        else:
            skipped[name] = f"its type `{type}` is unknown"
    return Listing(url, skills, skipped)


def _listed(type: str, fields: Mapping[str, Any]) -> Listed:
    files = fields.get("files")
    are_paths = isinstance(files, list) and all(isinstance(path, str) for path in files)
    texts = (_text(fields, key) for key in ("description", "url", "digest"))
    description, url, digest = texts
    return Listed(type, description, url, digest, tuple(files or ()) if are_paths else ())


def _text(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def _bad(url: str, problem: str) -> ContentError:
    shown = url.partition("?")[0]
    return ContentError(f"{shown}: {problem}", hint="tell its publisher", code="bad-index")
