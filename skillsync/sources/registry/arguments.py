"""A registry skill on the command line: an id, `id@revision` or a resource name."""

import re

from skillsync.errors import UsageError
from skillsync.sources.arguments import Argument, Place
from skillsync.sources.registry.spec import LATEST, RegistrySource, check_id, parse_resource
from skillsync.sources.registry.tables import SERVICES, Registries
from skillsync.sources.source import Want
from skillsync.sources.values import refuse_credentials

_RESOURCE_NAME = re.compile(r"([a-z-]+:)?projects/[^/]+/locations/")


def parse_registry_place(argument: Argument) -> Place | None:
    text = argument.text
    is_bare_id = "/" not in text and ":" not in text
    if not (is_bare_id or _RESOURCE_NAME.match(text)):
        return None
    refuse_credentials(text)
    if argument.names_skills or argument.takes_all:
        raise UsageError(f"--skill and --all do not apply to the registry skill `{text}`")
    source, revision = parse_skill(text, argument.revision, argument.registries)
    return Place(Want(source, revision or LATEST), text, names_revision=revision is not None)


def parse_skill(
    text: str, revision_flag: str | None, registries: Registries
) -> tuple[RegistrySource, str | None]:
    """The skill, and its revision if one is given."""
    refuse_credentials(text)
    name, at, suffix = text.strip().partition("@")
    revisions = {suffix} if at else set()
    if revision_flag is not None:
        revisions.add(revision_flag)

    service = None
    prefix, _, rest = name.partition(":")
    if prefix in SERVICES and rest.startswith("projects/"):  # as the lock writes it
        service, name = prefix, rest
    if resource := parse_resource(name, registries.choose_partly(service).service):
        source, named = resource
        if named:
            revisions.add(named)
    else:
        source = RegistrySource(registries.choose(service), name)

    if len(revisions) > 1:
        given = ", ".join(sorted(revisions))
        raise UsageError(f"two revisions are given for `{source.id}`: {given}")
    return source, check_id(revisions.pop(), "revision") if revisions else None
