"""`skills.toml`: what a project asks for."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from skillsync.content.paths import Keep, fold, is_folder_name, parse_keep
from skillsync.errors import UsageError, raise_together, suggestion
from skillsync.formats import toml_text
from skillsync.formats.collection import Collection, Patterns, read_lock_path, read_patterns
from skillsync.formats.entry import Entry, Lock, Targets
from skillsync.limits import MIB
from skillsync.sources.kinds import COLLECTION_KEYS, KINDS, MANIFEST_KEYS, kind_for_keys
from skillsync.sources.registry.tables import (
    DEFAULT_REGISTRY,
    NO_FLAGS,
    VERTEX,
    Registry,
    RegistryFlags,
)
from skillsync.sources.source import Want

if TYPE_CHECKING:
    from skillsync.formats.policy import Policy

MANIFEST_FILE = "skills.toml"
MAX_MANIFEST = MIB
DEFAULT_TARGETS = (".skills",)

T = TypeVar("T")

SETTING_KEYS = ("patch", "keep", "targets")  # of a skill from any source, or of a member

_SKILL_KEYS = (*MANIFEST_KEYS, "collection", *SETTING_KEYS)
_COLLECTION_LISTS = (*Patterns._fields, "targets")
_KEYS_OF_VERSION_1 = frozenset({"registry", "id", "revision", "git", "path", "ref"})


class Manifest(NamedTuple):
    text: str
    targets: tuple[str, ...]
    registries: Mapping[str, Registry]
    skills: Mapping[str, Want]  # those with a source of their own
    has_registry_tables: bool
    collections: Mapping[str, Collection]
    members: Mapping[str, str]  # the other `[skills]` entries, and their collections
    lock_version: int
    patches: Mapping[str, str]  # the path of each patched skill's patch
    keep: Mapping[str, Keep]
    skill_targets: Mapping[str, Targets]  # of the skills that have their own
    collection_targets: Mapping[str, Targets]
    policy: "Policy | None"

    @property
    def all_targets(self) -> tuple[str, ...]:
        own = (*self.skill_targets.values(), *self.collection_targets.values())
        return tuple(dict.fromkeys([*self.targets, *(label for each in own for label in each)]))

    def own_targets(self, name: str, collection: str) -> Targets | None:
        """None for a skill that goes into the manifest's."""
        return self.skill_targets.get(name, self.collection_targets.get(collection))

    def owners(self, lock: Lock) -> dict[str, str]:
        """The collection, if any, of each declared skill and locked member."""
        locked = {name: entry.collection for name, entry in lock.items()}
        members = {name: owner for name, owner in locked.items() if owner in self.collections}
        return {**members, **dict.fromkeys(self.skills, ""), **self.members}

    def inherits_patch(self, entry: Entry) -> bool:
        """From the lock that its collection follows."""
        collection = self.collections.get(entry.collection)
        return bool(entry.patch_from and collection and collection.lock)


class _Skill(NamedTuple):
    origin: Want | str  # its own source, or the name of its collection
    patch: str
    keep: Keep
    targets: Targets | None


@lru_cache(maxsize=1)  # a session reads it for the policy, and then its command does
def parse_manifest(
    text: str, flags: RegistryFlags = NO_FLAGS, default_targets: Targets = DEFAULT_TARGETS
) -> Manifest:
    """`flags` override the values of the default registry."""
    hint = "resolve them by hand, then run `skillsync lock`"
    data = toml_text.parse(text, MANIFEST_FILE, hint)
    _table(data, MANIFEST_FILE, ("targets", "policy", "registries", "collections", "skills"))
    targets = toml_text.strings(data.get("targets", [*default_targets]), _where("`targets`"))
    if not targets:
        hint = f"the default is {toml_text.quote_list(default_targets)}"
        raise UsageError(_where("`targets` is empty"), hint=hint)

    registries = {DEFAULT_REGISTRY: Registry()}
    for name, value in toml_text.table(data.get("registries", {}), _where("`registries`")).items():
        registries[name] = _registry(name, value)
    registries[DEFAULT_REGISTRY] = flags.applied_to(registries[DEFAULT_REGISTRY])

    followed = _entries(data, "collections", lambda _, value: _collection(value, registries))
    collections = {name: collection for name, (collection, _) in followed.items()}
    entries = _entries(data, "skills", lambda name, x: _skill(name, x, registries, collections))
    origins = {name: entry.origin for name, entry in entries.items()}
    return Manifest(
        text=text,
        targets=tuple(map(target_label, targets)),
        registries=registries,
        skills={name: want for name, want in origins.items() if isinstance(want, Want)},
        has_registry_tables="registries" in data,
        collections=collections,
        members={name: owner for name, owner in origins.items() if isinstance(owner, str)},
        lock_version=_lock_version(data),
        patches={name: entry.patch for name, entry in entries.items() if entry.patch},
        keep={name: entry.keep for name, entry in entries.items() if entry.keep},
        skill_targets={name: x.targets for name, x in entries.items() if x.targets is not None},
        collection_targets={name: own for name, (_, own) in followed.items() if own is not None},
        policy=_policy(data["policy"]) if "policy" in data else None,
    )


def check_name(name: str) -> str:
    if not is_folder_name(name):
        raise UsageError(
            f"`{name}` cannot be a skill's folder name",
            hint="use one name that every system can create and that does not start with a dot",
        )
    return name


def target_label(written: str) -> str:
    label = written.replace("\\", "/")
    return label.rstrip("/") or label


def _own_targets(fields: Mapping[str, Any]) -> Targets | None:
    if "targets" not in fields:
        return None
    return tuple(sorted(set(map(target_label, toml_text.strings(fields["targets"], "`targets`")))))


