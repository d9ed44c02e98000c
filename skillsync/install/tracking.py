"""How the project's git treats the installed skills: what it ignores, tracks and converts.

Kept paths are added to the clone's `info/exclude`. A skill's `.gitignore` hides them too, but a
pull or a branch switch can remove that file and leave the user's files exposed.

A target's `.gitattributes` stops `core.autocrlf` and filters from changing a skill. It lists each
file that skillsync installed, and no other, so the user's own files keep the project's rules, such
as git-crypt's. Lines that the user added to it are preserved.

It also marks receipts and repeated copies as generated, which folds them in a pull request. The
file itself is never marked, because it says what is folded.
"""

import os
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from skillsync.content.folder import checkout_root, is_link, replace_file
from skillsync.content.paths import (
    RECEIPT_FILE,
    bare_paths,
    normalize_disk_name,
    parent_folders,
)
from skillsync.errors import SourceError, short_list
from skillsync.formats.entry import Lock
from skillsync.formats.receipt import read_receipt
from skillsync.git.clones import attribute_pattern, find_ignored_in_folders, literal_pattern
from skillsync.install.plan import Action, Step, scan_skill_folder
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target, readers_of
from skillsync.workspace.workspace import PatchFile

_MAX_WARNINGS = 5
_GEMINI_IGNORE_FILE = ".geminiignore"


_EXCLUDE_COMMENT = b"# A path that a skill keeps or once kept, from skillsync:"

ATTRIBUTES_FILE = ".gitattributes"

_VERBATIM = b" -text -filter -ident"
_BLANKET_RULE = b"*" + _VERBATIM  # earlier releases wrote this in place of a list of files
_HEADER = (
    b"# Written by skillsync, so that git changes no byte of the files that it installed.",
    b"/.gitattributes -text merge=union",
)
# GitLab takes only a bare attribute, not `=true`. A mark goes before `_VERBATIM`, where earlier
# releases still recognise the line as theirs to replace.
_FOLDED = b" linguist-generated gitlab-generated"
_SHOWN = b" -linguist-generated -gitlab-generated"  # overrides a rule higher up that would fold it


class Attributes(NamedTuple):
    """A target's `.gitattributes`, as it is and as it should be."""

    target: Target
    old: bytes | None  # None if there is no such file yet
    new: bytes

    @property
    def differs_in_files(self) -> bool:
        """Whether more than its marks and the order of its lines would change."""
        old, new = (_unmarked_lines(text) for text in (self.old or b"", self.new))
        return old != new


def warn_of_ignored_files(
    project: Project, steps: Iterable[Step], settings: Settings, reporter: Reporter
) -> None:
    """Warn if git ignores a patch, or part of a skill that the steps wrote.

    With a rule such as `lib/`, a committed skill reaches other clones without some of its files.
    """
    written = [(step, [RECEIPT_FILE, *step.entry.written.files]) for step in steps if step.entry]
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
        elif hidden:
            partly_ignored.append((step, hidden))
    for step, hidden in partly_ignored[:_MAX_WARNINGS]:
        folder = _path_from_root(project, step.target)
        reporter.warn(
            f"git ignores part of {folder}/{step.name}: {short_list(hidden)}; "
            f"if you commit it, add `!**/{folder}/**` to .gitignore"
        )
    if more := [step.label for step, _ in partly_ignored[_MAX_WARNINGS:]]:
        reporter.warn(f"git also ignores part of {short_list(more)}")
    with suppress(SourceError):  # unlikely, as git has just answered, and only a warning is lost
        for target in sorted(ignored_targets):
            _warn_for_gemini(project, target, settings, reporter)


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


def read_attributes(target: Path) -> bytes | None:
    """Return the target's `.gitattributes` if skillsync wrote any of it, or else None."""
    file = target / ATTRIBUTES_FILE
    if is_link(file) or not file.is_file():
        return None
    text = file.read_bytes()
    return None if {_BLANKET_RULE, *_HEADER}.isdisjoint(_lines(text)) else text


