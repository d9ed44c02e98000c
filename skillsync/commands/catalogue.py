"""Reads what `search` ranks: the skills that `add --list` finds, with the text of each SKILL.md.

What a commit gave is cached, with its warnings, so that a later search only asks for the commit.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from skillsync import __version__
from skillsync.commands.arguments import choose_skills, list_members
from skillsync.commands.choice import Choice
from skillsync.commands.session import Session
from skillsync.content.frontmatter import parse_front_matter, split_list
from skillsync.content.paths import SKILL_FILE, is_skill_file
from skillsync.errors import ContentError, Failures, SkillsyncError, UnavailableError, attempt
from skillsync.formats.collection import Collection, listed_name, original_first
from skillsync.parallel import as_ready
from skillsync.reporter import Reporter
from skillsync.resolve.builds import Audience, choose_by_content, find_builds
from skillsync.sources.client import Client, Member, Place, Results, require_all
from skillsync.sources.kinds import parse_source
from skillsync.sources.pool import Sources
from skillsync.sources.source import Request, Source
from skillsync.store.store import Store
from skillsync.workspace.workspace import Workspace


class Listed(NamedTuple):
    """A skill of a source. A site or a registry lists only a name and a description."""

    request: Request
    name: str
    description: str
    tags: Sequence[str] = ()
    body: str = ""


@dataclass
class Catalogue:
    skills: list[Listed] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_complete: bool = True  # false if another try might read more


class _Recorder(Reporter):
    """Puts warnings and notes into a catalogue, and passes everything else on."""

    def __init__(self, catalogue: Catalogue, reporter: Reporter) -> None:
        self._catalogue = catalogue
        self._reporter = reporter

    def warn(self, message: str) -> None:
        self._catalogue.warnings.append(message)

    def note(self, message: str) -> None:
        self._catalogue.notes.append(message)

    def waiting(self, whom: str) -> None:
        self._reporter.waiting(whom)

    def trace(self, message: str) -> None:
        self._reporter.trace(message)

    @property
    def has_terminal(self) -> bool:
        return self._reporter.has_terminal

    @contextmanager
    def lend_terminal(self) -> Iterator[None]:
        with self._reporter.lend_terminal():
            yield


def read_catalogues(
    workspace: Workspace, session: Session, places: Mapping[str, Place | Collection]
) -> dict[str, Catalogue | SkillsyncError]:
    """Read the places side by side. Each has a session of its own, to tell their warnings apart."""

    def read(label: str, own: Session, catalogue: Catalogue) -> Results[Catalogue]:
        yield label, attempt(partial(_read, own, label, places[label], catalogue))

    guard, cache = session.store.guard, session.store.cache
    with ExitStack() as stack:
        jobs = []
        for label in places:
            catalogue = Catalogue()
            recorder = _Recorder(catalogue, session.reporter)
            store = Store(workspace, session.settings, recorder, guard, cache)
            stack.enter_context(store.sources)
            own = session._replace(reporter=recorder, store=store)
            jobs.append(partial(read, label, own, catalogue))
        results = dict(as_ready(jobs))
    return {label: results[label] for label in places}


def without_repeats(skills: Sequence[Listed], targets: Sequence[str]) -> list[Listed]:
    """One of each skill's equal copies; and of its builds, the one that suits the targets."""
    namesakes: dict[str, dict[Source, Listed]] = {}
    for skill in skills:
        namesakes.setdefault(skill.name, {})[skill.request.source] = skill
    kept: list[Listed] = []
    for copies in namesakes.values():
        texts = {source: copy.description + copy.body for source, copy in copies.items()}
        if len(copies) > 1 and len(find_builds(copies)) > 1:
            # Where no build suits every target, that of the first target which has one.
            choices = [targets, *([target] for target in targets)]
            builds = (choose_by_content(texts, Audience(labels)) for labels in choices)
            kept.append(copies[next(filter(None, builds), next(iter(copies)))])
        else:
            originals: dict[str, Listed] = {}
            for source, copy in copies.items():
                originals.setdefault(texts[source], copy)
            kept += originals.values()
    return kept


def _read(
    session: Session, label: str, place: Place | Collection, catalogue: Catalogue
) -> Catalogue:
    """Return the cached catalogue, or else fill in the given one."""
    sources, cache = session.store.sources, session.store.cache.catalogues
    key = _cache_key(sources, place)
    if key and (stored := cache.get(key)):
        rows, warnings, notes = stored
        skills = []
        for source, requested, *text in rows:
            skills.append(Listed(Request(parse_source(source), requested), *text))
        return Catalogue(skills, warnings, notes)

    if isinstance(place, Collection):
        members = list_members(session, {label: place})
    else:
        choice = Choice(takes_all=not place.skills)
        [(place, members)] = choose_skills(
            {label: place}, choice, sources, session.reporter, Failures()
        )
    _read_skills(sources, place.request, members, catalogue)

    # Skills in another repository can change while this one stays at its commit.
    is_one_commit = all(_is_part_of(place.request, member.request) for member in members)
    key = _cache_key(sources, place)  # that of the commit that was read, if the branch has moved
    if key and catalogue.is_complete and is_one_commit:
        rows = []
        for (source, requested), *text in catalogue.skills:
            rows.append((str(source), requested, *text))
        cache.put(key, [rows, catalogue.warnings, catalogue.notes])
    return catalogue


