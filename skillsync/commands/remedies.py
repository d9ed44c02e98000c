"""The commands that bring the siblings which skills lack. As few as can do it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from skillsync.commands.spelling import AddCommand, command_to_add
from skillsync.errors import short_list
from skillsync.escape import command_line
from skillsync.formats.entry import Lock
from skillsync.formats.names import SKILL, Names
from skillsync.formats.pattern_syntax import pattern_for_name
from skillsync.sources.git.spec import range_in
from skillsync.sources.source import Pin, Request
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target


class Sibling(NamedTuple):
    """A skill that a target lacks."""

    name: str  # as it is called or linked to
    target: Target
    is_linked: bool
    # Its source, if that is known, with the request and the version of the skill that needs it.
    pin: Pin | None = None
    collection: str = ""  # of the skill that needs it
    own_name: str = ""  # in its front matter, if that was read
    is_editable: bool = False
    is_guess: bool = False  # its source was not asked, and `pin` has its name in place of its path


@dataclass(frozen=True)
class Remedy(AddCommand):
    """One `add`, or one `enable` of its `sources`, and the siblings that it brings."""

    verb: str = "add"
    brings: tuple[str, ...] = ()
    installed_as: str = ""  # the name of a copy that the project has already
    is_guess: bool = False  # the source may have no such skill

    @property
    def hint(self) -> str:
        why = f" (a link does not find it as {self.installed_as})" if self.installed_as else ""
        if self.is_guess:
            why = ", if that source has it"
        command = self if self.verb == "add" else command_line("skillsync enable", *self.sources)
        return f"to get {short_list(self.brings, 3)}{why}, run `{command}`"


def find_remedies(project: Project, lock: Lock, siblings: Iterable[Sibling]) -> list[Remedy]:
    """`lock` is the one that the commands will find."""
    same: dict[object, list[Sibling]] = {}
    for sibling in siblings:
        same.setdefault(sibling.pin.source if sibling.pin else sibling.name, []).append(sibling)
    keys = {entry.source.identity: key for key, entry in lock.items()} if same else {}

    merged: dict[Remedy, Remedy] = {}
    for group in same.values():
        sibling = max(group, key=lambda sibling: sibling.is_linked)
        targets = sorted({sibling.target for sibling in group})
        key = keys.get(sibling.pin.source.identity, "") if sibling.pin else ""
        if sibling.name in lock:
            remedy = _for_declared(project, lock, sibling.name, targets)
        elif key and not sibling.is_linked:
            remedy = _for_declared(project, lock, key, targets)
        elif key:
            remedy = _for_new(project, sibling, targets)
            remedy = remedy and replace(remedy, name=sibling.name, installed_as=key)
        else:
            remedy = _for_member(project, sibling, targets) or _for_new(project, sibling, targets)
        if remedy and sibling.is_guess:  # by itself, so that a wrong guess fails no other
            remedy = replace(remedy, brings=(sibling.name,), is_guess=True)
            merged[remedy] = remedy
        elif remedy:
            _merge(merged, replace(remedy, brings=(sibling.name,)))
    return list(merged.values())


def _merge(merged: dict[Remedy, Remedy], remedy: Remedy) -> None:
    """Commands with the same options become one."""
    shared = replace(remedy, brings=(), skills=(), sources=remedy.sources if remedy.skills else ())
    old = merged.get(shared, shared)
    merged[shared] = replace(
        shared,
        brings=tuple(sorted({*old.brings, *remedy.brings})),
        sources=tuple(sorted({*old.sources, *remedy.sources})),
        skills=tuple(sorted({*old.skills, *remedy.skills})),
    )


def _for_declared(
    project: Project, lock: Lock, key: str, targets: Sequence[Target]
) -> Remedy | None:
    entry = lock[key]
    if entry.is_withdrawn:
        return None
    if not entry.is_enabled:
        names = Names(project.manifest.owners(lock), project.manifest.collections)
        return Remedy(verb="enable", sources=(names.word_for(key, SKILL),))
    return Remedy(sources=(key,), targets=_target_arguments(project, targets))


def _for_member(project: Project, sibling: Sibling, targets: Sequence[Target]) -> Remedy | None:
    """If a collection's patterns keep the sibling out, and naming it would let it in."""
    manifest, pin = project.manifest, sibling.pin
    collection = manifest.collections.get(sibling.collection)
    if not (collection and pin) or _needs_a_name(sibling):
        return None
    name = sibling.own_name or sibling.name
    include, exclude = collection.patterns
    widened = collection.patterns._replace(
        include=include and include | {name},
        exclude=exclude - {name, SKILL + name},
    )
    labels = manifest.targets_of("", sibling.collection)
    if (
        pattern_for_name(name) != name
        or collection.admits(name, pin.source)
        or not collection._replace(patterns=widened).admits(name, pin.source)
        or not {project.by_label.get(label) for label in labels}.issuperset(targets)
    ):
        return None

    source = collection.source.below(collection.lock) if collection.lock else collection.source
    add = command_to_add(Request(source), project.root, Path.cwd())
    namesakes = [other for other in manifest.collections.values() if other.source == source]
    return Remedy(
        sources=add.sources if add.skills in ((), (".",)) else (str(source),),
        skills=(name,),
        name=sibling.collection if len(namesakes) > 1 else None,
        follows=True,
        plugin=collection.plugin or None,
        from_lock=bool(collection.lock),
    )


def _for_new(project: Project, sibling: Sibling, targets: Sequence[Target]) -> Remedy | None:
    if sibling.pin is None:
        return None
    source, requested, version, *_ = sibling.pin
    if range_in(requested) and not re.match(r"v?\d", version.tag):
        requested = version.tag  # the releases of one skill say nothing of another's
    add = command_to_add(Request(source, requested), project.root, Path.cwd())
    is_default = {project.by_label.get(label) for label in project.manifest.targets} == set(targets)
    return Remedy(
        add.sources,
        add.skills,
        add.revision,
        add.range,
        name=sibling.name if _needs_a_name(sibling) else None,
        editable=sibling.is_editable,
        targets=() if is_default else _target_arguments(project, targets),
    )


def _needs_a_name(sibling: Sibling) -> bool:
    """`add` names a folder after the front matter, which a link may not do."""
    return sibling.is_linked and sibling.own_name != sibling.name


def _target_arguments(project: Project, targets: Iterable[Target]) -> tuple[str, ...]:
    """With -g, `--target` reads a relative path from the current folder."""
    workspace, arguments = project.workspace, []
    for label, _ in targets:
        is_relative = workspace.is_global and not label.startswith("~")
        arguments.append(workspace.locate(label).as_posix() if is_relative else label)
    return tuple(arguments)
