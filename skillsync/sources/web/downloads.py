"""Downloads from a web site: an archive, a SKILL.md, a well-known index, or a skill in one."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from skillsync.content.archive import Archive, LoneSkillFile, ZipArchive, clean_name
from skillsync.content.archive_file import ScratchFile, read_parts, read_start
from skillsync.content.frontmatter import has_front_matter
from skillsync.content.paths import SKILL_FILE, check_layout, is_dropped
from skillsync.content.tar import TarArchive, is_tar
from skillsync.content.tree import File, UncheckedTree
from skillsync.errors import (
    ContentError,
    DigestError,
    NotFoundError,
    SourceError,
    UnavailableError,
    suggestion,
)
from skillsync.limits import KIB, MAX_ARCHIVE, MAX_INDEX, MAX_LISTED, MAX_RESPONSE, check_totals
from skillsync.net.http import Http, HttpStatusError
from skillsync.net.urls import is_safe_redirect
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.source import Guard, Source
from skillsync.sources.web.spec import IndexedSkill, WebArchive, WebSource, is_id

_MAX_REDIRECTS = 10
_START_SIZE = 8 * KIB  # enough to tell what a download is
_PACKED = (b"PK\3\4", b"\x1f\x8b")  # how a zip and a gzip start
_HTML_START = re.compile(rb"(?is)(\xef\xbb\xbf)?(?>\s|<!--.*?-->)*<(!doctype html|html)")

INDEX_PATHS = (".well-known/agent-skills/index.json", ".well-known/skills/index.json")
SKILL_MD, ARCHIVE, FILES = "skill-md", "archive", "files"

_SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"

# Names of files that may rightly contain HTML.
_HTML_FILE_NAME = r"(?i)htm|templ|\.(tpl|tmpl|j2|jinja2?|hbs|ejs|erb|njk|liquid|mustache|twig|php)$"


class ForbiddenError(SourceError):
    """HTTP 401 or 403. A storage bucket that cannot be listed says this for missing files too."""


class Download(NamedTuple):
    url: str  # after any redirects
    file: ScratchFile

    def read(self) -> bytes:
        return read_start(self.file, self.file.size)

    def digest(self) -> str:
        sha256 = hashlib.sha256()
        with self.file.open() as opened:
            for part in read_parts(opened):
                sha256.update(part)
        return f"sha256:{sha256.hexdigest()}"


class Downloader:
    """Makes GET requests. Thread-safe.

    It sends no credentials, asks the guard before each request and redirect, and waits for an
    unreachable host only once.
    """

    def __init__(self, settings: Settings, reporter: Reporter, guard: Guard) -> None:
        self._http = Http(reporter, settings.timeout)
        self._guard = guard
        self._outages: dict[str, UnavailableError] = {}

    def close(self) -> None:
        self._http.close()

    def get(
        self, source: Source, url: str, referrer: str = "", max_size: int = MAX_RESPONSE
    ) -> Download:
        """Download a URL for a source. `referrer` is the URL of the index that linked to it."""
        if not is_safe_redirect(referrer or url, url):
            raise SourceError(f"{source.origin} sends a download to something other than HTTPS")
        visited = []

        def visit(next_url: str) -> None:
            self._guard.check(source, next_url.partition("?")[0].partition("#")[0])
            visited.append(next_url)

        visit(url)
        host, shown = urlsplit(url).netloc, url.partition("?")[0]  # a query can be a secret
        if host in self._outages:
            raise self._outages[host]
        try:
            file = self._http.get(
                url,
                lambda body: ScratchFile(read_parts(body)),
                max_size=max_size,
                redirects=_MAX_REDIRECTS,
                before_redirect=visit,
            )
        except UnavailableError as error:
            self._outages[host] = error
            raise
        except HttpStatusError as reply:
            raise _http_error(reply.status, shown) from None
        return Download(visited[-1], file)


class IndexEntry(NamedTuple):
    """A skill in an index.

    Its fields are checked only when the skill is downloaded, so a bad entry affects no other.
    """

    type: str
    description: str
    url: str
    digest: str
    files: tuple[str, ...]
    is_repeated: bool = False


class SkillIndex(NamedTuple):
    url: str  # of the index; the entries' URLs are relative to it
    skills: Mapping[str, IndexEntry]
    skipped: Mapping[str, str]  # the reason for each entry that cannot be used


def is_web_page(data: bytes) -> bool:
    """Whether the data is HTML. Many sites answer every path with a page and HTTP 200."""
    return _HTML_START.match(data[:_START_SIZE]) is not None


def download_archive(downloader: Downloader, source: WebArchive) -> Archive:
    """Download a zip, a tar or a lone SKILL.md."""
    max_size = MAX_RESPONSE if source.is_markdown else MAX_ARCHIVE
    download = downloader.get(source, source.url, max_size=max_size)
    start = read_start(download.file, _START_SIZE)
    is_skill_file = source.is_markdown or has_front_matter(start)
    if is_skill_file and download.file.size <= MAX_RESPONSE and not start.startswith(_PACKED):
        _refuse_web_page(start, f"a {SKILL_FILE}")
        return LoneSkillFile(download.read())
    return _open_archive(download.file)


def parse_index(data: bytes, url: str) -> SkillIndex:
    """Parse a well-known index: draft 0.2.0, or the older format that has no `$schema`."""
    try:
        index = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise _bad_index(url, f"it is not valid JSON: {error}") from None
    if not (isinstance(index, dict) and isinstance(index.get("skills"), list)):
        raise _bad_index(url, "it has no list of `skills`")
    if len(index["skills"]) > MAX_LISTED:
        raise _bad_index(url, f"it lists more than {MAX_LISTED:,} skills")
    is_old_format = "$schema" not in index
    if not is_old_format and index["$schema"] != _SCHEMA:
        raise _bad_index(
            url, f"its `$schema` is `{str(index['$schema'])[:200]}`, and not {_SCHEMA}"
        )

    skills: dict[str, IndexEntry] = {}
    skipped = {}
    for number, fields in enumerate(index["skills"], 1):
        name, type = _text(fields, "name"), _text(fields, "type")
        if not is_id(name):
            skipped[f"entry {number}"] = "it has no usable name"
        elif name in skills:
            skills[name] = skills[name]._replace(is_repeated=True)
        elif is_old_format:
            skills[name] = _parse_entry(FILES, fields)
        elif type in (SKILL_MD, ARCHIVE):
            skills[name] = _parse_entry(type, fields)
        else:
            skipped[name] = f"its type `{type}` is unknown"
    return SkillIndex(url, skills, skipped)


def find_index(downloader: Downloader, site: WebSource) -> SkillIndex:
    """Download a site's index. The site's URL may also be that of the index itself.

    This looks only under the site's own path. If it fell back to the host's root, an outage under
    that path would bring in the root's skills.
    """
    urls = [site.url]
    if not site.url.endswith(".json"):
        urls = [f"{site.url}/{path}" for path in INDEX_PATHS]
    denials = []
    for url in urls:
        try:
            download = downloader.get(site, url, max_size=MAX_INDEX)
        except NotFoundError:
            continue
        except ForbiddenError as denial:
            denials.append(denial)
            continue
        data = download.read()
        if not is_web_page(data):
            return parse_index(data, download.url)
    if denials:
        raise denials[0]
    hint = "" if site.url == site.origin else f"if the index is at the root, write {site.origin}"
    raise NotFoundError(f"{site.url} has no {' or '.join(INDEX_PATHS)}", hint=hint)


def look_up(index: SkillIndex, skill: IndexedSkill) -> IndexEntry:
    """Return a skill's entry in the index. Raise if it has none that can be used."""
    if skill.id in index.skills:
        return index.skills[skill.id]
    if skill.id in index.skipped:
        message = f"{skill.url} lists `{skill.id}`, but {index.skipped[skill.id]}"
        raise ContentError(message, code="bad-index")
    hint = suggestion(skill.id, index.skills)
    raise NotFoundError(f"the index of {skill.url} has no skill `{skill.id}`", hint=hint)


