"""A review as data. Scripts depend on these keys: add to them, and never change them."""

from typing import Any

from skillsync.formats.entry import Entry
from skillsync.review.model import CAVEAT, FileChange, Finding, Review, SkillChange


def review_json(review: Review, *, stat: bool = False) -> dict[str, Any]:
    return {
        "base": review.base,
        "note": CAVEAT,
        "findings": [_finding(finding) for finding in review.lock_findings],
        "skills": [_skill(skill, stat) for skill in review.skills],
        "unlocked": [_unlocked(change, stat) for change in review.unlocked],
        "unread": list(review.project_unread),
    }


def entry_json(entry: Entry | None) -> dict[str, Any] | None:
    if entry is None:
        return None
    return {
        "source": str(entry.source),
        "requested": entry.requested or None,
        "revision": entry.revision or None,
        "published": entry.published or None,
        "content": entry.listing.content,
        "description": entry.description,
        "allowedTools": list(entry.allowed_tools),
        "executable": sorted(entry.listing.executable),
    }


def _skill(skill: SkillChange, stat: bool) -> dict[str, Any]:
    return {
        "name": skill.name,
        "status": skill.status,
        "old": entry_json(skill.old),
        "new": entry_json(skill.new),
        "compare": skill.compare_url,
        "files": [_file(file, stat) for file in skill.files],
        "unread": list(skill.unread),
    }


def _unlocked(change: SkillChange, stat: bool) -> dict[str, Any]:
    return {
        "name": change.name,
        "findings": [_finding(finding) for finding in change.findings],
        "files": [_file(file, stat) for file in change.files],
        "unread": list(change.unread),
    }


def _finding(finding: Finding) -> dict[str, str]:
    return {
        "level": finding.level,
        "kind": finding.kind,
        "skill": finding.skill,
        "message": finding.message,
        "subject": finding.subject,
    }


def _file(file: FileChange, stat: bool) -> dict[str, Any]:
    return {
        "path": file.path,
        "status": file.status,
        "note": file.note,
        "diff": None if stat else "\n".join(file.diff) or None,
        "added": file.lines("+"),
        "removed": file.lines("-"),
    }
