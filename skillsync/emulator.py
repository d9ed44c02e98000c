"""A read-only registry on loopback, served from a folder."""

import base64
import hashlib
import io
import json
import os
import re
import stat
import sys
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl, quote, unquote

from skillsync.content.archive import read_zip
from skillsync.content.folder import read_folder
from skillsync.content.frontmatter import FrontMatter, read_front_matter
from skillsync.content.paths import is_folder_name, is_skill_file
from skillsync.content.tree import Tree
from skillsync.errors import ContentError, NotFoundError, SkillsyncError, UsageError
from skillsync.library.index import Fields, Ranker
from skillsync.reporter import Reporter
from skillsync.sources.path.files import ARCHIVE_SUFFIXES

# JOINED emulator.catalog:
# A folder of skills, seen as a registry. It is read afresh for every request.
#
#     DIR/<id>/ or DIR/<id>.zip                        one revision, named after its content
#     DIR/<id>/<revision>/ or DIR/<id>/<revision>.zip  several; the last in natural order is newest
#
# Zips and times depend only on names and bytes, so a lock made against it holds on any machine.

_DAY_ZERO = date(2025, 12, 31)


@dataclass(frozen=True)
class Revision:
    place: Path
    name: str = ""
    day: int = 1

    @cached_property
    def id(self) -> str:
        return self.name or str(10**18 + int(self.sha256, 16) % (8 * 10**18))

    @property
    def created(self) -> str:
        return f"{_DAY_ZERO + timedelta(days=self.day)}T00:00:00Z"

    @cached_property
    def archive(self) -> bytes:
        """A zip is served as it is, however broken, so that refusals can be tried."""
        return _zip_folder(self.place) if self.place.is_dir() else self.place.read_bytes()

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.archive).hexdigest()

    @cached_property
    def front(self) -> FrontMatter | None:
        with suppress(ContentError):
            if not self.place.is_dir():
                return Tree.check(read_zip(self.archive).without_clutter()).front
            for name in filter(is_skill_file, os.listdir(self.place)):
                return read_front_matter(self.place / name)
        return None


class Catalog:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def ids(self) -> list[str]:
        return [skill for skill in sorted(_children(self._folder)) if self.revisions(skill)]

    def revisions(self, skill: str) -> list[Revision]:
        """Oldest first; empty when there is no such skill."""
        if not is_folder_name(skill):
            return []
        places = (self._folder / f"{skill}{suffix}" for suffix in ("", *ARCHIVE_SUFFIXES))
        place = next((p for p in places if os.path.exists(p) and _name_of(p)), None)
        if place is None:
            return []
        if not place.is_dir() or any(map(is_skill_file, os.listdir(place))):
            return [Revision(place)]
        revisions, day = [], 0
        for name, child in sorted(_children(place).items(), key=lambda item: _natural(item[0])):
            # A small number is its own day, so deleting one revision does not redate the rest.
            day = max(day + 1, int(name) if re.fullmatch("[0-9]{1,4}", name) else 0)
            revisions.append(Revision(child, name, day))
        return revisions

    def search(self, query: str) -> list[str]:
        """By words, where the real registries go by meaning."""
        ids = self.ids()
        fronts = (self.revisions(skill)[-1].front for skill in ids)
        scores = Ranker(
            Fields(skill, front.description if front else "", front.body if front else "")
            for skill, front in zip(ids, fronts, strict=True)
        ).scores(query)
        return [ids[row] for row in sorted(scores, key=lambda row: (-scores[row], row))]


def _children(folder: Path) -> dict[str, Path]:
    return {name: child for child in folder.iterdir() if is_folder_name(name := _name_of(child))}


def _name_of(place: Path) -> str:
    return place.name if place.is_dir() else place.stem if place.suffix in ARCHIVE_SUFFIXES else ""


def _natural(name: str) -> list[str | int]:
    return [int(x) if n % 2 else x for n, x in enumerate(re.split("([0-9]+)", name))]


def _zip_folder(folder: Path) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:  # stored: deflate's output varies with zlib
        for path, data, executable in sorted(read_folder(folder).files):
            if sys.platform == "win32":
                executable = data.startswith(b"#!")
            entry = zipfile.ZipInfo(path)
            entry.create_system = 3
            entry.external_attr = (stat.S_IFREG | (0o755 if executable else 0o644)) << 16
            archive.writestr(entry, data)
    return buffer.getvalue()


# JOINED emulator.routes:
# The read routes of the Vertex AI Skill Registry and of Agent Registry, over one catalog.

T = TypeVar("T")

