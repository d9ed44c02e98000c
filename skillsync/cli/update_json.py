"""The results of `update` and `outdated` as data. Scripts depend on these keys."""

from typing import Any

from skillsync.commands.update import Moves
from skillsync.errors import Failures, SkillsyncError
from skillsync.resolve.draft import Gone
from skillsync.resolve.waiting import Waiting
from skillsync.review.as_json import collection_change_json, entry_json, finding_json, review_json


def update_json(moves: Moves, failures: Failures, *, with_review: bool) -> dict[str, Any]:
    skills = [
        {
            "name": change.name,
            "status": change.status,
            "old": entry_json(change.old),
            "new": entry_json(change.new),
            "findings": [finding_json(finding) for finding in change.findings],
        }
        for change in moves.review.skills
    ]
    return {
        **_shared_json(skills, moves, failures),
        "pruned": [_gone_json(gone) for gone in moves.pruned],
        "review": review_json(moves.review) if with_review else None,
    }


def outdated_json(moves: Moves, failures: Failures) -> dict[str, Any]:
    skills = [
        {
            "name": x.name,
            "status": x.status,
            "locked": entry_json(x.old),
            "available": entry_json(x.new),
        }
        for x in moves.review.skills
    ]
    notices = [
        {
            "kind": x.kind,
            "source": x.origin,
            "names": x.names,
            "tag": x.tag or None,
            "message": x.message,
        }
        for x in moves.news
    ]
    return {**_shared_json(skills, moves, failures), "notices": notices}


def _shared_json(skills: list[dict[str, Any]], moves: Moves, failures: Failures) -> dict[str, Any]:
    return {
        "count": len(skills),
        "skills": skills,
        "collections": [collection_change_json(change) for change in moves.review.collections],
        "gone": [_gone_json(gone) for gone in moves.gone],
        "waiting": [_waiting_json(waiting) for waiting in moves.waiting],
        "failed": [
            _failure_json(*failure) for failure in sorted(failures.saved, key=lambda x: x[0])
        ],
    }


def _gone_json(gone: Gone) -> dict[str, Any]:
    if gone.is_collection:
        kind = "collection"
    elif gone.is_ambiguous:
        kind = "ambiguous"
    else:
        kind = "skill"
    likely = [{"name": x.name or x.path, "source": str(x.want.source)} for x in gone.likely]
    return {"name": gone.name, "kind": kind, "source": str(gone.source), "likely": likely}


def _waiting_json(waiting: Waiting) -> dict[str, Any]:
    version = waiting.version
    return {
        "name": waiting.name,
        "revision": version.revision,
        "tag": version.tag or None,
        "published": version.published,
        "until": waiting.until,
    }


def _failure_json(name: str, error: SkillsyncError) -> dict[str, Any]:
    return {"name": name, "message": error.message, "exitCode": error.exit_code}
