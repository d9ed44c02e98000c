"""The `.gitattributes` of a target.

It stops `core.autocrlf` and filters from changing a skill. It lists each file that skillsync
installed, and no other, so the user's own files keep the project's rules, such as git-crypt's.
Lines that the user added to it are preserved.

It also marks receipts and repeated copies as generated, which folds them in a pull request. The
file itself is never marked, because it says what is folded.
"""

import os
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import checkout_root, is_link
from skillsync.content.paths import (
    RECEIPT_FILE,
    normalize_disk_name,
)
from skillsync.errors import SourceError
from skillsync.formats.entry import Lock
from skillsync.formats.receipt import read_receipt
from skillsync.git.clones import attribute_pattern
from skillsync.install.plan import Action, Step, scan_skill_folder
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target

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
        is_new = any(_has_files(step) and step.action is not Action.KEEP for step in own_steps)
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
        if _lines(new) != _lines((old or b"").rstrip()):  # a hook may have changed its line ends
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


def _has_files(step: Step) -> bool:
    return step.entry is not None and not step.is_link


def _list_copies(target: Path, steps: Iterable[Step]) -> dict[str, Mapping[str, str]]:
    """Return each skill's files after `steps`. A folder that has no step goes by its receipt."""
    changing = {step.name: step.entry if _has_files(step) else None for step in steps}
    files = {name: entry.written.files for name, entry in changing.items() if entry}
    folders = os.scandir(target) if target.is_dir() else ()
    for folder in folders:
        name = normalize_disk_name(folder.name)
        if name in changing or is_link(folder) or not folder.is_dir():
            continue
        if receipt := read_receipt(Path(folder)):
            files[name] = receipt.listing.files
    return files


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
