"""Adopts the `skills-lock.json` that `npx skills` writes. That file pins no commit."""

import json
import os
import posixpath
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from skillsync.commands.candidates import Choice, in_repository
from skillsync.commands.declare import add_skills, load_or_start
from skillsync.commands.session import Outcome, Session
from skillsync.errors import SkillsyncError, UsageError, raise_together, some
from skillsync.formats.lockfile import MAX_LOCK, Lock
from skillsync.formats.manifest import check_name
from skillsync.formats.toml_text import read_text
from skillsync.install.plan import Action, Step
from skillsync.sources.spec import HEAD, GitSource, Want, check_ref, git_source, path_source

NPX_LOCK_FILE = "skills-lock.json"
_FOLDERS = (".agents/skills", ".claude/skills")


def import_npx_lock(session: Session, file: Path) -> Outcome:
    wants = {}
    for name, fields in _read(file).items():
        try:
            wants[_folder_name(name)] = _want(fields, file.parent, session.root)
        except UsageError as error:
            session.reporter.warn(f"{name}: not imported: {error.message}")
    if not wants:
        raise UsageError(f"{file.name} has no skill that can be imported")

    # Where `npx skills` made links to its one real copy, those links keep working.
    def holds_a_copy(folder: Path) -> bool:
        return any((folder / name).is_dir() and not (folder / name).is_symlink() for name in wants)

    home = file.parent if file.parent.resolve().is_relative_to(session.root) else session.root
    folders = [home / name for name in _FOLDERS]
    copies = {
        Path(os.path.relpath(folder, session.root)).as_posix(): folder.resolve()
        for folder in [*filter(holds_a_copy, folders)] or folders[:1]
    }
    project = load_or_start(session.root, list(copies))
    for label, folder in copies.items():
        if holds_a_copy(folder) and all(folder != target.path for target in project.targets):
            session.reporter.warn(
                f"the copies in {label} are not adopted: add it to `targets`, then import again"
            )
    entries = session.resolver.resolve(_located(session, wants))
    return add_skills(session, project, entries, partial(_triage, session, entries))


def _triage(session: Session, entries: Lock, step: Step) -> Step | None:
    if step.action is not Action.FOREIGN or not step.found or step.name not in entries:
        return session.sparing(())(step)
    # `npx skills` also copies git's control files, and may lose modes. Neither is an edit.
    edits = [
        path
        for kind, path in entries[step.name].listing.differences(step.found.listing)
        if kind != "mode" and posixpath.basename(path) not in (".gitignore", ".gitattributes")
    ]
    if not edits:
        return step._replace(action=Action.TAKE_OVER)
    session.reporter.warn(
        f"{step.label} differs from its source in {some(edits)}, and was left as it is; "
        "move it away, then run `skillsync install`"
    )
    return None


def _read(file: Path) -> Mapping[str, Any]:
    text = read_text(file, MAX_LOCK)
    if text is None:
        raise UsageError(f"there is no {file.name} in {file.parent}", hint="pass the file's path")
    try:
        data = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file.name} is not valid JSON: {error}") from None
    match data:
        case {"version": 1, "skills": dict(skills)}:
            return skills
    raise UsageError(f"{file.name} is not a version 1 lock of `npx skills`")


def _folder_name(name: str) -> str:
    """`npx skills` keys its lock by a skill's name, and installs under this form of it."""
    return check_name(re.sub(r"[^a-z0-9._]+", "-", name.lower()).strip(".-") or name)


def _want(fields: object, folder: Path, root: Path) -> Want:
    """A git path is empty when the entry does not say where the skill is."""
    given = fields if isinstance(fields, dict) else {}
    kind, source, url, ref, marker = (
        value if isinstance(value := given.get(key), str) else ""
        for key in ("sourceType", "source", "sourceUrl", "ref", "skillPath")
    )
    if kind == "local" and source:
        return Want(path_source(os.path.relpath(folder / source, root)))
    if kind not in ("github", "gitlab", "git"):
        raise UsageError(f"skillsync has no source of the type `{kind}`")
    if kind != "github" and ":" not in (url or source):
        raise UsageError("the entry does not say which host it came from")
    found = git_source(url or source, posixpath.dirname(marker.replace("\\", "/")))
    return Want(found if marker else GitSource(found.url, ""), check_ref(ref or HEAD))


def _located(session: Session, wants: Mapping[str, Want]) -> dict[str, Want]:
    """Find by name each skill that has no path, or has since moved from it."""
    in_git = {name: (s, ref) for name, (s, ref) in wants.items() if isinstance(s, GitSource)}
    session.sources.prefetch(in_git.values(), for_discovery=False)
    located, errors = dict(wants), []
    for name, (source, ref) in in_git.items():
        try:
            snapshot = session.sources.remote(source.url).snapshot(ref)
            if not (source.path and snapshot.is_skill(source.path)):
                whole = GitSource(source.url, ".")
                found = in_repository(whole, ref, Choice(skills=[name]), session.sources)
                located[name] = min(found, key=lambda want: len(str(want.source)))
        except SkillsyncError as error:
            errors.append(error.about(name))
    raise_together(errors)
    return located