def _cache_key(sources: Sources, place: Place | Collection) -> object:
    """None unless the place is at a commit. If it cannot be reached, listing it says why."""
    if not place.request.source.has_history:
        return None
    name = place.plugin if isinstance(place, Collection) else ""  # what a tag may call it
    [(_, versions)] = sources.versions({name: place.request})
    if isinstance(versions, SkillsyncError):
        return None
    commit = __version__, place.request, versions[0].revision
    if isinstance(place, Collection):
        return commit, place.plugin, place.lock, *map(sorted, place.patterns)
    return commit, place.skills, place.add_command  # which its notes may quote


def _is_part_of(base: Request, skill: Request) -> bool:
    return base.source.is_sibling(skill.source) and base.requested == skill.requested


def _read_skills(
    sources: Sources, base: Request, members: Sequence[Member], catalogue: Catalogue
) -> None:
    """Add the members to the catalogue. An original comes before its copies."""
    files = dict(_read_skill_files(sources, base, members))
    for member in sorted(members, key=lambda member: original_first(member.request.source)):
        request, file = member.request, files.get(member.request)
        if isinstance(file, SkillsyncError):
            catalogue.is_complete = False
            catalogue.warnings.append(_left_out(member, file.message))
        elif file:
            try:
                front = parse_front_matter(file)
                if front.new_pin_error:  # `add` would refuse it
                    raise front.new_pin_error
            except ContentError as error:
                catalogue.warnings.append(_left_out(member, error.message))
                continue
            name, tags = front.name or listed_name(member), split_list(front.lookup("tags"))
            catalogue.skills.append(Listed(request, name, front.description, tags, front.body))
        elif file is None and (member.name or member.title or member.description):
            catalogue.skills.append(Listed(request, listed_name(member), member.description))
        else:
            catalogue.warnings.append(_left_out(member, f"its {SKILL_FILE} cannot be read"))


def _left_out(member: Member, why: str) -> str:
    return f"{member.request.source} is left out: {why}"


def _read_skill_files(
    sources: Sources, base: Request, members: Sequence[Member]
) -> Iterator[tuple[Request, bytes | SkillsyncError]]:
    """Yield each SKILL.md that its source serves singly, in one batch for each repository."""
    batches: dict[Request, dict[str, Request]] = {}
    for member in members:
        source, requested = member.request
        whole = base.source if base.source.path_to(source) else source.container or source
        path = whole.path_to(source) or "."
        batches.setdefault(Request(whole, requested), {})[path] = member.request

    def browse(top: Request, folders: Sequence[str]) -> dict[str, bytes]:
        def read(client: Client, _: str) -> dict[str, bytes]:
            return _browse_skill_files(client, top, folders)

        [(_, files)] = require_all(sources.with_clients({str(top.source): top}, read))
        return files

    for top, requests in batches.items():
        files = attempt(partial(browse, top, list(requests)))
        if isinstance(files, UnavailableError):
            raise files
        for folder, request in requests.items():
            if isinstance(files, dict) and folder in files:
                yield request, files[folder]
            elif isinstance(files, SkillsyncError) or request.source.local_path is not None:
                # One file's fault fails its batch, and a batch follows no link out of its folder.
                alone = attempt(partial(browse, request, ["."]))
                if isinstance(alone, SkillsyncError):
                    yield request, alone
                elif alone:
                    yield request, alone["."]


def _browse_skill_files(client: Client, top: Request, folders: Sequence[str]) -> dict[str, bytes]:
    """Return each folder's SKILL.md, whatever the case of its name."""
    files = {}

    def read(paths: Mapping[str, str]) -> None:
        for path, contents in client.browse(top, paths):
            if isinstance(contents, bytes):
                files[paths[path]] = contents

    read({f"{folder}/{SKILL_FILE}": folder for folder in folders})
    other_spellings: dict[str, str] = {}
    for folder, names in client.browse(top, [folder for folder in folders if folder not in files]):
        if isinstance(names, list):
            other_spellings |= {f"{folder}/{name}": folder for name in filter(is_skill_file, names)}
    read(other_spellings)
    return files
