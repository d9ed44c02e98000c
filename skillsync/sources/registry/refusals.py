"""Turns a registry's HTTP error into a cause and a remedy."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

from skillsync.errors import NotFoundError, SourceError, UnavailableError
from skillsync.net.http import Rejected
from skillsync.shell import command_line, quote
from skillsync.sources.registry.replies import nested, objects, text
from skillsync.sources.registry.tables import Registry
from skillsync.visible import one_line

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
