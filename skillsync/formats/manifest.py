"""`skills.toml`: what a project asks for."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from skillsync.content.paths import fold, is_folder_name
from skillsync.errors import UsageError, raise_together, suggestion
from skillsync.formats import toml_text
from skillsync.formats.collection import Collection, Patterns, read_lock_path, read_patterns
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.overrides import (
    INHERITED_KEYS,
    NO_OVERRIDES,
    OVERRIDE_KEYS,
    Overrides,
    Targets,
    read_overrides,
    target_label,
    values_set,
)
from skillsync.limits import MIB
from skillsync.sources.kinds import COLLECTION_KEYS, KINDS, MANIFEST_KEYS, kind_for_keys
from skillsync.sources.registry.tables import (
    DEFAULT_REGISTRY,
    NO_FLAGS,
    VERTEX,
    Registry,
    RegistryFlags,
)
from skillsync.sources.source import Request

if TYPE_CHECKING:
    from skillsync.formats.policy import PolicyFile

MANIFEST_FILE = "skills.toml"
MAX_MANIFEST = MIB
DEFAULT_TARGETS = (".skills",)

T = TypeVar("T")


_SKILL_KEYS = (*MANIFEST_KEYS, "collection", *OVERRIDE_KEYS)
_COLLECTION_EXTRAS = (*Patterns._fields, *INHERITED_KEYS)  # beside the keys of its source


class Manifest(NamedTuple):
    text: str
    targets: Targets
    registries: Mapping[str, Registry]
    has_registry_tables: bool
    skills: Mapping[str, Request]  # the `[skills]` entries that have a source of their own
    members: Mapping[str, str]  # the other `[skills]` entries, each with its collection
    collections: Mapping[str, Collection]
    overrides: Mapping[str, Overrides]  # by `[skills]` entry
    collection_overrides: Mapping[str, Overrides]
    patches: Mapping[str, str]  # the path of each patched skill's patch
    policy: "PolicyFile | None"

    @property
    def all_targets(self) -> Targets:
        labels = list(self.targets)
        for overrides in (*self.overrides.values(), *self.collection_overrides.values()):
            labels += overrides.targets or ()
        return tuple(dict.fromkeys(labels))

    def overrides_of(self, name: str, collection: str = "") -> Overrides:
        """A skill's own overrides, on top of those of its collection."""
        own = self.overrides.get(name, NO_OVERRIDES)
        inherited = self.collection_overrides.get(collection, NO_OVERRIDES)
        return own if inherited == NO_OVERRIDES else inherited._replace(**values_set(own))

    def targets_of(self, name: str, collection: str = "") -> Targets:
        """The targets that a skill has while it is enabled."""
        targets = self.overrides_of(name, collection).targets
        return self.targets if targets is None else targets

    def owners(self, lock: Lock) -> dict[str, str]:
        """The collection of each declared skill and locked member; empty for a single skill."""
        owners = {}
        for name, entry in lock.items():
            if entry.collection in self.collections:
                owners[name] = entry.collection
        return {**owners, **dict.fromkeys(self.skills, ""), **self.members}

    def inherits_patch(self, entry: LockEntry) -> bool:
        """Whether a member's patch comes from the lock that its collection follows."""
        collection = self.collections.get(entry.collection)
        return bool(entry.content.patch_from and collection and collection.lock)


@lru_cache(maxsize=1)  # a session reads it for the policy, and then its command does
def parse_manifest(
    text: str, flags: RegistryFlags = NO_FLAGS, default_targets: Targets = DEFAULT_TARGETS
) -> Manifest:
    """`flags` override the values of the default registry."""
    hint = "run `skillsync lock` to merge the two sides"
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

    collections, collection_overrides = {}, {}
    tables = _entries(data, "collections", lambda _, value: _collection(value, registries))
    for name, (collection, overrides) in tables.items():
        collections[name], collection_overrides[name] = collection, overrides

    skills, members, skill_overrides, patches = {}, {}, {}, {}
    entries = _entries(data, "skills", partial(_skill, registries, collections))
    for name, (origin, overrides) in entries.items():
        if isinstance(origin, Request):
            skills[name] = origin
        else:
            members[name] = origin
        skill_overrides[name] = overrides
        if overrides.patch:
            patches[name] = overrides.patch

    return Manifest(
        text=text,
        targets=tuple(map(target_label, targets)),
        registries=registries,
        has_registry_tables="registries" in data,
        skills=skills,
        members=members,
        collections=collections,
        overrides=skill_overrides,
        collection_overrides=collection_overrides,
        patches=patches,
        policy=_policy(data["policy"]) if "policy" in data else None,
    )


