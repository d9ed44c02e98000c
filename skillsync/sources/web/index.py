"""Reads a well-known index: draft 0.2.0, or the older form that has no `$schema`. Pure."""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote, urljoin

from skillsync.content.archive import clean_name
from skillsync.content.paths import SKILL_FILE, check_layout, is_dropped
from skillsync.content.tree import File, Unchecked, digest
from skillsync.errors import (
    ContentError,
    DigestError,
    NotFoundError,
    SourceError,
    suggestion,
)
from skillsync.limits import MAX_INDEX, MAX_LISTED, check_totals
from skillsync.sources.web.downloads import DeniedError, Downloads, is_web_page, open_archive
from skillsync.sources.web.spec import IndexedSkill, OnTheWeb, is_id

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


# JOINED sources.web.indexed:
# Finds a site's index, and downloads a skill that it lists: all of it, checked, or none.

_MAY_BE_A_PAGE = r"(?i)htm|templ|\.(tpl|tmpl|j2|jinja2?|hbs|ejs|erb|njk|liquid|mustache|twig|php)$"


def find_index(downloads: Downloads, site: OnTheWeb) -> Listing:
    """Under the site's path alone, or an outage there would bring in the skills of the root.

    The URL may also be the index's own.
    """
    places = [site.url] if site.url.endswith(".json") else [f"{site.url}/{x}" for x in INDEX_PATHS]
    denials = []
    for url in places:
        try:
            download = downloads.get(site, url, most=MAX_INDEX)
        except NotFoundError:
            continue
        except DeniedError as denial:
            denials.append(denial)
            continue
        if not is_web_page(download.data):
            return parse_index(download.data, download.url)
    if denials:
        raise denials[0]
    hint = "" if site.url == site.origin else f"if the index is at the root, write {site.origin}"
    raise NotFoundError(f"{site.url} has no {' or '.join(INDEX_PATHS)}", hint=hint)


def look_up(index: Listing, skill: IndexedSkill) -> Listed:
    if skill.id in index.skills:
        return index.skills[skill.id]
    if skill.id in index.skipped:
        message = f"{skill.url} lists `{skill.id}`, but {index.skipped[skill.id]}"
        raise ContentError(message, code="bad-index")
    hint = suggestion(skill.id, index.skills)
    raise NotFoundError(f"the index of {skill.url} has no skill `{skill.id}`", hint=hint)


def download_skill(downloads: Downloads, index: Listing, skill: IndexedSkill) -> Unchecked:
    listed, get = look_up(index, skill), partial(_get_listed, downloads, index, skill)
    if listed.is_repeated:
        raise ContentError(f"the index lists `{skill.id}` twice", code="bad-index")
    if listed.type == FILES:
        paths = [clean_name(path) for path in listed.files]
        return _from_files(paths, lambda path: get(quote(f"./{skill.id}/{path}", errors="replace")))
    if not listed.url:
        raise ContentError("its entry in the index has no `url`", code="bad-index")
    data = get(listed.url)
    if listed.digest.lower() != digest(data):
        raise DigestError(
            "the download does not match the index's SHA-256 digest",
            details=[f"expected  {listed.digest[:80] or '(none)'}", f"actual    {digest(data)}"],
            hint="try again; if it persists, tell the skill's publisher",
        )
    if listed.type == SKILL_MD:
        return Unchecked([File(SKILL_FILE, data)])
    return open_archive(data).read(".")


def _from_files(paths: list[str], get: Callable[[str], bytes]) -> Unchecked:
    if not paths:
        raise ContentError("its entry in the index has no list of `files`", code="bad-index")
    wanted = [path for path in dict.fromkeys(paths) if not is_dropped(path)]
    check_totals(len(wanted))
    check_layout(wanted)
    files, size = [], 0
    for path in wanted:
        data = get(path)
        if is_web_page(data) and not re.search(_MAY_BE_A_PAGE, path):
            raise SourceError(f"the index lists `{path}`, and the site answers with a web page")
        size += len(data)
        check_totals(len(wanted), size)
        files.append(File(path, data))
    return Unchecked(files, list(filter(is_dropped, paths)))


def _get_listed(downloads: Downloads, index: Listing, skill: IndexedSkill, link: str) -> bytes:
    try:
        return downloads.get(skill, urljoin(index.url, link), index.url).data
    except NotFoundError as error:  # the skill is not gone: its publication is broken
        message = f"the index lists a file that is missing: {error.message}"
        raise SourceError(message, hint="tell the skill's publisher") from None
    except ValueError:
        raise ContentError("its `url` in the index is no URL", code="bad-index") from None
