"""The manifest's `[registries]` tables, and which registry a command means.

Flags override the manifest, which overrides environment variables.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple, Self

from skillsync.errors import UsageError, suggestion
from skillsync.settings import Settings

VERTEX = "vertex"
SERVICES = (VERTEX, "agent-registry")
VERTEX_REGIONS = ("us-central1", "europe-west4", "us-east5")
DEFAULT_REGISTRY = "default"

_PROJECT = r"[A-Za-z0-9][A-Za-z0-9._:-]*"
_LOCATION = r"[a-z]+(-[a-z]+[0-9]+)?"


class _RegistryFields(NamedTuple):
    service: str
    project: str
    location: str


class Registry(_RegistryFields):
    """One project and location of one service.

    In a manifest, `project` and `location` may be empty. The lock or the environment then has them.
    """

    def __new__(cls, service: str = VERTEX, project: str = "", location: str = "") -> Self:
        if service not in SERVICES:
            hint = suggestion(service, SERVICES) or f"use {' or '.join(SERVICES)}"
            raise UsageError(f"`{service}` is not a registry service", hint=hint)
        if project and not re.fullmatch(_PROJECT, project):
            raise UsageError(f"`{project}` is not a Google Cloud project id or number")
        # The location becomes part of the host name that credentials are sent to.
        if location and not re.fullmatch(_LOCATION, location):
            raise UsageError(f"`{location}` is not a location", hint="one is us-central1")
        if service == VERTEX and location == "global":
            raise UsageError(
                "the Vertex AI Skill Registry has no `global` location",
                hint=f"use one of {', '.join(VERTEX_REGIONS)}; "
                'for Agent Registry, set service = "agent-registry" or pass --service',
            )
        return super().__new__(cls, service, project, location)

    @property
    def parent(self) -> str:
        return f"projects/{self.project}/locations/{self.location}"

    def matches(self, other: "Registry") -> bool:
        """Whether `other` agrees with every value that is set here."""
        return (
            self.service == other.service
            and self.project in ("", other.project)
            and self.location in ("", other.location)
        )

    def complete(self, settings: Settings) -> "Registry":
        """Fill in a missing project or location from the environment. Raise if that lacks it."""
        project = self.project or settings.google_project
        location = self.location or settings.google_location
        for key, value in (("project", project), ("location", location)):
            if not value:
                raise UsageError(
                    f"no Google Cloud {key} is set for the registry",
                    hint=f"pass --{key}, set it under [registries] in skills.toml, "
                    f"or set GOOGLE_CLOUD_{key.upper()}",
                )
        return Registry(self.service, project, location)


class RegistryFlags(NamedTuple):
    """The values of --registry, --service, --project and --location."""

    name: str | None = None
    service: str | None = None
    project: str | None = None
    location: str | None = None

    def applied_to(self, registry: Registry) -> Registry:
        return Registry(
            self.service or registry.service,
            self.project or registry.project,
            self.location or registry.location,
        )


NO_FLAGS = RegistryFlags()


class Registries:
    """A manifest's `[registries]` tables, together with one command's flags.

    `needed` collects the tables that the command's new skills are declared under.
    """

    def __init__(
        self,
        tables: Mapping[str, Registry],
        flags: RegistryFlags,
        settings: Settings,
        *,
        is_default_free: bool = False,
    ) -> None:
        self.needed: dict[str, Registry] = {}
        self._tables = {DEFAULT_REGISTRY: Registry(), **tables}
        self._flags = flags
        self._settings = settings
        self._is_default_free = is_default_free

    @property
    def is_set_up(self) -> bool:
        """Whether the user has configured any registry.

        GOOGLE_CLOUD_PROJECT alone does not count, as it is often set for another product.
        """
        settings = self._settings
        has_variables = bool(settings.google_project and settings.google_location)
        has_tables = self._tables != {DEFAULT_REGISTRY: Registry()}
        return has_variables or has_tables or self._flags != NO_FLAGS

    def choose(self, service: str | None = None) -> Registry:
        """Return the registry that the command means."""
        return self.choose_incomplete(service).complete(self._settings)

    def choose_incomplete(self, service: str | None = None) -> Registry:
        """Like `choose`, without the environment. `service` overrides the flags and manifest."""
        flags = self._flags._replace(service=service or self._flags.service)
        name = flags.name or DEFAULT_REGISTRY
        if name not in self._tables and not (flags.project or flags.service):
            hint = suggestion(name, self._tables)
            raise UsageError(
                f"skills.toml has no registry `{name}`",
                hint=hint or "declare it there, or pass --project and --location too",
            )
        return flags.applied_to(self._tables.get(name, Registry()))

    def named(self, name: str) -> Registry | None:
        """Return the registry of the table with this name, if the manifest has one."""
        if name not in self._tables:
            return None
        return self._flags.applied_to(self._tables[name]).complete(self._settings)

    def declare(self, registry: Registry) -> str:
        """Record `registry` in a table, and return that table's name.

        The table is chosen so that no other skill's source changes.
        """
        name = self._table_for(registry)
        self._tables[name] = registry
        self.needed[name] = registry
        return name

    def _table_for(self, registry: Registry) -> str:
        tables, flag_name = self._tables, self._flags.name
        if flag_name and (flag_name not in tables or tables[flag_name].matches(registry)):
            return flag_name
        if self._is_default_free and not flag_name and not self.needed:
            return DEFAULT_REGISTRY
        for name, known in tables.items():
            if known == registry:
                return name
        if tables[DEFAULT_REGISTRY].matches(registry):
            return DEFAULT_REGISTRY
        name = registry.project
        if any(known.project == registry.project for known in tables.values()):
            name = f"{name}-{registry.location}"
        if name not in tables:
            return name
        number = 2
        while f"{name}-{number}" in tables:
            number += 1
        return f"{name}-{number}"
