"""A review as lines for a terminal, each with a colour. The console keeps their text inert."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from skillsync.errors import count, some
from skillsync.escape import one_line
from skillsync.review.model import CAVEAT, MOVED, FileChange, Review, SkillChange, grouped

Line: TypeAlias = tuple[str, str]

_MOST_MOVES = 5  # lines
_MOST_MESSAGES = 4  # in a skill's one line
_LEVEL_COLOURS = {"high": "red", "medium": "yellow", "low": "", "unread": "yellow"}
_SIGN_COLOURS = {"+": "green", "-": "red", "~": "yellow", "@": "cyan"}


def long_form(review: Review, *, stat: bool = False) -> Iterator[Line]:
    if review.is_empty:
        yield f"No skill differs from `{review.base}`.", ""
        return
    yield f"{review.headline()} since `{review.base}`. Findings: {review.tally()}.", "bold"
    yield "", ""
    rows = [(x.level, x.skill or "project", x.words(one_line)) for x in grouped(review.findings)]
    unread = [("unread", name or "project", why) for name, why in review.unread]
    width = min(32, max((len(name) for _, name, _ in [*rows, *unread]), default=0))
    for level, name, words in [*rows, *unread]:
        yield f"{level:<6}  {name:<{width}}  {words}", _LEVEL_COLOURS[level]
    for skill in review.changes:
        yield "", ""
        yield from _stat(skill) if stat else _details(skill)
    yield "", ""
    yield CAVEAT, ""


def short_forms(skills: Sequence[SkillChange]) -> Iterator[Line]:
    """A line for each skill, but only a few for all those that have merely moved."""
    moved = [skill for skill in skills if skill.has_only_moved]
    if len(moved) <= _MOST_MOVES:
        yield from map(_short_form, skills)
        return
    yield from (_short_form(skill) for skill in skills if not skill.has_only_moved)
    by_folder: dict[str, list[str]] = {}
    for skill in moved:
        assert skill.new
        by_folder.setdefault(posixpath.dirname(skill.new.source.place), []).append(skill.name)
    largest = sorted(by_folder.items(), key=lambda item: (-len(item[1]), item[0]))
    groups = [(f"to {folder or '.'}/", names) for folder, names in largest[: _MOST_MOVES - 1]]
    if rest := [name for _, names in largest[_MOST_MOVES - 1 :] for name in names]:
        groups.append(("elsewhere", rest))
    for where, names in groups:
        yield f"~ {count(len(names), 'skill')} moved {where}, unchanged: {some(names, 3)}", "yellow"


def _short_form(skill: SkillChange) -> Line:
    """`~ report-writer  2026-09-30 -> 2026-11-02  2 files changed, new script export.py`"""
    entries = [entry for entry in (skill.old, skill.new) if entry]
    marks = [entry.tag or entry.published[:10] for entry in entries]
    if not all(marks) or len(set(marks)) < len(marks):
        marks = [entry.short_revision for entry in entries]
    parts = _notable(skill)
    if skill.files or not parts:
        changed = " changed" if skill.old and skill.new else ""
        parts.insert(0, count(len(skill.files), "file") + changed)
    return (
        f"{skill.sign} {skill.name}  {' -> '.join(dict.fromkeys(marks))}  {', '.join(parts)}",
        _SIGN_COLOURS[skill.sign],
    )


def _notable(skill: SkillChange) -> list[str]:
    """Each message once, so that many scripts leave room for a finding of another kind."""
    levels = ("high", "medium") if skill.old else ("high",)
    subjects: dict[str, list[str]] = {}
    for finding in sorted(skill.findings, key=lambda finding: finding.kind != MOVED):
        if finding.level in levels or finding.kind == MOVED:
            subjects.setdefault(finding.message, []).append(one_line(finding.subject, 60))
    groups = list(subjects.items())
    parts = [f"{message} {some(each, 1)}".rstrip() for message, each in groups[:_MOST_MESSAGES]]
    if rest := sum(len(each) for _, each in groups[_MOST_MESSAGES:]):
        parts.append(count(rest, "other finding"))
    return parts


def _stat(skill: SkillChange) -> Iterator[Line]:
    totals = f"{count(len(skill.files), 'file')}, +{skill.lines('+')} -{skill.lines('-')}"
    yield f"{skill.sign} {skill.name}  {totals}", "bold"
    for file in skill.files:
        lines = f"+{file.lines('+')} -{file.lines('-')}" if file.diff else ""
        yield f"  {file.status:<8}  {lines:>11}  {_named(file)}", ""


def _named(file: FileChange) -> str:
    return f"{file.path} ({file.note})" if file.note else file.path


def _details(skill: SkillChange) -> Iterator[Line]:
    yield f"{skill.sign} {skill.name}", "bold"
    for key, values in skill.facts():
        old, *new = (one_line(value, 2000) for value in values)
        if new and len(old) + len(new[0]) > 70:
            yield f"  {key:<13}  {old}", "red"
            yield f"  {'->':>13}  {new[0]}", "green"
        else:
            yield f"  {key:<13}  {' -> '.join([old, *new])}", ""
    if url := skill.compare_url:
        yield f"  {'compare':<13}  {url}", ""
    for file in skill.files:
        yield f"  {file.status:<13}  {_named(file)}", "bold"
        # The gutter keeps a skill's line from passing for one of ours.
        yield from ((f"  | {line}", _SIGN_COLOURS.get(line[0], "")) for line in file.diff)
