"""Chooses the copies of a skill that GitHub and GitLab fold in a pull request.

A copy is folded only if an earlier target of the same repository has the same files, commits all of
them, and shows them. So a reviewer reads each text once, and never less than once.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from skillsync.content.folder import checkout_root
from skillsync.errors import UsageError
from skillsync.formats.manifest import MANIFEST_FILE, parse_manifest
from skillsync.git.clones import find_ignored
from skillsync.git.command import Git
from skillsync.reporter import Reporter
from skillsync.settings import Settings

Copies = Mapping[str, Mapping[str, str]]  # a target's skills by name, each with its files' hashes


def find_repeats(
    copies: Mapping[Path, Copies],
    showable: Mapping[Path, set[str]],
    root: Path,
    settings: Settings,
    reporter: Reporter,
) -> Iterator[tuple[str, Path, list[Path]]]:
    """Yield a skill's name, the target that shows it, and the later ones that can fold it.

    `copies` is in the order of the targets. `showable` has the copies that can be kept unfolded.
    """
    by_repository: dict[Path, list[Path]] = {}
    for target in copies:
        if repository := checkout_root(target):
            by_repository.setdefault(repository, []).append(target)

    for repository, targets in by_repository.items():
        candidates: dict[tuple[Path, str], list[Path]] = {}  # each with its later, equal copies
        for index, target in enumerate(targets):
            for name in sorted(showable[target]):
                files = copies[target][name]
                later = [each for each in targets[index + 1 :] if copies[each].get(name) == files]
                if later:
                    candidates[target, name] = later
        if not candidates:
            continue
        git = Git(repository, settings, reporter)
        committed = _find_committed(git, root, targets, list(candidates), copies)
        shown = set()
        for (target, name), later in candidates.items():
            if (target, name) in committed and name not in shown:
                shown.add(name)
                yield name, target, later


def _find_committed(
    git: Git,
    root: Path,
    targets: Sequence[Path],
    candidates: Sequence[tuple[Path, str]],
    copies: Mapping[Path, Copies],
) -> set[tuple[Path, str]]:
    """Return the copies of which git tracks every file, or `git add` would."""
    prefixes = {target: f"{target.relative_to(git.cwd).as_posix()}/" for target in targets}
    pathspecs = [f":(literal){prefix}" for prefix in prefixes.values()]
    tracked = set(os.fsdecode(git.run("ls-files", "-z", "--", *pathspecs)).split("\0")[:-1])

    untracked = {}
    for target, name in candidates:
        for path in copies[target][name]:
            if (file := f"{prefixes[target]}{name}/{path}") not in tracked:
                untracked[file] = (target, name)
    ignored = find_ignored(git, untracked) if untracked else ()
    committed = set(candidates) - {untracked[file] for file in ignored}

    # A target that earlier commits went without is ignored in someone else's clone, by a rule that
    # only they have. The update bot does not commit it either.
    absent = set()
    for target in {target for target, _ in committed} if tracked else ():
        if not any(file.startswith(prefixes[target]) for file in tracked):
            absent.add(target)
    left_out = absent & _read_committed_targets(git, root) if absent else set()
    return {(target, name) for target, name in committed if target not in left_out}


def _read_committed_targets(git: Git, root: Path) -> set[Path]:
    """Return the targets of the manifest in the last commit, if that has a valid one."""
    if not root.is_relative_to(git.cwd):
        return set()
    path = (root / MANIFEST_FILE).relative_to(git.cwd).as_posix()
    blob = git.run("rev-parse", "--verify", "--quiet", f"HEAD:{path}", ok=(0, 1)).decode().strip()
    if blob:
        text = git.run("cat-file", "blob", blob).decode(errors="replace")
        with suppress(UsageError):
            labels = parse_manifest(text).all_targets
            return {Path(os.path.realpath(root / label)) for label in labels}
    return set()