_ROUTE = re.compile(
    r"/(?P<version>v1beta1|v1|v1alpha|download)"
    r"/projects/(?P<project>[^/]+)/locations/(?P<location>[^/]+)/skills"
    r"(?::(?P<verb>\w+)|/(?P<skill>[^/]+)(?P<revisions>/revisions(?:/(?P<revision>[^/]+))?)?)?"
)
_STATUS_NAMES = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 405: "UNIMPLEMENTED"}


class Reply(NamedTuple):
    status: int
    body: bytes
    headers: Mapping[str, str] = {"Content-Type": "application/json; charset=UTF-8"}


def error_reply(status: int, message: str) -> Reply:
    name = _STATUS_NAMES.get(status, HTTPStatus(status).name)
    error = {"code": status, "message": message, "status": name}
    return Reply(status, json.dumps({"error": error}).encode())


def is_search(url: str) -> bool:
    """Whether it is the one route that takes a POST."""
    route = _ROUTE.fullmatch(url.partition("?")[0])
    return route is not None and route["verb"] == "search" and route["version"] != "v1beta1"


def answer(catalog: Catalog, url: str, posted: bytes = b"") -> Reply:
    """The reply to a read. Every project and location holds the same skills."""
    path, _, query = url.partition("?")
    try:
        if not (route := _ROUTE.fullmatch(path)):
            raise NotFoundError("The emulator has no such route.")
        service = _Vertex if route["version"] == "v1beta1" else _AgentRegistry
        result = service(catalog, route, dict(parse_qsl(query)) | _fields(posted)).answer()
    except SkillsyncError as error:
        return error_reply(404 if isinstance(error, NotFoundError) else 400, error.message)
    except OSError as error:
        return error_reply(400, f"The emulator cannot read {error.filename}: {error.strerror}")
    if isinstance(result, Reply):
        return result
    # Like Google's, a reply leaves out what is empty.
    return Reply(200, json.dumps({key: value for key, value in result.items() if value}).encode())


def _fields(posted: bytes) -> dict[str, str]:
    try:
        fields = json.loads(posted or b"{}").items()
        return {key: str(value) for key, value in fields if value is not None}
    except (ValueError, AttributeError, RecursionError):
        raise UsageError("The body is not a JSON object.") from None


class _Service:
    def __init__(self, catalog: Catalog, route: re.Match[str], query: Mapping[str, str]) -> None:
        self.catalog, self.route = catalog, route
        # Google takes `page_size` for `pageSize`.
        self.query = {key.replace("_", "").lower(): value for key, value in query.items()}
        project = unquote(route["project"])
        number = project if project.isdecimal() else 10**11 + zlib.crc32(project.encode())
        self.parent = f"projects/{number}/locations/{unquote(route['location'])}"

    def skill(self, skill: str, revision: Revision, *, listed: bool) -> dict[str, Any]:
        raise NotImplementedError

    def revision(self, skill: str, revision: Revision) -> dict[str, Any] | Reply:
        raise NotImplementedError

    def search(self, verb: str) -> dict[str, Any]:
        raise NotImplementedError

    def answer(self) -> dict[str, Any] | Reply:
        if verb := self.route["verb"]:
            return self.search(verb)
        if not self.route["skill"]:
            return self.skill_page(self.catalog.ids())
        skill = unquote(self.route["skill"])
        if not (revisions := self.catalog.revisions(skill)):
            raise NotFoundError(f"Skill {self.name(skill)} is not found.")
        if not self.route["revisions"]:
            return self.skill(skill, revisions[-1], listed=False)
        if not self.route["revision"]:
            return self.page("skillRevisions", revisions, lambda r: self.summary(skill, r))
        for revision in revisions:
            if revision.id == unquote(self.route["revision"]):
                return self.revision(skill, revision)
        raise NotFoundError(f"The revision of {self.name(skill)} is not found.")

    def name(self, skill: str) -> str:
        return f"{self.parent}/skills/{skill}"

    def summary(self, skill: str, revision: Revision) -> dict[str, Any]:
        name = f"{self.name(skill)}/revisions/{revision.id}"
        return {"name": name, "createTime": revision.created, "state": "ACTIVE"}

    def described(self, skill: str, revision: Revision) -> dict[str, Any]:
        return {
            "name": self.name(skill),
            "displayName": (revision.front and revision.front.name) or skill,
            "description": revision.front.description if revision.front else "",
            "createTime": self.catalog.revisions(skill)[0].created,
            "updateTime": revision.created,
        }

    def skill_page(self, ids: Sequence[str]) -> dict[str, Any]:
        return self.page(
            "skills", ids, lambda id: self.skill(id, self.catalog.revisions(id)[-1], listed=True)
        )

    def page(self, key: str, items: Sequence[T], body: Callable[[T], object]) -> dict[str, Any]:
        start = self.number("pageToken")
        end = start + min(self.number("pageSize") or 50, 100)
        token = str(end) if end < len(items) else ""
        return {key: [body(item) for item in items[start:end]], "nextPageToken": token}

    def number(self, key: str) -> int:
        if not re.fullmatch("[0-9]{1,9}", value := self.query.get(key.lower(), "0")):
            raise UsageError(f"Invalid value for {key}.")
        return int(value)


