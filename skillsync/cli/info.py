"""`info`, and the list that `add --list` prints."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.options import declared_names, settings_of, workspace_of
from skillsync.cli.parser import Argument, Option
from skillsync.commands import info as command
from skillsync.commands.arguments import AddOptions
from skillsync.commands.choice import Choice, menu_names
from skillsync.content.licences import describe_licence
from skillsync.errors import DeniedError, UsageError, first_lines, plural
from skillsync.escape import command_line, one_line
from skillsync.formats.entry import LockEntry
from skillsync.review.as_json import entry_json, finding_json
from skillsync.review.files import as_text, is_text
from skillsync.review.model import grouped
from skillsync.sources.client import Member
from skillsync.sources.registry.replies import Scan, timestamp
from skillsync.sources.registry.tables import RegistryFlags

_MAX_FILES_SHOWN = 50
_MAX_PINS_SHOWN = 20


def info(
    context: Context,
    source: Annotated[str, Argument(metavar="SOURCE", complete=declared_names)],
    skill: Annotated[
        list[str] | None,
        Option(metavar="NAME-OR-PATH", help="A skill of a repository or folder; repeatable."),
    ] = None,
    file: Annotated[str | None, Option(metavar="PATH", help="Print one file's text.")] = None,
    as_json: options.Json = False,
    registry: options.RegistryName = None,
    service: options.Service = None,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
) -> None:
    """SOURCE is a declared skill's name, or anything that `add` takes. Nothing is installed.

    Examples:
      skillsync info anthropics/skills --skill pdf
      skillsync info pdf --file SKILL.md
      skillsync info report-writer
    """
    choice = Choice(skill or ())
    flags = RegistryFlags(registry, service, project, location)
    arguments = AddOptions([source], Path.cwd().resolve(), choice, flags)
    workspace, settings = workspace_of(context, or_new=True), settings_of(context, endpoint)
    found = command.info(workspace, settings, console, arguments, needs_content=file is not None)
    if isinstance(found, list) and as_json:
        console.json({"count": len(found), "skills": list(map(_member_json, found))})
    elif isinstance(found, list):
        show_offered(found)
    elif file is not None and found.content:
        _show_file(file, found.content.read(file), as_json=as_json)
    elif as_json:
        console.json(_details_json(found))
    else:
        _show_details(found)
    if isinstance(found, command.Details) and found.error:
        raise found.error


def show_offered(members: Sequence[Member]) -> None:
    """List skills, one a line, cut to the terminal's width. Ambiguous names are shown as paths."""
    names = menu_names(members)
    width = min(40, max(map(len, names), default=0))
    room = 2000
    if console.stdout_is_terminal:
        room = max(40, shutil.get_terminal_size().columns - width - 3)
    for name, member in zip(names, members, strict=True):
        console.result(f"{name:<{width}}  {one_line(member.description, room)}".rstrip())
    console.note(f"{plural(len(members), 'skill')}; `skillsync info SOURCE --skill NAME` shows one")


def _member_json(member: Member) -> dict[str, Any]:
    return {
        "name": member.name or None,
        "path": member.path,
        "source": str(member.request.source),
        "description": member.description,
    }


def _show_file(path: str, data: bytes, *, as_json: bool) -> None:
    if not is_text(path, data):
        raise UsageError(f"`{path}` is not text; it has {plural(len(data), 'byte')}")
    if as_json:
        console.json({"path": path, "text": as_text(data)})
        return
    for line in as_text(data).removesuffix("\n").split("\n"):
        console.result(line.removesuffix("\r"))


def _licence(content: command.SkillContent) -> str:
    """The licence, then in brackets what the front matter states and the licence files."""
    stated, files = content.licence_info
    evidence = [text for text in (stated, *files) if text not in ("", content.licence)]
    if not evidence:
        return describe_licence(content.licence)
    return f"{describe_licence(content.licence)} ({'; '.join(evidence)})"


def _details_json(details: command.Details) -> dict[str, Any]:
    content, record = details.content, details.record
    data: dict[str, Any] = {"name": details.name, "denial": _denial_json(details.denial)}
    if details.status:
        data |= _status_json(details.status)
    if content:
        executable = content.entry.listing.executable
        data |= {
            "description": content.entry.content.description,
            "locked": content.is_locked,
            "pin": entry_json(content.entry),
            "license": content.licence_info.stated or None,
            "licenseFiles": list(content.licence_info.files),
            "spdx": content.licence or None,
            "files": [
                {"path": path, "size": len(text), "executable": path in executable}
                for path, text in sorted(content.tree.files.items())
            ],
            "findings": [finding_json(finding) for finding in content.findings],
        }
    if record:
        data |= {
            **record.skill.to_json(),
            "displayName": record.skill.display_name,
            "state": record.skill.state,
            "updateTime": timestamp(record.skill.updated) or None,
            "revisions": [
                {
                    "id": revision.id,
                    "createTime": timestamp(revision.created) or None,
                    "state": revision.state,
                }
                for revision in record.revisions
            ],
            "scan": _scan_json(record.scan) if record.scan else None,
        }
    return data


