"""How an archive, a SKILL.md or a site's index is written in a manifest, a lock or a command.

None has revisions, so the content is the pin.

This module implements `kinds.Kind`. Every command imports it, so slow imports are in functions.
"""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Final

from skillsync.content.paths import is_skill_file
from skillsync.errors import SkillsyncError, SourceError, UsageError
from skillsync.sources.registry.tables import Registries, Registry
from skillsync.sources.source import (
    Fields,
    Request,
    Source,
    Version,
    clean_path,
    path_from,
    refuse_credentials,
    without_defaults,
)

if TYPE_CHECKING:
    from skillsync.sources.client import Argument, Place


NAME = "url"
INDEX_PREFIX = "well-known"
KEYS: tuple[str, ...] = ("url", "id", "path")
COLLECTION_KEYS: tuple[str, ...] = ("url", "path")
LOCK_PREFIXES: tuple[str, ...] = (NAME, INDEX_PREFIX)

ARCHIVE_SUFFIX = r"(?i)\.(zip|skill|tar\.gz|tgz)$"

_URL = r"https?://([\w.-]+|\[[\w:]+\])(:\d+)?(/[^\s#\\]*)?"

_WELL_KNOWN = (
    r"(?P<site>.*?)/\.well-known/(agent-skills|skills)"
    r"(/index\.json|/(?P<id>[^/]+?)(/SKILL\.md)?)?/?"
)


class WebSource(Source):
    """A source that is downloaded from a URL."""

    kind = NAME

    def __init__(self, url: str) -> None:
        self.url: Final = url

    @property
    def identity(self) -> str:
        from skillsync.sources.addresses import repository_identity

        prefix, _, rest = str(self).partition(":")
        return f"{prefix}:{repository_identity(self.url)}{rest[len(self.url) :]}"

    @property
    def address(self) -> str:
        from skillsync.sources.addresses import address_of

        return address_of(self.url)

    @property
    def origin(self) -> str:
        return "/".join(self.url.split("/")[:3])

    def check_pin(self, requested: str, version: Version) -> None:
        if requested or version != Version():
            raise UsageError("a source on the web has no revision, time or archive")


class WebArchive(WebSource):
    """A folder of a zip or tar archive. A lone SKILL.md counts as an archive of that file."""

    may_inherit_licence = True

    def __init__(self, url: str, path: str) -> None:
        super().__init__(url)
        self.path: Final = path  # without any folder that wraps the archive; "." for the root

    def __str__(self) -> str:
        return f"{self.kind}:{self.url}#{self.path}"

    @property
    def label(self) -> str:
        return self.url if self.path == "." else self.path

    @property
    def is_markdown(self) -> bool:
        return _is_markdown_url(self.url)

    @property
    def default_name(self) -> str:
        folder, _, name = self.label.rpartition("/")
        if self.path == "." and _is_skill_file_url(self.url):
            return folder.rpartition("/")[2].partition(":")[0]  # at the root, the host
        if self.path == "." and self.is_markdown:
            return name[: -len(".md")]
        return re.sub(ARCHIVE_SUFFIX, "", name)

    @property
    def collection_name(self) -> str:
        return self.default_name

    def declare(self, name: str, requested: str, registries: Registries) -> Fields:
        fields = {"url": self.url, "path": self.path}
        return without_defaults(fields, path=".") if _names_a_file(self.url) else fields

    def path_to(self, other: Source) -> str | None:
        if isinstance(other, WebArchive) and other.url == self.url:
            return path_from(self.path, other.path)
        return None

    def below(self, path: str) -> Source:
        return web_archive(self.url, f"{self.path}/{path}")


