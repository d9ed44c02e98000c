"""Turns wants into lock entries, and lock entries into checked content."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from skillsync.content.installed import as_comparable
from skillsync.content.tree import Tree
from skillsync.errors import (
    ContentError,
    NotFoundError,
    SkillsyncError,
    SourceError,
    UsageError,
    raise_together,
)
from skillsync.formats.lockfile import Entry, Lock, false_field, misleading_ref
from skillsync.reporter import Reporter
from skillsync.resolve.registries import complete_want
from skillsync.resolve.stale import stale_entries
from skillsync.sources.batch import Results, Sources
from skillsync.sources.spec import HEAD, Fetched, GitPin, GitSource, PathSource, Want
from skillsync.store.cache import Cache
from skillsync.store.copies import check_copy, read_copy
from skillsync.workspace.project import Project, Target


class Resolver:
    def __init__(self, root: Path, sources: Sources, cache: Cache, reporter: Reporter) -> None:
        self._sources = sources
        self._root = root
        self._cache = cache
        self._reporter = reporter
        self._read: dict[str, tuple[str, list[tuple[str, str]]]] = {}

    def relock(
        self, project: Project, update: Collection[str] = (), resolved: Lock | None = None
    ) -> dict[str, Entry]:
        """The lock for the manifest. Only stale entries, and those in `update`, move."""
        declared, old = project.manifest.skills, project.lock
        stale = stale_entries(project, self._reporter).keys() & declared.keys()
        new = {name: entry for name, entry in (resolved or {}).items() if name in stale}
        wants, errors = {}, []
        for name in sorted((stale | set(update)) - new.keys()):
            try:
                wants[name] = complete_want(declared[name], old.get(name))
            except UsageError as error:
                errors.append(error.about(name))
        raise_together(errors)
        new |= self.resolve(wants, old)
        for name in self._needless_moves(old, new):
            del new[name]
        for name in sorted(new):
            if name not in old or old[name].listing != new[name].listing:
                self.tell_notices(name, new[name])
        return {name: new.get(name) or old[name] for name in sorted(declared)}

    def resolve(self, wants: Mapping[str, Want], old: Lock | None = None) -> dict[str, Entry]:
        """What each want means today. The content goes to the cache."""
        entries, errors = {}, []
        for name, result in self._sources.resolve(wants):
            if isinstance(result, SkillsyncError):
                errors.append(result.about(name))
                continue
            if old and name in old:
                result = self._with_known_modes(result, wants[name], old[name])
            tree = result.tree
            self._cache.put(tree)
            self._read[tree.listing.content] = (tree.front.name, [*tree.notices])
            entries[name] = Entry.of(wants[name], result)
        raise_together(errors)
        return entries

    def skill_name(self, entry: Entry) -> str:
        """The front-matter name of an entry that `resolve` returned."""
        return self._read[entry.listing.content][0]

    def tell_notices(self, folder: str, entry: Entry) -> None:
        name, notices = self._read[entry.listing.content]
        tell = {"files-dropped": self._reporter.note, "late-frontmatter": self._reporter.trace}
        for code, message in notices:
            tell.get(code, self._reporter.warn)(f"{folder}: {message}")
        if name != folder:
            self._reporter.warn(
                f"{folder}: its front matter names it `{name}`; "
                "google-adk loads a skill only from a folder of that name"
            )

    def obtain(self, entries: Lock, targets: Collection[Target] = ()) -> Results[Tree]:
        """Each entry's checked content, from the cache, an installed copy or the source."""
        missing = {}
        for name, entry in entries.items():
            try:
                tree = self._find_local(name, entry, targets)
            except ContentError as error:
                yield name, error
                continue
            if tree:
                yield name, _checked(entry, Fetched(tree))
            else:
                missing[name] = entry
        for name, result in self._fetch(missing):
            if isinstance(result, Fetched):
                self._cache.put(result.tree)
            yield name, result.tree if isinstance(result, Fetched) else result

    def require(self, entries: Lock, targets: Collection[Target]) -> Iterator[tuple[str, Tree]]:
        """`obtain`, with every failure raised together at the end."""
        errors = []
        for name, result in self.obtain(entries, targets):
            if isinstance(result, SkillsyncError):
                errors.append(result.about(name))
            else:
                yield name, result
        raise_together(errors)

    def disprove(self, entries: Lock) -> Iterator[SkillsyncError]:
        """An error for each entry that its source, asked past the cache, does not bear out."""
        commits = {}
        for name, result in self._fetch(entries):
            entry = entries[name]
            if isinstance(result, SkillsyncError):
                # A source that answers, and has no such revision, is not merely unavailable.
                if isinstance(result, NotFoundError) and entry.revision:
                    hint = "it was deleted or never existed; `skillsync update` moves the pin"
                    result = ContentError(result.message, hint=hint)
                yield result.about(name)
            elif result.published != entry.published:
                yield false_field("published", entry.published, result.published).about(name)
            elif isinstance(entry.source, GitSource):
                commits[name] = GitPin(entry.source.url, entry.requested or HEAD, entry.revision)
        yield from self._sources.prove_commits(commits)

    def false_refs(self, entries: Lock, *, fetching: bool = False) -> dict[str, ContentError]:
        """The entries that request one commit by an abbreviated id, and pin another.

        A ref that looks like an id is false unless the repository has it as a name. One such as
        `20260101` is asked about only when the repository is being contacted anyway.
        """
        false = {}
        for name, entry in entries.items():
            if not (isinstance(entry.source, GitSource) and entry.ref_in_doubt):
                continue
            url, ref = entry.source.url, entry.requested
            try:
                if entry.ref_misleads:
                    is_false = not self._sources.is_ref_name(url, ref)
                else:
                    is_false = fetching and self._sources.is_abbreviation(url, ref)
            except SourceError:
                is_false = entry.ref_misleads  # otherwise the fetch that follows reports it
            if is_false:
                false[name] = misleading_ref(entry).about(name)
        return false

    def find_folder(self, name: str, entry: Entry, targets: Collection[Target]) -> Path | None:
        """A checked copy in the cache or a target. No more than its `SKILL.md` is loaded."""
        cached = self._cache.place_of(entry.listing)
        if check_copy(cached, entry, with_modes=False):
            return cached
        installed = (target.path / name for target in targets)
        return next((copy for copy in installed if check_copy(copy, entry, with_modes=True)), None)

    def _fetch(self, entries: Lock) -> Results[Fetched]:
        """Each entry's checked content from its source, past the cache."""
        false = self.false_refs(entries, fetching=True)
        yield from false.items()
        pins = {name: entry.pin for name, entry in entries.items() if name not in false}
        for name, result in self._sources.fetch(pins):
            if isinstance(result, Fetched):
                entry = entries[name]
                result = self._with_known_modes(result, Want(entry.source), entry)
                if isinstance(refusal := _checked(entry, result), SkillsyncError):
                    result = refusal
            yield name, result

    def _find_local(self, name: str, entry: Entry, targets: Collection[Target]) -> Tree | None:
        if tree := self._cache.get(entry.listing):
            return tree
        for target in targets:
            tree = read_copy(target.path / name, entry.listing)
            if tree and as_comparable(tree.listing, entry.listing, target.path) == entry.listing:
                tree = replace(tree, listing=entry.listing)
                self._cache.remember(tree)
                return tree
        return None

    def _needless_moves(self, old: Lock, new: Lock) -> set[str]:
        """The skills whose new revision brings nothing new, while the old one still stands."""
        same = {
            name: was
            for name, now in new.items()
            if (was := old.get(name)) and _differs_only_in_pin(was, now)
        }
        doubts = list(self.disprove(same))
        raise_together(error for error in doubts if error.code == "unavailable")
        return same.keys() - {error.skills[0] for error in doubts}

    def _with_known_modes(self, fetched: Fetched, want: Want, entry: Entry) -> Fetched:
        """A folder on Windows has no modes, so it keeps those that were locked elsewhere."""
        if isinstance(want.source, PathSource) and (at := self._root / want.source.path).is_dir():
            listing = as_comparable(fetched.tree.listing, entry.listing, at)
            return fetched._replace(tree=replace(fetched.tree, listing=listing))
        return fetched


def _differs_only_in_pin(was: Entry, now: Entry) -> bool:
    unmoved = replace(now, revision=was.revision, published=was.published, archive=was.archive)
    return was.revision != now.revision and was == unmoved


def _checked(entry: Entry, fetched: Fetched) -> Tree | SkillsyncError:
    try:
        entry.check(fetched.tree.listing, fetched.tree.front, fetched.archive)
    except ContentError as error:
        return error.about()
    return fetched.tree
