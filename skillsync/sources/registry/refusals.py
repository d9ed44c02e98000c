"""Turns a registry's HTTP error into a cause and a remedy."""

import json
from contextlib import suppress
from typing import NamedTuple

from skillsync.errors import NotFoundError, SourceError, UnavailableError
from skillsync.net.http import Rejected
from skillsync.sources.registry.tables import Registry
from skillsync.visible import one_line


class Service(NamedTuple):
    api: str
    role: str
    where_to_look: str  # advice for a skill that is not there


def explain_refusal(
    reply: Rejected, what: str, registry: Registry, service: Service
) -> SourceError:
    if reply.status == 404:
        message = f"{what} was not found in {registry.parent}"
        return NotFoundError(message, hint=service.where_to_look)

    said, reasons = [], ""
    with suppress(ValueError, LookupError, TypeError, RecursionError):  # a proxy sends HTML
        error = json.loads(reply.body)["error"]
        if words := one_line(str(error["message"]), 400):
            said.append(f"the registry said: {words}")
        reasons = str(error["details"])

    if reply.status == 401:
        return UnavailableError(
            "the registry did not accept your Google credentials",
            details=said,
            hint="run `gcloud auth application-default login` again",
        )
    if reply.status == 403 and "SERVICE_DISABLED" in reasons:
        hint = f"run `gcloud services enable {service.api} --project {registry.project}`"
        return UnavailableError(f"the API {service.api} is disabled", details=said, hint=hint)
    if reply.status == 403:
        hint = f"check the project's id, and ask for {service.role} on it"
        return SourceError(f"permission denied in {registry.parent}", details=said, hint=hint)
    if reply.status == 429:
        message = "the registry's read quota stayed used up"
        return UnavailableError(message, details=said, hint="try again later")
    if reply.status in (400, 501):
        message = f"the registry refused the request (HTTP {reply.status})"
        return SourceError(message, details=said, hint=service.where_to_look)
    hint = "try again later" if reply.status >= 500 else "check the endpoint and any proxy"
    return SourceError(f"the registry answered HTTP {reply.status}", details=said, hint=hint)
