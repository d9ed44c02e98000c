"""The offline checks of `verify`: that the manifest, the lock and the disk agree.

Content that an agent can load and the lock does not cover is a problem if git tracks it, because
every clone then gets it. If it is only on this machine, it gets at most a warning, unless the check
is strict.

So is a path source that belongs to the repository and is missing from this checkout. It has no
revision to pin, so a checkout that has the folder would install whatever a commit put there.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import checkout_root
from skillsync.content.paths import (
    SKILL_FILE,
    bare_paths,
    collapse_to_folders,
    find_kept_collisions,
    fold,
    spelt_as_on_disk,
)
from skillsync.errors import ContentError, NotFoundError, SkillsyncError, SourceError
from skillsync.formats.collection import check_member_name
from skillsync.formats.entry import LockEntry
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.receipt import unhashed_paths
from skillsync.install.attributes import ATTRIBUTES_FILE, find_folded_alone
from skillsync.install.copies import also_in
from skillsync.install.discoverable import find_shadows
from skillsync.install.orphans import find_orphans, warn_of_orphans
from skillsync.install.plan import Action, Step, plan_project
from skillsync.install.tracking import tracked_in
from skillsync.reporter import Reporter
from skillsync.resolve.stale import find_stale
from skillsync.settings import Settings
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import REBASE_FOLDER, Workspace, kept_backup_folder


class Problem(NamedTuple):
    """One failed check, with the fields that `verify --json` prints."""

    kind: str
    skill: str
    folder: str = ""
    path: str = ""
    message: str = ""


class _Uncovered(NamedTuple):
    """Something that an agent could load, and that the lock does not cover."""

    problem: Problem
    paths: Collection[Path]  # every clone gets it if git tracks all of these
    warn: Callable[[], None] = lambda: None  # called if it is only on this machine


class MissingSource(NamedTuple):
    name: str  # of a skill or a collection
    path: str
    problem: str

    @property
    def message(self) -> str:
        return f"the source of {self.name} cannot be read: `{self.path}` {self.problem}"


def verify_disk(
    project: Project, settings: Settings, reporter: Reporter, *, strict: bool = False
) -> Iterator[Problem | SkillsyncError]:
    """Yield every problem found, and an error for each skill that breaks a content rule."""
    if not project.has_lock:
        yield Problem("stale", "", message=f"there is no {LOCK_FILE}")
    for stale in find_stale(project, settings, reporter):
        yield Problem("stale", stale.name, message=stale.message)

    own_names = {}  # the name in each skill's front matter
    intact: dict[str, list[Step]] = {}  # each skill's copies that match the lock
    for step in plan_project(project, project.lock, settings, reporter):
        entry = step.entry
        if entry and entry.is_editable and step.action in (Action.KEEP, Action.ADOPT):
            continue
        if entry and step.found and step.action in (Action.KEEP, Action.ADOPT):
            try:
                own_names[step.name] = entry.check_folder(step.path, step.found)
                collection = project.manifest.collections.get(entry.collection)
                if not (collection and collection.lock):  # a followed lock chooses its own names
                    check_member_name(step.name, own_names[step.name], entry)
            except ContentError as error:
                yield error.about(step.name)
            intact.setdefault(step.name, []).append(step)
        else:
            yield from _differences(step, entry, project.lock.get(step.name))
    uncovered: list[_Uncovered] = []
    for name, copies in intact.items():
        uncovered += _unhashed_files(copies, project.lock[name], reporter)
    uncovered += _orphans(project, reporter)
    uncovered += _shadows(project, own_names, reporter)
    for problem in _folded_only_copies(project, settings, reporter):
        if strict:
            yield problem
        else:
            reporter.warn(f"{problem.message}; `skillsync install` fixes it")

    if strict:
        yield from (item.problem for item in uncovered)
        yield from _tracked_work_folders(project, settings, reporter)
        yield from _tracked_kept_paths(project, project.targets, settings, reporter)
        for source in find_missing_sources(project, settings, reporter):
            yield Problem("unread", source.name, message=source.message)
        return
    try:
        yield from _tracked_uncovered(project, uncovered, settings, reporter)
        yield from _tracked_work_folders(project, settings, reporter)
        targets = _targets_with_kept_files(project)
        yield from _tracked_kept_paths(project, targets, settings, reporter)
    except SourceError as error:
        reporter.warn(
            f"git could not say whether it tracks what the lock does not cover: {error.message}"
        )


def find_missing_sources(
    project: Project, settings: Settings, reporter: Reporter
) -> Iterator[MissingSource]:
    """Yield the missing sources. A missing collection is reported once, not for each member."""
    repository = checkout_root(project.root) or project.root
    missing_collections, in_use = set(), project.lock_file.without_disabled().collections
    for name, collection in sorted(project.manifest.collections.items()):
        path = collection.source.local_path
        is_disabled = name in project.lock_file.collections and name not in in_use
        if is_disabled or path is None or not _is_within(project.root / path, repository):
            continue
        problem = _why_missing(project.root, path)
        if not problem and (project.root / path).is_dir():
            folder = (project.root / path).resolve()
            if collection.lock and not (folder / collection.lock).is_file():
                problem = f"has no {collection.lock}"
            elif part := _find_not_checked_out(folder, settings, reporter):
                problem = f"lacks {part}, which is not checked out"
        if problem:
            missing_collections.add(name)
            yield MissingSource(name, path, problem)

    for name, entry in sorted(project.lock.items()):
        path = entry.source.local_path
        if not (path and entry.is_enabled and _is_within(project.root / path, repository)):
            continue
        is_in_present_collection = (
            entry.collection in project.manifest.collections
            and entry.collection not in missing_collections
        )
        if name in project.manifest.skills or is_in_present_collection:
            problem = _why_missing(project.root, path)
            if problem:
                yield MissingSource(name, path, problem)


def _tracked_uncovered(
    project: Project, uncovered: list[_Uncovered], settings: Settings, reporter: Reporter
) -> list[Problem]:
    """Return the problems that git tracks, and warn of the rest. If git fails, warn of all."""
    paths: set[Path] = set()
    for item in uncovered:
        paths.update(item.paths)
    tracked: set[Path] = set()
    try:
        tracked = find_tracked_paths(project.workspace, paths, settings, reporter)
    finally:
        warnings = [item.warn for item in uncovered if not tracked.issuperset(item.paths)]
        for warn in dict.fromkeys(warnings):  # several items can share one warning
            warn()
    return [item.problem for item in uncovered if tracked.issuperset(item.paths)]


def find_tracked_paths(
    workspace: Workspace, paths: Iterable[Path], settings: Settings, reporter: Reporter
) -> set[Path]:
    """Return the paths that git tracks, or tracks something in. With no paths, git is not run.

    A submodule's files count as tracked. Those of an unrelated clone inside the project do not.
    """
    by_checkout: dict[Path, list[Path]] = {}
    for path in paths:
        if checkout := checkout_root(path.parent):
            by_checkout.setdefault(checkout, []).append(path)
    if not by_checkout:
        return set()

    project_checkout = None if workspace.is_global else checkout_root(workspace.root)
    nested = {checkout for checkout in by_checkout if project_checkout in checkout.parents}
    submodules = find_tracked_paths(workspace, nested, settings, reporter)
    tracked = set()
    for checkout, paths_in_checkout in by_checkout.items():
        if checkout in nested and checkout not in submodules:
            continue
        relative = {path: path.relative_to(checkout).as_posix() for path in paths_in_checkout}
        known_to_git = _list_tracked_near(checkout, relative.values(), settings, reporter)
        for path in paths_in_checkout:
            if fold(relative[path]) in known_to_git:
                tracked.add(path)
    return tracked


def _list_tracked_near(
    checkout: Path, paths: Iterable[str], settings: Settings, reporter: Reporter
) -> set[str]:
    """List the tracked files and folders, case-folded, in the top-level folders of `paths`."""
    from skillsync.git.clones import list_tracked
    from skillsync.git.command import Git  # most runs of `verify` start no git

    git = Git(checkout, settings, reporter)
    tracked = set()
    for top_folder in {path.partition("/")[0] for path in paths}:
        for file in list_tracked(git, top_folder):
            path = fold(f"{top_folder}/{file}".removesuffix("/"))
            while path and path not in tracked:
                tracked.add(path)
                path = path.rpartition("/")[0]
    return tracked


def _tracked_work_folders(
    project: Project, settings: Settings, reporter: Reporter
) -> Iterator[Problem]:
    """Git must not track a backup or rebase folder, because its files can end up in a skill."""
    backup_folders = [kept_backup_folder(target.path) for target in project.targets]
    for folder in (*backup_folders, project.root / REBASE_FOLDER):
        if tracked_in(folder, settings, reporter):
            label = project.workspace.label_of(folder)
            yield Problem("tracked", "", label, message=f"git tracks skillsync's own {label}")


def _tracked_kept_paths(
    project: Project, targets: Iterable[Target], settings: Settings, reporter: Reporter
) -> Iterator[Problem]:
    """Git must not track a kept path: it would reach every clone unhashed, and may be a secret."""
    skills_with_keep = {
        fold(name): name for name, entry in project.lock.items() if entry.overrides.keep
    }
    if not skills_with_keep:
        return
    for target in targets:
        tracked_by_skill: dict[str, list[str]] = {}
        for path in tracked_in(target.path, settings, reporter):
            folder, _, path_in_skill = path.partition("/")
            if name := skills_with_keep.get(fold(folder)):
                tracked_by_skill.setdefault(name, []).append(path_in_skill)
        for name, paths in tracked_by_skill.items():
            label, entry = f"{target.label}/{name}", project.lock[name]
            for path in collapse_to_folders(
                find_kept_collisions(entry.overrides.keep, paths), entry.listing.files
            ):
                yield Problem("tracked", name, label, path, f"git tracks kept paths of {label}")


def _targets_with_kept_files(project: Project) -> list[Target]:
    kept_paths = []
    for name, entry in project.lock.items():
        kept_paths += [Path(name, path) for path in bare_paths(entry.overrides.keep)]
    targets = []
    for target in project.targets:
        if any(os.path.lexists(target.path / path) for path in kept_paths):
            targets.append(target)
    return targets


def _unhashed_files(
    copies: Iterable[Step], entry: LockEntry, reporter: Reporter
) -> Iterator[_Uncovered]:
    """Yield the files of a skill's copies that the lock has no hash for, such as bytecode."""
    with_bytecode: dict[str, None] = {}  # their labels, in order

    def note_bytecode() -> None:
        reporter.note(
            f"{next(iter(with_bytecode))} holds Python bytecode, which the lock does not cover"
            + also_in(with_bytecode)
        )

    for step in copies:
        assert step.found
        message = f"{step.label} holds files that the lock does not cover"
        for path in unhashed_paths(step.name, entry, step.found):
            problem = Problem("unhashed", step.name, step.label, path, message)
            if "__pycache__" in path:
                with_bytecode[step.label] = None
                yield _Uncovered(problem, [step.path / path], note_bytecode)
            else:
                yield _Uncovered(problem, [step.path / path])


