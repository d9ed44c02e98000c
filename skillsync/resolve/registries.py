"""Chooses the registry that a command means. Flags beat the manifest, which beats variables."""

import os
from itertools import count
from typing import NamedTuple

from skillsync.errors import UsageError, suggestion
from skillsync.formats.lockfile import Entry
from skillsync.formats.manifest import DEFAULT_REGISTRY
from skillsync.sources.spec import (
    LATEST,
    SERVICES,
    Registry,
    RegistrySource,
    Want,
    check_id,
    parse_resource,
    refuse_credentials,
)
from skillsync.workspace.project import Project


class RegistryFlags(NamedTuple):
    name: str | None = None
    service: str | None = None
    project: str | None = None
    location: str | None = None


def choose_registry(project: Project | None, flags: RegistryFlags) -> Registry:
    return _complete(_chosen(project, flags))


def registry_want(
    project: Project | None, flags: RegistryFlags, text: str, revision: str | None
) -> Want:
    """From an id, `id@revision` or a resource name."""
    refuse_credentials(text)
    text, at, suffix = text.strip().partition("@")
    service, _, rest = text.partition(":")
    if service in SERVICES and rest.startswith("projects/"):  # as the lock writes it
        text, flags = rest, flags._replace(service=service)
    named = ""
    if resource := parse_resource(text, _chosen(project, flags).service):
        source, named = resource
    else:
        source = RegistrySource(choose_registry(project, flags), check_id(text, "skill id"))
    given = {r for r in (named or None, suffix if at else None, revision) if r is not None}
    if len(given) > 1:
        raise UsageError(f"two revisions are given for `{source.id}`: {', '.join(sorted(given))}")
    return Want(source, check_id(given.pop(), "revision") if given else LATEST)


def table_for(registry: Registry, tables: dict[str, Registry], asked: str | None) -> str:
    """The manifest table to declare `registry` under, such that no other skill's source moves."""
    if asked and (asked not in tables or tables[asked].admits(registry)):
        return asked
    if same := [name for name, known in tables.items() if known == registry]:
        return same[0]
    if tables[DEFAULT_REGISTRY].admits(registry):
        return DEFAULT_REGISTRY
    base = registry.project
    if any(known.project == base for known in tables.values()):
        base += f"-{registry.location}"
    return next(x for n in count(1) if (x := base if n == 1 else f"{base}-{n}") not in tables)


def known_registries(project: Project | None) -> dict[str, Registry]:
    """The manifest's tables, with their gaps filled from the skills locked under them."""
    if project is None:
        return {DEFAULT_REGISTRY: Registry()}
    locked = {
        want.source.registry: entry.source.registry
        for name, want in project.manifest.skills.items()
        if (entry := project.lock.get(name))
        and isinstance(want.source, RegistrySource)
        and isinstance(entry.source, RegistrySource)
        and entry.answers(want)
    }
    return {name: locked.get(table, table) for name, table in project.manifest.registries.items()}


def complete_want(want: Want, entry: Entry | None) -> Want:
    """Fill a registry's gaps from the lock. Only a skill that is new asks the environment."""
    if not isinstance(source := want.source, RegistrySource):
        return want
    registry = source.registry
    if entry and isinstance(entry.source, RegistrySource):
        locked = entry.source.registry
        if locked.service == registry.service:
            project, location = registry.project, registry.location
            registry = Registry(
                locked.service, project or locked.project, location or locked.location
            )
    return Want(RegistrySource(_complete(registry), source.id), want.requested)


def _complete(registry: Registry) -> Registry:
    values = {}
    for key in ("project", "location"):
        variable = f"GOOGLE_CLOUD_{key.upper()}"
        values[key] = getattr(registry, key) or os.environ.get(variable, "").strip()
        if not values[key]:
            raise UsageError(
                f"no Google Cloud {key} is set for the registry",
                hint=f"pass --{key}, set it under [registries] in skills.toml, or set {variable}",
            )
    return Registry(registry.service, **values)


def _chosen(project: Project | None, flags: RegistryFlags) -> Registry:
    tables = known_registries(project)
    name = flags.name or DEFAULT_REGISTRY
    if name not in tables and not (flags.project or flags.service):
        hint = suggestion(name, tables) or "declare it there, or pass --project and --location too"
        raise UsageError(f"skills.toml has no registry `{name}`", hint=hint)
    base = tables.get(name, Registry())
    return Registry(
        flags.service or base.service,
        flags.project or base.project,
        flags.location or base.location,
    )
