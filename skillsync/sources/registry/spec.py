"""How a registry or one of its skills is written in a manifest, a lock and a command line.

This module implements `kinds.Kind`. Every command imports it, so slow imports are in functions.
"""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Final

from skillsync.errors import UsageError, suggestion
from skillsync.escape import command_line, quote
from skillsync.settings import Settings
from skillsync.sources.registry.tables import DEFAULT_REGISTRY, SERVICES, Registries, Registry
from skillsync.sources.source import (
    Declaration,
    Request,
    Source,
    Version,
    check_exact,
    refuse_credentials,
    without_defaults,
)

if TYPE_CHECKING:
    from skillsync.sources.client import Argument, Place


NAME = "registry"
KEYS: tuple[str, ...] = ("registry", "id", "revision")
COLLECTION_KEYS: tuple[str, ...] = ("registry",)
LOCK_PREFIXES: tuple[str, ...] = SERVICES

LATEST = "latest"

_PARENT = r"projects/([^/]+)/locations/([^/]+)"
_RESOURCE = _PARENT + r"/skills/([^/]+)(?:/revisions/([^/]+))?"

_RESOURCE_START = r"([a-z-]+:)?projects/[^/]+/locations/"
# Claude Code reserves these names, and writes a plugin as `plugin@marketplace`.
_MARKETPLACES = {
    "anthropic-agent-skills": "anthropics/skills",
    "claude-plugins-official": "anthropics/claude-plugins-official",
    "claude-code-plugins": "anthropics/claude-code",
}


class _InRegistry(Source):
    kind = NAME

    def __init__(self, registry: Registry) -> None:
        self.registry: Final = registry

    @property
    def identity(self) -> str:
        return str(self)

    @property
    def origin(self) -> str:
        return "the registry"  # all registries share credentials and a limit on connections


class RegistrySource(_InRegistry):
    """One skill in a registry."""

    def __init__(self, registry: Registry, id: str) -> None:
        super().__init__(registry)
        self.id: Final = check_id(id, "skill id")

    def __str__(self) -> str:
        return f"{self.registry.service}:{self.resource}"

    @property
    def resource(self) -> str:
        return f"{self.registry.parent}/skills/{self.id}"

    @property
    def label(self) -> str:
        return self.id

    @property
    def container(self) -> Source:
        return WholeRegistry(self.registry)

    def declare(self, name: str, requested: str, registries: Registries) -> Declaration:
        table = registries.declare(self.registry)
        if table == DEFAULT_REGISTRY and self.id == name:
            return requested
        fields = {"registry": table, "id": self.id, "revision": requested}
        return without_defaults(fields, registry=DEFAULT_REGISTRY, id=name, revision=LATEST)

    def check_pin(self, requested: str, version: Version) -> None:
        check_id(version.revision, "revision")
        if version.tag:
            raise UsageError("a registry skill has no `tag`")
        if not re.fullmatch(r"sha256:[0-9a-f]{64}", version.archive):
            raise UsageError("`archive` is not a SHA-256 digest")
        if requested != LATEST:
            check_exact(requested, version)

    def matches(self, locked: Source) -> bool:
        if not isinstance(locked, RegistrySource):
            return False
        return self.id == locked.id and self.registry.matches(locked.registry)

    def complete(self, locked: Source | None, settings: Settings) -> Source:
        return RegistrySource(_completed(self.registry, locked, settings), self.id)

    def exact_version(self, requested: str) -> Version | None:
        return None if requested == LATEST else Version(requested)


class WholeRegistry(_InRegistry):
    """All the skills in a registry. Only a collection has this source. It has no revision."""

    def __str__(self) -> str:
        return f"{self.registry.service}:{self.registry.parent}"

    @property
    def label(self) -> str:
        return self.registry.parent

    @property
    def collection_name(self) -> str:
        return self.registry.project.rpartition(":")[2]

    def declare(self, name: str, requested: str, registries: Registries) -> Declaration:
        return {"registry": registries.declare(self.registry)}

    def check_pin(self, requested: str, version: Version) -> None:
        if requested or version != Version():
            raise UsageError("a whole registry has no revision")

    def matches(self, locked: Source) -> bool:
        return isinstance(locked, WholeRegistry) and self.registry.matches(locked.registry)

    def complete(self, locked: Source | None, settings: Settings) -> Source:
        return WholeRegistry(_completed(self.registry, locked, settings))

    def path_to(self, other: Source) -> str | None:
        if isinstance(other, RegistrySource) and self.registry.matches(other.registry):
            return other.id
        return None

    def below(self, path: str) -> Source:
        return RegistrySource(self.registry, path)