def download_skill(downloader: Downloader, index: SkillIndex, skill: IndexedSkill) -> UncheckedTree:
    """Download all of a skill's files and check any digest, or raise."""
    entry, get = look_up(index, skill), partial(_download_link, downloader, index, skill)
    if entry.is_repeated:
        raise ContentError(f"the index lists `{skill.id}` twice", code="bad-index")
    if entry.type == FILES:
        paths = [clean_name(path) for path in entry.files]
        return _download_files(
            paths, lambda path: get(quote(f"./{skill.id}/{path}", errors="replace")).read()
        )
    if not entry.url:
        raise ContentError("its entry in the index has no `url`", code="bad-index")
    download = get(entry.url, MAX_ARCHIVE if entry.type == ARCHIVE else MAX_RESPONSE)
    actual = download.digest()
    if entry.digest.lower() != actual:
        raise DigestError(
            "the download does not match the index's SHA-256 digest",
            details=[f"expected  {entry.digest[:80] or '(none)'}", f"actual    {actual}"],
            hint="try again; if it persists, tell the skill's publisher",
        )
    if entry.type == SKILL_MD:
        return UncheckedTree([File(SKILL_FILE, download.read())])
    return _open_archive(download.file).read(".")


def _open_archive(file: ScratchFile) -> Archive:
    _refuse_web_page(read_start(file, _START_SIZE), "an archive")
    return TarArchive(file) if is_tar(file) else ZipArchive(file)


