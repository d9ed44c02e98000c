"""Reads the project and user locks of `npx skills`. Neither pins a commit."""

import json
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skillsync.content.paths import way_from
from skillsync.errors import UsageError
from skillsync.formats.lockfile import MAX_LOCK
from skillsync.formats.manifest import check_name
from skillsync.formats.toml_text import read_text
from skillsync.settings import Settings
from skillsync.sources.git.spec import HEAD, check_ref, git_source
from skillsync.sources.path.spec import path_source
from skillsync.sources.source import Want
from skillsync.sources.web.spec import Index, check_url

NPX_LOCK_FILE = "skills-lock.json"
_USER_LOCK_FILE = ".skill-lock.json"


@dataclass(frozen=True)
class NpxSkill:
    place: Want
    path: str | None = None  # where it was in the source, if the entry says


def user_lock_file(settings: Settings, home: Path) -> Path:
    """Return the lock of `npx skills -g`."""
    if state_home := settings.variables.get("XDG_STATE_HOME"):
        file = Path(state_home, "skills", _USER_LOCK_FILE)
        if file.exists():
            return file
    return home / ".agents" / _USER_LOCK_FILE


def read_npx_lock(file: Path) -> Mapping[str, Any]:
    """Return the raw entries by name, for `parse_npx_skill`."""
    text = read_text(file, MAX_LOCK)
    if text is None:
        raise UsageError(f"there is no {file.name} in {file.parent}", hint="pass the file's path")
    try:
        data = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file.name} is not valid JSON: {error}") from None
    match data:
        case {"version": 1 | 3, "skills": dict(skills)}:
            return skills
    raise UsageError(f"{file.name} is not a lock of `npx skills`, of version 1 or 3")


def npx_folder_name(name: str) -> str:
    """Return the folder that `npx skills` installs a skill of this name into."""
    return check_name(re.sub(r"[^a-z0-9._]+", "-", name.lower()).strip(".-") or name)


def parse_npx_skill(fields: object, lock_folder: Path, root: Path) -> NpxSkill:
    def text(key: str) -> str:
        value = fields.get(key) if isinstance(fields, dict) else None
        return value if isinstance(value, str) else ""

    source_type = text("sourceType")
    if source_type == "local" and text("source"):
        folder = lock_folder / text("source").replace("\\", "/")
        if "\0" in text("source") or not folder.exists():
            raise UsageError(f"its source `{text('source')}` is not on this machine")
        return NpxSkill(Want(path_source(way_from(root, folder))), path=".")
    if source_type == "well-known":
        site = text("sourceBaseUrl") or text("sourceUrl")
        return NpxSkill(Want(Index(check_url(site.partition("/.well-known/")[0]))))
    if source_type not in ("github", "gitlab", "git"):
        raise UsageError(f"skillsync has no source of the type `{source_type}`")
    url = text("sourceUrl") or text("source")
    if source_type != "github" and ":" not in url:
        raise UsageError("the entry does not say which host it came from")
    skill_file = text("skillPath").replace("\\", "/")
    path = git_source(url, posixpath.dirname(skill_file)).path
    repository = Want(git_source(url), check_ref(text("ref") or HEAD))
    return NpxSkill(repository, path=path if skill_file else None)
