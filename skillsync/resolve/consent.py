"""Keeps what the user has not trusted out of a new lock. What is pinned needs no consent."""

from skillsync.formats.entry import Entry
from skillsync.resolve.draft import Draft
from skillsync.workspace.project import Project
from skillsync.workspace.trust import Trust


def refuse_untrusted(draft: Draft, project: Project, trust: Trust) -> None:
    """A source that the lock has is read again without asking, so its result is checked here.

    An error is about the collection, as even the names of its members may be private.
    """
    refused = {}
    for name, entry in sorted(draft.skills.items()):
        if _has_the_same_content(project.lock.get(name), entry):
            continue
        collection = draft.collections.get(entry.collection)
        error = trust.check_source(collection.source) if collection else None
        if error := error or trust.check_source(entry.source):
            draft.put_back(name, project.lock)
            refused[entry.collection or name, error.message] = error
    draft.errors += (error.about(owner) for (owner, _), error in refused.items())


def _has_the_same_content(old: Entry | None, new: Entry) -> bool:
    if old is None or old.upstream != new.upstream:
        return False
    return not new.patch_from or old.patch == new.patch