def has_blanket_rule(target: Path) -> bool:
    return _BLANKET_RULE in _lines(read_attributes(target) or b"")


def hides_a_filter(target: Path) -> bool:
    """Whether the blanket rule overrides a filter, such as git-crypt, that is set above it."""
    if not has_blanket_rule(target):
        return False
    for folder in target.parents:
        file = folder / ATTRIBUTES_FILE
        if file.is_file() and b"filter=" in file.read_bytes():
            return True
    return False


def plan_attributes(
    targets: Iterable[Target],
    writable: Container[Target],
    steps: Sequence[Step],
    root: Path,
    settings: Settings,
    reporter: Reporter,
) -> list[Attributes]:
    """Return the files that must change in the `writable` targets, once `steps` are applied.

    `targets` are all those of the project at `root`, in order. If git cannot say which copies it
    commits, a file that must be written folds none.
    """
    copies, showable, old_files = {}, {}, {}
    for target in targets:
        own_steps = [step for step in steps if step.target == target]
        copies[target.path] = _list_copies(target.path, own_steps)
        old = read_attributes(target.path)
        is_new = any(step.entry and step.action is not Action.KEEP for step in own_steps)
        is_free = not os.path.lexists(target.path / ATTRIBUTES_FILE)
        if target in writable and (old or (is_new and is_free)):
            old_files[target] = old
            showable[target.path] = set(copies[target.path])
        elif old:
            showable[target.path] = find_shown(old, copies[target.path])
        else:  # the user's own rules may fold or encrypt its files
            showable[target.path] = set()

    marks: dict[Path, dict[str, bytes]] = {path: {} for path in copies}
    if len(copies) > 1 and old_files:
        from skillsync.install.folding import find_repeats

        try:
            repeats = list(find_repeats(copies, showable, root, settings, reporter))
        except SourceError:
            reporter.note("git could not say which copies of the skills it commits")
            if all(step.action is Action.KEEP for step in steps):  # so the marks are no staler
                old_files = {
                    target: old
                    for target, old in old_files.items()
                    if has_blanket_rule(target.path)
                }
            repeats = []
        for name, first, others in repeats:
            marks[first][name] = _SHOWN
            for other in others:
                marks[other][name] = _FOLDED

    changes = []
    for target, old in old_files.items():
        new = _render_attributes(old or b"", copies[target.path], marks[target.path])
        if new != old:
            changes.append(Attributes(target, old, new))
    return changes


def find_folded(text: bytes, copies: Mapping[str, Iterable[str]]) -> set[str]:
    """Return the skills of which a `.gitattributes` folds more than the receipt."""
    lines = set(_lines(text))
    folded = set()
    for name, files in copies.items():
        if any(_rule(name, path, _FOLDED) in lines for path in files):
            folded.add(name)
    return folded


def find_shown(text: bytes, copies: Mapping[str, Iterable[str]]) -> set[str]:
    """Return the skills of which a `.gitattributes` keeps every file unfolded."""
    lines = set(_lines(text))
    shown = set()
    for name, files in copies.items():
        if all(_rule(name, path, _SHOWN) in lines for path in files):
            shown.add(name)
    return shown - find_folded(text, copies)


def find_folded_alone(
    project: Project, target: Target, is_committed: Callable[[Path], bool]
) -> set[str]:
    """Return the locked skills that a target folds, while no other in its repository shows them.

    This judges marks that anyone may have written, so it reads the other copy, not its receipt.
    """
    copies = {name: entry.written.files for name, entry in project.lock.items()}
    file = target.path / ATTRIBUTES_FILE
    alone = find_folded(file.read_bytes(), copies) if file.is_file() else set()
    for other in project.targets if alone else ():
        is_near = other != target and checkout_root(other.path) == checkout_root(target.path)
        if not (is_near and is_committed(other.path / ATTRIBUTES_FILE)):
            continue
        for name in alone & find_shown(read_attributes(other.path) or b"", copies):
            folder = other.path / name
            if is_link(folder) or not all(is_committed(folder / path) for path in copies[name]):
                continue
            found = scan_skill_folder(other.path, name, project.lock[name])
            if found.listing.files.items() >= copies[name].items():
                alone.remove(name)
    return alone