def _orphans(project: Project, reporter: Reporter) -> Iterator[_Uncovered]:
    orphans = find_orphans(project, reporter)
    warn = partial(warn_of_orphans, orphans, reporter)
    for orphan in orphans:
        message = f"{orphan.label} was written by skillsync, and {orphan.folder} is not a target"
        problem = Problem("leftover", orphan.name, orphan.label, message=message)
        yield _Uncovered(problem, [project.workspace.locate(orphan.label).resolve()], warn)


def _shadows(
    project: Project, own_names: Mapping[str, str], reporter: Reporter
) -> Iterator[_Uncovered]:
    for shadow in find_shadows(project, own_names):
        if shadow.problem:
            kind, message = "unchecked", f"{shadow.label} {shadow.problem}"
            warn = partial(reporter.note, f"not checked: {message}")
        else:
            kind = "shadow"
            message = f"{shadow.label} can reach an agent in place of the locked `{shadow.skill}`"
            warn = partial(reporter.warn, message)
        # If a link is dangling or leads out of the repository, git can track only the link.
        repository = checkout_root(project.root) or project.root
        paths = list(shadow.links)
        if os.path.exists(shadow.real_path):
            paths.append(shadow.real_path)
        trackable = [path for path in paths if path.is_relative_to(repository)]
        problem = Problem(kind, shadow.skill, shadow.label, message=message)
        yield _Uncovered(problem, trackable or [shadow.real_path], warn)


