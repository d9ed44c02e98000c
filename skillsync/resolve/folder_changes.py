"""Finds what a followed folder has gained or lost since it was locked. It writes nothing.

A folder, an archive, or a plugin or a lock in one has no revision, so what it offers now is its
pin. The check for a stale lock and the resolver both go by this answer: `install` takes exactly
what makes the lock stale, and so no lock stays stale. Paths come first, then plainly written names,
and a skill is read only if neither accounts for it.
"""

import os
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence, Set
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillsync.content.folder import checkout_root, is_link
from skillsync.content.paths import SKILL_FILE, fold
from skillsync.errors import ContentError, NotFoundError, SkillsyncError, SourceError, short_list
from skillsync.formats.collection import Collection, are_copies, folder_name, listed_name
from skillsync.formats.deny import DenyList, DenyRule
from skillsync.formats.entry import LockEntry
from skillsync.formats.lockfile import check_readable
from skillsync.git.clones import Clones
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.source import Pin, Request, Source, Version
from skillsync.workspace.project import Project
from skillsync.workspace.trust import Trust, load_trust

if TYPE_CHECKING:
    from skillsync.policy import Policy
    from skillsync.sources.client import Client, Member


class FolderChange(NamedTuple):
    """How a followed folder differs from the lock."""

    gained: Set[tuple[str, Source]] = frozenset()  # each with the name that it gets
    lost: Set[str] = frozenset()  # a member that has moved is both lost and gained
    left_out: Mapping[str, str] = {}  # the new skills that are broken, and why
    error: SkillsyncError | None = None  # if it could not be read
    reread: Set[str] = frozenset()  # those that the first release may have found otherwise

    # Only for a followed lock.
    withdrawn: Set[str] = frozenset()
    restored: Set[str] = frozenset()
    new_rules: tuple[DenyRule, ...] = ()

    def describe(self) -> str:
        """Empty if the lock is up to date."""
        if self.error:
            return f"cannot be read: {self.error.message}"
        gained = {name for name, _ in self.gained}
        names = {
            "gained": gained - self.lost,
            "moved": gained & self.lost,
            "lost": self.lost - gained,
            "withdrawn": self.withdrawn,
            "restored": self.restored,
        }
        parts = [f"has {verb} {short_list(sorted(names[verb]))}" for verb in names if names[verb]]
        if self.new_rules:
            parts.append("has new `deny` rules")
        return "; ".join(parts)

    @property
    def only_loses(self) -> bool:
        return self._replace(lost=frozenset(), left_out={}, reread=frozenset()) == NO_CHANGE

    def without_reread(self) -> "FolderChange":
        """An old lock is not behind a folder only because that is now read in another way."""
        gained = {(name, source) for name, source in self.gained if name not in self.reread}
        return self._replace(gained=gained, lost=self.lost - self.reread)


NO_CHANGE = FolderChange()


class _Offer(NamedTuple):
    """A skill that a folder has, unread."""

    path: str  # from the collection's folder
    read_name: Callable[[], str]  # gives an empty name unless that is cheap and certain


def find_folder_changes(
    project: Project,
    settings: Settings,
    clones: Clones,
    stale: Container[str],
    absent: Container[str],
    skipped: Container[str] = (),
) -> dict[str, FolderChange]:
    """By collection. `stale` and `absent` are the skills that `find_stale_pins` finds.

    A folder that is not in this checkout, or that the user has not trusted, is not looked at.
    """
    followed = {}
    for name, collection in sorted(project.manifest.collections.items()):
        record = project.lock_file.collections.get(name)
        is_locked = record is not None and collection.follows_the_same(record)
        if collection.source.local_path is not None and is_locked and name not in skipped:
            followed[name] = collection
    return _Search(project, settings, clones, stale, absent).run(followed) if followed else {}


