"""How the project's git treats the installed skills: what it ignores and tracks.

Kept paths are added to the clone's `info/exclude`. A skill's `.gitignore` hides them too, but a
pull or a branch switch can remove that file and leave the user's files exposed.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from skillsync.content.folder import checkout_root, replace_file
from skillsync.content.paths import (
    RECEIPT_FILE,
    bare_paths,
    parent_folders,
)
from skillsync.errors import SourceError, short_list
from skillsync.formats.entry import Lock
from skillsync.git.clones import find_ignored_in_folders, literal_pattern
from skillsync.install.plan import Step
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target, readers_of
from skillsync.workspace.workspace import PatchFile

_MAX_WARNINGS = 5
_GEMINI_IGNORE_FILE = ".geminiignore"


_EXCLUDE_COMMENT = b"# A path that a skill keeps or once kept, from skillsync:"


def warn_of_ignored_files(
    project: Project, steps: Sequence[Step], settings: Settings, reporter: Reporter
) -> None:
    """Warn if git ignores a patch, or part of a skill that the steps wrote.

    With a rule such as `lib/`, a committed skill reaches other clones without some of its files.
    """
    written = []
    for step in steps:
        if step.entry and not step.is_link:
            written.append((step, [RECEIPT_FILE, *step.entry.written.files]))
    paths_by_folder: dict[Path, list[str]] = {}
    for file, _ in project.patch_edits:
        paths_by_folder.setdefault(file.path.parent, []).append(file.path.name)
    for step, files in written:
        paths = paths_by_folder.setdefault(step.target.path, [])
        paths.extend(f"{step.name}/{path}" for path in files)
    try:
        ignored = find_ignored_in_folders(paths_by_folder, settings, reporter)
    except SourceError:  # a warning is not worth failing for
        reporter.note("git could not say whether it ignores part of a skill")
        return
    if patches := [edit.file for edit in project.patch_edits if edit.text]:
        _warn_of_unshared_patches(project, patches, ignored, reporter)

    partly_ignored, ignored_targets = [], set()
    for step, files in written:
        hidden = [path for path in files if f"{step.name}/{path}" in ignored[step.target.path]]
        if len(hidden) == len(files):
            ignored_targets.add(step.target)
            hidden = []
        if hidden := reporter.only_new(f"ignored in {step.label}", hidden):
            partly_ignored.append((step, hidden))
    for step, hidden in partly_ignored[:_MAX_WARNINGS]:
        folder = _path_from_root(project, step.target)
        reporter.warn(
            f"git ignores part of {folder}/{step.name}: {short_list(hidden)}; "
            f"if you commit it, add `!**/{folder}/**` to .gitignore"
        )
    if more := [step.label for step, _ in partly_ignored[_MAX_WARNINGS:]]:
        reporter.warn(f"git also ignores part of {short_list(more)}")
    written_targets = {step.target for step, _ in written}
    with suppress(SourceError):  # unlikely, as git has just answered, and only a warning is lost
        for target in sorted({step.target for step in steps}):
            topic = f"Gemini CLI in {target.label}"
            if target in ignored_targets:
                reporter.warn_once(topic, _warnings_for_gemini(project, target, settings, reporter))
            elif target in written_targets or not any(target.path.glob(f"*/{RECEIPT_FILE}")):
                reporter.warn_once(topic, [])


def tracked_in(folder: Path, settings: Settings, reporter: Reporter) -> list[str]:
    """List the files that git tracks in a folder, relative to it."""
    repository = checkout_root(folder) if os.path.lexists(folder) else None
    if repository is None:
        return []
    from skillsync.git.clones import list_tracked
    from skillsync.git.command import Git

    return list_tracked(
        Git(repository, settings, reporter), folder.relative_to(repository).as_posix()
    )


def exclude_kept_paths(project: Project, lock: Lock, reporter: Reporter) -> None:
    """Add the lock's kept paths to `info/exclude`.

    A rule outlives its skill. It is removed only when the skill gains files of its own at that
    path.
    """
    for target in project.targets:
        repository = checkout_root(target.path)
        if repository is None or not target.path.is_relative_to(repository):
            continue
        prefix = target.path.relative_to(repository).as_posix()
        skills = {}
        for name, entry in lock.items():
            is_left_in_place = not entry.is_enabled and (target.path / name).is_dir()
            if is_left_in_place or target in project.targets_of(entry):
                skills[f"{prefix}/{name}"] = entry
        try:
            _update_excludes(_exclude_file(repository), skills)
        except (OSError, SourceError) as error:
            if any(entry.overrides.keep for entry in skills.values()):
                reporter.warn(f"could not add the kept paths to git's info/exclude: {error}")


def _warn_of_unshared_patches(
    project: Project,
    patches: Iterable[PatchFile],
    ignored: Mapping[Path, set[str]],
    reporter: Reporter,
) -> None:
    repository = checkout_root(project.workspace.manifest_file.parent)
    for file in patches:
        if file.path.name in ignored[file.path.parent]:
            reporter.warn(f"git ignores {file.label}, and no clone can install without it")
        elif repository and not file.path.is_relative_to(
            repository
        ):  # the user's manifest is a link
            reporter.warn(
                f"{file.path} is outside the repository that has the manifest, and no clone can "
                "install without it; move its folder there, and link to it"
            )


def _path_from_root(project: Project, target: Target) -> str:
    if project.workspace.is_global:
        return target.path.relative_to(checkout_root(target.path) or target.path).as_posix()
    return project.workspace.label_of(target.path)


def _warnings_for_gemini(
    project: Project, target: Target, settings: Settings, reporter: Reporter
) -> list[str]:
    """One if Gemini CLI reads this target, which git ignores, with the rule that fixes it.

    Gemini CLI lists a skill in an ignored folder, but refuses to open the skill's other files. A
    rule in `.geminiignore` lifts that, but only if it names the outermost ignored folder.
    """
    workspace = project.workspace
    readers = [agent.name for agent in readers_of(workspace, [target])]
    if workspace.is_global or "gemini-cli" not in readers:
        return []
    folder = PurePosixPath(workspace.label_of(target.path))
    outermost_first = [str(path) for path in (*reversed(folder.parents[:-1]), folder)]
    [ignored] = find_ignored_in_folders(
        {project.root: outermost_first}, settings, reporter
    ).values()
    needed = f"!{folder}/*"
    for path in outermost_first:
        if path in ignored:
            needed = f"!{path}/"
            break
    file = project.root / _GEMINI_IGNORE_FILE
    rules = file.read_text("utf-8-sig", "replace").split() if file.is_file() else []
    if needed.rstrip("/") in (rule.replace("!/", "!").rstrip("/") for rule in rules):
        return []
    return [
        f"git ignores the skills in {folder}, so Gemini CLI cannot read their other files; "
        f"add `{needed}` to {_GEMINI_IGNORE_FILE}"
    ]


def _update_excludes(file: Path, skills: Lock) -> None:
    """`skills` is keyed by each skill's folder, relative to the repository."""
    old = file.read_bytes().splitlines(keepends=True) if file.exists() else []
    lines = (
        _drop_rules_for_skill_files(old, skills) if _EXCLUDE_COMMENT + b"\n" in old else list(old)
    )
    present = {line.rstrip(b"\r\n") for line in lines}
    for folder, entry in skills.items():
        for path in sorted(bare_paths(entry.overrides.keep)):
            rule = _exclude_rule(folder, path)
            if rule not in present:
                ending = b"\n" if lines and not lines[-1].endswith(b"\n") else b""
                lines += [ending + _EXCLUDE_COMMENT + b"\n", rule + b"\n"]
    if lines != old:
        file.parent.mkdir(exist_ok=True)
        replace_file(file.resolve(), b"".join(lines))


