"""What `list`, `match` and `validate` share: `--path`, and the JSON of a skill on disk."""

from pathlib import Path
from typing import Annotated, Any

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.parser import Option
from skillsync.commands.search_area import SearchArea
from skillsync.errors import UsageError
from skillsync.library.document import SkillDocument

PathOption = Annotated[
    str | None, Option("--path", metavar="DIR", help="A project, a folder of skills or one skill.")
]


def search_area(context: Context, path: str | None) -> SearchArea:
    cwd = Path.cwd().resolve()
    if path is None:
        return SearchArea(options.workspace_of(context, or_new=True), cwd)
    if console.is_global:
        raise UsageError("-g and --path cannot be used together")
    return SearchArea.from_path(cwd, path)


def skill_json(skill: SkillDocument) -> dict[str, Any]:
    return {
        "id": skill.id,
        "name": skill.name,
        "description": skill.description,
        "path": skill.path,
        "hash": skill.hash,
        "version": skill.version,
        "tags": skill.tags,
        "allowedTools": skill.allowed_tools,
    }
