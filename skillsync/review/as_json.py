"""Renders a review as JSON. Scripts depend on these keys: add to them, and never change them."""

from typing import Any

from skillsync.formats.approvals import Approval
from skillsync.formats.collection import Collection
from skillsync.formats.entry import LockEntry
from skillsync.review.model import (
    CAVEAT,
    CollectionChange,
    FileChange,
    Finding,
    Review,
    SkillChange,
)


def review_json(review: Review, *, stat: bool = False) -> dict[str, Any]:
    return {
        "base": review.base,
        "note": CAVEAT,
        "findings": [finding_json(finding) for finding in review.lock_findings],
        "skills": [_skill(skill, stat) for skill in review.skills],
        "collections": [collection_change_json(change) for change in review.collections],
        "unlocked": [_unlocked(change, stat) for change in review.unlocked],
        "unread": list(review.project_unread),
        "addedApprovals": [_approval(approval) for approval in review.added_approvals],
    }


def finding_json(finding: Finding) -> dict[str, Any]:
    return {
        "level": finding.level,
        "kind": finding.kind,
        "skill": finding.skill,
        "message": finding.message,
        "subject": finding.subject,
        "path": finding.path or None,
        "line": finding.line or None,
        "approvedBy": finding.approved_by or None,
    }


def entry_json(entry: LockEntry | None) -> dict[str, Any] | None:
    if entry is None:
        return None
    return {
        "source": str(entry.source),
        "requested": entry.requested or None,
        "revision": entry.revision or None,
        "published": entry.version.published or None,
        "content": None if entry.is_editable else entry.listing.content,
        "description": entry.content.description,
        "allowedTools": list(entry.content.allowed_tools),
        "executable": sorted(entry.listing.executable),
        "tag": entry.version.tag or None,
        "collection": entry.collection or None,
        "upstream": entry.upstream or None,
        "patch": entry.patch or None,
        "keep": list(entry.overrides.keep),
        "targets": None if entry.overrides.targets is None else list(entry.overrides.targets),
        "enabled": entry.is_enabled,
        "editable": entry.is_editable,
        "license": entry.licence or None,
    }


def collection_change_json(change: CollectionChange) -> dict[str, Any]:
    return {"name": change.name, "old": _collection(change.old), "new": _collection(change.new)}


def _collection(collection: Collection | None) -> dict[str, Any] | None:
    if collection is None:
        return None
    return {
        "source": str(collection.source),
        "plugin": collection.plugin or None,
        "lock": collection.lock or None,
        "requested": collection.requested or None,
        "revision": collection.revision or None,
        "tag": collection.tag or None,
        "include": sorted(collection.patterns.include),
        "exclude": sorted(collection.patterns.exclude),
    }


def _skill(skill: SkillChange, stat: bool) -> dict[str, Any]:
    return {
        "name": skill.name,
        "status": skill.status,
        "old": entry_json(skill.old),
        "new": entry_json(skill.new),
        "compare": skill.compare_url,
        "files": [{**_file(file, stat), "origin": file.origin} for file in skill.files],
        "unread": list(skill.unread),
        "commits": {
            "subjects": list(skill.commits.subjects),
            "total": skill.commits.total,
            "problem": skill.commits.problem or None,
        },
        "approval": _approval(skill.approval),
    }


def _unlocked(change: SkillChange, stat: bool) -> dict[str, Any]:
    return {
        "name": change.name,
        "findings": [finding_json(finding) for finding in change.findings],
        "files": [_file(file, stat) for file in change.files],
        "unread": list(change.unread),
        "approval": _approval(change.approval),
    }


def _file(file: FileChange, stat: bool) -> dict[str, Any]:
    return {
        "path": file.path,
        "status": file.status,
        "note": file.note,
        "diff": None if stat else ("\n".join(file.diff) or None),
        "added": file.lines("+"),
        "removed": file.lines("-"),
    }


def _approval(approval: Approval | None) -> dict[str, str | None] | None:
    if approval is None:
        return None
    return {
        "name": approval.name,
        "hash": approval.hash,
        "who": approval.who,
        "note": approval.note or None,
    }
