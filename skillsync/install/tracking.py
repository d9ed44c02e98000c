"""What the project's git ignores and tracks of its installed skills."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from skillsync.content.folder import checkout_root, replace_file
from skillsync.content.paths import RECEIPT_FILE, bare_paths, folders_of
from skillsync.errors import SourceError, some
from skillsync.formats.entry import Lock
from skillsync.git.clones import find_ignored_below, literal_pattern
from skillsync.install.plan import Step
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target, readers_of
from skillsync.workspace.workspace import PatchFile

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
    from skillsync.git.scratch import list_tracked

    return list_tracked(Git(top, settings, reporter), folder.relative_to(top).as_posix())


# JOINED install.excludes:
# Hides kept paths from git for good, in the clone's own `info/exclude`.
#
# A skill's `.gitignore` hides them too, but a pull or another branch can take that away, and leave
# the user's files behind.

_COMMENT = b"# A path that a skill keeps or once kept, from skillsync:"


def exclude_kept_paths(project: Project, lock: Lock, reporter: Reporter) -> None:
    """A rule goes again only when the skill comes to have files of its own there."""
    for target in project.targets:
        top = checkout_root(target.path)
        if top is None or not target.path.is_relative_to(top):
            continue
        start = target.path.relative_to(top).as_posix()
        skills = {
            f"{start}/{name}": entry
            for name, entry in lock.items()
            if target in project.targets_of(entry)
        }
        try:
            _update(_exclude_file(top), skills)
        except (OSError, SourceError) as error:
            if any(entry.keep for entry in skills.values()):
                reporter.warn(f"could not add the kept paths to git's info/exclude: {error}")


def _update(file: Path, skills: Lock) -> None:
    """`skills` are keyed by their folders, from the top of the repository."""
    old = file.read_bytes().splitlines(keepends=True) if file.exists() else []
    lines = _without_shipped(old, skills) if _COMMENT + b"\n" in old else list(old)
    present = {line.rstrip(b"\r\n") for line in lines}
    for folder, entry in skills.items():
        for path in sorted(bare_paths(entry.keep)):
            if (rule := _rule(folder, path)) not in present:
                ending = b"\n" if lines and not lines[-1].endswith(b"\n") else b""
                lines += [ending + _COMMENT + b"\n", rule + b"\n"]
    if lines != old:
        file.parent.mkdir(exist_ok=True)
        replace_file(file.resolve(), b"".join(lines))


def _without_shipped(lines: list[bytes], skills: Lock) -> list[bytes]:
    shipped: set[bytes] = set()
    for folder, entry in skills.items():
        for path in entry.listing.files:
            shipped.update(_rule(folder, part) + b"\n" for part in (path, *folders_of(path)))
    staying: list[bytes] = []
    for line in lines:
        if line in shipped and staying[-1:] == [_COMMENT + b"\n"]:
            staying.pop()
        else:
            staying.append(line)
    return staying


def _rule(folder: str, path: str) -> bytes:
    return os.fsencode(literal_pattern(f"{folder}/{path}"))


def _exclude_file(top: Path) -> Path:
    """As gitrepository-layout has it. Starting git would double an install with nothing to do."""
    folder = top / ".git"
    if folder.is_file():  # a submodule, or a worktree
        folder = top / _read_path(folder).removeprefix("gitdir: ")
    if (folder / "commondir").is_file():
        folder /= _read_path(folder / "commondir")
    if not (folder / "HEAD").exists():
        raise SourceError(f"{folder} is not a repository")
    return folder / "info/exclude"


def _read_path(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).rstrip("\r\n")
