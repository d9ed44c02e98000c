"""Parses the registries' JSON replies: skills, revisions, security scans and errors.

Any field may be missing or have an unexpected type.
"""

import base64
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeAlias

from skillsync.errors import (
    InactiveError,
    NotFoundError,
    SkillsyncError,
    SourceError,
    UnavailableError,
    UsageError,
    plural,
    short_list,
)
from skillsync.escape import command_line, one_line, quote
from skillsync.net.http import HttpStatusError
from skillsync.sources.registry.spec import check_id
from skillsync.sources.registry.tables import Registry

Json: TypeAlias = dict[str, Any]

USER_PROJECT_DENIED = "USER_PROJECT_DENIED"

_SET_QUOTA_PROJECT = "gcloud auth application-default set-quota-project"

_MAX_FINDINGS_READ = 200
_MAX_FINDINGS_KEPT = 20
_CRITICAL = "CRITICAL"
_SEVERITIES = (_CRITICAL, "HIGH", "MEDIUM", "LOW")


@dataclass(frozen=True)
class SkillInfo:
    """A registry's description of a skill, without its content."""

    name: str  # the bare id
    skill_name: str  # the resource name
    description: str
    display_name: str = ""
    state: str = ""
    updated: datetime | None = None

    def to_json(self) -> dict[str, str]:
        """Return a search hit in the form that `search --json` and the search tool give."""
        return {"name": self.name, "skillName": self.skill_name, "description": self.description}


@dataclass(frozen=True)
class SkillRevision:
    id: str
    created: datetime | None
    state: str  # empty when the registry does not say


class Service(NamedTuple):
    """What error messages need to say about a registry service."""

    api: str
    role: str
    not_found_hint: str  # the hint for a skill that is not found


class ErrorReply(NamedTuple):
    """The body of a Google error. All fields are empty for a proxy's error page."""

    message: str = ""
    reasons: tuple[str, ...] = ()
    consumer: str = ""  # the project that the request was billed to

    @property
    def details(self) -> list[str]:
        return [f"the registry said: {one_line(self.message, 400)}"] if self.message else []


class ScanFinding(NamedTuple):
    severity: str  # this and `kind` are empty if the registry does not give them
    kind: str
    detail: str
    places: tuple[str, ...] = ()  # `path` or `path:line`. `info --json` shows this name

    def __str__(self) -> str:
        label = " ".join(filter(None, (self.severity, self.kind))).lower() or "finding"
        where = f" in {short_list(self.places, 3)}" if self.places else ""
        return one_line(f"{label}{where}: {self.detail}".removesuffix(": "), 400)


class Scan(NamedTuple):
    """The result of Agent Registry's own security scan of a revision."""

    revision: str
    state: str
    error: str
    findings: tuple[ScanFinding, ...]  # most severe first
    total: int  # may exceed `len(findings)`, as only so many are kept
    unread: int = 0  # how many findings were not read; any of them may be critical

    @property
    def rejection_reason(self) -> str:
        """The reason why this revision may not be newly pinned, or "" if it may."""
        start = f"the registry's scan of revision {self.revision} has"
        if self.findings and self.findings[0].severity == _CRITICAL:
            return f"{start} a critical finding"
        if self.unread:
            return f"{start} {plural(self.unread, 'finding')} not read, which may be critical"
        return ""

    @property
    def most_severe(self) -> list[str]:
        return [str(finding) for finding in self.findings[:3]]

    @property
    def has_no_result(self) -> bool:
        """Whether scanning is enabled but has not succeeded."""
        return self.state not in ("SUCCEEDED", "DISABLED", "")

    @property
    def summary(self) -> str:
        start = f"scan of revision {self.revision}"
        if self.total:
            return f"{start} has {plural(self.total, 'finding')}"
        if self.state == "SUCCEEDED":
            return f"{start} found nothing"
        state = self.state.lower().replace("_", " ") or "unknown"
        return f"{start} has no result: {one_line(self.error, 300) or state}"

    @property
    def needs_warning(self) -> bool:
        return bool(self.total) or self.has_no_result


