"""`list`. Scripts depend on the keys of its JSON."""

from collections.abc import Sequence
from typing import Annotated, Any

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.on_disk import PathOption, search_area, skill_json
from skillsync.cli.parser import Option
from skillsync.cli.recursive import each_project, finish
from skillsync.commands.listing import Copy, ListedSkill, LockState, ProjectList, list_skills
from skillsync.commands.search_area import SearchArea
from skillsync.content.licences import describe_licence
from skillsync.errors import SkillsyncError, UsageError, plural
from skillsync.library.left_out import cannot_read
from skillsync.settings import Settings
from skillsync.workspace.budgets import Use

_COPY_NOTES = {
    "edited": "edited in",
    "missing": "missing from",
    "stale": "another version in",
    "pulled": "pulled into",
    "local": "not skillsync's copy in",
}


def list_(
    context: Context,
    path: PathOption = None,
    recursive: Annotated[
        bool, Option("--recursive", help="Every project at or below this folder.")
    ] = False,
    as_json: options.Json = False,
    policy: options.Policy = None,
) -> None:
    """It lists the declared skills and any others on disk, then how much of each agent's budget
    they use. It needs no network.

    A skill's state is the first of these that applies: denied, disabled, edited, missing, stale,
    pulled, local, held, editable, locked. Any other states are at the end of its line.

    Examples:
      skillsync list
      skillsync list --recursive --json
    """
    settings = options.settings_of(context).with_policy(policy)
    if recursive:
        if console.is_global or path is not None:
            other = "-g" if console.is_global else "--path"
            raise UsageError(f"{other} and --recursive cannot be used together")
        _list_recursively(settings, as_json=as_json)
        return
    area = search_area(context, path)
    listed = list_skills(area, settings, console)
    if as_json:
        console.json(_project_json(listed))
    else:
        _show(listed, area)


def _list_recursively(settings: Settings, *, as_json: bool) -> None:
    """One project that cannot be read stops no other, and fails the command at the end."""
    projects: list[dict[str, Any]] = []
    exit_codes = {}
    for path, workspace in each_project():
        if not as_json:
            if projects:
                console.result()
            console.result(f"{path}:", "bold")
        area = SearchArea(workspace, workspace.root)
        try:
            listed = list_skills(area, settings, console)
        except (SkillsyncError, OSError) as failure:
            error = failure if isinstance(failure, SkillsyncError) else cannot_read(failure)
            console.error(error)
            listed = ProjectList([], LockState("unreadable", (error.message,)), error)
        if listed.error:
            exit_codes[path] = listed.error.exit_code
        if not as_json and (listed.skills or not listed.error):
            _show(listed, area)
        projects.append({"path": path, "ok": not listed.error, **_project_json(listed)})
    finish(projects, exit_codes, "could not be read", as_json=as_json)


def _show(listed: ProjectList, area: SearchArea) -> None:
    skills = listed.skills
    if not skills:
        console.note("no skills found")
        return
    rows = []
    for skill in skills:
        revision = skill.entry.short_revision if skill.entry else "-"
        rows.append((skill.name, skill.states[0], _folder(skill, area), revision))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for skill, row in zip(skills, rows, strict=True):
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        if skill.origin != "local":
            cells.append(skill.origin)
        if skill.entry and skill.entry.patch:
            cells.append("(patched)")
        if skill.licence:
            cells.append(f"[{describe_licence(skill.licence)}]")
        if notes := _notes(skill, area, knows_lock=listed.error is None):
            cells.append(f"({'; '.join(notes)})")
        console.result("  ".join(cells).rstrip(), "red" if skill.denial else "")

    on_disk = [skill for skill in skills if skill.on_disk]
    count = plural(len(skills), "skill")
    if len(on_disk) < len(skills):
        count += f", {len(on_disk):,} on disk"
    text = f"{plural(_count_characters(skills), 'character')} of descriptions"
    console.status(f"{count}, with {text} in an agent's context.")
    _show_budgets(listed.budgets)


