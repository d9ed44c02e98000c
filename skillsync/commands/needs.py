"""What skills lack after a change that they did not lack before it.

A need becomes unmet in two ways: a skill that has it arrives in a target, or the skill that met it
leaves. A change that does neither reads nothing.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillsync.commands.remedies import Remedy, Sibling, find_remedies
from skillsync.commands.session import Session
from skillsync.content.folder import walk
from skillsync.content.frontmatter import read_skill_file
from skillsync.content.needs import Confidence, Need, Needs, find_needs
from skillsync.content.paths import SKILL_FILE
from skillsync.content.tree import Tree
from skillsync.errors import ContentError, SkillsyncError, attempt, first_lines, plural, short_list
from skillsync.formats.collection import folder_name
from skillsync.formats.entry import Lock, LockEntry
from skillsync.install.lacks import Lack, SkillFolder, as_lack, describe, folders_in
from skillsync.reporter import Reporter
from skillsync.resolve.model import Resolution, Resolved
from skillsync.sources.kinds import parse_source
from skillsync.sources.source import Pin, Request, Version
from skillsync.store.neighbours import Found, NeighbourFinder, Neighbours, Question
from skillsync.workspace.targets import Target

_MOST_LINES = 5  # about single skills, and about single plugins
_MOST_FOLLOWED = 100  # siblings whose own needs are read


@dataclass(frozen=True)
class Lacking:
    by_skill: Mapping[str, Iterable[Lack]] = field(default_factory=dict)
    remedies: Sequence[Remedy] = ()
    notes: Sequence[str] = ()


class Unmet(NamedTuple):
    """A need of a skill in a folder that does not meet it. It may turn out to be no need."""

    skill: str
    entry: LockEntry | None  # None for a hand-written skill
    target: Target
    need: Need
    confidence: Confidence

    def found(self, finder: NeighbourFinder) -> Found | None:
        return finder.of(self.entry.pin).found.get(self.need.name) if self.entry else None

    def sibling(self, lack: Lack, finder: NeighbourFinder) -> Sibling:
        sibling, found = Sibling(lack.name, self.target, lack.is_linked), self.found(finder)
        if not (self.entry and found and found.source):
            return sibling
        pin = self.entry.pin._replace(source=parse_source(found.source))
        if not pin.source.has_history:  # the revision of one skill is not another's
            pin = Pin(pin.source, "", Version())
        is_editable = self.entry.is_editable
        return sibling._replace(pin=pin, collection=self.entry.collection, is_editable=is_editable)


class _Change:
    """The targets before and after, and the skills that are new in each."""

    def __init__(self, session: Session, resolution: Resolution, lock: Lock) -> None:
        self.session, self.project, self.lock = session, resolution.project, lock
        self.finder = NeighbourFinder(session.store.sources, session.store.cache)
        self.downloaded = {}  # the name in the front matter of each skill that was just fetched
        for result in resolution.results:
            if isinstance(result, Resolved) and result.download:
                self.downloaded[result.name] = result.download.own_name

        old = self.project.entries_by_target(self.project.lock)
        new = self.project.entries_by_target(lock)
        self.before: dict[Target, SkillFolder] = {}
        self.after: dict[Target, SkillFolder] = {}
        self.arrivals: dict[str, list[Target]] = {}
        for target in self.project.targets:
            if old[target] == new[target]:
                continue
            others = folders_in(target.path) - self.project.lock.keys() - lock.keys()
            self.before[target] = SkillFolder(target.path, old[target], others)
            self.after[target] = SkillFolder(target.path, new[target], others, self.downloaded)
            for name, entry in new[target].items():
                if name not in old[target] or old[target][name].listing != entry.listing:
                    self.arrivals.setdefault(name, []).append(target)

    def new_needs(self, name: str) -> Needs:
        """An editable skill stays in its folder, so it keeps the files around that."""
        entry = self.lock[name]
        if entry.is_editable and (folder := entry.source.location(self.project.root)):
            kept = {}
            for need, confidence in find_needs(_read_pages(folder)).items():
                if need.kind != "path" or not os.path.exists(folder / need.name):
                    kept[need] = confidence
            return kept
        return self.needs_of(name, entry)

    def needs_of(self, name: str, entry: LockEntry) -> Needs:
        """Empty if this machine has no copy of it."""
        tree = attempt(partial(self.session.store.find, self.project.targets, name, entry))
        return find_needs(tree.files) if isinstance(tree, Tree) else {}


def find_lacking(session: Session, resolution: Resolution, lock: Lock) -> Lacking:
    """Compare a new lock with the project's. Call this before the targets change."""
    change = _Change(session, resolution, lock)
    by_skill: dict[str, set[Lack]] = {}
    direct = []
    for unmet, lack in judge(change.finder, _unmet_on_arrival(change)):
        by_skill.setdefault(unmet.skill, set()).add(lack)
        if lack.kind == "skill":
            direct.append(unmet.sibling(lack, change.finder))
    siblings = _with_their_siblings(change, direct)

    notes = describe_plugins(_new_plugin_parts(change))
    if further := {sibling.name for sibling in siblings} - {sibling.name for sibling in direct}:
        notes.append(f"the missing skills need {short_list(sorted(further), 10)} too")
    for origin, error in change.finder.errors.items() if direct else ():
        notes.append(f"could not look in {origin} for the missing skills: {error.message}")

    for name, lack, sibling in _unmet_on_removal(change):
        by_skill.setdefault(name, set()).add(lack)
        is_gone_upstream = resolution.scope.is_update and sibling.name not in lock
        if not (is_gone_upstream or session.policy.check_denied(change.project.lock[sibling.name])):
            siblings.append(sibling)
    return Lacking(by_skill, find_remedies(change.project, lock, siblings), notes)


