"""Finds out what became of single skills that are no longer where the lock has them.

A move is found by the name in a skill's front matter, and is followed. A rename is found by
similar text, and is only suggested. Each repository or registry is searched once, however many of
its skills are missing.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from skillsync.content.paths import SKILL_FILE
from skillsync.errors import NotFoundError, SkillsyncError, SourceError, short_list
from skillsync.formats import toml_text
from skillsync.formats.collection import are_copies, is_test_data, original_first
from skillsync.formats.entry import LockEntry
from skillsync.formats.manifest_edit import can_edit
from skillsync.policy import NO_POLICY
from skillsync.resolve.model import (
    Failed,
    Gone,
    Missing,
    Requirement,
    Resolved,
    Result,
    Selection,
    failed,
)
from skillsync.resolve.versions import read_skills
from skillsync.sources.client import Client, Fetched, Member
from skillsync.sources.source import Pin, Request, Source, Version
from skillsync.store.store import Store
from skillsync.workspace.project import Project

_COMPARED = 20_000  # characters from the start of a text
_MOST_SHARERS = 8  # a phrase that more of the old texts have is boilerplate
_LEAST_SCORE = 0.25
_MOST_MATCHES = 3


@dataclass(frozen=True)
class _Index:
    """Every skill of a repository at one commit, or of a registry."""

    place: Request
    members: Mapping[Source, Member]
    by_name: Mapping[str, list[Member]]


@dataclass(frozen=True)
class _Search:
    """For one locked skill."""

    requirement: Requirement
    locked: LockEntry
    version: Version  # at which it is looked for
    index: _Index
    own_name: str  # in its locked front matter
    text: str = ""  # of its locked SKILL.md

    def gone(self, likely: Iterable[Member] = (), *, is_ambiguous: bool = False) -> Gone:
        missing = Missing(self.requirement.name, self.locked.source, tuple(likely), is_ambiguous)
        return Gone(self.requirement, self.locked, missing)


def follow_moves(
    selections: Sequence[Selection], results: Sequence[Result], project: Project, store: Store
) -> list[Result]:
    """Replace the results of skills that have moved or are gone. Only an update follows a move."""
    absent, displaced, unfollowed = {}, {}, {}
    for selection, result in zip(selections, results, strict=True):
        requirement, locked = result.requirement, result.requirement.locked
        if requirement.collection:
            continue
        may_follow = requirement.may_move and locked and locked.source == requirement.request.source
        if _is_absent(result) and may_follow:
            absent[result.name] = selection
        elif isinstance(result, Failed) and _is_absent(result):
            unfollowed[result.name] = selection, result.error
        elif may_follow and isinstance(result, Resolved) and _may_be_another_skill(result):
            displaced[result.name] = selection, result
    if not (absent or displaced or unfollowed):
        return list(results)

    found = _trace_absent(absent, project, store) | _trace_displaced(displaced, project, store)
    found |= _refuse_unwritable_moves(found, project, store)
    replacements = _suggest_paths(unfollowed, store)
    for name, result in found.items():
        # If the manifest asks for another version, the old pin cannot stay.
        if not isinstance(result, Gone) or result.requirement.current:
            replacements[name] = result

    followed = []
    for result in results:
        is_replaced = not result.requirement.collection and result.name in replacements
        followed.append(replacements[result.name] if is_replaced else result)
    return followed


def is_deleted_folder(root: Path, source: Source) -> bool:
    """If the folder above it is missing too, the source is merely not on this machine."""
    if source.local_path is None:
        return False
    place = root / source.local_path
    return place.parent.is_dir() and not place.exists()


def find_similar(old: Mapping[str, str], new: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """For each old text's key, the keys of the new texts that are most like it, best first.

    The score is the share of pairs of neighbouring words that two texts have in common. Of equally
    good texts, the earlier comes first. The time is linear in all the text.
    """
    sharers: dict[tuple[str, str], list[str]] = {}
    for key, text in old.items():
        for phrase in _phrases(text):
            sharers.setdefault(phrase, []).append(key)
    boilerplate = set()
    sizes: Counter[str] = Counter()
    for phrase, keys in sharers.items():
        if len(keys) > _MOST_SHARERS:
            boilerplate.add(phrase)
        else:
            sizes.update(keys)

    scores: dict[str, dict[str, float]] = {key: {} for key in old}
    for new_key, text in new:
        phrases = _phrases(text) - boilerplate
        shared = Counter(key for phrase in phrases for key in sharers.get(phrase, ()))
        for key, number in shared.items():
            score = 2 * number / (sizes[key] + len(phrases))
            if score >= _LEAST_SCORE:
                scores[key][new_key] = score
    return {key: _best(found) for key, found in scores.items()}


def _is_absent(result: Result) -> bool:
    return isinstance(result, Failed) and isinstance(result.error, NotFoundError)


def _may_be_another_skill(result: Resolved) -> bool:
    """Whether the skill's path may now hold a skill of another name."""
    locked, entry = result.requirement.locked, result.entry
    if not (locked and result.download and entry.source.has_history):
        return False
    has_changed = entry.listing.files[SKILL_FILE] != locked.listing.files[SKILL_FILE]
    return has_changed and result.download.own_name != result.name