class Index(WebSource):
    """A site's well-known index of skills. Only a collection has this source."""

    def __str__(self) -> str:
        return f"{INDEX_PREFIX}:{self.url}"

    @property
    def label(self) -> str:
        return self.url

    @property
    def collection_name(self) -> str:
        host = self.url.split("/")[2]
        return host.rpartition(":")[0] or host  # without any port

    def declare(self, name: str, requested: str, registries: Registries) -> Fields:
        return {"url": self.url}

    def path_to(self, other: Source) -> str | None:
        return other.id if isinstance(other, IndexedSkill) and other.url == self.url else None

    def below(self, path: str) -> Source:
        return IndexedSkill(self.url, path)


class IndexedSkill(WebSource):
    """One skill of a site's index."""

    def __init__(self, url: str, id: str) -> None:
        super().__init__(url)
        if not is_id(id):
            raise UsageError(f"`{id}` cannot be the name of a skill in an index")
        self.id: Final = id

    def __str__(self) -> str:
        return f"{INDEX_PREFIX}:{self.url}#{self.id}"

    @property
    def label(self) -> str:
        return self.id

    @property
    def container(self) -> Source:
        return Index(self.url)

    def declare(self, name: str, requested: str, registries: Registries) -> Fields:
        return {"url": self.url, "id": self.id}


def from_manifest(
    name: str, fields: Mapping[str, str], registries: Mapping[str, Registry]
) -> Request:
    source = collection_from_manifest(fields, registries).source
    if isinstance(source, Index):
        return Request(source.below(fields.get("id", name)))
    if "id" in fields:
        raise UsageError("`id` is for an index", hint="in an archive, `path` names the folder")
    return Request(source)


def collection_from_manifest(
    fields: Mapping[str, str], registries: Mapping[str, Registry]
) -> Request:
    url = check_url(fields["url"])
    if "path" in fields or _names_a_file(url):
        return Request(web_archive(url, fields.get("path", ".")))
    return Request(Index(url))


def from_lock(prefix: str, rest: str) -> Source | None:
    url, _, fragment = rest.partition("#")
    if prefix == INDEX_PREFIX:
        return IndexedSkill(check_url(url), fragment)
    return web_archive(url, fragment)


def collection_from_lock(prefix: str, rest: str) -> Source | None:
    return Index(check_url(rest)) if prefix == INDEX_PREFIX else from_lock(prefix, rest)


def is_id(text: str) -> bool:
    """Whether the text can name a skill in an index. It must be a single segment of a URL."""
    return bool(text.strip(". ")) and text.isprintable() and not re.search(r"[/\\]", text)


def is_archive_url(url: str) -> bool:
    return url.count("/") > 2 and re.search(ARCHIVE_SUFFIX, url) is not None


def web_archive(url: str, path: str = ".") -> WebArchive:
    clean = clean_path(path.lstrip("/") or ".")
    if clean.partition("/")[0] == "..":
        raise UsageError(f"the path `{path}` leaves the archive")
    return WebArchive(check_url(url), clean)


def check_url(url: str) -> str:
    """Return the URL without a trailing slash. Raise if it may be secret or is not secure."""
    from skillsync.net.urls import is_secure_url

    try:
        refuse_credentials(url)
    except UsageError as error:
        error.hint = "give one that needs none; or download and unpack it, and add the folder"
        raise
    if not (re.fullmatch(_URL, url) and url.isprintable()):
        raise UsageError("`url` is not the URL of an archive or a site", hint="start with https://")
    try:
        is_private = is_secure_url(url)
    except ValueError:
        raise UsageError(f"`{url}` has no valid host") from None
    if not is_private:
        raise UsageError(f"`{url}` is plain HTTP", hint="use https://; HTTP is for loopback only")
    return url.rstrip("/")