def from_manifest(
    name: str, fields: Mapping[str, str], registries: Mapping[str, Registry]
) -> Request:
    registry = _table(fields.get("registry", DEFAULT_REGISTRY), registries)
    revision = fields.get("revision", LATEST)
    refuse_credentials(revision)
    if "/" in revision:
        raise UsageError(
            f"`{revision}` is not a revision",
            hint='for another source, write { git = "..." } or { path = "..." }',
        )
    source = RegistrySource(registry, fields.get("id", name))
    return Request(source, check_id(revision, "revision"))


def collection_from_manifest(
    fields: Mapping[str, str], registries: Mapping[str, Registry]
) -> Request:
    return Request(WholeRegistry(_table(fields["registry"], registries)))


def from_lock(prefix: str, rest: str) -> Source | None:
    resource = parse_resource(rest, service=prefix)
    if resource is None:
        return None
    source, revision = resource
    return None if revision else source


def collection_from_lock(prefix: str, rest: str) -> Source | None:
    return parse_parent(rest, service=prefix)


def from_argument(argument: "Argument") -> "Place | None":
    """Parse an id, `id@revision` or a resource name on the command line."""
    from skillsync.sources.client import Place

    text = argument.text
    is_bare_id = "/" not in text and ":" not in text
    if not (is_bare_id or re.match(_RESOURCE_START, text)):
        return None
    refuse_credentials(text)
    if is_bare_id:
        _refuse_other_meanings(argument)
    _refuse_range(argument)
    if argument.follows:
        return _parse_followed(text, argument)
    if "*" in text:
        raise UsageError(f"`{text}` is a pattern", hint="add --follow to take all that match it")
    if argument.names_skills or argument.takes_all:
        raise UsageError(f"--skill and --all do not apply to the registry skill `{text}`")
    source, revision = parse_skill(text, argument.revision, argument.registries)
    return Place(Request(source, revision or LATEST), text, names_revision=revision is not None)


def request_from(argument: "Argument") -> str | None:
    _refuse_range(argument)
    return None if argument.revision is None else check_id(argument.revision, "revision")


def parse_skill(
    text: str, revision_flag: str | None, registries: Registries
) -> tuple[RegistrySource, str | None]:
    """Parse a skill on the command line into its source and its revision, if one is given."""
    refuse_credentials(text)
    name, at, suffix = text.strip().partition("@")
    revisions = {suffix} if at else set()
    if revision_flag is not None:
        revisions.add(revision_flag)

    service, name = _split_service(name)
    if resource := parse_resource(name, registries.choose_incomplete(service).service):
        source, named_revision = resource
        if named_revision:
            revisions.add(named_revision)
    elif "/" in name and not name.startswith("projects/"):
        hint = "`add` and `info` take repositories and folders"
        raise UsageError(f"`{name}` is not a registry's skill id or resource name", hint=hint)
    else:
        source = RegistrySource(registries.choose(service), name)

    if len(revisions) > 1:
        given = ", ".join(sorted(revisions))
        raise UsageError(f"two revisions are given for `{source.id}`: {given}")
    revision = check_id(revisions.pop(), "revision") if revisions else None
    return source, revision


def check_id(text: str, what: str) -> str:
    """Return the id if it is a single segment of a URL. Ids are otherwise opaque."""
    if text.strip() in ("", ".", "..") or "/" in text or not text.isprintable():
        refuse_credentials(text)
        raise UsageError(f"`{text}` is not a {what}")
    return text


def check_search(query: object, top_k: object) -> None:
    if not isinstance(query, str) or not query.strip():
        raise UsageError("the query is empty", hint="say what the skill should do")
    if isinstance(top_k, bool) or not isinstance(top_k, int) or not 1 <= top_k <= 100:
        raise UsageError(f"top-k must be a whole number from 1 to 100, not {top_k!r}")
    if any("\ud800" <= char <= "\udfff" for char in query):
        raise UsageError("the query is not UTF-8")


