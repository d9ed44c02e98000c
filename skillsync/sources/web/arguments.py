"""A URL on the command line. One that could be a repository's is that, if git can read it."""

import re
from dataclasses import replace

from skillsync.errors import UsageError
from skillsync.sources.client import Argument, Place
from skillsync.sources.git.arguments import parse_repository, read_page
from skillsync.sources.source import Source, Want
from skillsync.sources.web.spec import (
    INDEX_PREFIX,
    Index,
    OnTheWeb,
    check_url,
    is_archive_url,
    web_archive,
)

_WELL_KNOWN = re.compile(
    r"(?P<site>.*?)/\.well-known/(agent-skills|skills)"
    r"(/index\.json|/(?P<id>[^/]+?)(/SKILL\.md)?)?/?"
)


def parse_url(argument: Argument) -> Place | None:
    if source := _plainly_on_the_web(argument.text):
        refuse_revision(argument)
        whole = source.surroundings
        if whole is None:
            return Place(Want(source), source.label)
        return Place(Want(whole), whole.label, skills=(source.label,))
    has_revision = argument.revision is not None or argument.range is not None
    if not has_revision and (source := _perhaps_on_the_web(argument.text.rstrip("/"))):
        others = [Place(Want(source), source.label)]
        if isinstance(source, Index) and source.url != source.origin:
            remark = f"{source.url} has no index of skills, so that of {source.origin} is used"
            others.append(Place(Want(Index(source.origin)), source.origin, remarks=(remark,)))
        return replace(parse_repository(argument), otherwise=tuple(others))
    return None


def refuse_revision(argument: Argument) -> None:
    if argument.revision is not None or argument.range is not None:
        raise UsageError(f"`{argument.text}` is on the web, so it has no revision or ref")


def _plainly_on_the_web(text: str) -> Source | None:
    prefix, _, rest = text.partition(":")
    is_as_locked = prefix in (OnTheWeb.kind, INDEX_PREFIX) and rest.startswith("http")
    url, _, within = (rest if is_as_locked else text).partition("#")
    if not url.startswith(("https://", "http://")):
        return None
    if prefix == INDEX_PREFIX:
        return Index(check_url(url)).below(within) if within else Index(check_url(url))
    if is_as_locked:
        return web_archive(url, within)
    page = read_page(url)
    if page and re.search(r"/raw[/.]", url) and is_archive_url(url):
        return web_archive(url, within)
    if page and (page.is_a_view or page.url == url):
        return None
    # A repository can be called `name.skill`.
    may_be_a_repository = url.lower().endswith(".skill") and not page
    if is_archive_url(url.partition("?")[0]) and not may_be_a_repository:
        return web_archive(url, within)
    if not page and (match := _WELL_KNOWN.fullmatch(url)):
        index, id = Index(check_url(match["site"])), match["id"] or within
        return index.below(id) if id else index
    return None


def _perhaps_on_the_web(url: str) -> Source | None:
    if not re.fullmatch(r"https?://[^#?@]+", url) or url.endswith(".git") or read_page(url):
        return None
    try:
        return web_archive(url) if is_archive_url(url) else Index(check_url(url))
    except UsageError:
        return None
