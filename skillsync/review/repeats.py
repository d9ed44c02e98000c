"""Reports a passage that one change adds to several skills once, and not for each skill."""

from collections.abc import Sequence

from skillsync.errors import plural, short_list
from skillsync.escape import one_line
from skillsync.review.files import is_prose
from skillsync.review.model import Finding, SkillChange
from skillsync.review.rules import REPEAT_RULE

_MAX_QUOTED = 1000  # characters


def group_repeated_text(skills: Sequence[SkillChange]) -> tuple[list[SkillChange], list[Finding]]:
    """Return the skills, and one finding for each passage that enough of them gained.

    A skill that gained nothing but such passages loses its low `files` finding.
    """
    skills_by_line: dict[str, list[str]] = {}
    for skill in skills:
        if skill.old and skill.new:
            for line in _added_prose(skill):
                skills_by_line.setdefault(line, []).append(skill.name)

    # A passage is all the lines that the same skills gained.
    passages: dict[tuple[str, ...], list[str]] = {}
    for line, gained_by in skills_by_line.items():
        if len(gained_by) >= REPEAT_RULE.min_skills:
            passages.setdefault(tuple(gained_by), []).append(line)

    findings = []
    quoted: set[str] = set()
    for names in sorted(passages, key=len, reverse=True):
        lines = passages[names]
        if sum(map(_count_words, lines)) >= REPEAT_RULE.min_words:
            text = one_line(" ".join(lines), _MAX_QUOTED)
            message = f"{REPEAT_RULE.message} {plural(len(names), 'skill')}:"
            subject = f'"{text}" ({short_list(names, 3)})'
            level, kind = REPEAT_RULE.level, REPEAT_RULE.kind
            findings.append(Finding(level, kind, "", message, subject, about=names))
            quoted.update(lines)
    return [_drop_files_finding(skill, quoted) for skill in skills], findings


def _added_prose(skill: SkillChange) -> list[str]:
    """Return each added line of prose once, in order. A line that only moved does not count."""
    diff: list[str] = []
    for file in skill.files:
        if is_prose(file.path):
            diff += file.diff
    removed = set(_lines_with_sign("-", diff))
    return [line for line in dict.fromkeys(_lines_with_sign("+", diff)) if line not in removed]


def _lines_with_sign(sign: str, diff: Sequence[str]) -> list[str]:
    """Return the added or removed lines that are not blank, with white space normalised."""
    lines = []
    for line in diff:
        if line[0] == sign and line[1:].strip():
            lines.append(" ".join(line[1:].split()))
    return lines


def _count_words(line: str) -> int:
    """Count nothing for a heading or a line of one or two words: any author repeats those."""
    if line.startswith("#"):
        return 0
    spaced_words = sum(any(map(str.isalpha, word)) for word in line.split())
    # Some scripts have no spaces, so three of their letters count as a word.
    non_ascii_letters = sum(char.isalpha() and not char.isascii() for char in line)
    words = max(spaced_words, non_ascii_letters // 3)
    return words if words > 2 else 0


def _drop_files_finding(skill: SkillChange, quoted: set[str]) -> SkillChange:
    """Drop the `files` finding if every changed file only gained lines that are in `quoted`."""
    for file in skill.files:
        added = _lines_with_sign("+", file.diff)
        if not added or _lines_with_sign("-", file.diff) or not quoted.issuperset(added):
            return skill
    return skill.with_findings(finding for finding in skill.findings if finding.kind != "files")