def _refuse_web_page(start: bytes, expected: str) -> None:
    if is_web_page(start):
        raise ContentError(
            f"the download is a web page, not {expected}",
            hint="give the file's own URL, one that needs no sign-in",
            code="bad-archive",
        )


def _http_error(status: int, url: str) -> SourceError:
    message = f"{url} answers HTTP {status}"
    if status in (404, 410):
        return NotFoundError(message)
    if status in (401, 403):
        hint = "skillsync signs in to no web site; for private skills use git or a registry"
        return ForbiddenError(message, hint=hint)
    return SourceError(message, hint="it redirects without end" if 300 <= status < 400 else "")


def _parse_entry(type: str, fields: Mapping[str, Any]) -> IndexEntry:
    files = fields.get("files")
    if not (isinstance(files, list) and all(isinstance(path, str) for path in files)):
        files = []
    return IndexEntry(
        type=type,
        description=_text(fields, "description"),
        url=_text(fields, "url"),
        digest=_text(fields, "digest"),
        files=tuple(files),
    )


def _text(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def _bad_index(url: str, problem: str) -> ContentError:
    shown = url.partition("?")[0]
    return ContentError(f"{shown}: {problem}", hint="tell its publisher", code="bad-index")


def _download_files(paths: list[str], get: Callable[[str], bytes]) -> UncheckedTree:
    """Download a skill from an index of the older format, which lists each file."""
    if not paths:
        raise ContentError("its entry in the index has no list of `files`", code="bad-index")
    wanted = [path for path in dict.fromkeys(paths) if not is_dropped(path)]
    check_totals(len(wanted))
    check_layout(wanted)
    files, size = [], 0
    for path in wanted:
        data = get(path)
        if is_web_page(data) and not re.search(_HTML_FILE_NAME, path):
            raise SourceError(f"the index lists `{path}`, and the site answers with a web page")
        size += len(data)
        check_totals(len(wanted), size)
        files.append(File(path, data))
    return UncheckedTree(files, list(filter(is_dropped, paths)))


def _download_link(
    downloader: Downloader,
    index: SkillIndex,
    skill: IndexedSkill,
    link: str,
    max_size: int = MAX_RESPONSE,
) -> Download:
    try:
        return downloader.get(skill, urljoin(index.url, link), index.url, max_size)
    except NotFoundError as error:  # the skill was published wrongly, not removed
        message = f"the index lists a file that is missing: {error.message}"
        raise SourceError(message, hint="tell the skill's publisher") from None
    except ValueError:
        raise ContentError("its `url` in the index is no URL", code="bad-index") from None