class _Search:
    def __init__(
        self,
        project: Project,
        settings: Settings,
        clones: Clones,
        stale: Container[str],
        absent: Container[str],
    ) -> None:
        from skillsync.resolve.claims import Claims

        self._project = project
        self._claims = Claims(project)
        self._settings = settings
        self._clones = clones
        self._stale = stale
        self._absent = absent
        self._records = dict(project.lock_file.collections)  # gains the new deny rules
        self._members: set[str] = set()  # the folded names of the locked members that stay
        for name, entry in project.lock.items():
            collection = project.manifest.collections.get(entry.collection)
            if collection and collection.admits(name, entry.source):
                self._members.add(fold(name))

    def run(self, followed: Mapping[str, Collection]) -> dict[str, FolderChange]:
        """Losses and rules come first, as they decide what any of the collections can gain."""
        from skillsync.sources.path.files import require_local

        changes, find_gains = {}, {}
        for name, collection in followed.items():
            if not self._is_trusted(collection.source):
                continue
            look = self._look_at_lock if collection.lock else self._look_at_folder
            try:
                require_local(self._project.root, collection.source.local_path or "")
                find_gains[name] = look(name, collection)
            except NotFoundError:
                continue
            except SkillsyncError as error:
                changes[name] = FolderChange(error=error)
        for name, find in find_gains.items():
            try:
                changes[name] = find()
            except SkillsyncError as error:
                changes[name] = FolderChange(error=error)
        return changes

    def _look_at_folder(self, owner: str, collection: Collection) -> Callable[[], FolderChange]:
        offers = self._list_plugin(collection) if collection.plugin else self._list(collection)
        members = self._claims.locked[owner]
        lost, unlisted = set(), set()
        for name, entry in members.items():
            if entry.source in offers:
                if name in self._stale and self._is_renamed(name, entry.source):
                    self._release({name})
            elif name in self._absent:
                if not self._is_outside_the_checkout(collection, entry.source):
                    lost.add(name)
            elif collection.plugin and entry.source.local_path is not None:
                unlisted.add(name)
        lost |= unlisted
        self._release(lost)

        def finish() -> FolderChange:
            sources = {entry.source for entry in members.values()}
            others = {source: offer for source, offer in offers.items() if source not in sources}
            gained, left_out, reread = self._read_new(owner, collection, others)
            if not gained and lost == members.keys():  # the whole folder has more likely moved
                return FolderChange(left_out=left_out)
            # A member with an entry of its own stays until `update --prune`.
            declared = lost & self._project.manifest.members.keys()
            staying = declared - {name for name, _ in gained}
            return FolderChange(gained, lost - staying, left_out, reread=reread | unlisted)

        return finish

    def _look_at_lock(self, owner: str, collection: Collection) -> Callable[[], FolderChange]:
        """A member that the lock has at another pin keeps its own, until `update`."""
        from skillsync.resolve.followed_lock import FollowedLock, is_offered_as

        entries, rules = FollowedLock(self._client, collection).read()
        record, manifest = self._records[owner], self._project.manifest
        taken = DenyList(record.deny)
        new_rules = tuple(rule for rule in rules if not taken.covers(rule))
        self._records[owner] = record.with_rules(rules)

        members, withdrawn = self._claims.locked[owner], set()
        for name, entry in members.items():
            theirs = entries.get(name)
            is_off = isinstance(theirs, LockEntry) and theirs.is_withdrawn
            if theirs is None or (is_off and not entry.is_withdrawn):
                withdrawn.add(name)
        self._release(withdrawn)

        def finish() -> FolderChange:
            gained, restored, left_out = set(), set(), {}
            for name, theirs in entries.items():
                is_new = name not in members and self._is_free(name, owner)
                if isinstance(theirs, SkillsyncError):
                    if is_new and collection.patterns.admit(name):
                        left_out[name] = theirs.message
                    continue
                if theirs.is_withdrawn or not collection.admits(name, theirs.source):
                    continue
                if is_new and self._may_take(name, owner, theirs):
                    gained.add((name, theirs.source))
                elif name in members and members[name].is_withdrawn:
                    may_move = not manifest.overrides_of(name).hold
                    if is_offered_as(members[name], theirs) or (
                        may_move and self._may_take(name, owner, theirs)
                    ):
                        restored.add(name)
            return FolderChange(
                gained,
                left_out=left_out,
                withdrawn=withdrawn,
                restored=restored,
                new_rules=new_rules,
            )

        return finish

    def _list(self, collection: Collection) -> dict[Source, _Offer]:
        from skillsync.sources.path.search import find_skills

        path = collection.source.local_path or ""
        offers = {}
        for folder, read_name in find_skills(self._project.root, path, collection.may_offer_below):
            try:
                offers[collection.source.below(folder)] = _Offer(folder, read_name)
            except SkillsyncError:
                continue  # no lock could name it
        return offers

    def _list_plugin(self, collection: Collection) -> dict[Source, _Offer]:
        offers = {}
        for member in self._read_members(collection):
            offers[member.request.source] = _Offer(member.path, partial(listed_name, member))
        return offers

    def _read_members(self, collection: Collection) -> "list[Member]":
        from skillsync.sources.plugins import locate_plugin, plugin_skills

        if not collection.plugin:
            return self._client.members(collection.request)
        plugin = locate_plugin(self._client, collection.request, collection.plugin)
        if plugin.remote:
            raise NotFoundError("its skills are in a repository, and have pins of their own")
        return plugin_skills(self._client, collection.request, plugin).members

    def _find_published(self, owner: str, collection: Collection) -> tuple[set[Source], set[str]]:
        """The skills that the resolver would consider, and the names for `FolderChange.reread`."""
        from skillsync.resolve.published import offered_members

        members, claims = self._read_members(collection), self._claims
        found = offered_members(collection, members, claims.locked[owner], claims.declared[owner])
        uses, reread = Counter(map(listed_name, members)), set()
        for member in members:
            if collection.plugin or member.link or uses[listed_name(member)] > 1:
                reread.add(listed_name(member))
        return {member.request.source for member in found.published}, reread

    def _read_new(
        self, owner: str, collection: Collection, offers: Mapping[Source, _Offer]
    ) -> tuple[set[tuple[str, Source]], dict[str, str], set[str]]:
        """Return `gained`, `left_out` and `reread`, as a `FolderChange` has them."""

        def may_join(name: str, source: Source) -> bool:
            return self._is_free(name, owner) and collection.admits(name, source)

        folder, unaccounted = self._folder_of(collection), {}
        for source, offer in offers.items():
            if not collection.offers(source) or collection.excludes_path(source):
                continue
            is_linked = is_link(folder / offer.path) or is_link((folder / offer.path).parent)
            if is_linked and not self._is_trusted(source):
                continue
            name = offer.read_name()
            if not name or may_join(name, source):
                unaccounted[offer.path] = source
        for path in self._find_ignored(collection, list(unaccounted)):
            del unaccounted[path]
        if not unaccounted:
            return set(), {}, set()

        published, reread = self._find_published(owner, collection)
        namesakes: dict[str, list[tuple[str, LockEntry]]] = {}
        left_out = {}
        for path, source in unaccounted.items():
            if source not in published:
                continue
            try:
                name, entry = self._read(source)
            except (ContentError, NotFoundError) as error:
                if may_join(source.default_name, source):
                    left_out[source.default_name] = f"{path}: {error.message}"
                continue
            if may_join(name, source) and self._may_take(name, owner, entry):
                namesakes.setdefault(fold(name), []).append((name, entry))

        return self._settle_namesakes(owner, namesakes.values(), left_out), left_out, reread

    def _settle_namesakes(
        self, owner: str, groups: Iterable[list[tuple[str, LockEntry]]], left_out: dict[str, str]
    ) -> set[tuple[str, Source]]:
        """Equal copies join, and so does the targets' build. Other groups go into `left_out`."""
        from skillsync.resolve.builds import Audience, choose_build, describe_namesakes

        locked = [entry.source for entry in self._claims.locked[owner].values()]
        gained = set()
        for copies in groups:
            name, entries = copies[0][0], [entry for _, entry in copies]
            targets = self._project.manifest.targets_of(name, owner)
            if are_copies(entries):
                gained |= {(name, entry.source) for name, entry in copies}
            elif build := choose_build(entries, Audience(targets, locked=locked)):
                gained.add((name, build))
            else:
                left_out[name] = describe_namesakes([entry.source for entry in entries])
        return gained

    def _read(self, source: Source) -> tuple[str, LockEntry]:
        """The name and the entry that a skill would get."""
        [(_, fetched)] = self._client.fetch({"": Pin(source, "", Version())})
        if isinstance(fetched, SkillsyncError):
            raise fetched
        if fetched.tree.new_pin_error:
            raise ContentError(fetched.tree.new_pin_error.message)
        entry = LockEntry.of(Request(source), fetched.as_checked_out())
        check_readable(entry)
        name = folder_name(fetched.tree.front.name or source.default_name, source)
        if not name:
            raise ContentError("neither its name nor its path can be a folder's")
        return name, entry

    def _is_renamed(self, name: str, source: Source) -> bool:
        try:
            return self._read(source)[0] != name
        except SkillsyncError:  # the resolver reports that
            return False

    def _release(self, names: Set[str]) -> None:
        """Free the names of the members that leave."""
        self._members -= set(map(fold, names))

    def _is_free(self, name: str, owner: str) -> bool:
        return fold(name) not in self._members and not self._claims.is_taken(name, owner)

    def _may_take(self, name: str, owner: str, entry: LockEntry) -> bool:
        """The policy passes over what is denied or too young. Its other rules are errors."""
        limit = self._policy.age_limit(entry.source, name, owner)
        is_too_young = limit is not None and limit.refuses(entry.version.published)
        return not (is_too_young or self._policy.check_denied(entry))

    def _find_ignored(self, collection: Collection, paths: Sequence[str]) -> list[str]:
        """The skills that git ignores, and that no other checkout would have."""
        folder = self._folder_of(collection)
        if not (paths and folder.is_dir()):
            return []
        files = {path: _as_git_sees(folder, path) for path in paths}
        ignored = self._clones.find_ignored(folder, set(files.values()))
        return [path for path in paths if files[path] in ignored]

    def _is_outside_the_checkout(self, collection: Collection, member: Source) -> bool:
        """Whether a missing member may be in another checkout, and so has not been deleted."""
        folder, path = self._folder_of(collection), collection.source.path_to(member)
        if path is None or not folder.is_dir():
            return False
        file = _as_git_sees(folder, path)
        if is_link(folder / file):
            return not (folder / file).exists()
        top = checkout_root(folder / file)
        try:
            if self._clones.find_ignored(folder, [file]):
                return True
            return top is not None and self._is_not_checked_out(top, folder / file)
        except SourceError as error:
            self._clones.handle_git_failure(error)
            return True

    def _is_not_checked_out(self, top: Path, file: Path) -> bool:
        """Whether it is in a submodule that is not there, or a sparse checkout leaves it out."""
        from skillsync.git.command import Git

        path, tracked = file.relative_to(top), self._clones.tracked_modes(top)
        if any(parent.as_posix() in tracked for parent in path.parents):
            return True
        git = Git(top, self._settings, Reporter())
        return git.run("ls-files", "-t", "--", f":(literal){path.parent.as_posix()}")[:1] == b"S"

    def _is_trusted(self, source: Source) -> bool:
        """Most folders need no consent, and finding the saved paths takes a slow import."""
        needs_consent = Trust(self._project.workspace, ()).check_source(source)
        return not (needs_consent and self._trust.check_source(source))

    def _folder_of(self, collection: Collection) -> Path:
        return Path(os.path.realpath(self._project.root / (collection.source.local_path or "")))

    @cached_property
    def _trust(self) -> Trust:
        return load_trust(self._project.workspace, self._settings, self._project.typed)

    @cached_property
    def _client(self) -> "Client":
        from skillsync.sources.path.client import PathClient

        return PathClient(self._project.root, self._settings, Reporter())

    @cached_property
    def _policy(self) -> "Policy":
        from skillsync.policy import load_policy

        project = self._project
        return load_policy(project.manifest, self._settings, project.root).following(self._records)


def _as_git_sees(folder: Path, skill: str) -> str:
    """The path of a skill's SKILL.md, or of the link that leads to it: git follows none."""
    parts = Path(skill).parts
    for length in range(1, len(parts) + 1):
        if is_link(folder.joinpath(*parts[:length])):
            return "/".join(parts[:length])
    return "/".join((*parts, SKILL_FILE))
