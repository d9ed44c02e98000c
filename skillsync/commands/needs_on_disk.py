"""What the skills on disk lack, for `validate`. It asks no source on the network."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from skillsync.commands.needs import Lacking, Unmet, describe_plugins, judge
from skillsync.commands.remedies import Sibling, find_remedies
from skillsync.errors import SkillsyncError
from skillsync.formats.entry import LockEntry
from skillsync.install.lacks import Lack, SkillFolder, folders_in
from skillsync.library.validation import ValidatedSkill
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.pool import Sources
from skillsync.store.cache import Cache
from skillsync.store.neighbours import NeighbourFinder, Question
from skillsync.workspace.project import Project, blank_project, load_if_any
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import Workspace


def find_lacking_on_disk(
    workspace: Workspace,
    settings: Settings,
    searched: Sequence[Path],
    skills: Sequence[ValidatedSkill],
) -> Lacking:
    """The result is keyed by the path of each SKILL.md. `searched` is where they were found."""
    project = blank_project(workspace)
    with suppress(SkillsyncError, OSError):  # `validate` reports a broken manifest itself
        project = load_if_any(workspace, Reporter()) or project
    unmet, locked = _find_unmet(project, searched, skills)

    with Sources(workspace.root, settings._replace(offline=True), Reporter()) as sources:
        finder = NeighbourFinder(sources, Cache(settings.cache_folder, Reporter()))
        local = []
        for name, skill in locked.items():
            if project.lock[name].source.local_path is not None:
                local.append(Question(project.lock[name].pin, skill.needs))
        finder.look_nearby(local)
        judged = list(judge(finder, unmet))

    by_file: dict[str, set[Lack]] = {}
    siblings = []
    for item, lack in judged:
        by_file.setdefault(item.skill, set()).add(lack)
        if lack.kind == "skill" and item.target in project.targets:
            sibling = item.sibling(lack, finder)
            if item.entry and item.found(finder) is None and lack.name not in project.lock:
                sibling = _guess(sibling, item.entry)
            siblings.append(sibling)
    plugins = {}
    for name in locked:
        if not project.lock[name].is_editable:
            plugins[name] = finder.of(project.lock[name].pin)
    remedies = find_remedies(project, project.lock, siblings)
    return Lacking(by_file, remedies, describe_plugins(plugins))


def _guess(sibling: Sibling, needed_by: LockEntry) -> Sibling:
    """With nothing cached, as in a fresh clone, `add --skill` can still find a skill by name."""
    source = needed_by.source
    if not (source.has_history and source.container and re.fullmatch(r"\w[\w-]*", sibling.name)):
        return sibling
    pin = needed_by.pin._replace(source=source.container.below(sibling.name))
    return sibling._replace(pin=pin, collection=needed_by.collection, is_guess=True)


def _find_unmet(
    project: Project, searched: Sequence[Path], skills: Sequence[ValidatedSkill]
) -> tuple[list[Unmet], dict[str, ValidatedSkill]]:
    """Also return the skills that the lock has, by their keys."""
    own_names: dict[Path, dict[str, str]] = {}
    names_below: dict[Path, set[str]] = {}  # an agent finds a skill in a subfolder too
    for skill in skills:
        name = skill.file.parent.name
        own_names.setdefault(skill.file.parent.parent, {})[name] = skill.own_name
        names_below.setdefault(_top(skill, searched), set()).update((name, skill.own_name))
    folders = {path: _read_folder(project, path, names) for path, names in own_names.items()}

    unmet, locked = [], {}
    for skill in skills:
        name = skill.file.parent.name
        target, folder = folders[skill.file.parent.parent]
        if entry := folder.locked.get(name):
            locked[name] = skill
        for need, confidence in skill.needs.items():
            is_below = need.kind == "call" and need.name in names_below[_top(skill, searched)]
            if not (is_below or folder.meets(name, need)):
                unmet.append(Unmet(str(skill.file), entry, target, need, confidence))
    return unmet, locked


def _top(skill: ValidatedSkill, searched: Sequence[Path]) -> Path:
    return next(folder for folder in searched if skill.file.is_relative_to(folder))


def _read_folder(
    project: Project, path: Path, own_names: Mapping[str, str]
) -> tuple[Target, SkillFolder]:
    real_path, present = path.resolve(), folders_in(path)
    known = (target for target in project.targets if target.path == real_path)
    target, locked = next(known, Target("", real_path)), {}
    for name in present & project.lock.keys():
        if target in project.targets_of(project.lock[name]):
            locked[name] = project.lock[name]
    return target, SkillFolder(path, locked, present, own_names)
