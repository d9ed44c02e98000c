"""Ranks what changed in the collections themselves. Their members are reviewed as skills."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from skillsync.content.licences import is_permitted
from skillsync.errors import NotFoundError, SkillsyncError, count, some
from skillsync.formats.collection import Collection
from skillsync.formats.entry import Lock, members_of
from skillsync.formats.lockfile import LockFile
from skillsync.formats.policy import RULES, Policy
from skillsync.policy.policies import Policies, describe_youth, find_young_pins
from skillsync.review.model import MOVED_TAG, CollectionChange, Finding, Level, SkillChange, ranked
from skillsync.sources.addresses import is_covered
from skillsync.sources.git.spec import HEAD, is_ref
from skillsync.sources.pool import Sources
from skillsync.sources.registry.scans import Scan
from skillsync.sources.source import Pin, Want
from skillsync.store.store import Store, find_scans


def changed_collections(old: LockFile, new: LockFile) -> list[CollectionChange]:
    names = sorted(old.collections.keys() | new.collections.keys())
    changes = (CollectionChange(x, old.collections.get(x), new.collections.get(x)) for x in names)
    return [change for change in changes if change.old != change.new]


def collection_findings(old: LockFile, new: LockFile) -> Iterator[Finding]:
    for name, before, after in changed_collections(old, new):
        if after is None:
            yield Finding("low", "collection", "", "no longer follows the collection", name)
        elif before is None:
            subject = f"{name}: {_place(after)}"
            yield Finding("medium", "new-collection", "", "follows a new collection,", subject)
        else:
            yield from _differences(name, before, after)
    for name in sorted(old.collections.keys() & new.collections.keys()):
        if old.collections[name].source == new.collections[name].source:
            yield from _members_from_elsewhere(name, old, new)


def _differences(name: str, old: Collection, new: Collection) -> Iterator[Finding]:
    if (old.source, old.plugin, old.lock) != (new.source, new.plugin, new.lock):
        subject = f"{name}: {_place(old)} -> {_place(new)}"
        yield Finding("high", "changed-source", "", "a collection's source changed,", subject)
    if old.requested != new.requested:
        subject = f"{name}: {old.requested} -> {new.requested}"
        yield Finding("medium", "collection", "", "a collection asks for another version,", subject)
    if old.patterns != new.patterns:
        subject = f"{name}: {'; '.join(_pattern_changes(old, new))}"
        if new.patterns.are_within(old.patterns):
            yield Finding("low", "collection", "", "a collection admits less,", subject)
        else:
            yield Finding("medium", "collection", "", "a collection may admit more,", subject)
    if old.version != new.version:
        pins = (x.tag or x.source.short_revision(x.revision) or "(none)" for x in (old, new))
        subject = f"{name}: {' -> '.join(pins)}"
        yield Finding("low", "collection", "", "a collection's pin moved,", subject)


def _pattern_changes(old: Collection, new: Collection) -> Iterator[str]:
    for key, before, after in zip(old.patterns._fields, old.patterns, new.patterns, strict=True):
        if gained := sorted(after - before):
            yield f"{key} gains {some(gained, 10)}"
        if lost := sorted(before - after):
            yield f"{key} loses {some(lost, 10)}"


def _members_from_elsewhere(name: str, old: LockFile, new: LockFile) -> Iterator[Finding]:
    """New members from a repository that the collection did not draw on before."""
    members = members_of(name, old.skills).values()
    known = {old.collections[name].source.surroundings, *(x.source.surroundings for x in members)}
    for member, entry in members_of(name, new.skills).items():
        whole = entry.source.surroundings
        is_inside = new.collections[name].source.path_to(entry.source) is not None
        if member not in old.skills and not is_inside and not (whole and whole in known):
            message = "a new member from outside its collection's sources:"
            yield Finding("high", "changed-source", member, message, str(entry.source))


def _place(collection: Collection) -> str:
    lists = {"plugin": collection.plugin, "lock": collection.lock}
    return ", ".join([str(collection.source), *(f"{key} {x}" for key, x in lists.items() if x)])


# JOINED review.tags:
# Finds the tags that name another commit than they did.
#
# A lock does not say whether a plain name is a branch or a tag, so the repository is asked.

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
        self._skills = dict(_tag_findings(skills, sources))
        self._collections = dict(_tag_findings(collections, sources))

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


def _tag_findings(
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


# JOINED review.scans:
# Adds what a registry's own scan found to the findings of each new pin.

_SCAN = "scan"
_BELOW_HIGH: dict[str, Level] = {"MEDIUM": "medium", "LOW": "low"}


def with_scans(changes: Iterable[SkillChange], store: Store) -> list[SkillChange]:
    by_name = {change.name: change for change in changes}
    arriving = {}
    for name, change in by_name.items():
        old, new = change.old, change.new
        if new and not (old and old.has_the_pin_of(new) and old.targets != ()):
            arriving[name] = new
    for name, scan in find_scans(store.sources, arriving):
        findings = ranked([*_scan_findings(name, scan), *by_name[name].findings])
        by_name[name] = replace(by_name[name], findings=tuple(findings))
    return list(by_name.values())


def _scan_findings(name: str, scan: Scan | SkillsyncError) -> Iterator[Finding]:
    if isinstance(scan, SkillsyncError):
        yield Finding("medium", _SCAN, name, "the registry's scan was not read:", scan.message)
        return
    for found in scan.findings:
        level = _BELOW_HIGH.get(found.severity, "high")
        yield Finding(level, _SCAN, name, "the registry's scan found", str(found))
    if scan.unread:
        message = f"{count(scan.unread, 'finding')} of the registry's scan could not be read"
        yield Finding("high", _SCAN, name, message)
    elif more := scan.total - len(scan.findings):
        yield Finding("low", _SCAN, name, f"the registry's scan found {more:,} more, none graver")
    if scan.has_no_result:
        reason = scan.error or scan.state.lower().replace("_", " ")
        yield Finding("medium", _SCAN, name, "the registry's scan has no result:", reason)


# JOINED review.policy:
# Ranks a change to the manifest's policy, and a pin that came in past `min-age`.

_POLICY = "policy"


def policy_findings(old: Policy | None, new: Policy | None) -> Iterator[Finding]:
    old, new = old or Policy(""), new or Policy("")
    for change in _allowed_only_by(new, old):
        yield Finding("high", _POLICY, "", "the policy is loosened:", change)
    if any(_allowed_only_by(old, new)):
        yield Finding("low", _POLICY, "", "the policy is tightened")


def young_pin_findings(policies: Policies, old: Lock, new: Lock) -> Iterator[Finding]:
    moved = {x: new[x] for x in new if x not in old or old[x].upstream != new[x].upstream}
    for name, policy in find_young_pins(policies, moved):
        yield Finding(
            "high", _POLICY, name, "a new pin:", describe_youth(policy, new[name].published)
        )


def _allowed_only_by(new: Policy, old: Policy) -> Iterator[str]:
    for rule in RULES:
        excepted = [x for x in new.exceptions if old.binds(rule, x) and not new.binds(rule, x)]
        if old.sets(rule) and not new.sets(rule):
            yield f"{rule} is dropped"
        elif excepted:
            yield f"{rule} no longer binds {some(sorted(excepted), 10)}"
    if old.sources is not None and (
        gained := [x for x in new.sources or () if not is_covered(x, old.sources)]
    ):
        yield f"allow-sources gains {some(gained, 10)}"
    if old.licences is not None and (
        gained := [x for x in new.licences or () if not is_permitted(x, old.licences)]
    ):
        yield f"allow-licenses gains {some(gained, 10)}"
    if old.min_age and new.min_age and new.min_age.seconds < old.min_age.seconds:
        yield f"min-age falls from {old.min_age.written} to {new.min_age.written}"
