"""A registry skill on the command line: an id, `id@revision` or a resource name.

To follow a registry, the id is a pattern. The name of a table or a location stands for all of it.
"""

import re

from skillsync.errors import UsageError
from skillsync.escape import command_line, quote
from skillsync.sources.client import Argument, Place
from skillsync.sources.registry.spec import (
    LATEST,
    RegistrySource,
    WholeRegistry,
    check_id,
    parse_parent,
    parse_resource,
)
from skillsync.sources.registry.tables import SERVICES, Registries
from skillsync.sources.source import Want, refuse_credentials

_RESOURCE_NAME = re.compile(r"([a-z-]+:)?projects/[^/]+/locations/")
# Claude Code reserves these names, and writes a plugin as `plugin@marketplace`.
_MARKETPLACES = {
    "anthropic-agent-skills": "anthropics/skills",
    "claude-plugins-official": "anthropics/claude-plugins-official",
    "claude-code-plugins": "anthropics/claude-code",
}


def parse_registry_place(argument: Argument) -> Place | None:
    text = argument.text
    is_bare_id = "/" not in text and ":" not in text
    if not (is_bare_id or _RESOURCE_NAME.match(text)):
        return None
    refuse_credentials(text)
    if is_bare_id:
        _refuse_other_meanings(argument)
    refuse_range(argument)
    if argument.follows:
        return _followed(text, argument)
    if "*" in text:
        raise UsageError(f"`{text}` is a pattern", hint="add --follow to take all that match it")
    if argument.names_skills or argument.takes_all:
        raise UsageError(f"--skill and --all do not apply to the registry skill `{text}`")
    source, revision = parse_skill(text, argument.revision, argument.registries)
    return Place(Want(source, revision or LATEST), text, names_revision=revision is not None)


def refuse_range(argument: Argument) -> None:
    if argument.range is not None:
        raise UsageError(f"--range goes by git tags, and `{argument.text}` is in a registry")


def _refuse_other_meanings(argument: Argument) -> None:
    """Someone who has set up no registry is unlikely to mean one."""
    text = argument.text
    name, at, marketplace = text.partition("@")
    if argument.registries.is_set_up and marketplace not in _MARKETPLACES:
        return
    repositories = [other for other in argument.others if "/" in other] or ["OWNER/REPO"]
    if text and ("\\" in text or (argument.cwd / text).exists()):
        add = command_line("skillsync add", "./" + text.replace("\\", "/"))
        way = f"for the folder, run `{add}`"
    elif at and not marketplace.isdigit():
        repository = _MARKETPLACES.get(marketplace, "OWNER/REPO")
        add = command_line("skillsync add", repository, options=f"--plugin {quote(name)}")
        way = f"for a marketplace's plugin, run `{add}`"
    else:
        add = command_line("skillsync add", repositories[0], options=f"--skill {quote(name)}")
        way = f"for a repository's skill, run `{add}`"
    if marketplace not in _MARKETPLACES:
        way += "; for a registry's, pass --project and --location"
    raise UsageError(f"`{text}` is no repository, path or declared skill", hint=way)


def parse_skill(
    text: str, revision_flag: str | None, registries: Registries
) -> tuple[RegistrySource, str | None]:
    """The skill, and its revision if one is given."""
    refuse_credentials(text)
    name, at, suffix = text.strip().partition("@")
    revisions = {suffix} if at else set()
    if revision_flag is not None:
        revisions.add(revision_flag)

    service, name = _split_service(name)
    if resource := parse_resource(name, registries.choose_partly(service).service):
        source, named = resource
        if named:
            revisions.add(named)
    elif "/" in name and not name.startswith("projects/"):
        hint = "`add` and `info` take repositories and folders"
        raise UsageError(f"`{name}` is not a registry's skill id or resource name", hint=hint)
    else:
        source = RegistrySource(registries.choose(service), name)

    if len(revisions) > 1:
        given = ", ".join(sorted(revisions))
        raise UsageError(f"two revisions are given for `{source.id}`: {given}")
    return source, check_id(revisions.pop(), "revision") if revisions else None


def _followed(text: str, argument: Argument) -> Place:
    registries = argument.registries
    if argument.revision is not None or "@" in text or "/revisions/" in text:
        raise UsageError(
            "a followed registry has no revision: each member is at its latest",
            hint="hold one at a revision with `skillsync add ID@REVISION`",
        )
    service, name = _split_service(text)
    if whole := parse_parent(name, registries.choose_partly(service).service):
        return Place(Want(whole), text)
    if registry := registries.named(text):
        return Place(Want(WholeRegistry(registry)), registry.parent)
    source, _ = parse_skill(text, None, registries)
    return Place(Want(source.surroundings), source.registry.parent, pattern=source.id)


def _split_service(name: str) -> tuple[str | None, str]:
    prefix, _, rest = name.partition(":")
    if prefix in SERVICES and rest.startswith("projects/"):  # as the lock writes it
        return prefix, rest
    return None, name
