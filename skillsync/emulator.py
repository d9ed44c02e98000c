"""A read-only skill registry on loopback, served from a folder.

It answers the read routes of the Vertex AI Skill Registry and of Agent Registry. The folder is
read again for every request, and is laid out like this:

    DIR/<id>/ or DIR/<id>.zip                        one revision, named after its content
    DIR/<id>/<revision>/ or DIR/<id>/<revision>.zip  several; the last in natural order is newest

Zips and times depend only on names and bytes, so a lock made against it is valid on any machine.
"""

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
from functools import cached_property, partial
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
from skillsync.library.ranking import Fields, Ranker
from skillsync.limits import MIB
from skillsync.reporter import Reporter
from skillsync.sources.path.files import ZIP_SUFFIXES

_DAY_ZERO = date(2025, 12, 31)

T = TypeVar("T")

_ROUTE = re.compile(
    r"/(?P<version>v1beta1|v1|v1alpha|download)"
    r"/projects/(?P<project>[^/]+)/locations/(?P<location>[^/]+)/skills"
    r"(?::(?P<verb>\w+)|/(?P<skill>[^/]+)(?P<revisions>/revisions(?:/(?P<revision>[^/]+))?)?)?"
)
_STATUS_NAMES = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 405: "UNIMPLEMENTED"}
_NO_ROUTE = "The emulator has no such route."
_MAX_BODY = 16 * MIB


@dataclass(frozen=True)
class Revision:
    """One revision of a skill: a folder or an archive."""

    path: Path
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
        """The zip to serve. An existing one is not checked, so users can test with a broken one."""
        return _zip_folder(self.path) if self.path.is_dir() else self.path.read_bytes()

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.archive).hexdigest()

    @cached_property
    def front(self) -> FrontMatter | None:
        with suppress(ContentError):
            if not self.path.is_dir():
                return Tree.check(read_zip(self.archive).without_clutter()).front
            for name in filter(is_skill_file, os.listdir(self.path)):
                return read_front_matter(self.path / name)
        return None


class Catalog:
    """The skills in the emulator's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def ids(self) -> list[str]:
        return [skill for skill in sorted(_children(self._folder)) if self.revisions(skill)]

    def revisions(self, skill: str) -> list[Revision]:
        """Return a skill's revisions, oldest first, or none if there is no such skill."""
        path = self._find(skill)
        if path is None:
            return []
        if not path.is_dir() or any(map(is_skill_file, os.listdir(path))):
            return [Revision(path)]
        children = _children(path)
        revisions, day = [], 0
        for name in sorted(children, key=_natural_sort_key):
            # A small number is used as the day, so deleting one revision does not redate the rest.
            day = max(day + 1, int(name) if re.fullmatch("[0-9]{1,4}", name) else 0)
            revisions.append(Revision(children[name], name, day))
        return revisions

    def search(self, query: str) -> list[str]:
        """Return matching ids, best first. It matches words; real registries match meaning."""
        ids = self.ids()
        rows = []
        for skill in ids:
            front = self.revisions(skill)[-1].front
            description, body = (front.description, front.body) if front else ("", "")
            rows.append(Fields(skill, description, body))
        return [ids[row] for row in Ranker(rows).scores(query)]

    def _find(self, skill: str) -> Path | None:
        if not is_folder_name(skill):
            return None
        for suffix in ("", *ZIP_SUFFIXES):
            path = self._folder / f"{skill}{suffix}"
            if os.path.exists(path) and _entry_name(path):
                return path
        return None


class Reply(NamedTuple):
    status: int
    body: bytes
    headers: Mapping[str, str] = {"Content-Type": "application/json; charset=UTF-8"}


class _Service:
    """Answers one request. A subclass gives the reply formats of one Google service."""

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
        revisions = self.catalog.revisions(skill)
        if not revisions:
            raise NotFoundError(f"Skill {self.name(skill)} is not found.")
        if not self.route["revisions"]:
            return self.skill(skill, revisions[-1], listed=False)
        if not self.route["revision"]:
            return self.page("skillRevisions", revisions, partial(self.summary, skill))
        for revision in revisions:
            if revision.id == unquote(self.route["revision"]):
                return self.revision(skill, revision)
        raise NotFoundError(f"The revision of {self.name(skill)} is not found.")

    def name(self, skill: str) -> str:
        return f"{self.parent}/skills/{skill}"

    def summary(self, skill: str, revision: Revision) -> dict[str, Any]:
        name = f"{self.name(skill)}/revisions/{revision.id}"
        return {"name": name, "createTime": revision.created, "state": "ACTIVE"}

    def common_fields(self, skill: str, revision: Revision) -> dict[str, Any]:
        return {
            "name": self.name(skill),
            "displayName": (revision.front and revision.front.name) or skill,
            "description": revision.front.description if revision.front else "",
            "createTime": self.catalog.revisions(skill)[0].created,
            "updateTime": revision.created,
        }

    def skill_page(self, ids: Sequence[str]) -> dict[str, Any]:
        def describe(skill: str) -> dict[str, Any]:
            return self.skill(skill, self.catalog.revisions(skill)[-1], listed=True)

        return self.page("skills", ids, describe)

    def page(self, key: str, items: Sequence[T], body: Callable[[T], object]) -> dict[str, Any]:
        start = self.number("pageToken")
        end = start + min(self.number("pageSize") or 50, 100)
        token = str(end) if end < len(items) else ""
        return {key: [body(item) for item in items[start:end]], "nextPageToken": token}

    def number(self, key: str) -> int:
        value = self.query.get(key.lower(), "0")
        if not re.fullmatch("[0-9]{1,9}", value):
            raise UsageError(f"Invalid value for {key}.")
        return int(value)