def _trace_absent(
    selections: Mapping[str, Selection], project: Project, store: Store
) -> dict[str, Result]:
    """A skill that no listing shows to be absent gets no result here, so its error stands."""
    results: dict[str, Result] = {}
    for name, selection in selections.items():
        requirement = selection.requirement
        if requirement.locked and is_deleted_folder(project.root, requirement.request.source):
            results[name] = Gone(
                requirement, requirement.locked, Missing(name, requirement.request.source)
            )

    indexes = {}
    for name, index in _index_containers(selections, store).items():
        if selections[name].requirement.request.source not in index.members:
            indexes[name] = index
    pins = _read_pins({name: selections[name] for name in indexes}, project, store)
    searches = {}
    for name, index in indexes.items():
        searches[name] = _search(selections[name], index, *pins.get(name, (name, "")))

    results |= _follow_by_name(searches, store)
    rest = {name: search for name, search in searches.items() if name not in results}
    return results | _suggest_renames(rest, project, store)


def _trace_displaced(
    found: Mapping[str, tuple[Selection, Resolved]], project: Project, store: Store
) -> dict[str, Result]:
    """Follow the skills whose old paths have gone to others."""
    selections = {name: selection for name, (selection, _) in found.items()}
    old_names = {}
    for name, (own_name, _) in _read_pins(selections, project, store).items():
        download = found[name][1].download
        if download and download.own_name != own_name:
            old_names[name] = own_name
    searches = {}
    renamed = {name: selections[name] for name in old_names}
    for name, index in _index_containers(renamed, store).items():
        searches[name] = _search(selections[name], index, old_names[name])
    return _follow_by_name(searches, store)


def _suggest_paths(
    absent: Mapping[str, tuple[Selection, SkillsyncError]], store: Store
) -> dict[str, Result]:
    """Add advice to the errors of absent skills whose moves are not followed."""
    selections = {}
    for name, (selection, _) in absent.items():
        if selection.requirement.request.source.has_history:
            selections[name] = selection

    results: dict[str, Result] = {}
    for name, index in _index_containers(selections, store).items():
        requirement, message = selections[name].requirement, absent[name][1].message
        if requirement.request.source in index.members:
            continue
        folder = posixpath.basename(requirement.request.source.label)
        paths = [member.path for member in index.by_name.get(name) or index.by_name.get(folder, [])]
        hint = "correct its `path`, or `skillsync remove` it"
        if paths:
            message += f"; it seems to have moved to {short_list(paths)}"
            path = toml_text.quote(paths[0])
            hint = f"set path = {path} in skills.toml, then run `skillsync install`"
        results[name] = failed(requirement, NotFoundError(message, hint=hint))
    return results


