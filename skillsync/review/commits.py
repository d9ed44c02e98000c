"""Adds to a review the subjects of upstream's commits, which say what it meant to change."""

from dataclasses import replace

from skillsync.errors import SkillsyncError
from skillsync.review.model import Commits, Review
from skillsync.review.pins import is_new_commit_of_same_repository
from skillsync.sources.source import Pin
from skillsync.store.store import Store

_MAX_SUBJECTS = 20  # for each skill


def add_commits(review: Review, store: Store) -> Review:
    """A source that is out of reach is noted in the review, and is not an error."""
    cache = store.cache.commits
    found: dict[str, Commits] = {}
    to_list: dict[str, tuple[Pin, Pin]] = {}
    for change in review.skills:
        old, new = change.old, change.new
        if not (old and new) or old.upstream == new.upstream:
            continue
        if not is_new_commit_of_same_repository(old.pin, new.pin):
            continue
        if cached := cache.get(_key(old.pin, new.pin)):
            newest, total = cached
            found[change.name] = Commits(tuple(newest), total)
        else:
            to_list[change.name] = old.pin, new.pin

    for name, subjects in store.sources.commit_subjects(to_list):
        if isinstance(subjects, SkillsyncError):
            problem = "they are not in the cache" if store.settings.offline else subjects.message
            found[name] = Commits(problem=problem)
        else:
            found[name] = Commits(tuple(subjects[:_MAX_SUBJECTS]), len(subjects))
            cache.put(_key(*to_list[name]), [found[name].subjects, found[name].total])
    skills = [
        replace(skill, commits=found.get(skill.name, skill.commits)) for skill in review.skills
    ]
    return replace(review, skills=tuple(skills))


def _key(old: Pin, new: Pin) -> object:
    return [(pin.source.identity, pin.version.revision) for pin in (old, new)]