def skill_info(item: Json, name_key: str = "name") -> SkillInfo:
    return SkillInfo(
        name=last_segment(item, name_key),
        skill_name=text(item, name_key),
        description=text(item, "description") or text(nested(item, "frontmatter"), "description"),
        display_name=text(item, "displayName"),
        state=state_of(item),
        updated=parse_time(item, "updateTime"),
    )


def text(item: Json, key: str) -> str:
    value = item.get(key)
    return value if isinstance(value, str) else ""


def nested(item: Json, key: str) -> Json:
    value = item.get(key)
    return value if isinstance(value, dict) else {}


def objects(item: Json, key: str) -> list[Json]:
    values = item.get(key)
    if not isinstance(values, list):
        return []
    return [value for value in values if isinstance(value, dict)]


def last_segment(item: Json, key: str = "name") -> str:
    """Return the id at the end of a resource name."""
    try:
        return check_id(text(item, key).rpartition("/")[2], "resource name")
    except UsageError:
        raise SourceError(f"the registry's reply has no usable `{key}`") from None


def state_of(item: Json) -> str:
    return text(item, "state").removeprefix("STATE_").removesuffix("UNSPECIFIED")


def is_active(state: str) -> bool:
    """Whether a state is ACTIVE. A missing state counts as active."""
    return state in ("", "ACTIVE")


def require_active(state: str, skill: str, revision: str) -> None:
    if not is_active(state):
        raise InactiveError(f"revision {revision} of `{skill}` is {state}, not ACTIVE")


def parse_time(item: Json, key: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text(item, key))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def timestamp(moment: datetime | None) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z") if moment else ""


def decode_base64(encoded: str) -> bytes:
    """Decode base64 in either alphabet, with or without padding, as protobuf's JSON allows."""
    standard = encoded.replace("-", "+").replace("_", "/")
    return base64.b64decode(standard + "=" * (-len(standard) % 4), validate=True)


def parse_digest(claimed: str) -> str:
    """Convert a digest in hex or base64 to `sha256:<hex>`. Any other text matches no download."""
    value = claimed.strip().removeprefix("sha256:")
    if len(value) != 64:
        with suppress(ValueError):
            value = decode_base64(value).hex()
    return f"sha256:{value.lower()}"


def read_error_reply(reply: HttpStatusError) -> ErrorReply:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        error = json.loads(reply.body)["error"]
        details = objects(error, "details")
        consumers = " ".join(text(nested(detail, "metadata"), "consumer") for detail in details)
        consumer = re.search(r"projects/(\w[\w.:-]*)", consumers, re.ASCII)  # goes into a command
        reasons = tuple(text(detail, "reason") for detail in details)
        return ErrorReply(text(error, "message").strip(), reasons, consumer[1] if consumer else "")
    return ErrorReply()


def explain_error(
    reply: HttpStatusError, what: str, registry: Registry, service: Service
) -> SourceError:
    """Turn an HTTP error into an error with a cause and a hint. `what` names what was asked for."""
    if reply.status == 404:
        message = f"{what} was not found in {registry.parent}"
        return NotFoundError(message, hint=service.not_found_hint)

    error_reply = read_error_reply(reply)
    details = error_reply.details
    if reply.status == 401:
        return UnavailableError(
            "the registry did not accept your Google credentials",
            details=details,
            hint="run `gcloud auth application-default login` again",
        )
    if reply.status == 403:
        return _explain_forbidden(error_reply, registry, service)
    if reply.status == 429:
        message = "the registry's read quota stayed used up"
        return UnavailableError(message, details=details, hint="try again later")
    if reply.status in (400, 501):
        message = f"the registry refused the request (HTTP {reply.status})"
        return SourceError(message, details=details, hint=service.not_found_hint)
    hint = "try again later" if reply.status >= 500 else "check the endpoint and any proxy"
    return SourceError(f"the registry answered HTTP {reply.status}", details=details, hint=hint)