def _index_containers(selections: Mapping[str, Selection], store: Store) -> dict[str, _Index]:
    """List the repository or registry around each skill, where that can be done."""
    places = {}
    for name, selection in sorted(selections.items()):
        source = selection.requirement.request.source
        if source.container and (selection.eligible or not source.has_history):
            places[name] = Request(source.container, _searched_version(selection).revision)

    indexes = {}
    for place, members in store.members(set(places.values())).items():
        if isinstance(members, SkillsyncError):
            continue
        by_name: dict[str, list[Member]] = {}
        for member in members:
            if not is_test_data(place.source, member.request.source):
                by_name.setdefault(member.name, []).append(member)
        indexes[place] = _Index(
            place, {member.request.source: member for member in members}, by_name
        )
    return {name: indexes[place] for name, place in places.items() if place in indexes}


def _searched_version(selection: Selection) -> Version:
    return selection.eligible[0] if selection.requirement.request.source.has_history else Version()


def _search(selection: Selection, index: _Index, own_name: str, text: str = "") -> _Search:
    requirement = selection.requirement
    assert requirement.locked
    version = _searched_version(selection)
    return _Search(requirement, requirement.locked, version, index, own_name, text)


def _read_pins(names: Iterable[str], project: Project, store: Store) -> dict[str, tuple[str, str]]:
    """The own name and the SKILL.md of each of these locked skills that can still be had."""
    entries = {name: project.lock[name].without_licence() for name in names}
    pins = {}
    for name, tree in store.upstreams(entries, project.targets):
        if not isinstance(tree, SkillsyncError):
            own_name = tree.front.name or entries[name].source.default_name
            pins[name] = own_name, tree.files[SKILL_FILE].decode()
    return pins


def _follow_by_name(searches: Mapping[str, _Search], store: Store) -> dict[str, Result]:
    """Look for each skill under its own name. One that is not found gets no result."""
    namesakes, requirements = {}, []
    for name, search in searches.items():
        namesakes[name] = search.index.by_name.get(search.own_name, [])
        for member in namesakes[name]:
            request = Request(member.request.source, search.requirement.request.requested)
            requirements.append(
                Requirement(name, request, label=_key(name, member), version=search.version)
            )
    fetched = {
        result.requirement.key: result for result in read_skills(requirements, NO_POLICY, store)
    }

    results: dict[str, Result] = {}
    for name, newcomers in _find_newcomers(searches, namesakes, store).items():
        search = searches[name]
        if isinstance(newcomers, SkillsyncError):
            results[name] = failed(search.requirement, newcomers)
            continue
        copies = []
        for member in namesakes[name]:
            result = fetched[_key(name, member)]
            if isinstance(result, Resolved) and result.entry.upstream == search.locked.upstream:
                copies.append(member)
        if candidates := copies or newcomers:
            read = {member: fetched[_key(name, member)] for member in candidates}
            results[name] = _choose_move(search, read)
    return results


def _choose_move(search: _Search, candidates: Mapping[Member, Result]) -> Result:
    """Follow a move if there is one candidate, or if all are equal copies."""
    sound = [result for result in candidates.values() if isinstance(result, Resolved)]
    errors = [result.error for result in candidates.values() if isinstance(result, Failed)]
    for error in errors:
        if isinstance(error, SourceError):
            return failed(search.requirement, error)
    if not sound:
        return failed(search.requirement, errors[0])
    if errors or not are_copies(result.entry for result in sound):
        return search.gone(candidates, is_ambiguous=True)
    original = min(sound, key=lambda result: original_first(result.entry.source))
    return original._replace(requirement=search.requirement)


def _suggest_renames(
    searches: Mapping[str, _Search], project: Project, store: Store
) -> dict[str, Result]:
    """Each of these skills is gone. Name the new skill that is most like it, if there is one."""
    groups: dict[str, dict[str, _Search]] = {}
    for name, search in searches.items():
        groups.setdefault(repr(search.index.place), {})[name] = search
    places = {repr(search.index.place): search.index.place for search in searches.values()}
    locked = {entry.source for entry in project.lock.values()}

    results: dict[str, Result] = {}
    similar: dict[str, list[Member]] = {}
    for key, found in store.sources.with_clients(
        places, lambda client, key: _find_similar_skills(client, groups[key], locked)
    ):
        if isinstance(found, SkillsyncError):
            for name, search in groups[key].items():
                results[name] = failed(search.requirement, found)
        else:
            similar |= found

    for name, newcomers in _find_newcomers(searches, similar, store).items():
        if isinstance(newcomers, SkillsyncError):
            results[name] = failed(searches[name].requirement, newcomers)
        else:
            results[name] = searches[name].gone(newcomers[:1])
    return results