def check_name(name: str) -> str:
    if not is_folder_name(name):
        raise UsageError(
            f"`{name}` cannot be a skill's folder name",
            hint="use a name that is valid on every system, with no slash and no leading dot",
        )
    return name


def _where(problem: str) -> str:
    return f"{MANIFEST_FILE}: {problem}"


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
            first = folded.setdefault(fold(name), name)
            if first != name:
                raise UsageError(f"`{first}` and `{name}` are one folder on macOS and Windows")
            if name == "targets" and isinstance(value, list):
                raise UsageError(
                    "a skill cannot be a list", hint="put `targets` above every [table]"
                )
            entries[name] = read(name, value)
        except UsageError as error:
            errors.append(UsageError(_where(f"{name}: {error.message}"), hint=error.hint))
    raise_together(errors)
    return entries


def _policy(value: object) -> "PolicyFile":
    from skillsync.formats.policy import read_policy

    return read_policy(value, MANIFEST_FILE)


def _registry(name: str, value: object) -> Registry:
    try:
        fields = _table(value, "it", ("service", "project", "location"))
        service = _text(fields, "service", VERTEX)
        return Registry(service, _text(fields, "project"), _text(fields, "location"))
    except UsageError as error:
        raise UsageError(_where(f"registry {name}: {error.message}"), hint=error.hint) from None


def _collection(value: object, registries: Mapping[str, Registry]) -> tuple[Collection, Overrides]:
    fields = _fields(value, (*COLLECTION_KEYS, *_COLLECTION_EXTRAS))
    kind = kind_for_keys(fields)
    if kind.NAME not in fields:
        keys = ", ".join(sorted(f"`{known.NAME}`" for known in KINDS))
        raise UsageError("the collection has no source", hint=f"give it one of {keys}")
    if fields.get("include") == []:
        raise UsageError("`include` is empty", hint="leave it out to include every skill")
    own = {key: value for key, value in fields.items() if key not in _COLLECTION_EXTRAS}
    texts = _texts(own, f"a {kind.NAME} collection", kind.COLLECTION_KEYS)
    if texts.get("plugin") == "":
        raise UsageError("`plugin` is empty")
    if texts.keys() >= {"plugin", "lock"}:
        raise UsageError("`plugin` and `lock` cannot be used together")
    lock = read_lock_path(texts["lock"]) if "lock" in texts else ""
    source, requested = kind.collection_from_manifest(texts, registries)
    collection = Collection(source, requested, texts.get("plugin", ""), read_patterns(fields))
    return collection._replace(lock=lock), read_overrides(fields, INHERITED_KEYS)


def _skill(
    registries: Mapping[str, Registry],
    collections: Mapping[str, Collection],
    name: str,
    value: object,
) -> tuple[Request | str, Overrides]:
    """An entry's own source, or else the name of its collection; and its overrides."""
    fields = _fields(value if isinstance(value, dict) else {"revision": value}, _SKILL_KEYS)
    others = {key: value for key, value in fields.items() if key not in OVERRIDE_KEYS}
    origin = _origin(name, others, registries, collections)
    overrides = read_overrides(fields, OVERRIDE_KEYS)
    if overrides.editable and (isinstance(origin, str) or origin.source.local_path is None):
        hint = "only a folder can be edited in place; `skillsync patch` changes any other skill"
        raise UsageError("`editable` needs a `path` as the source", hint=hint)
    if overrides.editable and (overrides.patch or overrides.keep):
        key = "patch" if overrides.patch else "keep"
        hint = f"make the change in {fields['path']} itself, and take `{key}` out"
        raise UsageError(f"`editable` and `{key}` cannot be used together", hint=hint)
    return origin, overrides


def _origin(
    name: str,
    fields: Mapping[str, Any],
    registries: Mapping[str, Registry],
    collections: Mapping[str, Collection],
) -> Request | str:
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
    if unknown := sorted(fields.keys() - keys):
        hint = f"{what} takes {', '.join(keys)}"
        raise UsageError(f"`{unknown[0]}` does not apply to {what}", hint=hint)
    return {key: _text(fields, key) for key in fields}


def _text(fields: Mapping[str, Any], key: str, default: str = "") -> str:
    value = fields.get(key, default)
    if type(value) is not str and not (type(value) is int and value.bit_length() < 256):
        raise UsageError(f"`{key}` must be a string", hint="put it in quotes")
    return str(value)