def from_argument(argument: "Argument") -> "Place | None":
    """Parse a URL on the command line.

    If it could also be a repository's, git is tried first and the web source is the fallback.
    """
    from skillsync.sources.client import Place
    from skillsync.sources.git.arguments import parse_repository, without_view_query

    if source := _certain_web_source(argument.text):
        _refuse_revision(argument)
        index = source.container
        if index is None:
            return _place_of(source)
        return Place(Request(index), index.label, skills=(source.label,))

    if argument.revision is not None or argument.range is not None:
        return None
    source = _possible_web_source(without_view_query(argument.text).rstrip("/"))
    if source is None:
        return None
    fallbacks = [_place_of(source)]
    if isinstance(source, Index) and source.url != source.origin:
        notice = f"{source.url} has no index of skills, so that of {source.origin} is used"
        fallbacks.append(Place(Request(Index(source.origin)), source.origin, notices=(notice,)))
    try:
        return parse_repository(argument)._replace(fallbacks=tuple(fallbacks))
    except SourceError:  # to read a page's URL, git is asked for the repository's refs
        [(_, versions)] = argument.list_versions({argument.text: Request(source)})
        if isinstance(versions, SkillsyncError):
            raise
        return fallbacks[0]


def request_from(argument: "Argument") -> str | None:
    _refuse_revision(argument)
    return None


def _names_a_file(url: str) -> bool:
    return is_archive_url(url) or _is_skill_file_url(url)


def _is_skill_file_url(url: str) -> bool:
    return _is_markdown_url(url) and is_skill_file(url.rpartition("/")[2])


def _is_markdown_url(url: str) -> bool:
    return url.count("/") > 2 and url.lower().endswith(".md")


def _place_of(source: Source) -> "Place":
    from skillsync.sources.client import Place

    notices: tuple[str, ...] = ()
    if isinstance(source, WebArchive) and source.is_markdown:
        notices = (f"{source.url} is one file, so no file beside it is installed",)
    return Place(Request(source), source.label, notices=notices)


def _refuse_revision(argument: "Argument") -> None:
    if argument.revision is not None or argument.range is not None:
        raise UsageError(f"`{argument.text}` is on the web, so it has no revision or ref")


def _certain_web_source(text: str) -> Source | None:
    """Return the file, index or indexed skill, if the text cannot mean a git repository."""
    from skillsync.sources.git.arguments import read_page

    prefix, _, rest = text.partition(":")
    is_lock_form = prefix in LOCK_PREFIXES and rest.startswith("http")
    url, _, fragment = (rest if is_lock_form else text).partition("#")
    if not url.startswith(("https://", "http://")):
        return None
    if prefix == INDEX_PREFIX:
        return Index(check_url(url)).below(fragment) if fragment else Index(check_url(url))
    if is_lock_form:
        return web_archive(url, fragment)
    page = read_page(url)
    if page and re.search(r"/raw[/.]", url) and is_archive_url(url):
        return web_archive(url, fragment)
    if page and (page.is_view or page.url == url):
        return None
    # A repository can be called `name.skill`.
    may_be_a_repository = url.lower().endswith(".skill") and not page
    if is_archive_url(url.partition("?")[0]) and not may_be_a_repository:
        return web_archive(url, fragment)
    match = None if page else re.fullmatch(_WELL_KNOWN, url)
    if match:
        index, id = Index(check_url(match["site"])), match["id"] or fragment
        return index.below(id) if id else index
    is_in_a_repository = page and "/releases/" not in url
    if _is_skill_file_url(url.partition("?")[0]) and not is_in_a_repository:
        return web_archive(url)
    return None


def _possible_web_source(url: str) -> Source | None:
    """Return the file or index that a URL means if it turns out not to be a repository."""
    from skillsync.sources.git.arguments import GITHUB, read_page

    if not re.fullmatch(r"https?://[^#?@]+", url) or url.endswith(".git"):
        return None
    page = read_page(url)
    # A gist's or a bucket's `/raw/` only looks like a git host's.
    if page and not (
        _is_skill_file_url(url) and "/raw/" in url and not page.url.startswith(GITHUB)
    ):
        return None
    try:
        is_a_file = is_archive_url(url) or _is_markdown_url(url)
        return web_archive(url) if is_a_file else Index(check_url(url))
    except UsageError:
        return None
