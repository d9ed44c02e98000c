"""Reads the registries' JSON, in which any field may be absent or of another type."""

import base64
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeAlias

from skillsync.errors import InactiveError, NotFoundError, SourceError, UnavailableError, UsageError
from skillsync.escape import command_line, one_line, quote
from skillsync.net.http import Rejected
from skillsync.sources.registry.spec import check_id
from skillsync.sources.registry.tables import Registry

Json: TypeAlias = dict[str, Any]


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
        """A search hit, as `search --json` and the search tool give it."""
        return {"name": self.name, "skillName": self.skill_name, "description": self.description}


@dataclass(frozen=True)
class SkillRevision:
    id: str
    created: datetime | None
    state: str  # empty when the registry does not say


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
    return [v for v in values if isinstance(v, dict)] if isinstance(values, list) else []


def last_segment(item: Json, key: str = "name") -> str:
    try:
        return check_id(text(item, key).rpartition("/")[2], "resource name")
    except UsageError:
        raise SourceError(f"the registry's reply has no usable `{key}`") from None


def state_of(item: Json) -> str:
    return text(item, "state").removeprefix("STATE_").removesuffix("UNSPECIFIED")


def is_active(state: str) -> bool:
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
    """Protobuf's JSON allows either alphabet, with or without padding."""
    standard = encoded.replace("-", "+").replace("_", "/")
    return base64.b64decode(standard + "=" * (-len(standard) % 4), validate=True)


def parse_digest(claimed: str) -> str:
    """`sha256:<hex>` from hex in either case, or base64. Anything else will match nothing."""
    value = claimed.strip().removeprefix("sha256:")
    if len(value) != 64:
        with suppress(ValueError):
            value = decode_base64(value).hex()
    return f"sha256:{value.lower()}"


# JOINED sources.registry.refusals:
# Turns a registry's HTTP error into a cause and a remedy.

USER_PROJECT_DENIED = "USER_PROJECT_DENIED"

_SET_QUOTA_PROJECT = "gcloud auth application-default set-quota-project"


class Service(NamedTuple):
    api: str
    role: str
    where_to_look: str  # advice for a skill that is not there


class Refusal(NamedTuple):
    """What Google's error says. A proxy's page says none of it."""

    message: str = ""
    reasons: tuple[str, ...] = ()
    consumer: str = ""  # the project that the request was billed to

    @property
    def said(self) -> list[str]:
        return [f"the registry said: {one_line(self.message, 400)}"] if self.message else []


def read_refusal(reply: Rejected) -> Refusal:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        error = json.loads(reply.body)["error"]
        details = objects(error, "details")
        consumers = " ".join(text(nested(detail, "metadata"), "consumer") for detail in details)
        consumer = re.search(r"projects/(\w[\w.:-]*)", consumers, re.ASCII)  # goes into a command
        reasons = tuple(text(detail, "reason") for detail in details)
        return Refusal(text(error, "message").strip(), reasons, consumer[1] if consumer else "")
    return Refusal()


def explain_refusal(
    reply: Rejected, what: str, registry: Registry, service: Service
) -> SourceError:
    if reply.status == 404:
        message = f"{what} was not found in {registry.parent}"
        return NotFoundError(message, hint=service.where_to_look)

    refusal = read_refusal(reply)
    said = refusal.said
    if reply.status == 401:
        return UnavailableError(
            "the registry did not accept your Google credentials",
            details=said,
            hint="run `gcloud auth application-default login` again",
        )
    if reply.status == 403:
        return _forbidden(refusal, registry, service)
    if reply.status == 429:
        message = "the registry's read quota stayed used up"
        return UnavailableError(message, details=said, hint="try again later")
    if reply.status in (400, 501):
        message = f"the registry refused the request (HTTP {reply.status})"
        return SourceError(message, details=said, hint=service.where_to_look)
    hint = "try again later" if reply.status >= 500 else "check the endpoint and any proxy"
    return SourceError(f"the registry answered HTTP {reply.status}", details=said, hint=hint)


def _forbidden(refusal: Refusal, registry: Registry, service: Service) -> SourceError:
    reasons, billed = refusal.reasons, refusal.consumer or registry.project
    if USER_PROJECT_DENIED in reasons:
        message = f"you may not use {billed} as your quota project"
        hint = (
            "ask for serviceusage.services.use on it, as in "
            f"roles/serviceusage.serviceUsageConsumer, or choose another: `{_SET_QUOTA_PROJECT} ID`"
        )
    elif "SERVICE_DISABLED" in reasons and "quota project" in refusal.message:  # no other sign
        message = "your Google credentials need a quota project"
        hint = (
            f"run `{command_line(_SET_QUOTA_PROJECT, registry.project)}`, "
            "which needs serviceusage.services.use on that project"
        )
    elif "SERVICE_DISABLED" in reasons:
        message = f"the API {service.api} is disabled"
        project = f"--project {quote(billed)}"
        hint = f"run `{command_line('gcloud services enable', service.api, options=project)}`"
    elif "BILLING_DISABLED" in reasons:
        message = f"billing is disabled for the project {billed}"
        hint = "ask its owner to link a billing account"
    elif "ACCESS_TOKEN_SCOPE_INSUFFICIENT" in reasons:
        message = "your Google credentials lack the cloud-platform scope"
        hint = "sign in again with that scope, or give it to the virtual machine"
    elif "SECURITY_POLICY_VIOLATED" in reasons:
        message = "VPC Service Controls refused the request"
        hint = "run inside the perimeter, or ask its administrator for an ingress rule"
    else:
        hint = f"check the project's id, and ask for {service.role} on it"
        if not refusal.message:
            hint += "; the reply gave no reason, so a proxy may have sent it"
        return SourceError(
            f"permission denied in {registry.parent}", details=refusal.said, hint=hint
        )
    return UnavailableError(message, details=refusal.said, hint=hint)
