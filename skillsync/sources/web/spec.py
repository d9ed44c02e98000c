"""An archive on the web, or a site's index of skills. Neither has revisions: content is the pin."""

import re
from typing import Final

from skillsync.errors import UsageError
from skillsync.sources.registry.tables import Registries
from skillsync.sources.source import (
    Fields,
    Source,
    Version,
    clean_path,
    path_from,
    without_defaults,
)

INDEX_PREFIX = "well-known"
ARCHIVE_SUFFIX = r"(?i)\.(zip|skill|tar\.gz|tgz)$"

_URL = r"https?://([\w.-]+|\[[\w:]+\])(:\d+)?(/[^\s#\\]*)?"


class OnTheWeb(Source):
    kind = "url"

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


class WebArchive(OnTheWeb):
    is_a_folder = True

    def __init__(self, url: str, path: str) -> None:
        super().__init__(url)
        self.path: Final = path  # without the folder that wraps it; "." for all of it

    def __str__(self) -> str:
        return f"{self.kind}:{self.url}#{self.path}"

    @property
    def label(self) -> str:
        return self.url if self.path == "." else self.path

    @property
    def usual_name(self) -> str:
        return re.sub(ARCHIVE_SUFFIX, "", self.label.rpartition("/")[2])

    @property
    def collection_name(self) -> str:
        return self.usual_name

    def declare(self, name: str, requested: str, registries: Registries) -> Fields:
        fields = {"url": self.url, "path": self.path}
        return without_defaults(fields, path=".") if is_archive_url(self.url) else fields

    def path_to(self, other: Source) -> str | None:
        if isinstance(other, WebArchive) and other.url == self.url:
            return path_from(self.path, other.path)
        return None

    def below(self, path: str) -> Source:
        return web_archive(self.url, f"{self.path}/{path}")


class Index(OnTheWeb):
    """Only a collection has this source."""

    def __str__(self) -> str:
        return f"{INDEX_PREFIX}:{self.url}"

    @property
    def label(self) -> str:
        return self.url

    @property
    def collection_name(self) -> str:
        return self.url.split("/")[2].rpartition(":")[0] or self.url.split("/")[2]

    def declare(self, name: str, requested: str, registries: Registries) -> Fields:
        return {"url": self.url}

    def path_to(self, other: Source) -> str | None:
        return other.id if isinstance(other, IndexedSkill) and other.url == self.url else None

    def below(self, path: str) -> Source:
        return IndexedSkill(self.url, path)


class IndexedSkill(OnTheWeb):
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
    def surroundings(self) -> Source:
        return Index(self.url)

    def declare(self, name: str, requested: str, registries: Registries) -> Fields:
        return {"url": self.url, "id": self.id}


def is_id(text: str) -> bool:
    """It must stay one part of a URL."""
    return bool(text.strip(". ")) and text.isprintable() and not re.search(r"[/\\]", text)


def is_archive_url(url: str) -> bool:
    return url.count("/") > 2 and re.search(ARCHIVE_SUFFIX, url) is not None


def web_archive(url: str, path: str = ".") -> WebArchive:
    clean = clean_path(path.lstrip("/") or ".")
    if clean.partition("/")[0] == "..":
        raise UsageError(f"the path `{path}` leaves the archive")
    return WebArchive(check_url(url), clean)


def check_url(url: str) -> str:
    from skillsync.net.urls import is_private_channel

    if "?" in url or re.match(r"[^/]*//[^/]*@", url):
        raise UsageError(
            "the URL holds a user name, a password or a query, which must not be committed",
            hint="give one that needs none; or download and unpack it, and add the folder",
        )
    if not (re.fullmatch(_URL, url) and url.isprintable()):
        raise UsageError("`url` is not the URL of an archive or a site", hint="start with https://")
    try:
        is_private = is_private_channel(url)
    except ValueError:
        raise UsageError(f"`{url}` has no valid host") from None
    if not is_private:
        raise UsageError(f"`{url}` is plain HTTP", hint="use https://; HTTP is for loopback only")
    return url.rstrip("/")