def _find_similar_skills(
    client: Client, searches: Mapping[str, _Search], locked: Set[Source]
) -> dict[str, list[Member]]:
    """Compare the missing skills of one place with the skills there that are not locked."""
    index = next(iter(searches.values())).index
    others = {}
    for source in sorted(index.members.keys() - locked, key=original_first):
        others[index.members[source].path] = index.members[source]

    new: Iterable[tuple[str, str]]
    if index.place.source.has_history:
        old = {name: search.text for name, search in searches.items()}
        new = _skill_texts(client, index.place, others)
    else:  # a listing is all that can be had without downloading every skill
        old = {
            name: f"{name} {search.locked.content.description}" for name, search in searches.items()
        }
        new = [(path, f"{member.title} {member.description}") for path, member in others.items()]

    similar = {}
    for name, paths in find_similar(old, new).items():
        similar[name] = [others[path] for path in paths]
    return similar


def _find_newcomers(
    searches: Mapping[str, _Search], candidates: Mapping[str, list[Member]], store: Store
) -> dict[str, list[Member] | SkillsyncError]:
    """Drop each candidate that was already there, as a different skill, at the old pin."""
    pins = {}
    for name, members in candidates.items():
        locked = searches[name].locked
        if locked.source.has_history:
            for member in members:
                pins[_key(name, member)] = Pin(
                    member.request.source, locked.requested, locked.version
                )

    # Only the name and the hash are kept, so that one skill is in memory at a time.
    earlier, errors = {}, {}
    for key, fetched in store.sources.fetch(pins):
        if isinstance(fetched, Fetched):
            earlier[key] = fetched.tree.front.name, fetched.tree.listing.content
        elif isinstance(fetched, SourceError) and not isinstance(fetched, NotFoundError):
            errors[key] = fetched

    results: dict[str, list[Member] | SkillsyncError] = {}
    for name, members in candidates.items():
        newcomers, error = [], None
        for member in members:
            key = _key(name, member)
            error = errors.get(key, error)
            own_name, content = earlier.get(key, (None, None))
            if own_name not in (member.name, "") or content == searches[name].locked.upstream:
                newcomers.append(member)
        results[name] = error or newcomers
    return results


def _refuse_unwritable_moves(
    results: Mapping[str, Result], project: Project, store: Store
) -> dict[str, Result]:
    """Leave a move to the user if the manifest cannot be edited, or no tag would count after it."""
    moves = {name: result for name, result in results.items() if isinstance(result, Resolved)}
    followable = set()
    if moves and can_edit(project.manifest.text, "skills"):
        requests = {name: result.entry.request for name, result in moves.items()}
        for name, versions in store.sources.versions(requests):
            if requests[name].source.has_history and not isinstance(versions, NotFoundError):
                followable.add(name)

    refused: dict[str, Result] = {}
    for name, result in moves.items():
        locked, entry = result.requirement.locked, result.entry
        if name not in followable and locked and result.download:
            member = Member(entry.request, entry.source.path_in_container, result.download.own_name)
            missing = Missing(name, locked.source, (member,), is_ambiguous=True)
            refused[name] = Gone(result.requirement, locked, missing)
    return refused


def _skill_texts(client: Client, place: Request, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    files = {f"{path}/{SKILL_FILE}": path for path in paths}
    for file, data in client.browse(place, files):
        if isinstance(data, bytes):
            yield files[file], data.decode(errors="replace")


def _key(name: str, member: Member) -> str:
    return f"{name}/{member.path}"


def _best(scores: Mapping[str, float]) -> list[str]:
    return sorted(scores, key=lambda key: -scores[key])[:_MOST_MATCHES]


def _phrases(text: str) -> set[tuple[str, str]]:
    return set(pairwise(re.findall(r"\w+", text[:_COMPARED].lower())))
