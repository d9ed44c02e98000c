"""The policy of one run: all of its policy files, which a skill must pass together.

An outer file comes from outside the project. Each project chooses its own names, so a name in its
`except` stands for the source that this file, and the lock beside it, have under that name.
"""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillsync.content.tree import Listing
from skillsync.errors import DeniedError, PolicyError, SkillsyncError, TooYoungError, UsageError
from skillsync.escape import command_line
from skillsync.formats import toml_text
from skillsync.formats.collection import Collection, Patterns, literal_pattern
from skillsync.formats.entry import Lock, LockEntry, members_by_collection
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, NO_LOCK, LockFile, parse_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST, Manifest, parse_manifest
from skillsync.formats.names import COLLECTION, SKILL, Named, Names, ambiguous_exception
from skillsync.formats.policy import (
    EXCEPTABLE_KEYS,
    SCAN,
    Address,
    AllowLicences,
    AllowSources,
    Deny,
    LicenceError,
    MinAge,
    PolicyFile,
    addresses_by_rule,
    is_address,
    read_policy_file,
)
from skillsync.settings import Settings
from skillsync.sources.path.spec import path_source
from skillsync.sources.source import Guard, Source, utc_time

if TYPE_CHECKING:
    from skillsync.sources.registry.replies import Scan

_NO_SKILL = Patterns(exclude=frozenset("*"))  # the source may be read, and no skill is excused


class AgeLimit(NamedTuple):
    """The strictest `min-age` that binds a skill."""

    file: PolicyFile
    rule: MinAge
    now: float

    def refuses(self, published: str) -> bool:
        """A version with no time passes here. `Policy.check` refuses it."""
        return published > utc_time(self.now - self.rule.seconds)

    def until(self, published: str) -> str:
        """When a version will be old enough."""
        import calendar

        year, month, day = map(int, published[:10].split("-"))
        hour, minute, second = map(int, published[11:19].split(":"))
        # A lock's time has the right form, but need not be in the calendar.
        moment = (max(year, 1), min(max(month, 1), 12), day, hour, minute, second)
        return utc_time(calendar.timegm(moment) + self.rule.seconds)

    def describe(self, published: str) -> str:
        rule, until = self.file.cite(MinAge.KEY), in_minutes(self.until(published))
        return f"it is younger than the {self.rule.written} of {rule}, until {until}"

    def error(self, published: str) -> TooYoungError:
        hint = "wait, or for an urgent fix pass --ignore-age"
        return TooYoungError(self.describe(published), hint=hint)


