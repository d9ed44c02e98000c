"""The Markdown for each part of a review: a finding, a table row, a skill's heading, a diff.

Untrusted text appears only in code spans and fences, where it cannot be HTML, a link or a mention.
"""

import html
import re
from collections.abc import Iterable, Sequence

from skillsync.errors import count
from skillsync.escape import inert, one_line
from skillsync.review.model import FileChange, FindingGroup, SkillChange

TABLE_HEAD = (
    "\n| Skill | Change | Revision | Published | Files | Lines |\n|---|---|---|---|---|---|\n"
)
DETAILS_END = "\n</details>\n"

_MAX_PATH_LENGTH = 1100


def code_span(text: str, max_length: int = 300) -> str:
    """Put untrusted text, cut to one line, in a code span that it cannot end."""
    text = inert(one_line(text, max_length))
    backticks = "`" * (_longest_backtick_run(text) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{backticks}{padding}{text}{padding}{backticks}"


def byte_size(text: str) -> int:
    return len(text.encode())


def finding_line(group: FindingGroup) -> str:
    level = "low" if group.level == "low" else f"**{group.level}**"
    skill = f" {code_span(group.skill)}" if group.skill else ""
    return f"- {level}{skill}: {group.words(code_span)}\n"


def unread_line(name: str, reason: str) -> str:
    skill = f" {code_span(name)}" if name else ""
    return f"- **unread**{skill}: {code_span(reason)}\n"


def table_row(skill: SkillChange) -> str:
    dates = [entry.published[:10] for entry in skill.entries if entry.published]
    cells = [
        code_span(skill.name),
        skill.status,
        _revisions(skill),
        " → ".join(dict.fromkeys(dates)),
        str(len(skill.files)),
        _line_counts(skill),
    ]
    # Markdown splits a row at every `|`, even inside a code span.
    escaped = [cell.replace("|", "<U+007C>") for cell in cells]
    return f"| {' | '.join(escaped)} |\n"


def details_start(skill: SkillChange, *, brief: bool = False) -> str:
    """Open a skill's collapsible section. `brief` gives only the revisions, not every field."""
    name = html.escape(inert(one_line(skill.name, 300)))
    totals = f"{count(len(skill.files), 'file')}, {_line_counts(skill)}"
    level = " (high)" if skill.has_high_finding else ""
    start = f"\n<details><summary><code>{name}</code>{level}: {totals}</summary>\n\n"
    if brief:
        return f"{start}{_revisions(skill)}\n" if skill.old and skill.new else start
    for key, values in skill.changed_lock_fields():
        start += f"- {key}: {' → '.join(code_span(value, 1100) for value in values)}\n"
    return start


def file_title(file: FileChange) -> str:
    # Most notes are plain words, but the note on a rename contains an untrusted path.
    is_plain = re.fullmatch(r"[a-zA-Z, ]*", file.note)
    note = file.note if is_plain else code_span(file.note, _MAX_PATH_LENGTH)
    suffix = f" ({note})" if note else ""
    return f"\n{code_span(file.path, _MAX_PATH_LENGTH)} {file.status}{suffix}\n"


def diff_block(lines: Sequence[str]) -> str:
    """Put a fence around the lines, which the caller must have escaped."""
    fence = _fence_for(lines)
    return "\n".join(["", f"{fence}diff", *lines, fence, ""]) if lines else ""


def diff_block_overhead(lines: Iterable[str]) -> int:
    """Return the most bytes that `diff_block` adds to any selection of these lines."""
    return 2 * len(_fence_for(lines)) + len("\ndiff\n\n")


def _revisions(skill: SkillChange) -> str:
    revisions = " → ".join(code_span(entry.short_revision, 40) for entry in skill.entries)
    url = skill.compare_url
    return f"[{revisions}]({url})" if url else revisions


def _line_counts(skill: SkillChange) -> str:
    return f"+{skill.lines('+'):,} -{skill.lines('-'):,}"


def _fence_for(lines: Iterable[str]) -> str:
    longest_run = max(map(_longest_backtick_run, lines), default=0)
    return "`" * max(3, longest_run + 1)


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
