"""Resolves the skills that `add` was given, and finds each its folder name."""

from collections.abc import Mapping, Sequence

from skillsync.content.paths import composed
from skillsync.errors import ContentError, Failures, SkillsyncError, UsageError
from skillsync.formats.manifest import MANIFEST_FILE, check_name
from skillsync.resolve.folders import are_copies, folder_name, plainness
from skillsync.resolve.wants import Resolved, try_wants
from skillsync.sources.source import Source, Want
from skillsync.store.store import Store


def resolve_and_name(
    store: Store,
    groups: Sequence[Sequence[Want]],
    name: str | None,
    failures: Failures,
    declared: Mapping[Want, str],
) -> dict[str, Resolved]:
    """A group is the skills of one place. Within it, equal copies of a skill count once.

    `declared` has the folders of those that were asked for by their declared names.
    """
    labels = _labels([want for group in groups for want in group])
    results = try_wants(store, {label: want for want, label in labels.items()})
    failures.add(x.about(label) for label, x in results.items() if isinstance(x, SkillsyncError))

    skills, errors = [], []
    for group in groups:
        namesakes: dict[str, list[Resolved]] = {}
        for want in group:
            if isinstance(skill := results[labels[want]], Resolved):
                namesakes.setdefault(skill.own_name, []).append(skill)
        for own_name, copies in namesakes.items():
            if are_copies(copy.entry for copy in copies):
                skills.append(min(copies, key=lambda copy: plainness(copy.entry.source)))
            else:
                errors.append(_ambiguous(own_name, copies))
    failures.add(errors)
    if name is not None and len(skills) > 1:
        raise UsageError("--name applies to one skill, and several were given")

    named: dict[str, Resolved] = {}
    for skill in skills:
        source = skill.entry.source
        if name is None:
            folder = declared.get(skill.entry.want) or folder_name(skill.own_name, source)
        else:
            folder = composed(check_name(name))
        if not folder:
            message = f"neither `{skill.own_name}` nor `{source.label}` can be a folder name"
            failures.add([UsageError(message, hint="pass --name")])
            continue
        first = named.setdefault(folder, skill).entry
        is_same_source = first.source.identity == source.identity
        if not is_same_source or first != skill.entry._replace(source=first.source):
            failures.add_named([(folder, name_taken(folder, first.source, source))])
    return named


def name_taken(name: str, first: Source, second: Source) -> UsageError:
    return UsageError(
        f"two sources would share the folder `{name}`",
        details=[str(first), str(second)],
        hint=f"give the new one another with --name, or take the old one out of {MANIFEST_FILE}",
    )


def _labels(wants: Sequence[Want]) -> dict[Want, str]:
    """What messages call each skill until it has a name: short, if that tells them apart."""
    short = {want: want.source.label for want in wants}
    if len(set(short.values())) == len(short):
        return short
    return {want: f"{want.source}@{want.requested}".rstrip("@") for want in wants}


def _ambiguous(own_name: str, copies: Sequence[Resolved]) -> ContentError:
    return ContentError(
        f"several different skills are named `{own_name}`",
        details=sorted(copy.entry.source.label for copy in copies),
        hint="choose one with --skill PATH",
        code="ambiguous-skill",
    )