class _Vertex(_Service):
    def skill(self, skill: str, revision: Revision, *, listed: bool) -> dict[str, Any]:
        body = {**self.described(skill, revision), "state": "ACTIVE", "skillSource": "USER"}
        if not listed:
            body["sha256"] = revision.sha256
            body["zippedFilesystem"] = base64.b64encode(revision.archive).decode()
        return body

    def revision(self, skill: str, revision: Revision) -> dict[str, Any]:
        return {**self.summary(skill, revision), "skill": self.skill(skill, revision, listed=False)}

    def search(self, verb: str) -> dict[str, Any]:
        if verb != "retrieve":
            raise NotFoundError("The emulator has no such route.")
        if (top_k := self.number("topK") or 10) > 100:
            raise UsageError("topK must be at most 100.")
        ids = self.catalog.search(self.query.get("query", ""))[:top_k]
        found = (self.described(id, self.catalog.revisions(id)[-1]) for id in ids)
        hits = [{"skillName": hit["name"], "description": hit["description"]} for hit in found]
        return {"retrievedSkills": hits}


class _AgentRegistry(_Service):
    def skill(self, skill: str, revision: Revision, *, listed: bool) -> dict[str, Any]:
        return {
            **self.described(skill, revision),
            "state": "STATE_ACTIVE",
            "type": "SIMPLE",
            "defaultRevision": self.summary(skill, revision)["name"],
        }

    def revision(self, skill: str, revision: Revision) -> dict[str, Any] | Reply:
        summary, front = self.summary(skill, revision), revision.front
        if self.route["version"] == "download":
            return Reply(200, revision.archive, {"Content-Type": "application/zip"})
        if self.query.get("alt") == "media":
            return Reply(302, b"", {"Location": f"/download/{quote(summary['name'])}"})
        return {
            **summary,
            "sha256Hash": revision.sha256,
            "sizeBytes": str(len(revision.archive)),
            "frontmatter": front and {"name": front.name, "description": front.description},
        }

    def search(self, verb: str) -> dict[str, Any]:
        if verb != "search":
            raise NotFoundError("The emulator has no such route.")
        query = self.query.get("searchstring")
        return self.skill_page(self.catalog.search(query) if query else self.catalog.ids())


# JOINED emulator.server:
# HTTP for the emulator's routes.

_LARGEST_BODY = 1 << 24


class Handler(BaseHTTPRequestHandler):
    server: "Emulator"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # a client may hang up at any time
            super().handle()

    def do_GET(self) -> None:
        self.answer(b"")

    def do_POST(self) -> None:
        size = self.headers.get("Content-Length", "")
        # Also one that is refused: closing on unread data resets the reply.
        body = self.rfile.read(min(int(size[:9]), _LARGEST_BODY)) if size.isdecimal() else b""
        if self.command == "POST" and is_search(self.path) and len(body) < _LARGEST_BODY:
            self.answer(body)
            return
        refusal = error_reply(405, "The emulator is read-only.")
        self.send(refusal._replace(headers={**refusal.headers, "Connection": "close"}))

    do_PUT = do_PATCH = do_DELETE = do_POST

    def answer(self, posted: bytes) -> None:
        self.send(answer(self.server.catalog, self.path, posted))

    def send(self, reply: Reply) -> None:
        self.send_response(reply.status)
        for name, value in {"Content-Length": str(len(reply.body)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, format: str, *args: Any) -> None:
        self.server.reporter.trace(format % args)


class Emulator(ThreadingTCPServer):
    allow_reuse_address = sys.platform != "win32"  # where it would allow two on one port
    daemon_threads = True
    request_queue_size = 128

    def __init__(
        self, folder: Path, port: int, reporter: Reporter, handler: type[Handler] = Handler
    ) -> None:
        self.catalog = Catalog(folder)
        self.reporter = reporter
        super().__init__(("127.0.0.1", port), handler)

    @property
    def host(self) -> str:
        """The value for SKILLSYNC_EMULATOR_HOST."""
        return f"127.0.0.1:{self.server_address[1]}"
