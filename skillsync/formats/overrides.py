"""The keys with which a manifest adapts one skill, whatever its source.

To add a key, give `Overrides` a field and `KEYS` a row. The manifest then reads the key and keeps
it through edits, and the resolver gets it in each `Requirement`. If the row says so, the lock
records it too, and is stale when it differs.
"""

from collections.abc import Callable, Container, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from skillsync.content.paths import Keep, parse_keep
from skillsync.errors import UsageError
from skillsync.formats import toml_text


class Overrides(NamedTuple):
    """A field has its default where the manifest lacks the key."""

    patch: str = ""  # the path of the patch file
    keep: Keep = ()  # the paths in the skill's folder that are the user's
    targets: tuple[str, ...] | None = None  # None for the manifest's targets
    hold: bool = False  # only an `update` that names the skill moves its pin
    enabled: bool | None = None  # False to install it nowhere
    editable: bool = False  # the targets get a link to its folder


Targets: TypeAlias = tuple[str, ...]
NO_OVERRIDES = Overrides()


class Key(NamedTuple):
    name: str  # in both files, and of the field in `Overrides`
    read: Callable[[object], Any]  # from its TOML value; raises `UsageError`
    is_locked: bool
    is_inherited: bool = False  # a collection can set it for its members


def target_label(written: str) -> str:
    label = written.replace("\\", "/")
    return label.rstrip("/") or label


def _read_patch(value: object) -> str:
    if not isinstance(value, str):
        raise UsageError("`patch` must be a string", hint="put it in quotes")
    if not value:
        raise UsageError("`patch` is empty")
    return value.replace("\\", "/")


def _read_keep(value: object) -> Keep:
    return parse_keep(toml_text.strings(value, "`keep`"))


def _read_targets(value: object) -> Targets:
    labels = {target_label(written) for written in toml_text.strings(value, "`targets`")}
    return tuple(sorted(labels))


KEYS = (
    Key("patch", _read_patch, is_locked=False),  # the lock has the file's hash instead
    Key("keep", _read_keep, is_locked=True),
    Key("targets", _read_targets, is_locked=True, is_inherited=True),
    Key("hold", partial(toml_text.boolean, what="`hold`"), is_locked=False),
    Key("enabled", partial(toml_text.boolean, what="`enabled`"), is_locked=True, is_inherited=True),
    # The lock shows it by an entry that has no content.
    Key("editable", partial(toml_text.boolean, what="`editable`"), is_locked=False),
)
OVERRIDE_KEYS = tuple(key.name for key in KEYS)
LOCKED_KEYS = tuple(key.name for key in KEYS if key.is_locked)
INHERITED_KEYS = tuple(key.name for key in KEYS if key.is_inherited)


def read_overrides(table: Mapping[str, object], names: Container[str]) -> Overrides:
    """Read the keys with these names from an entry of the manifest or the lock."""
    values = {}
    for key in KEYS:
        if key.name in table and key.name in names:
            values[key.name] = key.read(table[key.name])
    return Overrides(**values) if values else NO_OVERRIDES


def values_set(overrides: Overrides) -> dict[str, Any]:
    """The fields that do not have their defaults, by key."""
    values = {}
    for name, value, default in zip(Overrides._fields, overrides, NO_OVERRIDES, strict=True):
        if value != default:
            values[name] = value
    return values


def as_locked(overrides: Overrides) -> Overrides:
    """The part of a skill's overrides that its lock entry records."""
    if overrides == NO_OVERRIDES:
        return overrides
    locked = Overrides(**{name: getattr(overrides, name) for name in LOCKED_KEYS})
    return locked._replace(enabled=None) if locked.enabled else locked  # true is the default
