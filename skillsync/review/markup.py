"""The pieces of a Markdown review.

Untrusted text appears only in code spans and fences, where there is no HTML, link or mention.
"""

import html
import re
from collections.abc import Iterable, Sequence

from skillsync.errors import count
from skillsync.review.model import FileChange, Group, SkillChange
from skillsync.visible import inert, one_line

TABLE_HEAD = (
    "\n| Skill | Change | Revision | Published | Files | Lines |\n|---|---|---|---|---|---|\n"
)
DETAILS_END = "\n</details>\n"

_LONGEST_PATH = 1100


def finding_line(group: Group) -> str:
    level = "low" if group.level == "low" else f"**{group.level}**"
    skill = f" {code(group.skill)}" if group.skill else ""
    return f"- {level}{skill}: {group.words(code)}\n"


def unread_line(name: str, why: str) -> str:
    return f"- **unread**{f' {code(name)}' if name else ''}: {code(why)}\n"


def table_row(skill: SkillChange) -> str:
    dates = dict.fromkeys(x.published[:10] for x in (skill.old, skill.new) if x and x.published)
    name, revisions, lines = code(skill.name), _revisions(skill), _line_counts(skill)
    cells = (name, skill.status, revisions, " → ".join(dates), str(len(skill.files)), lines)
    # A table is cut at each `|` before its code spans are read.
    return f"| {' | '.join(cell.replace('|', '<U+007C>') for cell in cells)} |\n"


def details_start(skill: SkillChange, *, brief: bool = False) -> str:
    """When `brief`, the lock's facts are left to the findings and the diff."""
    name = html.escape(inert(one_line(skill.name, 300)))
    totals = f"{count(len(skill.files), 'file')}, {_line_counts(skill)}"
    level = " (high)" if skill.has_high_finding else ""
    start = f"\n<details><summary><code>{name}</code>{level}: {totals}</summary>\n\n"
    if brief:
        return f"{start}{_revisions(skill)}\n" if skill.old and skill.new else start
    for key, values in skill.changed_facts():
        start += f"- {key}: {' → '.join(code(value, 1100) for value in values)}\n"
    return start


def file_title(file: FileChange) -> str:
    # Our own notes are plain words, but that of a rename holds a path.
    note = file.note if re.fullmatch(r"[a-zA-Z, ]*", file.note) else code(file.note, _LONGEST_PATH)
    return f"\n{code(file.path, _LONGEST_PATH)} {file.status}{f' ({note})' if note else ''}\n"


def diff_block(lines: Sequence[str]) -> str:
    """The lines must be inert."""
    fence = _fence_for(lines)
    return "\n".join(["", f"{fence}diff", *lines, fence, ""]) if lines else ""


def size_around(lines: Iterable[str]) -> int:
    """The most that `diff_block` adds to any of these lines and their line ends."""
    return 2 * len(_fence_for(lines)) + len("\ndiff\n\n")


def code(text: str, most: int = 300) -> str:
    text = inert(one_line(text, most))
    ticks = "`" * (_longest_backticks(text) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def size(text: str) -> int:
    return len(text.encode())


def _revisions(skill: SkillChange) -> str:
    entries = filter(None, (skill.old, skill.new))
    revisions = " → ".join(code(entry.short_revision, 40) for entry in entries)
    return f"[{revisions}]({url})" if (url := skill.compare_url) else revisions


def _line_counts(skill: SkillChange) -> str:
    return f"+{skill.lines('+'):,} -{skill.lines('-'):,}"


def _fence_for(lines: Iterable[str]) -> str:
    return "`" * max(3, max(map(_longest_backticks, lines), default=0) + 1)


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
