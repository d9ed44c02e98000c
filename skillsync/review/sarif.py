"""Renders a review's findings as SARIF 2.1.0, within what GitHub's code scanning accepts.

GitHub ignores `suppressions`, and opens an alert for a suppressed result as for any other. So an
approved finding is left out, and only counted in a notification.
"""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from skillsync import __version__
from skillsync.errors import plural
from skillsync.escape import escape_invisible, one_line
from skillsync.review.locations import Location, Locations
from skillsync.review.model import CAVEAT, Finding, Review, SkillChange, ranked

# GitHub refuses over 25,000 results, and keeps the top 5,000. It takes 10 MB after gzip.
MAX_RESULTS = 5_000
_MAX_BYTES = 9_000_000  # of the results, before gzip
_MAX_MESSAGE = 1_024  # characters: GitHub's limit for a description. It names none for a message

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"high": "error", "medium": "warning", "low": "note"}
_UNREAD = "unread"
_CUT = "cut"
_HELP = (
    "Read the change with `skillsync diff BASE`, which has `--format html` for a page. "
    "If you accept it, run `skillsync approve NAME` and commit skills.approvals."
)
# The title and help of the rules that are not kinds of finding.
_OTHER_RULES = {
    _UNREAD: (
        "Content that the review could not read",
        "It cannot be approved. Fix the cause that the message names, and review again.",
    ),
    _CUT: ("More findings than code scanning takes", _HELP),
}
# What would start a link or, where the text is taken for Markdown as on GitHub, an HTML tag.
_MARKUP = re.compile(r"[\\\[\]]|(?<=\])\(|<(?=[A-Za-z/!?])")


def review_sarif(review: Review, locations: Locations) -> dict[str, Any]:
    findings = ranked(_open_findings(review))
    results = _results(findings[:MAX_RESULTS], review, locations)
    notes = []
    if len(results) < len(findings):
        del results[MAX_RESULTS - 1 :]
        left_out = findings[len(results) :]
        message = (
            f"{plural(len(left_out), 'more finding')} did not fit in this file, the highest being "
            f"{left_out[0].level}. `skillsync diff` shows them all"
        )
        cut = Finding(left_out[0].level, _CUT, "", message)
        results.append(_result(cut, locations.project, _CUT))
        notes.append({"level": "warning", "message": {"text": message}})
    if approved := sum(bool(finding.approved_by) for finding in review.findings):
        message = f"Left out as approved: {plural(approved, 'finding')}"
        notes.append({"level": "note", "message": {"text": message}})

    kinds = sorted({result["ruleId"] for result in results})
    driver = {"name": "skillsync", "version": __version__, "rules": list(map(_rule, kinds))}
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _open_findings(review: Review) -> Iterator[Finding]:
    """Unread content is high, as it fails `--strict`, except the old text of a removed skill."""
    removed = {change.name for change in review.changes if change.status == "removed"}
    for name, reason in review.unread:
        yield Finding("low" if name in removed else "high", _UNREAD, name, "unread:", reason)
    for finding in review.findings:
        if not finding.approved_by:
            yield finding


def _results(findings: list[Finding], review: Review, locations: Locations) -> list[dict[str, Any]]:
    """Return a result for each finding, for as long as there is room."""
    found = {}
    for where in sorted({(finding.skill, finding.path, finding.line) for finding in findings}):
        found[where] = locations.find(*where)
    changes = {change.name: change for change in review.changes}

    results = []
    seen: Counter[str] = Counter()
    size = 0
    for finding in findings:
        location = found[finding.skill, finding.path, finding.line]
        fingerprint = _fingerprint(finding, location, changes.get(finding.skill))
        seen[fingerprint] += 1
        result = _result(finding, location, f"{fingerprint}:{seen[fingerprint]}")
        size += len(json.dumps(result))
        if size > _MAX_BYTES:
            break
        results.append(result)
    return results


def _fingerprint(finding: Finding, location: Location, change: SkillChange | None) -> str:
    """Hash the text, not its line number, so a dismissed alert covers only that text."""
    content = location.text
    if change and change.new and not finding.line:
        listing = change.new.listing
        content = listing.files.get(finding.path) or listing.content
    facts = finding.kind, finding.skill, finding.message, finding.subject, finding.path, content
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def _result(finding: Finding, location: Location, fingerprint: str) -> dict[str, Any]:
    region = {
        "startLine": location.line,
        "startColumn": 1,
        "endLine": location.line,
        "endColumn": len(location.text) + 1,
    }
    physical = {"artifactLocation": {"uri": quote(os.fsencode(location.path))}, "region": region}
    return {
        "ruleId": finding.kind,
        "level": _LEVELS[finding.level],
        "message": {"text": _message(finding, location)},
        "locations": [{"physicalLocation": physical}],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    }


def _message(finding: Finding, location: Location) -> str:
    """Name the skill's file and line too, unless the result points there."""
    text = f"{finding.message} {one_line(finding.subject, 700)}".rstrip()
    is_there = location.path.endswith(f"/{finding.path}") and finding.line in (0, location.line)
    if finding.path and not is_there and (finding.line or finding.subject != finding.path):
        text += f" ({finding.path}:{finding.line})" if finding.line else f" ({finding.path})"
    if finding.skill:
        text = f"{finding.skill}: {text}"

    length = _MAX_MESSAGE
    while len(escaped := _as_text(one_line(text, length))) > _MAX_MESSAGE:
        length = length * 3 // 4
    return escaped


def _as_text(text: str) -> str:
    """Escape what SARIF gives a meaning: links, and the braces of placeholders."""
    text = _MARKUP.sub(r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")
    return escape_invisible(text)


def _rule(kind: str) -> dict[str, Any]:
    """A rule has no level, since findings of one kind can have different ones."""
    default = f"Agent skill change: {kind.replace('-', ' ')}", _HELP
    title, help_text = _OTHER_RULES.get(kind, default)
    return {
        "id": kind,
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}. {CAVEAT}"},
        "help": {"text": help_text},
        "properties": {"tags": ["agent-skills"]},
    }