def _folded_only_copies(
    project: Project, settings: Settings, reporter: Reporter
) -> Iterator[Problem]:
    """Yield each tracked copy that a pull request folds, while no other target shows it."""

    @cache
    def list_tracked_files() -> set[Path]:
        files: set[Path] = set()
        for target in project.targets:
            files.update(target.path / path for path in tracked_in(target.path, settings, reporter))
        return files

    try:
        for target in project.targets:
            alone = find_folded_alone(project, target, lambda file: file in list_tracked_files())
            for name in sorted(alone):
                if target.path / name / SKILL_FILE in list_tracked_files():
                    message = f"{target.label}/{ATTRIBUTES_FILE} folds the only copy of {name}"
                    yield Problem("folded", name, f"{target.label}/{name}", message=message)
    except SourceError as error:
        reporter.warn(f"git could not say whether a folded skill has another copy: {error.message}")


def _differences(
    step: Step, entry: LockEntry | None, locked: LockEntry | None
) -> Iterator[Problem]:
    """Yield the ways in which a skill's folder differs from the lock."""
    name, label = step.name, step.label
    if entry is None:
        why = "is not in one of its targets" if locked else "is no longer in the lock"
        if locked and not locked.is_enabled:
            why = "is disabled"
        yield Problem("undeclared", name, label, message=f"{label} {why}")
    elif step.found is None:
        yield Problem("absent", name, label, message=f"{label} is not installed")
    elif (on_disk := spelt_as_on_disk(step.target.path, name)) != name:
        yield Problem("absent", name, label, message=f"{label} is spelt `{on_disk}` on disk")
    elif step.is_link:
        message = f"{label} is not a relative link to {entry.source.local_path}"
        yield Problem("absent", name, label, message=message)
    elif not step.found.is_folder:
        yield Problem("absent", name, label, message=f"{label} is a link or file, not a folder")
    else:
        original = entry.source.local_path if entry.is_editable else "the lock"
        for kind, path in entry.written.differences(step.found.listing):
            yield Problem(kind, name, label, path, f"{label} differs from {original}")