def _show_budgets(uses: Sequence[Use]) -> None:
    width = max((len(use.budget.agent) for use in uses), default=0)
    for use in uses:
        line = f"  {use.budget.agent:{width}}  {use.amount}"
        if use.budget.bundled:
            line += f", with {use.budget.bundled:,} for its own skills"
        if use.limit is None:
            console.status(f"{line}, and no limit")
        elif use.is_over:
            console.status(f"{line}: it will {use.budget.effect}", "yellow")
        else:
            console.status(line)


def _folder(skill: ListedSkill, area: SearchArea) -> str:
    """The copy that its state describes, or else the first."""
    described = [copy for copy in skill.on_disk if copy.state == skill.states[0]]
    if skill.document and (len(skill.on_disk) == 1 or len(described) in (0, len(skill.on_disk))):
        return area.display_path(skill.document.path)
    copies = described or skill.on_disk
    return area.display_path(str(copies[0].path)) if copies else "-"


def _notes(skill: ListedSkill, area: SearchArea, *, knows_lock: bool) -> list[str]:
    """All that its state and its folder do not say."""

    def folders(copies: list[Copy]) -> str:
        return ", ".join(area.display_path(str(copy.path.parent)) for copy in copies)

    entry, notes = skill.entry, []
    if entry and entry.is_withdrawn:
        notes.append(f"withdrawn by {entry.collection}")
    elif "disabled" in skill.states[1:]:
        notes.append("disabled")
    if "held" in skill.states[1:]:
        notes.append("held")
    if skill.is_declared and not entry:
        notes.append("not locked" if knows_lock else "pin unknown")
    elif entry and not skill.is_declared:
        notes.append("not declared")
    elif not (skill.copies or skill.is_disabled):
        notes.append("no target")
    for state, words in _COPY_NOTES.items():
        copies = [copy for copy in skill.copies if copy.state == state]
        is_said = state == skill.states[0] and len(copies) == len(skill.copies)
        if copies and not is_said and (entry or state in ("edited", "missing")):
            notes.append(f"{words} {folders(copies)}")
    unwanted = [copy for copy in skill.on_disk if copy.denial or skill.is_disabled]
    if unwanted:
        notes.append(f"still on disk in {folders(unwanted)}")
    if skill.denial:
        notes.append(skill.denial.message)
    return notes


def _count_characters(skills: list[ListedSkill]) -> int:
    return sum(len(skill.document.description) for skill in skills if skill.document)


def _project_json(listed: ProjectList) -> dict[str, Any]:
    return {
        "count": len(listed.skills),
        "descriptionChars": _count_characters(listed.skills),
        "skills": [_listed_json(skill) for skill in listed.skills],
        "lock": listed.lock.state or None,
        "problems": listed.lock.problems,
        "budgets": [_budget_json(use) for use in listed.budgets],
    }


def _budget_json(use: Use) -> dict[str, Any]:
    return {
        "agent": use.budget.agent,
        "used": use.used,
        "limit": use.limit,
        "unit": use.budget.unit,
        "over": use.is_over,
    }


def _listed_json(skill: ListedSkill) -> dict[str, Any]:
    entry, copies = skill.entry, []
    for copy in skill.copies:
        copies.append({"path": str(copy.path), "state": copy.state, "denied": bool(copy.denial)})
    return {
        **(skill_json(skill.document) if skill.document else _absent_json(skill)),
        "key": skill.name if entry else None,
        "state": skill.states[0],
        "states": skill.states,
        "origin": skill.origin,
        "patched": bool(entry and entry.patch),
        "license": skill.licence or None,
        "declared": skill.is_declared,
        "revision": (entry and entry.revision) or None,
        "tag": (entry and entry.version.tag) or None,
        "collection": (entry and entry.collection) or None,
        "withdrawn": bool(entry and entry.is_withdrawn),
        "denial": skill.denial.message if skill.denial else None,
        "copies": copies,
    }


def _absent_json(skill: ListedSkill) -> dict[str, Any]:
    """The keys of `skill_json`, for a skill that has no readable copy."""
    content = skill.entry.content if skill.entry else None
    return {
        "id": None,
        "name": skill.name,
        "description": content.description if content else "",
        "path": None,
        "hash": None,
        "version": None,
        "tags": [],
        "allowedTools": content.allowed_tools if content else [],
    }
