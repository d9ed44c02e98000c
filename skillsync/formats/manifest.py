"""`skills.toml`: what a project asks for."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from skillsync.content.limits import MIB
from skillsync.content.paths import fold, is_folder_name
from skillsync.errors import UsageError, raise_together, suggestion
from skillsync.formats import toml_text
from skillsync.sources.kinds import MANIFEST_KEYS, kind_for_keys
from skillsync.sources.registry.tables import (
    DEFAULT_REGISTRY,
    NO_FLAGS,
    VERTEX,
    Registry,
    RegistryFlags,
)
from skillsync.sources.source import Want

MANIFEST_FILE = "skills.toml"
MAX_MANIFEST = MIB
DEFAULT_TARGETS = (".skills",)


class Manifest(NamedTuple):
    text: str
    targets: tuple[str, ...]
    registries: Mapping[str, Registry]
    skills: Mapping[str, Want]
    has_registry_tables: bool


def parse_manifest(text: str, flags: RegistryFlags = NO_FLAGS) -> Manifest:
    """`flags` override the values of the default registry."""
    hint = "resolve them by hand, then run `skillsync lock`"
    data = toml_text.parse(text, MANIFEST_FILE, hint)
    toml_text.table(data, MANIFEST_FILE, ("targets", "registries", "skills"))
    targets = toml_text.strings(data.get("targets", [*DEFAULT_TARGETS]), _where("`targets`"))
    if not targets:
        raise UsageError(_where("`targets` is empty"), hint='the default is [".skills"]')

    registries = {DEFAULT_REGISTRY: Registry()}
    for name, value in toml_text.table(data.get("registries", {}), _where("`registries`")).items():
        registries[name] = _registry(name, value)
    registries[DEFAULT_REGISTRY] = flags.applied_to(registries[DEFAULT_REGISTRY])

    skills, errors = {}, []
    folded: dict[str, str] = {}
    for name, value in toml_text.table(data.get("skills", {}), _where("`skills`")).items():
        try:
            check_name(name)
            if (twin := folded.setdefault(fold(name), name)) != name:
                raise UsageError(f"`{twin}` and `{name}` are one folder on macOS and Windows")
            skills[name] = _want(name, value, registries)
        except UsageError as error:
            errors.append(UsageError(_where(f"{name}: {error.message}"), hint=error.hint))
    raise_together(errors)
    targets = tuple(target.replace("\\", "/") for target in targets)
    return Manifest(text, targets, registries, skills, has_registry_tables="registries" in data)


def check_name(name: str) -> str:
    if not is_folder_name(name):
        raise UsageError(
            f"`{name}` cannot be a skill's folder name",
            hint="use one name that every system can create and that does not start with a dot",
        )
    return name


def _where(problem: str) -> str:
    return f"{MANIFEST_FILE}: {problem}"


def _registry(name: str, value: object) -> Registry:
    try:
        fields = toml_text.table(value, "it", ("service", "project", "location"))
        service = _text(fields, "service", VERTEX)
        return Registry(service, _text(fields, "project"), _text(fields, "location"))
    except UsageError as error:
        raise UsageError(_where(f"registry {name}: {error.message}"), hint=error.hint) from None


def _want(name: str, value: object, registries: Mapping[str, Registry]) -> Want:
    if name == "targets" and isinstance(value, list):
        raise UsageError("a skill cannot be a list", hint="put `targets` above every [table]")
    fields = value if isinstance(value, dict) else {"revision": value}
    if any(isinstance(inner, dict) for inner in fields.values()):
        raise UsageError("its value is a nested table", hint="quote a name that holds a dot")
    try:
        toml_text.table(fields, "it", MANIFEST_KEYS)
    except UsageError as error:
        if len(fields) == 1 and not suggestion(min(fields), MANIFEST_KEYS):  # `a.b = "latest"`
            error.hint += "; quote a name that holds a dot"
        raise
    kind = kind_for_keys(fields)
    if stray := sorted(fields.keys() - kind.KEYS):
        raise UsageError(
            f"`{stray[0]}` does not apply to a {kind.NAME} source",
            hint=f"a {kind.NAME} source takes {', '.join(kind.KEYS)}",
        )
    return kind.from_manifest(name, {key: _text(fields, key) for key in fields}, registries)


def _text(fields: Mapping[str, Any], key: str, default: str = "") -> str:
    value = fields.get(key, default)
    if type(value) is not str and not (type(value) is int and value.bit_length() < 256):
        raise UsageError(f"`{key}` must be a string", hint="put it in quotes")
    return str(value)
