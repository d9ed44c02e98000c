"""Finds a site's index, and downloads a skill that it lists: all of it, checked, or none."""

import re
from collections.abc import Callable
from functools import partial
from urllib.parse import quote, urljoin

from skillsync.content.archive import clean_name
from skillsync.content.limits import MAX_INDEX, check_totals
from skillsync.content.listing import digest
from skillsync.content.paths import SKILL_FILE, check_layout, is_dropped
from skillsync.content.tree import File, Unchecked
from skillsync.errors import (
    ContentError,
    DigestError,
    NotFoundError,
    SourceError,
    suggestion,
)
from skillsync.sources.web.archives import open_archive
from skillsync.sources.web.downloads import DeniedError, Downloads, is_web_page
from skillsync.sources.web.index import FILES, INDEX_PATHS, SKILL_MD, Listed, Listing, parse_index
from skillsync.sources.web.spec import IndexedSkill, OnTheWeb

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