def _drop_rules_for_skill_files(lines: list[bytes], skills: Lock) -> list[bytes]:
    """Remove each rule of skillsync's, and its comment, that would hide a locked file."""
    obsolete: set[bytes] = set()
    for folder, entry in skills.items():
        for path in entry.listing.files:
            obsolete.update(
                _exclude_rule(folder, part) + b"\n" for part in (path, *parent_folders(path))
            )
    remaining: list[bytes] = []
    for line in lines:
        if line in obsolete and remaining[-1:] == [_EXCLUDE_COMMENT + b"\n"]:
            remaining.pop()
        else:
            remaining.append(line)
    return remaining


def _exclude_rule(folder: str, path: str) -> bytes:
    return os.fsencode(literal_pattern(f"{folder}/{path}"))


def _exclude_file(repository: Path) -> Path:
    """Find `info/exclude` as gitrepository-layout(5) describes it.

    Asking git would double the time of an install that has nothing to do.
    """
    folder = repository / ".git"
    if folder.is_file():  # a submodule, or a worktree
        folder = repository / _read_path(folder).removeprefix("gitdir: ")
    if (folder / "commondir").is_file():
        folder /= _read_path(folder / "commondir")
    if not (folder / "HEAD").exists():
        raise SourceError(f"{folder} is not a repository")
    return folder / "info/exclude"


def _read_path(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).rstrip("\r\n")