class Policy(NamedTuple):
    files: tuple[PolicyFile, ...] = ()
    now: float = 0
    ignores_age: bool = False
    followed: tuple[PolicyFile, ...] = ()  # each has only the deny rules of a followed lock

    def for_manifest(self, manifest: Manifest) -> "Policy":
        """With the outer exceptions for collections under the names that a manifest gives them."""
        files = tuple(_with_collections_of(manifest, file) for file in self.files)
        return self._replace(files=files)

    def following(self, collections: Mapping[str, Collection]) -> "Policy":
        """With the deny rules that a lock's collections have taken from other projects."""
        followed = []
        for name, collection in sorted(collections.items()):
            if collection.deny:
                rules = {Deny.KEY: Deny(collection.deny)}
                followed.append(PolicyFile(f"the collection {name}", rules))
        return self._replace(followed=tuple(followed))

    @property
    def has_deny_rules(self) -> bool:
        return bool(self.followed) or any(Deny.KEY in file.rules for file in self.files)

    def check_denied(self, subject: LockEntry | Source | Listing) -> DeniedError | None:
        """Refuse a version of a skill, every version at a source, or a folder's content."""
        for file in (*self.files, *self.followed):
            if error := file.check_denied(subject):
                return error
        return None

    def binding(self, rule: str, source: Source, name: str, collection: str) -> list[PolicyFile]:
        """The files that set a rule, and except neither the skill nor its collection from it."""
        files = []
        for file in self.files:
            is_named = not file.binds(rule, SKILL + name, COLLECTION + collection)
            if not (is_named or file.addresses[rule].cover(source)):
                files.append(file)
        return files

    def check(self, name: str, entry: LockEntry) -> PolicyError | None:
        """The first rule that a skill breaks, other than `deny`. A disabled skill breaks none."""
        for key in EXCEPTABLE_KEYS if entry.is_enabled else ():
            for file in self.binding(key, entry.source, name, entry.collection):
                if error := file.rules[key].check(file, name, entry):
                    return error
        return None

    def check_collection(self, name: str, collection: Collection) -> PolicyError | None:
        """Refuse a collection's own source. Each of its members is checked too."""
        for file in self.files:
            error = _check_contact(file, collection.source)
            if error and file.binds(AllowSources.KEY, COLLECTION + name):
                return error
        return None

    def check_scan(self, name: str, entry: LockEntry, scan: "Scan") -> PolicyError | None:
        file = self.scan_binding(name, entry)
        if not (file and scan.rejection_reason):
            return None
        exception = file.advise_exception(SCAN, name, entry)
        return PolicyError(
            scan.rejection_reason,
            details=[*scan.most_severe, *file.warnings],
            hint=f"take another revision, or read it and {exception}",
        )

    def scan_binding(self, name: str, entry: LockEntry) -> PolicyFile | None:
        """The scan rule holds with no policy too. Under an outer file, only that can except it."""
        if not self.files:
            return PolicyFile(MANIFEST_FILE)
        has_outer = any(file.is_outer for file in self.files)
        for file in self.binding(SCAN, entry.source, name, entry.collection):
            if file.is_outer == has_outer:
                return file
        return None

    def age_limit(self, source: Source, name: str = "", collection: str = "") -> AgeLimit | None:
        """The limit for a skill, or with no `name`, for a collection's own pin."""
        if self.ignores_age:
            return None
        strictest = None
        for file in self.binding(MinAge.KEY, source, name, collection):
            rule = file.get(MinAge)
            if rule and (strictest is None or rule.seconds > strictest.rule.seconds):
                strictest = AgeLimit(file, rule, self.now)
        return strictest

    def find_young_pins(self, lock: Lock) -> dict[str, str]:
        """The pins that are younger than `min-age`, each with a sentence that says so."""
        young = {}
        for name, entry in sorted(lock.items()):
            limit = self.age_limit(entry.source, name, entry.collection)
            if limit and limit.refuses(entry.version.published):
                young[name] = limit.describe(entry.version.published)
        return young

    def lacking_a_licence(self, lock: Lock) -> Lock:
        """The entries that record no licence, and need one to pass."""
        lacking = {}
        for name, entry in lock.items():
            if entry.licence or not entry.is_enabled:
                continue
            if self.binding(AllowLicences.KEY, entry.source, name, entry.collection):
                lacking[name] = entry
        return lacking

    def check_lock(
        self, lock: LockFile, licences: Mapping[str, str | SkillsyncError]
    ) -> "Refusals":
        """Hold a whole lock to the rules. `licences` were looked up for entries that lack one."""
        refusals = Refusals({}, {}, self.following(lock.collections).find_denied(lock.skills))
        if not self.files:
            return refusals
        for name, collection in sorted(lock.without_disabled().collections.items()):
            if refusal := self.check_collection(name, collection):
                refusals.collections[name] = refusal.about(name)

        excepted = {key for file in self.files for key in file.exceptions}
        ambiguous = excepted & Names.of(lock.skills, collections=lock.collections).ambiguous
        for name, entry in sorted(lock.skills.items()):
            if name in ambiguous or entry.collection in ambiguous:
                key = name if name in ambiguous else entry.collection
                refusals.skills[name] = ambiguous_exception(key).about(name)
            elif error := self._check_with_licence(name, entry, licences.get(name)):
                refusals.skills[name] = error.about(name)
        return refusals

    def find_denied(self, lock: Lock) -> dict[str, DeniedError]:
        """The denied skills that are not disabled."""
        if not self.has_deny_rules:
            return {}
        errors, names = {}, Names.of(lock)
        for name, entry in sorted(lock.items()):
            if entry.is_enabled and (error := self.check_denied(entry)):
                error.hint = _how_to_pass(
                    names.word_for(name, SKILL), not self.check_denied(entry.source)
                )
                errors[name] = error.about(name)
        return errors

    def _check_with_licence(
        self, name: str, entry: LockEntry, looked_up: str | SkillsyncError | None
    ) -> SkillsyncError | None:
        if isinstance(looked_up, str):
            entry = entry._replace(licence=looked_up)
        error = self.check(name, entry)
        if isinstance(error, LicenceError):
            if isinstance(looked_up, SkillsyncError):
                return looked_up
            if looked_up is None and not entry.licence:
                error.add_hint("if the licence is only missing from the lock, run `skillsync lock`")
        return error