def read_scan(revision: str, reply: Json, read_finding: Callable[[str], Json]) -> Scan | None:
    """Return the scan in a revision's reply, if it has one.

    The reply may give only the names of findings. `read_finding` then fetches them one by one.
    """
    result = nested(reply, "scanResult")
    if not result:
        return None
    listed = result.get("findings") or []
    items = listed if isinstance(listed, list) else [listed]
    findings, unread = [], len(items)
    for item in items[:_MAX_FINDINGS_READ]:
        try:
            findings.append(
                _parse_finding(item if isinstance(item, dict) else read_finding(str(item)))
            )
            unread -= 1
        except SkillsyncError as error:
            findings.append(ScanFinding("", "", f"{item} could not be read: {error.message}"))
            if isinstance(error, UnavailableError):  # each of the others would wait just as long
                break
    kept = sorted(findings, key=_rank)[:_MAX_FINDINGS_KEPT]
    state, problem = _enum(result, "scanState"), text(result, "errorMessage")
    return Scan(revision, state, problem, tuple(kept), len(items), unread)


def _explain_forbidden(
    error_reply: ErrorReply, registry: Registry, service: Service
) -> SourceError:
    reasons, quota_project = error_reply.reasons, error_reply.consumer or registry.project
    if USER_PROJECT_DENIED in reasons:
        message = f"you may not use {quota_project} as your quota project"
        hint = (
            "ask for serviceusage.services.use on it, as in "
            f"roles/serviceusage.serviceUsageConsumer, or choose another: `{_SET_QUOTA_PROJECT} ID`"
        )
    elif "SERVICE_DISABLED" in reasons and "quota project" in error_reply.message:
        # Only the message tells this case from the next.
        message = "your Google credentials need a quota project"
        hint = (
            f"run `{command_line(_SET_QUOTA_PROJECT, registry.project)}`, "
            "which needs serviceusage.services.use on that project"
        )
    elif "SERVICE_DISABLED" in reasons:
        message = f"the API {service.api} is disabled"
        project = f"--project {quote(quota_project)}"
        hint = f"run `{command_line('gcloud services enable', service.api, options=project)}`"
    elif "BILLING_DISABLED" in reasons:
        message = f"billing is disabled for the project {quota_project}"
        hint = "ask its owner to link a billing account"
    elif "ACCESS_TOKEN_SCOPE_INSUFFICIENT" in reasons:
        message = "your Google credentials lack the cloud-platform scope"
        hint = "sign in again with that scope, or give it to the virtual machine"
    elif "SECURITY_POLICY_VIOLATED" in reasons:
        message = "VPC Service Controls refused the request"
        hint = "run inside the perimeter, or ask its administrator for an ingress rule"
    else:
        hint = f"check the project's id, and ask for {service.role} on it"
        if not error_reply.message:
            hint += "; the reply gave no reason, so a proxy may have sent it"
        return SourceError(
            f"permission denied in {registry.parent}", details=error_reply.details, hint=hint
        )
    return UnavailableError(message, details=error_reply.details, hint=hint)


def _parse_finding(body: Json) -> ScanFinding:
    places = []
    for file in objects(body, "files"):
        parts = [str(file[key]) for key in ("path", "lineNumber") if file.get(key)]
        if parts:
            places.append(":".join(parts))
    severity, kind = _enum(body, "severity").removeprefix("SEVERITY_"), _enum(body, "findingClass")
    return ScanFinding(severity, kind, text(body, "detail"), tuple(places))


def _enum(item: Json, key: str) -> str:
    value = text(item, key)
    return "" if value.endswith("UNSPECIFIED") else value


def _rank(finding: ScanFinding) -> float:
    """Sort by severity. An unknown severity comes right after the critical findings."""
    return _SEVERITIES.index(finding.severity) if finding.severity in _SEVERITIES else 0.5