def warn_of_lacking(lacking: Lacking, reporter: Reporter) -> None:
    """Skills that lack the same things share a line."""
    skills: dict[str, list[str]] = {}
    for name in sorted(lacking.by_skill):
        for clause in describe(lacking.by_skill[name]):
            skills.setdefault(clause, []).append(name)
    lines = []
    for clause, names in skills.items():
        lines.append(f"{short_list(names, 3)}: {'each ' if len(names) > 1 else ''}{clause}")
    for line in lines[:_MOST_LINES]:
        reporter.warn(line)
    if rest := sorted({name for names in list(skills.values())[_MOST_LINES:] for name in names}):
        reporter.warn(
            f"more is missing for {plural(len(rest), 'skill')}: {short_list(rest)}; "
            "`skillsync validate` says what"
        )
    for note in lacking.notes:
        reporter.note(note)
    for hint in first_lines([remedy.hint for remedy in lacking.remedies], _MOST_LINES):
        reporter.note(hint)


def _unmet_on_arrival(change: _Change) -> list[Unmet]:
    needs = {name: change.new_needs(name) for name in change.arrivals}
    at_hand = []
    for name in needs.keys() & change.downloaded.keys():
        entry = change.lock[name]
        if entry.source.has_history or entry.source.local_path is not None:
            at_hand.append(Question(entry.pin, needs[name]))
    change.finder.look_nearby(at_hand)

    unmet = []
    for name, targets in change.arrivals.items():
        entry, old_needs = change.lock[name], None
        for target in targets:
            before, after = change.before[target], change.after[target]
            for need, confidence in needs[name].items():
                found = change.finder.of(entry.pin).found.get(need.name)
                if not as_lack(need, confidence, found) or after.meets(name, need):
                    continue
                if name in before.locked and not before.meets(name, need):
                    if old_needs is None:
                        old_needs = change.needs_of(name, before.locked[name])
                    if need in old_needs:
                        continue
                unmet.append(Unmet(name, entry, target, need, confidence))
    return unmet


def judge(finder: NeighbourFinder, unmet: Sequence[Unmet]) -> Iterator[tuple[Unmet, Lack]]:
    """Search the source for each sibling that was not nearby, and drop what that disproves."""
    questions = []
    for item in unmet:
        lack = as_lack(item.need, item.confidence, None)
        if item.entry and lack and lack.kind == "skill" and item.found(finder) is None:
            questions.append(Question(item.entry.pin, {item.need: item.confidence}))
    finder.search(questions)
    for item in unmet:
        if lack := as_lack(item.need, item.confidence, item.found(finder)):
            yield item, lack


def _with_their_siblings(change: _Change, siblings: list[Sibling]) -> list[Sibling]:
    """Add the siblings of siblings, so that one command brings all. A level costs one request."""
    read: dict[Pin, tuple[LockEntry, str, Needs] | None] = {}
    done: dict[tuple[str, Target, bool], Sibling] = {}
    while siblings:
        unread = {sibling.pin for sibling in siblings if sibling.pin and sibling.pin not in read}
        read |= _fetch(change, sorted(unread, key=repr)[: _MOST_FOLLOWED - len(read)])
        unmet = []
        for sibling in siblings:
            key = sibling.name, sibling.target, sibling.is_linked
            fetched = read.get(sibling.pin) if sibling.pin else None
            if fetched and key not in done:
                entry, own_name, needs = fetched
                done[key] = sibling._replace(own_name=own_name)
                entry = entry._replace(collection=sibling.collection)
                for need, confidence in needs.items():
                    if not change.after[sibling.target].meets(sibling.name, need):
                        unmet.append(Unmet(sibling.name, entry, sibling.target, need, confidence))
            done.setdefault(key, sibling)
        siblings = []
        for item, lack in judge(change.finder, unmet):
            sibling = item.sibling(lack, change.finder)
            if lack.kind == "skill" and sibling.pin:
                siblings.append(sibling)
    return list(done.values())


