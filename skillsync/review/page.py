"""Renders a whole review as one HTML page, which loads nothing.

The template, its style and its script are in `assets`. Every value in the template is escaped
twice over: for invisible characters, and for HTML. No id or link is made from untrusted text,
except `compare_url`, and the script holds no data. The page's policy allows only that script and
that style, by their hashes.
"""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.resources import files
from itertools import chain
from typing import TYPE_CHECKING

from skillsync.errors import plural
from skillsync.escape import escape_invisible, one_line
from skillsync.review.files import is_prose
from skillsync.review.hunks import DiffLine, WordMarker, numbered
from skillsync.review.model import CAVEAT, LEVELS, FileChange, Finding, Review, SkillChange, ranked
from skillsync.review.summary import (
    STATUSES,
    approve_command,
    find_decided,
    find_decisions,
    group_approvals,
)

if TYPE_CHECKING:
    import jinja2

# A review with more than either opens with its skills folded.
_MAX_UNFOLDED_LINES = 600
_MAX_UNFOLDED_SKILLS = 10
_LEAD_IN = re.compile(r"( by| from| in| of| to)?[:,]?$")  # how a message leads to its subject
# What a CI runner would obey, were the page printed to its log. The assets hold neither.
_LOG_COMMAND = re.compile(r"(?m)^[ \t]*::|##")


@dataclass
class _File:
    id: str
    change: FileChange
    lines: list[DiffLine]
    findings: dict[int, list[Finding]] = field(default_factory=dict)  # by line; 0 for the file

    @property
    def open_levels(self) -> list[str]:
        """The levels of its findings that nobody has approved."""
        findings = ranked(chain.from_iterable(self.findings.values()))
        return list(dict.fromkeys(each.level for each in findings if not each.approved_by))


@dataclass
class _Section:
    """One change, or with no `change` the project as a whole."""

    id: str
    change: SkillChange | None
    findings: list[Finding]
    unread: tuple[str, ...]
    files: list[_File] = field(default_factory=list)

    @property
    def open_counts(self) -> Counter[str]:
        """How many findings of each level nobody has approved."""
        return Counter(finding.level for finding in self.findings if not finding.approved_by)

    @property
    def approved_counts(self) -> Counter[str]:
        return Counter(finding.level for finding in self.findings if finding.approved_by)

    @property
    def levels(self) -> list[str]:
        """The filters that show it."""
        levels: list[str] = list(dict.fromkeys(finding.level for finding in self.findings))
        if self.unread:
            levels.append("unread")
        return levels or ["low"]

    @property
    def gist(self) -> str:
        messages = [_LEAD_IN.sub("", finding.message) for finding in self.findings]
        return " · ".join(dict.fromkeys(messages))

    @property
    def rank(self) -> tuple[int, int]:
        """What is left to decide comes first, and unread content counts as high."""
        open_level = 0 if self.unread else _highest(self.open_counts)
        return open_level, _highest(self.approved_counts)


def render_page(review: Review, *, stat: bool = False, since: str = "") -> str:
    """`since` is what the `approve` command calls the base."""

    def compare_values(values: list[str]) -> Iterable[DiffLine]:
        old, new = map(_on_one_line, values)
        return marker.mark([DiffLine("-", old), DiffLine("+", new)], is_prose=True)

    marker = WordMarker()
    sections = _sections(review, marker, stat)
    anchors: dict[Finding, str] = {}
    for section in sections:
        anchors |= _place_findings(section)
    section_ids = {section.change.name: section.id for section in sections if section.change}
    diff_lines = sum(len(file.lines) for section in sections for file in section.files)
    style, script = _asset("page.css"), _asset("page.js")

    page = _template().render(
        review=review,
        sections=sections,
        by_status=_by_status(review),
        approval_groups=group_approvals(review.added_approvals),
        decisions=find_decisions(review.findings),
        decided=find_decided(review),
        command=partial(approve_command, review, since=since),
        compare_values=compare_values,
        stat=stat,
        statuses=STATUSES,
        anchors=anchors,
        section_ids=section_ids,
        is_unfolded=diff_lines <= _MAX_UNFOLDED_LINES and len(sections) <= _MAX_UNFOLDED_SKILLS,
        counts=_filter_counts(review, sections),
        levels=LEVELS,
        caveat=CAVEAT,
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )
    page = page.lstrip()
    return _LOG_COMMAND.sub(lambda match: f"{match[0][:-1]}&#{ord(match[0][-1])};", page)


def _highest(counts: Counter[str]) -> int:
    return min((rank for rank, level in enumerate(LEVELS) if counts[level]), default=len(LEVELS))


def _sections(review: Review, marker: WordMarker, stat: bool) -> list[_Section]:
    sections = []
    for number, change in enumerate(review.changes):
        sections.append(_Section(f"s{number}", change, ranked(change.findings), change.unread))
    sections.sort(key=lambda section: section.rank)

    for section in sections:
        assert section.change
        for number, file in enumerate(section.change.files):
            lines = marker.mark(numbered(() if stat else file.diff), is_prose=is_prose(file.path))
            section.files.append(_File(f"{section.id}-f{number}", file, list(lines)))

    if review.project_findings or review.project_unread:
        findings = ranked(review.project_findings)
        sections.insert(0, _Section("project", None, findings, review.project_unread))
    return sections


def _place_findings(section: _Section) -> dict[Finding, str]:
    """Give each file its findings. Return the id of each one's line, or else file, or section."""
    files_by_path: dict[str, list[_File]] = {}  # with `--edits`, a path has a diff for each copy
    files_by_line: dict[tuple[str, int], _File] = {}
    wanted = {(finding.path, finding.line) for finding in section.findings if finding.line}
    for file in section.files:
        files_by_path.setdefault(file.change.path, []).append(file)
        for line in file.lines:
            place = file.change.path, line.new
            if place in wanted and (line.sign == "+" or place not in files_by_line):
                files_by_line[place] = file

    anchors = {}
    for finding in section.findings:
        if with_line := files_by_line.get((finding.path, finding.line)):
            with_line.findings.setdefault(finding.line, []).append(finding)
            anchors[finding] = f"{with_line.id}-l{finding.line}"
        elif finding.path in files_by_path:
            first = files_by_path[finding.path][0]
            first.findings.setdefault(0, []).append(finding)
            anchors[finding] = first.id
        else:
            anchors[finding] = section.id
    return anchors


def _by_status(review: Review) -> dict[str, list[SkillChange]]:
    by_status = {}
    for status, words in STATUSES.items():
        if changes := [change for change in review.changes if change.status == status]:
            by_status[words] = changes
    return by_status


def _filter_counts(review: Review, sections: list[_Section]) -> dict[str, int]:
    """Count the findings for each filter that has something to show."""
    counts: Counter[str] = Counter(finding.level for finding in review.findings)
    counts["unread"] = len(review.unread)
    used = {level for section in sections for level in section.levels}
    return {level: counts[level] for level in (*LEVELS, "unread") if level in used}


@cache
def _template() -> "jinja2.Template":
    import jinja2

    environment = jinja2.Environment(
        autoescape=True,
        finalize=_make_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(plural=plural, one_line=_on_one_line)
    return environment.from_string(_asset("page.html"))


def _make_visible(value: object) -> object:
    """Escape the invisible characters in text. HTML that the template made is left alone."""
    if isinstance(value, int) or hasattr(value, "__html__"):
        return value
    return escape_invisible(str(value))


def _on_one_line(text: str) -> str:
    return one_line(text, len(text))


def _asset(name: str) -> str:
    return files("skillsync.review").joinpath("assets", name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