class _Vertex(_Service):
    def skill(self, skill: str, revision: Revision, *, listed: bool) -> dict[str, Any]:
        body = {**self.common_fields(skill, revision), "state": "ACTIVE", "skillSource": "USER"}
        if not listed:
            body["sha256"] = revision.sha256
            body["zippedFilesystem"] = base64.b64encode(revision.archive).decode()
        return body

    def revision(self, skill: str, revision: Revision) -> dict[str, Any]:
        return {**self.summary(skill, revision), "skill": self.skill(skill, revision, listed=False)}

    def search(self, verb: str) -> dict[str, Any]:
        if verb != "retrieve":
            raise NotFoundError(_NO_ROUTE)
        top_k = self.number("topK") or 10
        if top_k > 100:
            raise UsageError("topK must be at most 100.")
        hits = []
        for skill in self.catalog.search(self.query.get("query", ""))[:top_k]:
            fields = self.common_fields(skill, self.catalog.revisions(skill)[-1])
            hits.append({"skillName": fields["name"], "description": fields["description"]})
        return {"retrievedSkills": hits}


class _AgentRegistry(_Service):
    def skill(self, skill: str, revision: Revision, *, listed: bool) -> dict[str, Any]:
        return {
            **self.common_fields(skill, revision),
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
            raise NotFoundError(_NO_ROUTE)
        query = self.query.get("searchstring")
        return self.skill_page(self.catalog.search(query) if query else self.catalog.ids())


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
        # Read the body even of a refused request: closing on unread data resets the connection.
        body = self.rfile.read(min(int(size[:9]), _MAX_BODY)) if size.isdecimal() else b""
        if self.command == "POST" and is_search(self.path) and len(body) < _MAX_BODY:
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


def error_reply(status: int, message: str) -> Reply:
    name = _STATUS_NAMES.get(status, HTTPStatus(status).name)
    error = {"code": status, "message": message, "status": name}
    return Reply(status, json.dumps({"error": error}).encode())


def is_search(url: str) -> bool:
    """Whether a URL is Agent Registry's search, the only route that accepts a POST."""
    route = _ROUTE.fullmatch(url.partition("?")[0])
    return route is not None and route["verb"] == "search" and route["version"] != "v1beta1"


def answer(catalog: Catalog, url: str, posted: bytes = b"") -> Reply:
    """Return the reply to a read request. Every project and location holds the same skills."""
    path, _, query = url.partition("?")
    try:
        route = _ROUTE.fullmatch(path)
        if not route:
            raise NotFoundError(_NO_ROUTE)
        service = _Vertex if route["version"] == "v1beta1" else _AgentRegistry
        result = service(catalog, route, dict(parse_qsl(query)) | _parse_posted(posted)).answer()
    except SkillsyncError as error:
        return error_reply(404 if isinstance(error, NotFoundError) else 400, error.message)
    except OSError as error:
        return error_reply(400, f"The emulator cannot read {error.filename}: {error.strerror}")
    if isinstance(result, Reply):
        return result
    # Like Google's, a reply leaves out what is empty.
    return Reply(200, json.dumps({key: value for key, value in result.items() if value}).encode())


def _children(folder: Path) -> dict[str, Path]:
    children = {}
    for child in folder.iterdir():
        name = _entry_name(child)
        if is_folder_name(name):
            children[name] = child
    return children


def _entry_name(path: Path) -> str:
    """Return the skill or revision that a folder or archive stands for, or "" for other files."""
    if path.is_dir():
        return path.name
    return path.stem if path.suffix in ZIP_SUFFIXES else ""


def _natural_sort_key(name: str) -> list[str | int]:
    parts = re.split("([0-9]+)", name)  # the numbers are at the odd positions
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]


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


def _parse_posted(posted: bytes) -> dict[str, str]:
    try:
        fields = json.loads(posted or b"{}").items()
        return {key: str(value) for key, value in fields if value is not None}
    except (ValueError, AttributeError, RecursionError):
        raise UsageError("The body is not a JSON object.") from None