class Refusals(NamedTuple):
    skills: dict[str, SkillsyncError]
    collections: dict[str, SkillsyncError]
    denied: dict[str, DeniedError]  # these skills are left out, while the others stop a run

    @property
    def errors(self) -> list[SkillsyncError]:
        return [*self.collections.values(), *self.skills.values(), *self.denied.values()]


NO_POLICY = Policy()


class SourceGuard(Guard):
    """Applies `allow-sources` to each connection, where only the source is known.

    An exception may name a skill or a collection, so the guard must be told which source has that
    name. That only lets the source be read: `Policy.check` still judges each skill.
    """

    def __init__(self, policy: Policy) -> None:
        self._files = [file for file in policy.files if AllowSources.KEY in file.rules]
        self._excepted: dict[str, set[Source]] = {file.label: set() for file in self._files}

    def expect(self, policy: Policy, source: Source, name: str = "", collection: str = "") -> None:
        """Say that a skill, or with no `name` a collection, is to be read from this source."""
        for file in policy.files:
            is_named = not file.binds(AllowSources.KEY, SKILL + name, COLLECTION + collection)
            if is_named and file.label in self._excepted:
                self._excepted[file.label].add(source)

    def expect_project(self, policy: Policy, manifest: Manifest, lock: Lock) -> None:
        if not self._files:
            return
        for name, request in manifest.skills.items():
            self.expect(policy, request.source, name)
        for name, collection in manifest.collections.items():
            self.expect(policy, collection.source, collection=name)
        for name, entry in lock.items():
            self.expect(policy, entry.source, name, entry.collection)

    def expect_argument(self, source: Source, name: str) -> None:
        """Say where `add` will look for a skill or collection that may get this name."""
        own = tuple(file for file in self._files if not file.is_outer)
        self.expect(Policy(own), source, name, name)

    def check(self, source: Source, url: str = "") -> None:
        for file in self._binding(source):
            if error := _check_contact(file, source, url):
                raise error

    def _binding(self, source: Source) -> Iterator[PolicyFile]:
        for file in self._files:
            if not any(_is_needed_for(named, source) for named in self._excepted[file.label]):
                yield file


def load_policy(manifest: Manifest | None, settings: Settings, root: Path | None = None) -> Policy:
    """Read the outer files and the manifest's. Give the project's `root` to judge its folders."""
    files = []
    if settings.policy_files:
        files += [read_outer_policy(path, settings, root) for path in settings.policy_files]
    if manifest and manifest.policy:
        files.append(manifest.policy)
    policy = Policy(tuple(files), time.time(), settings.ignores_age)
    return policy.for_manifest(manifest) if manifest else policy


def in_minutes(moment: str) -> str:
    return f"{moment[:10]} {moment[11:16]} UTC"


def read_outer_policy(path: str, settings: Settings, root: Path | None) -> PolicyFile:
    """`root` is the project's. Without it, no folder that the file declares is excepted."""
    text = toml_text.read_text(Path(path), MAX_MANIFEST)
    if text is None:
        raise UsageError(
            f"there is no policy file `{path}`", hint="check --policy and SKILLSYNC_POLICY"
        )
    label = f"./{path}" if path == MANIFEST_FILE else path  # that name is the project's own policy
    data = toml_text.parse(text, label, "resolve them by hand")
    file = read_policy_file(data, label)
    names = [key for key in file.exceptions if not is_address(key)]
    if not (names and ("skills" in data or "collections" in data)):
        return file._replace(is_outer=True, exceptions={}, undeclared=tuple(names))

    try:
        declared = _Declarations(Path(path), parse_manifest(text), settings, root)
        if ambiguous := declared.names.ambiguous.intersection(names):
            raise ambiguous_exception(min(ambiguous))
    except SkillsyncError as error:
        raise UsageError(f"{label}: {error.message}", hint=error.hint) from None

    addresses, collections = [], []
    undeclared: list[str] = []
    for key, rules in file.exceptions.items():
        if is_address(key):
            addresses.append((Address.parse(key), rules))
            continue
        named = declared.names.find([key])
        addresses += [(address, rules) for address in declared.addresses(named)]
        collections += [(collection, rules) for collection in declared.collections(named)]
        undeclared += named.unknown
    return file._replace(
        is_outer=True,
        exceptions={},
        addresses=addresses_by_rule(addresses),
        collections=tuple(collections),
        undeclared=tuple(undeclared),
    )


