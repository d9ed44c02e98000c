"""Renders a review for a terminal: in full, or as a one-line summary of each skill.

The lines hold untrusted text. The console escapes it when it prints them.
"""

import posixpath
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from skillsync.errors import plural, short_list
from skillsync.escape import one_line
from skillsync.review.model import (
    CAVEAT,
    DISABLED,
    LEVELS,
    MOVED,
    SCRIPT_ABILITIES,
    FileChange,
    Finding,
    Review,
    SkillChange,
    grouped,
)
from skillsync.review.summary import group_approvals

Line: TypeAlias = tuple[str, str]  # the text and its colour

_MAX_MOVE_LINES = 5
_MAX_MESSAGES = 4  # in one skill's summary
_LEVEL_COLOURS = {"high": "red", "medium": "yellow", "low": "", "unread": "yellow"}
_SIGN_COLOURS = {"+": "green", "-": "red", "~": "yellow", "@": "cyan"}


def render_text(review: Review, *, stat: bool = False) -> Iterator[Line]:
    """Yield the findings, then each skill's diff or, with `stat`, only its line counts."""
    if review.is_empty:
        yield f"No skill differs from `{review.base}`.", ""
        return
    yield f"{review.headline()} since `{review.base}`. Findings: {review.finding_counts()}.", "bold"
    yield "", ""
    for who, note, names in group_approvals(review.added_approvals):
        by = one_line(who) + (f' ("{one_line(note)}")' if note else "")
        yield f"This change adds approvals by {by}: {short_list(names, 20)}", "bold"
    if review.added_approvals:
        yield "", ""
    rows: list[tuple[str, str, str]] = []
    for group in grouped(review.findings):
        rows.append((group.level, group.skill or "project", group.as_line(one_line)))
    for name, reason in review.unread:
        rows.append(("unread", name or "project", reason))
    width = min(32, max((len(name) for _, name, _ in rows), default=0))
    for level, name, text in rows:
        yield f"{level:<6}  {name:<{width}}  {text}", _LEVEL_COLOURS[level]
    for skill in review.changes:
        yield "", ""
        yield from _stat(skill) if stat else _details(skill)
    yield "", ""
    yield CAVEAT, ""


def summary_lines(skills: Sequence[SkillChange]) -> Iterator[Line]:
    """Yield a summary line for each skill. If many have only moved, those share a few lines."""
    moved = [skill for skill in skills if skill.has_only_moved]
    if len(moved) <= _MAX_MOVE_LINES:
        yield from map(_summary, skills)
    else:
        yield from (_summary(skill) for skill in skills if not skill.has_only_moved)
        yield from _move_summaries(moved)


def _summary(skill: SkillChange) -> Line:
    """For example: `~ report-writer  2026-09-30 -> 2026-11-02  2 files changed, new script a.py`"""
    versions = [entry.version.tag or entry.version.published[:10] for entry in skill.entries]
    if not all(versions) or len(set(versions)) < len(versions):
        versions = [entry.short_revision for entry in skill.entries]
    parts = _notable_findings(skill)
    if skill.entries[-1].is_editable:
        parts = [skill.entries[-1].source.label]
    elif not (skill.files or parts) and skill.old and skill.new:
        parts = ["same files"]
    elif skill.files or not parts:
        changed = " changed" if skill.old and skill.new else ""
        parts.insert(0, plural(len(skill.files), "file") + changed)
    return (
        f"{skill.sign} {skill.name}  {' -> '.join(dict.fromkeys(versions))}  {', '.join(parts)}",
        _SIGN_COLOURS[skill.sign],
    )


def _notable_findings(skill: SkillChange) -> list[str]:
    """Give each message once, so that many new scripts leave room for other kinds of finding."""
    levels = ("high", "medium") if skill.old else ("high",)
    subjects_by_message: dict[str, list[str]] = {}
    for finding in sorted(skill.findings, key=_order_in_summary):
        if finding.level in levels or finding.kind in (MOVED, DISABLED):
            subject = one_line(finding.subject, 60)
            subjects_by_message.setdefault(finding.message, []).append(subject)

    parts: list[str] = []
    omitted = 0
    for message, subjects in subjects_by_message.items():
        if len(parts) < _MAX_MESSAGES:
            parts.append(f"{message} {short_list(subjects, 1)}".rstrip())
        else:
            omitted += len(subjects)
    if omitted:
        parts.append(plural(omitted, "other finding"))
    return parts


def _order_in_summary(finding: Finding) -> tuple[bool, int, bool]:
    """A move comes first. What a script can do follows the other findings of its level."""
    return finding.kind != MOVED, LEVELS.index(finding.level), finding.kind in SCRIPT_ABILITIES


def _move_summaries(moved: Sequence[SkillChange]) -> Iterator[Line]:
    """Yield a line for each of the commonest new folders, and one for all the others."""
    by_folder: dict[str, list[str]] = {}
    for skill in moved:
        assert skill.new
        folder = posixpath.dirname(skill.new.source.path_in_container)
        by_folder.setdefault(folder, []).append(skill.name)

    groups: dict[str, list[str]] = {}
    for folder in sorted(by_folder, key=lambda folder: (-len(by_folder[folder]), folder)):
        where = f"to {folder or '.'}/" if len(groups) < _MAX_MOVE_LINES - 1 else "elsewhere"
        groups.setdefault(where, []).extend(by_folder[folder])
    for where, names in groups.items():
        count = plural(len(names), "skill")
        yield f"~ {count} moved {where}, unchanged: {short_list(names, 3)}", "yellow"


def _stat(skill: SkillChange) -> Iterator[Line]:
    totals = f"{plural(len(skill.files), 'file')}, +{skill.lines('+')} -{skill.lines('-')}"
    if skill.entries and skill.entries[-1].is_editable:
        totals = skill.entries[-1].source.label
    yield f"{skill.sign} {skill.name}  {totals}", "bold"
    for file in skill.files:
        lines = f"+{file.lines('+')} -{file.lines('-')}" if file.diff else ""
        yield f"  {file.status:<8}  {lines:>11}  {_path_and_note(file)}", ""


def _details(skill: SkillChange) -> Iterator[Line]:
    yield f"{skill.sign} {skill.name}", "bold"
    for key, values in skill.lock_fields():
        values = [one_line(value, 2000) for value in values]
        if len(values) == 2 and len(values[0]) + len(values[1]) > 70:
            yield f"  {key:<13}  {values[0]}", "red"
            yield f"  {'->':>13}  {values[1]}", "green"
        else:
            yield f"  {key:<13}  {' -> '.join(values)}", ""
    if url := skill.compare_url:
        yield f"  {'compare':<13}  {url}", ""
    subjects, total, problem = skill.commits
    for subject in subjects:
        yield f"  {'commit':<13}  {subject}", ""
    if problem or total > len(subjects):
        rest = f"not listed: {problem}" if problem else f"and {total - len(subjects):,} earlier"
        yield f"  {'commits':<13}  {rest}", ""
    if skill.approval:
        who, note = skill.approval.who, skill.approval.note
        yield f"  {'approved by':<13}  {one_line(f'{who}: {note}' if note else who, 2000)}", ""
    for file in skill.files:
        yield f"  {file.status:<13}  {_path_and_note(file)}", "bold"
        for line in file.diff:
            # The `|` stops a skill's text from passing for skillsync's own output.
            yield f"  | {line}", _SIGN_COLOURS.get(line[0], "")


def _path_and_note(file: FileChange) -> str:
    return f"{file.path} ({file.note})" if file.note else file.path
