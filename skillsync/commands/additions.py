"""Finds what `add` will declare, and names it: skills after their front matter, and collections."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from skillsync.commands.arguments import EVERY_SKILL, Followed
from skillsync.commands.session import Session
from skillsync.commands.spelling import option
from skillsync.content.paths import fold, is_folder_name, to_nfc
from skillsync.errors import ContentError, Failures, NotFoundError, UsageError, short_list
from skillsync.escape import command_line, quote
from skillsync.formats.collection import (
    Collection,
    Patterns,
    are_copies,
    find_unmatched,
    folder_name,
    original_first,
)
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.manifest import MANIFEST_FILE, check_name
from skillsync.formats.names import COLLECTION, SKILL, Names
from skillsync.resolve.builds import Audience, agents_with_builds, choose_build
from skillsync.resolve.model import (
    IGNORE_AGE_HINT,
    Failed,
    Requirement,
    Resolution,
    Resolved,
    Result,
    pinned_entries,
)
from skillsync.resolve.versions import read_skills
from skillsync.sources.source import Request, Source
from skillsync.workspace.project import Project


class Group(NamedTuple):
    """The skills of one argument."""

    requirements: Sequence[Requirement]
    add_command: str = ""  # the command that names the argument's place, for hints
    by_path: Set[Source] = frozenset()  # no build is taken in place of one of these


def read_and_name(
    session: Session,
    groups: Sequence[Group],
    name: str | None,
    failures: Failures,
    declared: Mapping[Request, str],
    audience: Audience,
) -> dict[str, Resolved]:
    """Fetch skills, and give each its folder name.

    Within a group, equal copies of a skill count once, and so do its builds. `declared` has the
    folders of the skills that were asked for by declared names.
    """
    results = _read(session, [each for group in groups for each in group.requirements])
    errors = []
    for result in results.values():
        if isinstance(result, Failed):
            errors.append(result.error.about(result.requirement.key))
    failures.add(errors)

    skills, errors = [], []
    for group in groups:
        namesakes: dict[str, list[Resolved]] = {}
        for requirement in group.requirements:
            result = results[requirement.request]
            if isinstance(result, Resolved) and result.download:
                namesakes.setdefault(result.download.own_name, []).append(result)
        for own_name, found in namesakes.items():
            by_path = [copy for copy in found if copy.entry.source in group.by_path]
            copies = by_path or found
            if are_copies(copy.entry for copy in copies):
                original = min(copies, key=lambda copy: original_first(copy.entry.source))
                skills.append((own_name, original))
            elif by_path:
                hint = "add one at a time, and give the second a --name"
                errors.append(_ambiguous(own_name, copies, hint))
            elif build := choose_build([copy.entry for copy in copies], audience):
                skills += [(own_name, copy) for copy in copies if copy.entry.source == build]
                session.reporter.note(f"{own_name}: taking the build at {build.label}")
            else:
                errors.append(_no_build(group, own_name, copies, audience))
    failures.add(errors)
    if name is not None and len(skills) > 1:
        raise UsageError("--name applies to one skill, and several were given")

    named: dict[str, Resolved] = {}
    for own_name, skill in skills:
        source = skill.entry.source
        if name is None:
            folder = declared.get(skill.entry.request) or folder_name(own_name, source)
        else:
            folder = to_nfc(check_name(name))
        if not folder:
            message = f"neither `{own_name}` nor `{source.label}` can be a folder name"
            failures.add([UsageError(message, hint="pass --name")])
            continue
        first = named.setdefault(folder, skill).entry
        if not _is_the_same_pin(first, skill.entry):
            failures.add_named([(folder, _name_taken(folder, first.source, source))])
    return named


def without_taken_names(
    project: Project, skills: Mapping[str, Resolved], failures: Failures
) -> dict[str, Resolved]:
    """Fail each skill whose folder the manifest gives to another source."""
    holders = {
        fold(name): (name, request.source) for name, request in project.manifest.skills.items()
    }
    free, errors = {}, []
    for name, skill in skills.items():
        holder, source = holders.setdefault(fold(name), (name, skill.entry.source))
        if holder == name and source.matches(skill.entry.source):
            free[name] = skill
        else:
            errors.append((name, _name_taken(holder, source, skill.entry.source)))
    failures.add_named(errors)
    return free


def name_collections(
    project: Project, followed: Sequence[Followed], name: str | None
) -> dict[str, Collection]:
    """A source that is followed already keeps its collection, which gains the new patterns."""
    manifest = project.manifest
    known = dict(manifest.collections)
    named = {}
    for argument in followed:
        collection = argument.collection
        same = [key for key, other in known.items() if _is_same_place(other, collection)]
        key = check_name(name) if name is not None else min(same, default="")
        if key in same:
            collection = _merge(known[key], argument, project.lock)
        elif not key:
            key = _free_name(collection, {*map(fold, (*known, *manifest.skills))})
        elif fold(key) in map(fold, known):
            raise UsageError(
                f"another collection is called `{key}`",
                hint=f"choose another --name, or take the old one out of {MANIFEST_FILE}",
            )
        known[key] = named[key] = collection
    return named


def find_unmatched_patterns(
    followed: Sequence[Followed], collections: Mapping[str, Collection], resolution: Resolution
) -> Iterator[NotFoundError]:
    """An error for each pattern that was asked for, and matches no skill of the new lock."""
    lock = pinned_entries(resolution.results)
    for asked, _, _ in followed:
        name = _name_of(asked, collections)
        locked, too_young = set[str](), set[str]()
        for member, entry in lock.items():
            locked.update(asked.names_of(member, entry.source))
        for requirement in resolution.passed_over:
            if requirement.collection == name:
                too_young.update(asked.names_of(requirement.name, requirement.request.source))

        word = Names.of(lock, collections=collections).word_for(name, COLLECTION)
        update = command_line("skillsync update", word)
        for pattern in find_unmatched(asked.patterns.include, locked):
            hint = IGNORE_AGE_HINT
            if find_unmatched({pattern}, too_young):
                hint = f"check the spelling and its `exclude`; `{update}` finds new skills"
            yield NotFoundError(f"no member matches `{pattern}`", hint=hint).about(name)


def find_narrower(
    followed: Sequence[Followed], collections: Mapping[str, Collection]
) -> Iterator[str]:
    """A notice for each source that is given with no pattern, and keeps its earlier `include`."""
    for asked, _, _ in followed:
        name = _name_of(asked, collections)
        include = collections[name].patterns.include
        if include and EVERY_SKILL not in include and not asked.patterns.include:
            yield f"{name} includes only {short_list(sorted(include))}; --all takes every skill"


def _read(session: Session, requirements: Sequence[Requirement]) -> dict[Request, Result]:
    """Until a skill has a name, messages call it by its source: briefly, if that is unique."""
    by_request = {requirement.request: requirement for requirement in requirements}
    are_unique = len({request.source.label for request in by_request}) == len(by_request)
    labelled = []
    for request, requirement in by_request.items():
        label = (
            request.source.label
            if are_unique
            else f"{request.source}@{request.requested}".rstrip("@")
        )
        labelled.append(requirement._replace(label=label))
    results = read_skills(labelled, session.policy, session.store)
    return {result.requirement.request: result for result in results}


def _is_the_same_pin(first: LockEntry, second: LockEntry) -> bool:
    """Whether two arguments gave one skill, however they spelt its source."""
    with_first_source = second._replace(pin=second.pin._replace(source=first.source))
    return first.source.identity == second.source.identity and first == with_first_source


def _name_taken(name: str, first: Source, second: Source) -> UsageError:
    return UsageError(
        f"two sources would share the folder `{name}`",
        details=[str(first), str(second)],
        hint=f"give the new one another with --name, or take the old one out of {MANIFEST_FILE}",
    )


def _ambiguous(own_name: str, copies: Sequence[Resolved], hint: str) -> ContentError:
    message = f"several different skills are named `{own_name}`"
    details = sorted(copy.entry.source.label for copy in copies)
    return ContentError(message, details=details, hint=hint, code="ambiguous-skill")


def _no_build(
    group: Group, own_name: str, copies: Sequence[Resolved], audience: Audience
) -> ContentError:
    agents = agents_with_builds([copy.entry for copy in copies], audience)
    if len(agents) < 2:
        return _ambiguous(own_name, copies, "choose one with --skill PATH")
    first, second = agents[:2]
    add = f"{group.add_command} {option('--skill', own_name)}"
    other_name = quote(f"{folder_name(own_name, copies[0].entry.source)}-{second.name}")
    return ContentError(
        f"`{own_name}` has a build for each agent, and no one build suits its targets",
        details=sorted(copy.entry.source.label for copy in copies),
        hint=f"for {first.title}, run `{add} --agent {first.name}`; "
        f"for {second.title}, `{add} --agent {second.name} --name {other_name}`",
        code="ambiguous-skill",
    )


def _name_of(asked: Collection, collections: Mapping[str, Collection]) -> str:
    return next(name for name, other in collections.items() if _is_same_place(other, asked))


def _is_same_place(known: Collection, new: Collection) -> bool:
    is_same_source = known.source.matches(new.source) or known.source.is_alias_of(new.source)
    return (known.plugin, known.lock) == (new.plugin, new.lock) and is_same_source


def _merge(old: Collection, followed: Followed, lock: Lock) -> Collection:
    """Include what is asked for now, and exclude what is turned down now."""
    new = followed.collection
    include = old.patterns.include  # with none, every skill is included already
    if include:
        include |= {EVERY_SKILL} if followed.takes_all else new.patterns.include
    elif lacking := _find_lacking(old, new.patterns.include - {EVERY_SKILL}, lock):
        include = frozenset({EVERY_SKILL, *lacking})  # a publisher's own skill must be named
    exclude = set(new.patterns.exclude)
    for pattern in old.patterns.exclude:
        if pattern.removeprefix(SKILL) not in new.patterns.include:
            exclude.add(pattern)
    requested = new.requested if followed.names_revision else old.requested
    source = old.source if old.source.is_alias_of(new.source) else new.source
    patterns = Patterns(include, frozenset(exclude))
    return new._replace(source=source, requested=requested, patterns=patterns)


def _find_lacking(collection: Collection, patterns: Set[str], lock: Lock) -> list[str]:
    """The patterns that match no locked skill, though the collection does not exclude them."""
    names = {pattern.removeprefix(SKILL) for pattern in collection.patterns.exclude}
    for name, entry in lock.items():
        names.update(collection.names_of(name, entry.source))
    return find_unmatched(patterns, names)


def _free_name(collection: Collection, taken: set[str]) -> str:
    choices = collection.plugin, collection.source.collection_name, "skills"
    usual = next(filter(is_folder_name, choices))
    name, number = usual, 1
    while fold(name) in taken:
        number += 1
        name = f"{usual}-{number}"
    return name
