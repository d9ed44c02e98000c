"""`match` and `validate`: the skills on disk, whoever put them there."""

from pathlib import Path
from typing import Annotated

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.on_disk import PathOption, search_area, skill_json
from skillsync.cli.parser import Argument, Option
from skillsync.commands import local as command
from skillsync.errors import CheckError, UsageError, first_lines, plural, raise_together
from skillsync.escape import one_line

Tags = list[str] | None


def match(
    context: Context,
    words: Annotated[list[str] | None, Argument(metavar="QUERY")] = None,
    query: Annotated[str | None, Option(metavar="TEXT", help="The query, as an option.")] = None,
    top_k: Annotated[int, Option(metavar="N", help="How many matches to show.")] = 3,
    min_score: Annotated[
        float, Option(metavar="X", help="Leave out matches that score less.")
    ] = 0.0,
    include_tag: Annotated[Tags, Option(metavar="TAG", help="Only skills with such a tag.")] = None,
    exclude_tag: Annotated[Tags, Option(metavar="TAG", help="No skills with this tag.")] = None,
    path: PathOption = None,
    as_json: options.Json = False,
) -> None:
    """Example:
    skillsync match "check this migration for slow queries" --top-k 1
    """
    if words and query is not None:
        raise UsageError("the query is given twice", hint="drop --query, or quote all of it")
    request = query or " ".join(words or ())
    matches = command.match(
        search_area(context, path),
        options.settings_of(context),
        console,
        request,
        top_k=top_k,
        min_score=min_score,
        include_tags=include_tag or (),
        exclude_tags=exclude_tag or (),
    )
    if as_json:
        listed = [{"score": found.score, "skill": skill_json(found.skill)} for found in matches]
        console.json({"query": request, "count": len(listed), "matches": listed})
        return
    width = max((len(found.skill.name) for found in matches), default=0)
    for found in matches:
        description = one_line(found.skill.description, 100)
        console.result(f"{found.score:6.2f}  {found.skill.name:<{width}}  {description}")
    if not matches:
        console.note("no skill matches")


def validate(
    context: Context,
    strict: Annotated[
        bool, Option("--strict", help="Also fail on departures from the Agent Skills spec.")
    ] = False,
    path: PathOption = None,
    as_json: options.Json = False,
) -> None:
    """Examples:
    skillsync validate
    skillsync validate --strict --path skills/house-style
    """
    area = search_area(context, path)
    validation = command.validate(area, options.settings_of(context), console, strict=strict)
    if as_json:
        console.json(
            {
                "valid": not validation.errors,
                "count": validation.count,
                "errors": [issue._asdict() for issue in validation.errors],
                "warnings": [issue._asdict() for issue in validation.warnings],
            }
        )
    lines: dict[tuple[str, str], str] = {}  # a skill's copies in several targets share one line
    for path, message in validation.warnings:
        folder = area.display_path(path)
        lines.setdefault((Path(folder).name, message), f"{folder}: {message}")
    for line in first_lines(list(lines.values())):
        console.warn(line)
    for note in validation.notes:
        console.note(note)
    raise_together(
        CheckError(f"{area.display_path(issue.path)}: {issue.message}")
        for issue in validation.errors
    )
    if not as_json:
        console.status(f"Validated {plural(validation.count, 'skill')}.")