def _is_within(path: Path, repository: Path) -> bool:
    """Whether the path is in the repository. A link there counts, wherever it leads."""
    spellings = os.path.normpath(path), os.path.realpath(path)
    return any(Path(spelling).is_relative_to(repository) for spelling in spellings)


def _why_missing(root: Path, path: str) -> str:
    """Say why a path source cannot be read, or return "" if it can."""
    from skillsync.sources.path.files import require_local

    try:
        place = require_local(root, path)
    except NotFoundError:
        return "is not in this checkout"
    except SkillsyncError as error:
        return f"is unusable: {error.message}"
    # Git leaves an empty folder in place of a submodule.
    return "is empty" if isinstance(place, Path) and not any(place.iterdir()) else ""


def _find_not_checked_out(folder: Path, settings: Settings, reporter: Reporter) -> str:
    """Return a submodule that is not checked out, or a file that a sparse checkout skips, or ""."""
    from skillsync.git.command import Git
    from skillsync.git.objects import SUBMODULE

    repository = checkout_root(folder)
    if repository is None:
        return ""
    pathspec = f":(literal){folder.relative_to(repository).as_posix()}"
    rows = Git(repository, settings, reporter).run(
        "ls-files", "-z", "-t", "--stage", "--", pathspec
    )
    for row in os.fsdecode(rows).split("\0")[:-1]:
        fields, _, path = row.partition("\t")
        status, mode, *_ = fields.split()
        must_exist = repository / path / ".git" if mode == SUBMODULE else repository / path
        if (status == "S" or mode == SUBMODULE) and not os.path.lexists(must_exist):
            return (repository / path).relative_to(folder).as_posix()
    return ""
