"""What the project's git ignores and tracks of its installed skills."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from skillsync.content.folder import checkout_root
from skillsync.content.paths import RECEIPT_FILE
from skillsync.errors import SourceError, some
from skillsync.git.ignored import find_ignored_below
from skillsync.install.plan import Step
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.patch_file import PatchFile
from skillsync.workspace.project import Project
from skillsync.workspace.signs import readers_of
from skillsync.workspace.targets import Target

_MOST_WARNINGS = 5
_GEMINI_RULES = ".geminiignore"


def warn_of_ignored_files(
    project: Project, steps: Iterable[Step], settings: Settings, reporter: Reporter
) -> None:
    """A rule such as `lib/` makes a committed skill arrive without some of its files."""
    written = [(x, [RECEIPT_FILE, *x.entry.written.files]) for x in steps if x.entry]
    asked: dict[Path, list[str]] = {}
    for file, _ in project.patch_edits:
        asked.setdefault(file.path.parent, []).append(file.path.name)
    for step, files in written:
        asked.setdefault(step.target.path, []).extend(f"{step.name}/{path}" for path in files)
    try:
        ignored = find_ignored_below(asked, settings, reporter)
    except SourceError:  # advice is not worth failing for
        reporter.note("git could not say whether it ignores part of a skill")
        return
    if patches := [edit.file for edit in project.patch_edits if edit.text]:
        _warn_of_unshared_patches(project, patches, ignored, reporter)

    in_part, whole = [], set()
    for step, files in written:
        hidden = [path for path in files if f"{step.name}/{path}" in ignored[step.target.path]]
        if len(hidden) == len(files):
            whole.add(step.target)
        elif hidden:
            in_part.append((step, hidden))
    for step, hidden in in_part[:_MOST_WARNINGS]:
        folder = _from_the_root(project, step.target)
        reporter.warn(
            f"git ignores part of {folder}/{step.name}: {some(hidden)}; "
            f"if you commit it, add `!**/{folder}/**` to .gitignore"
        )
    if more := [step.label for step, _ in in_part[_MOST_WARNINGS:]]:
        reporter.warn(f"git also ignores part of {some(more)}")
    with suppress(SourceError):  # git has only just answered, and this is advice
        for target in sorted(whole):
            _warn_for_gemini(project, target, settings, reporter)


def _warn_of_unshared_patches(
    project: Project,
    patches: Iterable[PatchFile],
    ignored: Mapping[Path, set[str]],
    reporter: Reporter,
) -> None:
    top = checkout_root(project.workspace.manifest_file.parent)
    for file in patches:
        if file.path.name in ignored[file.path.parent]:
            reporter.warn(f"git ignores {file.label}, and no clone can install without it")
        elif top and not file.path.is_relative_to(top):  # the user's manifest is a link
            reporter.warn(
                f"{file.path} is outside the repository that has the manifest, and no clone can "
                "install without it; move its folder there, and link to it"
            )


def _from_the_root(project: Project, target: Target) -> str:
    if project.workspace.is_global:
        return target.path.relative_to(checkout_root(target.path) or target.path).as_posix()
    return project.workspace.label_of(target.path)


def _warn_for_gemini(
    project: Project, target: Target, settings: Settings, reporter: Reporter
) -> None:
    """It lists a skill in a project's ignored folder, and refuses to open its other files.

    Its own rules can undo that, but only at the outermost folder that is ignored.
    """
    workspace = project.workspace
    readers = [agent.name for agent in readers_of(workspace, [target])]
    if workspace.is_global or "gemini-cli" not in readers:
        return
    folder = PurePosixPath(workspace.label_of(target.path))
    way = [str(each) for each in (*reversed(folder.parents[:-1]), folder)]
    [ignored] = find_ignored_below({project.root: way}, settings, reporter).values()
    needed = next((f"!{each}/" for each in way if each in ignored), f"!{folder}/*")
    file = project.root / _GEMINI_RULES
    rules = file.read_text("utf-8-sig", "replace").split() if file.is_file() else []
    if needed.rstrip("/") not in (rule.replace("!/", "!").rstrip("/") for rule in rules):
        reporter.warn(
            f"git ignores the skills in {folder}, so Gemini CLI cannot read their other files; "
            f"add `{needed}` to {_GEMINI_RULES}"
        )


def tracked_in(folder: Path, settings: Settings, reporter: Reporter) -> list[str]:
    top = checkout_root(folder) if os.path.lexists(folder) else None
    if top is None:
        return []
    from skillsync.git.command import Git
    from skillsync.git.paths import list_tracked

    return list_tracked(Git(top, settings, reporter), folder.relative_to(top).as_posix())