def parse_resource(text: str, service: str) -> tuple[RegistrySource, str] | None:
    """Parse a skill's full resource name into its source and revision, which may be empty."""
    match = re.fullmatch(_RESOURCE, text)
    if not match:
        return None
    project, location, skill, revision = match.groups("")
    return RegistrySource(Registry(service, project, location), skill), revision


def parse_parent(text: str, service: str) -> WholeRegistry | None:
    """Parse `projects/PROJECT/locations/LOCATION`."""
    match = re.fullmatch(_PARENT, text)
    return WholeRegistry(Registry(service, *match.groups())) if match else None


def only_registry_sources(sources: Mapping[str, Source]) -> dict[str, RegistrySource]:
    return {name: source for name, source in sources.items() if isinstance(source, RegistrySource)}


def fill_tables(
    tables: Mapping[str, Registry], declared_and_locked: Iterable[tuple[Source, Source]]
) -> dict[str, Registry]:
    """Fill in the missing values of `[registries]` tables from the sources locked under them."""
    filled = {}
    for declared_source, locked_source in declared_and_locked:
        declared, locked = _registry_of(declared_source), _registry_of(locked_source)
        if declared and locked:
            filled[declared] = locked
    return {name: filled.get(table, table) for name, table in tables.items()}


def _table(name: str, registries: Mapping[str, Registry]) -> Registry:
    if name not in registries:
        hint = suggestion(name, registries) or f"add a [registries.{name}] table"
        raise UsageError(f"there is no registry `{name}`", hint=hint)
    return registries[name]


def _registry_of(source: Source | None) -> Registry | None:
    return source.registry if isinstance(source, _InRegistry) else None


def _completed(registry: Registry, locked: Source | None, settings: Settings) -> Registry:
    """Fill in a missing project or location from the lock, or else from the settings."""
    known = _registry_of(locked)
    if known and known.service == registry.service:
        project, location = registry.project or known.project, registry.location or known.location
        registry = Registry(registry.service, project, location)
    return registry.complete(settings)


def _refuse_range(argument: "Argument") -> None:
    if argument.range is not None:
        raise UsageError(f"--range goes by git tags, and `{argument.text}` is in a registry")


def _refuse_other_meanings(argument: "Argument") -> None:
    """Raise, with a hint, for a bare name that probably does not mean a registry skill.

    That is so if no registry is set up, or if the name ends in a well-known marketplace.
    """
    text = argument.text
    name, at, marketplace = text.partition("@")
    if argument.registries.is_set_up and marketplace not in _MARKETPLACES:
        return
    repositories = [other for other in argument.others if "/" in other] or ["OWNER/REPO"]
    if text and ("\\" in text or (argument.cwd / text).exists()):
        add = command_line("skillsync add", "./" + text.replace("\\", "/"))
        hint = f"for the folder, run `{add}`"
    elif at and not marketplace.isdigit():
        repository = _MARKETPLACES.get(marketplace, "OWNER/REPO")
        add = command_line("skillsync add", repository, options=f"--plugin {quote(name)}")
        hint = f"for a marketplace's plugin, run `{add}`"
    else:
        add = command_line("skillsync add", repositories[0], options=f"--skill {quote(name)}")
        hint = f"for a repository's skill, run `{add}`"
    if marketplace not in _MARKETPLACES:
        hint += "; for a registry's, pass --project and --location"
    raise UsageError(f"`{text}` is no repository, path or declared skill", hint=hint)


def _parse_followed(text: str, argument: "Argument") -> "Place":
    """Parse the argument of --follow.

    The name of a `[registries]` table or of a location means the whole registry. An id is a
    pattern.
    """
    from skillsync.sources.client import Place

    registries = argument.registries
    if argument.revision is not None or "@" in text or "/revisions/" in text:
        raise UsageError(
            "a followed registry has no revision: each member is at its latest",
            hint="hold one at a revision with `skillsync add ID@REVISION`",
        )
    service, name = _split_service(text)
    if whole_registry := parse_parent(name, registries.choose_incomplete(service).service):
        return Place(Request(whole_registry), text)
    if registry := registries.named(text):
        return Place(Request(WholeRegistry(registry)), registry.parent)
    source, _ = parse_skill(text, None, registries)
    return Place(Request(source.container), source.registry.parent, pattern=source.id)


def _split_service(name: str) -> tuple[str | None, str]:
    prefix, _, rest = name.partition(":")
    if prefix in SERVICES and rest.startswith("projects/"):  # as the lock writes it
        return prefix, rest
    return None, name