def is_generated_from(lock: Lock, text: bytes, repeated: Container[str] = ()) -> bool:
    """Whether every line of a `.gitattributes` is one that this lock would generate.

    It may fold only receipts, and the `repeated` skills, which another target shows.
    """
    known = {b"", *_HEADER}
    for name, entry in lock.items():
        known.update(_rule(name, RECEIPT_FILE, mark) for mark in (b"", _FOLDED))
        marks = (b"", _SHOWN, _FOLDED) if name in repeated else (b"", _SHOWN)
        for path in entry.written.files:
            known.update(_rule(name, path, mark) for mark in marks)
    return set(_lines(text)) <= known


def _list_copies(target: Path, steps: Iterable[Step]) -> dict[str, Mapping[str, str]]:
    """Return each skill's files after `steps`. A folder that has no step goes by its receipt."""
    changing = {step.name: step.entry for step in steps}
    files = {name: entry.written.files for name, entry in changing.items() if entry}
    folders = os.scandir(target) if target.is_dir() else ()
    for folder in folders:
        name = normalize_disk_name(folder.name)
        if name in changing or is_link(folder) or not folder.is_dir():
            continue
        if receipt := read_receipt(Path(folder)):
            files[name] = receipt.listing.files
    return files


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


def _warn_for_gemini(
    project: Project, target: Target, settings: Settings, reporter: Reporter
) -> None:
    """Warn if Gemini CLI reads this target, which git ignores, and suggest the rule that fixes it.

    Gemini CLI lists a skill in an ignored folder, but refuses to open the skill's other files. A
    rule in `.geminiignore` lifts that, but only if it names the outermost ignored folder.
    """
    workspace = project.workspace
    readers = [agent.name for agent in readers_of(workspace, [target])]
    if workspace.is_global or "gemini-cli" not in readers:
        return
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
    if needed.rstrip("/") not in (rule.replace("!/", "!").rstrip("/") for rule in rules):
        reporter.warn(
            f"git ignores the skills in {folder}, so Gemini CLI cannot read their other files; "
            f"add `{needed}` to {_GEMINI_IGNORE_FILE}"
        )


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


def _render_attributes(
    old: bytes, copies: Mapping[str, Iterable[str]], marks: Mapping[str, bytes]
) -> bytes:
    """The user's lines, then ours. Blank lines let git merge changes to two skills."""
    lines = list(_HEADER)
    for name in sorted(copies):
        lines += [b"", _rule(name, RECEIPT_FILE, _FOLDED)]
        lines += [_rule(name, path, marks.get(name, b"")) for path in sorted(copies[name])]
    generated = b"\n".join(lines) + b"\n"
    user_text = b"\n".join(line for line in _lines(old) if not _is_generated(line)).strip(b"\n")
    return user_text + b"\n\n" + generated if user_text else generated


def _rule(name: str, path: str, mark: bytes) -> bytes:
    return os.fsencode(attribute_pattern(f"{name}/{path}")) + mark + _VERBATIM


def _unmarked_lines(text: bytes) -> set[bytes]:
    return set(_lines(text.replace(_FOLDED, b"").replace(_SHOWN, b""))) - {b""}


def _is_generated(line: bytes) -> bool:
    is_for_a_file = line.startswith((b"/", b'"/')) and line.endswith(_VERBATIM)
    return line in (_BLANKET_RULE, *_HEADER) or (is_for_a_file and b"*" not in line)


def _lines(text: bytes) -> list[bytes]:
    return text.removeprefix(b"\xef\xbb\xbf").splitlines()
