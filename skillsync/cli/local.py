"""`list`, `match` and `validate`: the skills on disk, whoever put them there."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from skillsync.agents import inventory
from skillsync.agents.discovery import local_documents, skill_folders
from skillsync.agents.document import SkillDocument
from skillsync.agents.index import BrokenSkill, SkillIndex
from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.content.paths import is_skill_file
from skillsync.errors import CheckError, UsageError, count, raise_together
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.visible import one_line
from skillsync.workspace.project import find_root, nearby_project

Place = Annotated[
    str | None, Option("--path", metavar="DIR", help="A project, a folder of skills or one skill.")
]
Tags = list[str] | None


def list_(path: Place = None, as_json: options.Json = False) -> None:
    """List the skills on disk, with their origin and state.

    \b
    Example:
      skillsync list --json
    """
    root, extras = _where(path)
    project = None
    with suppress(UsageError):  # the index reports a broken manifest
        project = nearby_project(root, console)
    listed = inventory.distinct(_documents(root, extras), project)
    rows = [(skill, inventory.provenance(skill, project)) for skill in listed]
    if as_json:
        skills = [{**_summary(skill), **found._asdict()} for skill, found in rows]
        console.json({"count": len(skills), "skills": skills})
        return
    name_width = max((len(skill.name) for skill, _ in rows), default=0)
    places = [_shown(skill.path) for skill, _ in rows]
    width = max(map(len, places), default=0)
    for (skill, (state, origin)), place in zip(rows, places, strict=True):
        source = "" if origin == "local" else origin
        console.result(
            f"{skill.name:<{name_width}}  {state:<6}  {place:<{width}}  {source}".rstrip()
        )
    if not rows:
        console.note("no skills found")


def match(
    words: Annotated[list[str] | None, Argument(metavar="QUERY", show_default=False)] = None,
    query: Annotated[str | None, Option(metavar="TEXT", help="The query, as an option.")] = None,
    top_k: Annotated[int, Option(metavar="N", help="The most matches.")] = 3,
    min_score: Annotated[float, Option(metavar="X", help="The least score.")] = 0.0,
    include_tag: Annotated[Tags, Option(metavar="TAG", help="Needs one of these tags.")] = None,
    exclude_tag: Annotated[Tags, Option(metavar="TAG", help="Has none of these tags.")] = None,
    path: Place = None,
    as_json: options.Json = False,
) -> None:
    """Rank the skills on disk for a request.

    \b
    Example:
      skillsync match "check this migration for slow queries" --top-k 1
    """
    if words and query is not None:
        raise UsageError("the query is given twice", hint="drop --query, or quote all of it")
    request = query or " ".join(words or ())
    matches = SkillIndex(_documents(*_where(path))).select(
        request,
        top_k=top_k,
        min_score=min_score,
        include_tags=include_tag or (),
        exclude_tags=exclude_tag or (),
    )
    if as_json:
        listed = [{"score": found.score, "skill": _summary(found.skill)} for found in matches]
        console.json({"query": request, "count": len(listed), "matches": listed})
        return
    width = max((len(found.skill.name) for found in matches), default=0)
    for found in matches:
        about = one_line(found.skill.description, 100)
        console.result(f"{found.score:6.2f}  {found.skill.name:<{width}}  {about}")
    if not matches:
        console.note("no skill matches")


def validate(
    strict: Annotated[
        bool, Option("--strict", help="Also fail on departures from the Agent Skills spec.")
    ] = False,
    path: Place = None,
    as_json: options.Json = False,
) -> None:
    """Check the skills on disk, and name each broken one.

    \b
    Examples:
      skillsync validate
      skillsync validate --strict --path skills/house-style
    """
    root, extras = _where(path)
    total, broken, departures = inventory.validate(root, extras)
    failures = [(item.path, item.message) for item in broken]
    if path is not None and not total:
        where = "here" if extras else "in this project's skill folders"
        failures.append((str(root), f"there is no SKILL.md {where}"))
    warnings = [(place, notice.message) for place, notice in departures]
    if strict:
        failures, warnings = failures + warnings, []
    if as_json:
        lists = {
            key: [{"path": place, "message": message} for place, message in items]
            for key, items in (("errors", failures), ("warnings", warnings))
        }
        console.json({"valid": not failures, "count": total, **lists})
    for place, message in warnings:
        console.warn(f"{_shown(place)}: {message}")
    raise_together(CheckError(f"{_shown(place)}: {message}") for place, message in failures)
    if not as_json:
        console.status(f"Validated {count(total, 'skill')}.")


def _where(path: str | None) -> tuple[Path, list[Path]]:
    """A root, and the folder itself as an extra when it is not a project."""
    if path is None:
        return find_root(Path.cwd()) or Path.cwd(), []
    place = Path(path).expanduser().resolve()
    if is_skill_file(place.name) and place.exists():
        place = place.parent
    if not place.is_dir():
        raise UsageError(f"`{path}` is not a folder")
    is_project = (place / MANIFEST_FILE).exists() or any(map(Path.is_dir, skill_folders(place, [])))
    is_skill = any(map(is_skill_file, os.listdir(place)))
    return place, [place] if is_skill or not is_project else []


def _documents(root: Path, extras: list[Path]) -> list[SkillDocument]:
    broken: list[BrokenSkill] = []
    skills = local_documents(root, extras, broken)
    for skipped in broken:
        console.warn(f"skipped {_shown(skipped.path)}: {skipped.message}")
    return skills


def _summary(skill: SkillDocument) -> dict[str, Any]:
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


def _shown(path: str) -> str:
    place = Path(path).parent if is_skill_file(Path(path).name) else Path(path)
    cwd = Path.cwd().resolve()
    return (place.relative_to(cwd) if place.is_relative_to(cwd) else place).as_posix()
