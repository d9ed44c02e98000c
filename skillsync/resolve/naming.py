"""Resolves the skills that `add` was given, and finds each its folder name."""

import posixpath
import re
from collections.abc import Sequence

from skillsync.content.frontmatter import is_spec_name
from skillsync.content.paths import composed, is_folder_name
from skillsync.errors import ContentError, UsageError, raise_together
from skillsync.formats.manifest import MANIFEST_FILE, check_name
from skillsync.resolve.wants import Resolved, resolve_wants
from skillsync.sources.source import Source, Want
from skillsync.store.store import Store


def resolve_and_name(
    store: Store, groups: Sequence[Sequence[Want]], name: str | None = None
) -> dict[str, Resolved]:
    """A group is the skills of one place. Within it, equal copies of a skill count once."""
    labels = _labels([want for group in groups for want in group])
    resolved = resolve_wants(store, {label: want for want, label in labels.items()})

    skills, errors = [], []
    for group in groups:
        namesakes: dict[str, list[Resolved]] = {}
        for want in group:
            skill = resolved[labels[want]]
            namesakes.setdefault(skill.own_name, []).append(skill)
        for own_name, copies in namesakes.items():
            if len({copy.entry.listing.content for copy in copies}) > 1:
                errors.append(_ambiguous(own_name, copies))
            skills.append(min(copies, key=_plainest_path))
    raise_together(errors)
    if name is not None and len(skills) > 1:
        raise UsageError("--name applies to one skill, and several were given")

    named: dict[str, Resolved] = {}
    for skill in skills:
        folder = _folder_name(skill) if name is None else check_name(name)
        folder = composed(folder)
        first = named.setdefault(folder, skill)
        if first.entry != skill.entry:
            raise name_taken(folder, first.entry.source, skill.entry.source)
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


def _plainest_path(skill: Resolved) -> tuple[bool, int, str]:
    """Among equal copies, `skills/x` is likelier the original than `.claude/skills/x`."""
    path = skill.entry.source.label
    is_hidden = re.search(r"(^|/)\.[^./]", path) is not None
    return is_hidden, path.count("/"), path


def _folder_name(skill: Resolved) -> str:
    own = skill.own_name
    if is_spec_name(own) and is_folder_name(own):
        return own
    last = posixpath.basename(skill.entry.source.label).rpartition(":")[2]
    stem = re.sub(r"\.(git|zip|skill)$", "", last, flags=re.IGNORECASE)
    if is_folder_name(stem):
        return stem
    raise UsageError(f"neither `{own}` nor `{last}` can be a folder name", hint="pass --name")
