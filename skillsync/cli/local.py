"""`list`, `match` and `validate`: the skills on disk, whoever put them there."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from skillsync.agents.document import SkillDocument
from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.commands import local as command
from skillsync.errors import CheckError, UsageError, count, raise_together
from skillsync.visible import one_line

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
    area = _area(path)
    rows = command.list_skills(area, console)
    if as_json:
        skills = [{**_summary(skill), **found._asdict()} for skill, found in rows]
        console.json({"count": len(skills), "skills": skills})
        return
    name_width = max((len(skill.name) for skill, _ in rows), default=0)
    places = [area.shown(skill.path) for skill, _ in rows]
    width = max(map(len, places), default=0)
    for (skill, (state, origin, is_patched)), place in zip(rows, places, strict=True):
        source = "" if origin == "local" else origin
        source += "  (patched)" if is_patched else ""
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
    matches = command.match(
        _area(path),
        console,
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
    area = _area(path)
    found = command.validate(area, strict=strict)
    if as_json:
        console.json(
            {
                "valid": not found.errors,
                "count": found.count,
                "errors": [remark._asdict() for remark in found.errors],
                "warnings": [remark._asdict() for remark in found.warnings],
            }
        )
    for remark in found.warnings:
        console.warn(f"{area.shown(remark.path)}: {remark.message}")
    raise_together(CheckError(f"{area.shown(x.path)}: {x.message}") for x in found.errors)
    if not as_json:
        console.status(f"Validated {count(found.count, 'skill')}.")


def _area(path: str | None) -> command.Area:
    return command.Area.of(Path.cwd().resolve(), path)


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