def _status_json(status: command.Status) -> dict[str, Any]:
    entry, earlier = status.entry, status.earlier_pins
    pins = []
    for pin in (earlier or [])[:_MAX_PINS_SHOWN]:
        facts = {"commit": pin.commit or None, "denial": _denial_json(pin.denial)}
        pins.append({"pin": entry_json(pin.entry), **facts})
    return {
        "description": entry.content.description,
        "locked": True,
        "pin": entry_json(entry),
        "held": status.is_held,
        "disabled": status.is_disabled,
        "withdrawn": entry.is_withdrawn,
        "earlierPins": None if earlier is None else pins,
        "earlierPinCount": None if earlier is None else len(earlier),
    }


def _denial_json(denial: DeniedError | None) -> str | None:
    return denial.message if denial else None


def _scan_json(scan: Scan) -> dict[str, Any]:
    return {
        "revision": scan.revision,
        "state": scan.state,
        "error": scan.error,
        "count": scan.total,
        "findings": [finding._asdict() for finding in scan.findings],
    }


def _show_details(details: command.Details) -> None:
    content, record, status = details.content, details.record, details.status
    console.result(details.name, "bold")
    facts = _record_facts(record) if record else {}
    if content:
        facts |= _pin_facts(content.entry, is_locked=content.is_locked)
        facts["licence"] = _licence(content)
    elif status:
        facts |= _pin_facts(status.entry, is_locked=True)
    if status:
        facts |= _status_facts(status)
    facts["denied"] = details.denial.message if details.denial else ""
    for key, value in facts.items():
        if value:
            console.result(f"  {key:<13}  {one_line(value, 2000)}")
    if content:
        _show_content(content)
    if status and status.earlier_pins is not None:
        _show_earlier_pins(details.name, status.earlier_pins)
    if record and record.scan:
        _show_scan(record.scan)
    if record:
        console.result("Revisions, newest first:", "bold")
        width = max((len(revision.id) for revision in record.revisions), default=0)
        for revision in record.revisions:
            created = timestamp(revision.created)
            console.result(f"  {revision.id:<{width}}  {created:<20}  {revision.state}".rstrip())


def _show_scan(scan: Scan) -> None:
    console.result(f"Registry's {scan.summary}{':' if scan.findings else ''}", "bold")
    for finding in scan.findings:
        console.result(f"  {finding}")
    if unread := scan.total - len(scan.findings):
        console.result(f"  and {unread:,} more")


def _record_facts(record: command.Record) -> dict[str, str]:
    skill = record.skill
    return {
        "resource": skill.skill_name,
        "display name": skill.display_name,
        "description": skill.description,
        "state": skill.state,
        "updated": timestamp(skill.updated),
    }


def _status_facts(status: command.Status) -> dict[str, str]:
    facts = {"held": "yes" if status.is_held else ""}
    if status.entry.is_withdrawn:
        facts["disabled"] = f"withdrawn by {status.entry.collection}"
    elif status.is_disabled:
        facts["disabled"] = "yes"
    return facts


def _show_earlier_pins(name: str, pins: Sequence[command.PastPin]) -> None:
    console.result("Earlier pins, the latest first:" if pins else "No earlier pins.", "bold")
    width = max((len(pin.entry.short_revision) for pin in pins[:_MAX_PINS_SHOWN]), default=0)
    rows = []
    for pin in pins:
        entry = pin.entry
        cells = [
            entry.short_revision.ljust(width),
            entry.version.published[:10],
            f"in commit {pin.commit[:12]}" if pin.commit else "not committed",
            "(patched)" if entry.patch else "",
            f"({pin.denial.message})" if pin.denial else "",
        ]
        rows.append("  ".join(filter(None, cells)))
    for row in first_lines(rows, _MAX_PINS_SHOWN):
        console.result(f"  {row}")

    allowed = [pin for pin in pins if not pin.denial and pin.entry.source.local_path is None]
    if allowed:
        pin = allowed[0]
        to = f"--to {pin.commit[:12]}" if pin.commit else ""
        rollback = command_line("skillsync rollback", name, options=to)
        where = f"to {pin.entry.short_revision}" if to else "to its previous content"
        console.note(f"`{rollback}` goes back {where}")


def _pin_facts(entry: LockEntry, *, is_locked: bool) -> dict[str, str]:
    revision = " ".join(filter(None, (entry.version.tag, entry.revision)))
    return {
        "description": entry.content.description,
        "source": str(entry.source),
        "locked at" if is_locked else "revision": revision,
        "published": entry.version.published,
        "patched": "yes" if entry.patch else "",
        "licence": describe_licence(entry.licence) if entry.licence else "",
        "allowed-tools": ", ".join(entry.content.allowed_tools),
    }


def _show_content(content: command.SkillContent) -> None:
    files, executable = content.tree.files, content.entry.listing.executable
    console.result(f"{plural(len(files), 'file')}, {plural(content.tree.size, 'byte')}:", "bold")
    rows = []
    for path in sorted(files):
        mode = " (executable)" if path in executable else ""
        rows.append(f"{len(files[path]):>11,}  {path}{mode}")
    for row in first_lines(rows, _MAX_FILES_SHOWN):
        console.result(f"  {row}")
    console.result("Findings:" if content.findings else "No findings.", "bold")
    for group in grouped(content.findings):
        console.result(f"  {group.level:<6}  {group.as_line(one_line)}")