def _fetch(change: _Change, pins: list[Pin]) -> dict[Pin, tuple[LockEntry, str, Needs] | None]:
    """Each skill's entry, own name and needs. If one cannot be had, adding it says why."""
    read: dict[Pin, tuple[LockEntry, str, Needs] | None] = dict.fromkeys(pins)
    keyed = {}
    for pin in pins:
        with suppress(SkillsyncError):  # a registry serves nothing without a revision
            pin.source.check_pin(pin.requested, pin.version)
            keyed[repr(pin)] = pin
    questions = []
    for key, fetched in change.session.store.sources.fetch(keyed):
        if not isinstance(fetched, SkillsyncError):
            pin, needs = keyed[key], find_needs(fetched.tree.files)
            entry = LockEntry.of(Request(pin.source, pin.requested), fetched)
            read[pin] = entry, folder_name(fetched.tree.front.name, pin.source), needs
            questions.append(Question(entry.pin, needs))
    change.finder.look_nearby(questions)
    return read


def _unmet_on_removal(change: _Change) -> Iterator[tuple[str, Lack, Sibling]]:
    """Each need that a leaving skill met. The skills that stay count, hand-written ones too."""
    for target, before in change.before.items():
        after = change.after[target]
        leaving = before.locked.keys() - after.locked.keys()
        if not leaving:
            continue
        names = {name.encode(errors="replace") for key in leaving for name in before.names_of(key)}
        for name in sorted(after.folders):
            if target in change.arrivals.get(name, ()):
                continue
            pages = _read_pages(target.path / name)
            text = b"\n".join(pages.values())
            if len(names) < 10 and not any(word in text for word in names):  # spares parsing it
                continue
            for need in find_needs(pages):
                key = before.provider(need)
                if key in leaving and not after.meets(name, need):
                    entry, is_linked = before.locked[key], need.kind == "path"
                    own_name = key if before.names_of(key) == {key} else ""
                    sibling = Sibling(
                        key,
                        target,
                        is_linked,
                        entry.pin,
                        entry.collection,
                        own_name,
                        entry.is_editable,
                    )
                    yield name, Lack("skill", key if is_linked else need.name, is_linked), sibling


def _new_plugin_parts(change: _Change) -> dict[str, Neighbours]:
    """A collection that follows a plugin says these itself."""
    plugins = {}
    for name in change.arrivals:
        entry, old = change.lock[name], change.project.lock.get(name)
        collection = change.project.manifest.collections.get(entry.collection)
        known = change.finder.of(entry.pin)
        if old:  # with nothing known of the old pin, nothing is known to be new
            earlier = change.finder.of(old.pin)
            parts = [part for part in known.plugin_parts if part not in earlier.plugin_parts]
            known = replace(known, plugin_parts=parts if earlier.plugin else [])
        if not (entry.is_editable or (collection and collection.plugin)):
            plugins[name] = known
    return plugins


def describe_plugins(plugins: Mapping[str, Neighbours]) -> list[str]:
    """A line for each plugin that some of these skills are from, and that has other parts."""
    skills: dict[tuple[str, str], list[str]] = {}
    for name, known in sorted(plugins.items()):
        if known.plugin_parts:
            skills.setdefault((known.plugin, ", ".join(known.plugin_parts)), []).append(name)
    lines = []
    for (plugin, parts), names in list(skills.items())[:_MOST_LINES]:
        subject = short_list(names, 3)
        lines.append(f"{subject}: the plugin {plugin} also has {parts}, which are not installed")
    if len(skills) > _MOST_LINES:
        lines.append(f"the same goes for {plural(len(skills) - _MOST_LINES, 'more plugin')}")
    return lines


def _read_pages(folder: Path) -> dict[str, bytes]:
    """A skill's Markdown files. An unreadable one is for `validate` to report."""
    pages = {}
    for parent, _, files in walk(folder) if os.path.exists(folder / SKILL_FILE) else ():
        for name in files:
            if name.endswith(".md"):
                with suppress(ContentError, OSError):
                    file = parent / name
                    pages[file.relative_to(folder).as_posix()] = read_skill_file(file)
    return pages
