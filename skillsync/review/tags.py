"""Finds the tags that name another commit than they did.

A lock does not say whether a plain name is a branch or a tag, so the repository is asked.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from skillsync.errors import NotFoundError, SkillsyncError
from skillsync.formats.lockfile import LockFile
from skillsync.review.model import MOVED_TAG, Finding, SkillChange, ranked
from skillsync.sources.git.refs import HEAD, is_ref
from skillsync.sources.pool import Sources
from skillsync.sources.source import Pin, Want

_TAGS = "refs/tags/"
_VERSION = re.compile(r"(^|[@/-])v\d|\d\.\d")


class MovedTags:
    """Of the skills and collections that two locks share."""

    def __init__(self, old: LockFile, new: LockFile, sources: Sources) -> None:
        skills, collections = {}, {}
        for name in old.skills.keys() & new.skills.keys():
            skills[name] = old.skills[name].pin, new.skills[name].pin
        for name in old.collections.keys() & new.collections.keys():
            collections[name] = old.collections[name].pin, new.collections[name].pin
        self._skills = dict(_findings(skills, sources))
        self._collections = dict(_findings(collections, sources))

    def of_collections(self) -> Iterator[Finding]:
        for name, finding in sorted(self._collections.items()):
            yield finding._replace(skill="", subject=f"{finding.subject} of the collection {name}")

    def mark(self, changes: Iterable[SkillChange]) -> Iterator[SkillChange]:
        """A collection's moved tag is also why its members came, went or changed."""
        for change in changes:
            entry = change.new or change.old
            found = [self._skills.get(change.name)]
            if entry and not (change.old and change.old.pin == entry.pin and change.new):
                found.append(self._collections.get(entry.collection))
            highest = ranked(filter(None, found))[:1]
            if not highest:
                yield change
                continue
            finding = highest[0]._replace(skill=change.name)
            others = [other for other in change.findings if other.kind != "pin"]
            yield replace(change, findings=tuple(ranked([finding, *others])))


def _findings(
    pins: Mapping[str, tuple[Pin, Pin]], sources: Sources
) -> Iterator[tuple[str, Finding]]:
    in_doubt = {}
    for name, (old, new) in pins.items():
        if not (_has_moved(old, new) and (ref := _ref_of(new))):
            continue
        if _ref_of(old).removeprefix(_TAGS) != ref.removeprefix(_TAGS):
            continue
        if _ref_of(old).startswith(_TAGS) or ref.startswith(_TAGS):
            yield name, _moved(name, ref.removeprefix(_TAGS))
        else:
            in_doubt[name] = Want(new.source, ref)

    # Git takes a name for a tag before a branch.
    as_tags = {name: Want(source, _TAGS + ref) for name, (source, ref) in in_doubt.items()}
    no_tags = {}
    for name, answer in sources.versions(as_tags):
        if isinstance(answer, NotFoundError):
            no_tags[name] = in_doubt[name]
        elif isinstance(answer, SkillsyncError):
            yield name, _by_spelling(name, in_doubt[name].requested)
        else:
            yield name, _moved(name, in_doubt[name].requested)
    for name, answer in sources.versions(no_tags):
        if isinstance(answer, SkillsyncError):  # it is no branch either
            yield name, _by_spelling(name, in_doubt[name].requested)


def _has_moved(old: Pin, new: Pin) -> bool:
    """Whether they are two commits of one repository."""
    before, after = old.source.surroundings, new.source.surroundings
    if not (new.source.has_history and before and after and before.identity == after.identity):
        return False
    revisions = old.version.revision, new.version.revision
    return all(revisions) and revisions[0] != revisions[1]


def _ref_of(pin: Pin) -> str:
    """A tag's full name, a name that may be a tag's, or nothing."""
    ref = pin.requested
    if pin.version.tag:
        return _TAGS + pin.version.tag
    if ref.startswith((_TAGS, "tags/")):
        return _TAGS + ref.partition("tags/")[2]
    is_no_tag = ref in (HEAD, "@") or ref.startswith(("refs/", "heads/")) or not is_ref(ref)
    return "" if is_no_tag else ref


def _moved(name: str, tag: str) -> Finding:
    return Finding("high", MOVED_TAG, name, "another commit under the unchanged tag", tag)


def _by_spelling(name: str, ref: str) -> Finding:
    """For when the source cannot tell."""
    if _VERSION.search(ref):
        return Finding("high", MOVED_TAG, name, "another commit under what looks like the tag", ref)
    return Finding("low", "pin", name, "its source did not say whether this is a tag:", ref)