def _where(problem: str) -> str:
    return f"{MANIFEST_FILE}: {problem}"


def _lock_version(data: Mapping[str, Any]) -> int:
    """Version 1 for as long as every release can read the manifest."""
    tables = (value for value in data.get("skills", {}).values() if isinstance(value, dict))
    has_new_key = any(table.keys() - _KEYS_OF_VERSION_1 for table in tables)
    return 2 if data.keys() & {"collections", "policy"} or has_new_key else 1


def _table(value: object, what: str, known: Sequence[str]) -> Mapping[str, Any]:
    try:
        return toml_text.table(value, what, known)
    except UsageError as error:
        if error.hint:  # for an unknown key
            error.hint += " (or this skillsync is too old for the manifest)"
        raise


def _entries(data: Mapping[str, Any], key: str, read: Callable[[str, object], T]) -> dict[str, T]:
    entries, errors = {}, []
    folded: dict[str, str] = {}
    for name, value in toml_text.table(data.get(key, {}), _where(f"`{key}`")).items():
        try:
            check_name(name)
            if (twin := folded.setdefault(fold(name), name)) != name:
                raise UsageError(f"`{twin}` and `{name}` are one folder on macOS and Windows")
            if name == "targets" and isinstance(value, list):
                raise UsageError(
                    "a skill cannot be a list", hint="put `targets` above every [table]"
                )
            entries[name] = read(name, value)
        except UsageError as error:
            errors.append(UsageError(_where(f"{name}: {error.message}"), hint=error.hint))
    raise_together(errors)
    return entries


def _policy(value: object) -> "Policy":
    from skillsync.formats.policy import read_policy

    return read_policy(value, MANIFEST_FILE)


def _registry(name: str, value: object) -> Registry:
    try:
        fields = _table(value, "it", ("service", "project", "location"))
        service = _text(fields, "service", VERTEX)
        return Registry(service, _text(fields, "project"), _text(fields, "location"))
    except UsageError as error:
        raise UsageError(_where(f"registry {name}: {error.message}"), hint=error.hint) from None


def _collection(
    value: object, registries: Mapping[str, Registry]
) -> tuple[Collection, Targets | None]:
    fields = _fields(value, (*COLLECTION_KEYS, *_COLLECTION_LISTS))
    kind = kind_for_keys(fields)
    if kind.NAME not in fields:
        keys = ", ".join(sorted(f"`{each.NAME}`" for each in KINDS))
        raise UsageError("the collection has no source", hint=f"give it one of {keys}")
    if fields.get("include") == []:
        raise UsageError("`include` is empty", hint="leave it out to include every skill")
    own = {key: value for key, value in fields.items() if key not in _COLLECTION_LISTS}
    texts = _texts(own, f"a {kind.NAME} collection", kind.COLLECTION_KEYS)
    if texts.get("plugin") == "":
        raise UsageError("`plugin` is empty")
    if texts.keys() >= {"plugin", "lock"}:
        raise UsageError("`plugin` and `lock` exclude one another")
    lock = read_lock_path(texts["lock"]) if "lock" in texts else ""
    source, requested = kind.collection_from_manifest(texts, registries)
    collection = Collection(source, requested, texts.get("plugin", ""), read_patterns(fields))
    return collection._replace(lock=lock), _own_targets(fields)


def _skill(
    name: str,
    value: object,
    registries: Mapping[str, Registry],
    collections: Mapping[str, Collection],
) -> _Skill:
    fields = _fields(value if isinstance(value, dict) else {"revision": value}, _SKILL_KEYS)
    if fields.get("patch") == "":
        raise UsageError("`patch` is empty")
    others = {key: value for key, value in fields.items() if key not in SETTING_KEYS}
    return _Skill(
        _origin(name, others, registries, collections),
        _text(fields, "patch").replace("\\", "/"),
        parse_keep(toml_text.strings(fields.get("keep", []), "`keep`")),
        _own_targets(fields),
    )


def _origin(
    name: str,
    fields: Mapping[str, Any],
    registries: Mapping[str, Registry],
    collections: Mapping[str, Collection],
) -> Want | str:
    if "collection" not in fields:
        kind = kind_for_keys(fields)
        return kind.from_manifest(
            name, _texts(fields, f"a {kind.NAME} source", kind.KEYS), registries
        )
    owner = _texts(fields, "a member of a collection", ("collection",))["collection"]
    if owner not in collections:
        hint = suggestion(owner, collections) or "declare it under [collections]"
        raise UsageError(f"there is no collection `{owner}`", hint=hint)
    return owner


def _fields(value: object, known: Sequence[str]) -> Mapping[str, Any]:
    fields = toml_text.table(value, "it")
    if any(isinstance(inner, dict) for inner in fields.values()):
        raise UsageError("its value is a nested table", hint="quote a name that holds a dot")
    try:
        return _table(fields, "it", known)
    except UsageError as error:
        if len(fields) == 1 and not suggestion(min(fields), known):  # `a.b = "latest"`
            error.hint += "; quote a name that holds a dot"
        raise


def _texts(fields: Mapping[str, Any], what: str, keys: Sequence[str]) -> dict[str, str]:
    if stray := sorted(fields.keys() - keys):
        hint = f"{what} takes {', '.join(keys)}"
        raise UsageError(f"`{stray[0]}` does not apply to {what}", hint=hint)
    return {key: _text(fields, key) for key in fields}


def _text(fields: Mapping[str, Any], key: str, default: str = "") -> str:
    value = fields.get(key, default)
    if type(value) is not str and not (type(value) is int and value.bit_length() < 256):
        raise UsageError(f"`{key}` must be a string", hint="put it in quotes")
    return str(value)
