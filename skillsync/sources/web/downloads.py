"""GET for one site. It sends no credential of any kind, and asks the policy before each hop."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from skillsync.content.archive import Archive, TarArchive, ZipArchive, is_tar
from skillsync.errors import ContentError, NotFoundError, SourceError, UnavailableError
from skillsync.limits import MAX_RESPONSE
from skillsync.net.http import Http, Rejected
from skillsync.net.urls import is_safe_step
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.source import Guard, Source

_MOST_REDIRECTS = 10
_PAGE = re.compile(rb"(?is)(\xef\xbb\xbf)?(?>\s|<!--.*?-->)*<(!doctype html|html)")


class DeniedError(SourceError):
    """A bucket that may not be listed says this of a file that it lacks, too."""


class Download(NamedTuple):
    url: str  # after any redirects
    data: bytes


class Downloads:
    """Thread-safe. A host that is out of reach is waited for once."""

    def __init__(self, settings: Settings, reporter: Reporter, guard: Guard) -> None:
        self._http = Http(reporter, settings.timeout)
        self._guard = guard
        self._down: dict[str, UnavailableError] = {}

    def close(self) -> None:
        self._http.close()

    def get(
        self, source: Source, url: str, referrer: str = "", most: int = MAX_RESPONSE
    ) -> Download:
        """`referrer` is the page that gave the URL."""
        if not is_safe_step(referrer or url, url):
            raise SourceError(f"{source.origin} sends a download to something other than HTTPS")
        visited = []

        def visit(next_url: str) -> None:
            self._guard.check(source, next_url.partition("?")[0].partition("#")[0])
            visited.append(next_url)

        visit(url)
        host, shown = urlsplit(url).netloc, url.partition("?")[0]  # a query can be a secret
        if host in self._down:
            raise self._down[host]
        try:
            data = self._http.get(
                url,
                lambda body: body.read(),
                most=most,
                redirects=_MOST_REDIRECTS,
                before_redirect=visit,
            )
        except UnavailableError as error:
            self._down[host] = error
            raise
        except Rejected as reply:
            raise _explained(reply.status, shown) from None
        return Download(visited[-1], data)


def is_web_page(data: bytes) -> bool:
    """Many sites answer every path with one, and with 200."""
    return _PAGE.match(data[:8192]) is not None


def _explained(status: int, url: str) -> SourceError:
    message = f"{url} answers HTTP {status}"
    if status in (404, 410):
        return NotFoundError(message)
    if status in (401, 403):
        hint = "skillsync signs in to no web site; for private skills use git or a registry"
        return DeniedError(message, hint=hint)
    return SourceError(message, hint="it redirects without end" if 300 <= status < 400 else "")


# JOINED sources.web.archives:
# A downloaded archive, told by its first bytes and never by its name.


def open_archive(data: bytes) -> Archive:
    if is_web_page(data):
        raise ContentError(
            "the download is a web page, not an archive",
            hint="give the file's own URL, one that needs no sign-in",
            code="bad-archive",
        )
    return TarArchive(data) if is_tar(data) and not data.startswith(b"PK\3\4") else ZipArchive(data)
