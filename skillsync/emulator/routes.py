"""The read routes of the Vertex AI Skill Registry and of Agent Registry, over one catalog."""

import base64
import json
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl, quote, unquote

from skillsync.emulator.catalog import Catalog, Revision
from skillsync.errors import NotFoundError, SkillsyncError, UsageError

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