class _Declarations:
    """The skills and collections of a policy file that is a manifest too."""

    def __init__(self, file: Path, manifest: Manifest, settings: Settings, root: Path | None):
        self._folder = file.resolve().parent
        self._manifest, self._settings, self._root = manifest, settings, root
        self._lock = _lock_beside(file.resolve())
        self._members = members_by_collection(self._lock.skills)
        self.names = Names(manifest.owners(self._lock.skills), manifest.collections)

    def addresses(self, named: Named) -> Iterator[Address]:
        for name in named.skills:
            yield from self._of_skill(name)
        for name in named.collections:
            for member in self._members[name]:
                yield from self._of_skill(member)
        for collection in self.collections(named):
            if not collection.is_listed:  # else only the list can say which skills are members
                yield Address.of(collection.source)._replace(patterns=collection.patterns)
            else:
                yield Address.of(collection.source)._replace(patterns=_NO_SKILL)

    def collections(self, named: Named) -> Iterator[Collection]:
        for name in named.collections:
            collection, locked = self._manifest.collections[name], self._lock.collections.get(name)
            if source := self._in_project(collection.source, locked.source if locked else None):
                yield collection._replace(source=source)

    def _of_skill(self, name: str) -> Iterator[Address]:
        request, entry = self._manifest.skills.get(name), self._lock.skills.get(name)
        if declared := request or entry:
            if source := self._in_project(declared.source, entry.source if entry else None):
                yield Address.of(source)
            return
        # A member that is not locked is known only by the name of its folder.
        for collection in self.collections(Named(collections={self._manifest.members[name]})):
            patterns = Patterns(frozenset([literal_pattern(name)]))
            yield Address.of(collection.source)._replace(patterns=patterns)

    def _in_project(self, source: Source, locked: Source | None) -> Source | None:
        """The source as the project would write it: a folder's path is from each manifest."""
        with suppress(UsageError, ValueError):  # a registry with no project, or another drive
            if source.local_path is None:
                return source.complete(locked, self._settings)
            if self._root:
                folder = self._folder / source.local_path
                return path_source(os.path.relpath(folder, self._root.resolve()))
        return None


def _how_to_pass(word: str, may_be_fixed: bool) -> str:
    hint = f"`{command_line('skillsync disable', word)}` passes the checks"
    update = command_line("skillsync update", word)
    return f"`{update}` takes a fix once there is one; until then, {hint}" if may_be_fixed else hint


def _check_contact(file: PolicyFile, source: Source, url: str = "") -> PolicyError | None:
    """A repository or index that holds an excepted address may be contacted."""
    rule = file.get(AllowSources)
    if rule is None or file.addresses[rule.KEY].overlap(source):
        return None
    return rule.check_source(file, source, url)


def _is_needed_for(excepted: Source, source: Source) -> bool:
    """Whether reading the excepted source can mean contacting the other one."""
    if excepted.matches(source) or excepted.path_to(source) is not None:
        return True
    whole = excepted.container
    return whole is not None and (whole.matches(source) or excepted.is_sibling(source))


def _with_collections_of(manifest: Manifest, file: PolicyFile) -> PolicyFile:
    """An outer exception for a collection holds for the same one in a project, by any name."""
    if not file.is_outer:
        return file
    exceptions: dict[str, frozenset[str]] = {}
    for excepted, rules in file.collections:
        for name, collection in manifest.collections.items():
            if _is_within(collection, excepted):
                exceptions[COLLECTION + name] = rules.union(exceptions.get(COLLECTION + name, ()))
    return file._replace(exceptions=exceptions)


def _is_within(collection: Collection, other: Collection) -> bool:
    return (
        bool(other.source.address)
        and Address.of(collection.source) == Address.of(other.source)
        and (collection.plugin, collection.lock) == (other.plugin, other.lock)
        and collection.patterns.are_within(other.patterns)
    )


def _lock_beside(file: Path) -> LockFile:
    lock_file = file.with_name(LOCK_FILE)
    text = toml_text.read_text(lock_file, MAX_LOCK) if file.name == MANIFEST_FILE else None
    return NO_LOCK if text is None else parse_lock(text)
