"""Findings on a skill's pin and the rest of its lock entry, as opposed to its files.

`entry_findings` compares the two entries. `MovedTags` and `add_scan_findings` ask the source about
a new pin. `young_pin_findings` and `policy_findings` cover the policy that pins must meet.

A collection's own pin and patterns are reviewed here too. Its members are reviewed as skills.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from skillsync.content.licences import describe_licence
from skillsync.content.paths import SKILL_FILE
from skillsync.errors import NotFoundError, SkillsyncError, plural, short_list
from skillsync.formats.collection import Collection
from skillsync.formats.entry import Lock, LockEntry, members_by_collection
from skillsync.formats.lockfile import LockFile
from skillsync.formats.policy import Deny, PolicyFile
from skillsync.policy import Policy
from skillsync.review.files import Side
from skillsync.review.model import (
    CHANGED_SOURCE,
    DISABLED,
    KEEP,
    MOVED,
    MOVED_TAG,
    NEW_SKILL,
    CollectionChange,
    Finding,
    Level,
    SkillChange,
    describe_targets,
    ranked,
)
from skillsync.sources.git.spec import HEAD, is_ref
from skillsync.sources.pool import Sources
from skillsync.sources.source import Pin, Request
from skillsync.store.store import Store, find_scans

if TYPE_CHECKING:
    from skillsync.sources.registry.replies import Scan

_POLICY, _SCAN = "policy", "scan"  # kinds of finding
_SCAN_LEVELS: dict[str, Level] = {"MEDIUM": "medium", "LOW": "low"}  # any other severity is high
_TAG_PREFIX = "refs/tags/"
_LOOKS_LIKE_VERSION = re.compile(r"(^|[@/-])v\d|\d\.\d")


class MovedTags:
    """Finds the skills and collections whose tag is the same in two locks, but at another commit.

    A lock does not say whether a plain name is a branch or a tag, so the repository is asked.
    """

    def __init__(self, old: LockFile, new: LockFile, sources: Sources) -> None:
        skill_pins, collection_pins = {}, {}
        for name, entry in new.skills.items():
            if name in old.skills:
                skill_pins[name] = old.skills[name].pin, entry.pin
        for name, collection in new.collections.items():
            if name in old.collections:
                collection_pins[name] = old.collections[name].pin, collection.pin
        self._by_skill = _find_moved_tags(skill_pins, sources)
        self._by_collection = _find_moved_tags(collection_pins, sources)

    def collection_findings(self) -> Iterator[Finding]:
        for name, finding in sorted(self._by_collection.items()):
            yield finding._replace(skill="", subject=f"{finding.subject} of the collection {name}")

    def add_finding(self, change: SkillChange) -> SkillChange:
        """Add the finding on the skill's tag, if any, in place of the general one on its pin.

        A collection's moved tag also counts for each member that it added, removed or repinned.
        """
        candidates = []
        if change.name in self._by_skill:
            candidates.append(self._by_skill[change.name])
        entry = change.new or change.old
        has_same_pin = change.old and change.new and change.old.pin == change.new.pin
        if entry and not has_same_pin and entry.collection in self._by_collection:
            candidates.append(self._by_collection[entry.collection])
        if not candidates:
            return change
        highest = ranked(candidates)[0]._replace(skill=change.name)
        others = [finding for finding in change.findings if finding.kind != "pin"]
        return change.with_findings([highest, *others])


def entry_findings(name: str, old: Side, new: Side) -> Iterator[Finding]:
    """Report changes to a skill's source, revision, kept paths and targets."""
    if new.entry:
        yield from _pin_findings(name, old, new)
        yield from _enabled_findings(name, old.entry, new.entry)

    old_keep = set(old.entry.overrides.keep if old.entry else ())
    new_keep = set(new.entry.overrides.keep if new.entry else ())
    for path in sorted(new_keep - old_keep):
        yield Finding("medium", KEEP, name, "newly kept, and so never checked:", path)
    for path in sorted(old_keep - new_keep):
        yield Finding("medium", KEEP, name, "no longer kept or hidden from git:", path)

    old_targets = old.entry.overrides.targets if old.entry else None
    new_targets = new.entry.overrides.targets if new.entry else None
    if old_targets != new_targets:
        subject = describe_targets(new_targets) or "the manifest's"
        yield Finding("medium", "changed-targets", name, "its targets are now", subject)


def _enabled_findings(name: str, old: LockEntry | None, new: LockEntry) -> Iterator[Finding]:
    was_enabled = old is None or old.is_enabled
    if new.is_enabled and not was_enabled:
        yield Finding("medium", "changed-targets", name, "enabled")
    elif was_enabled and new.is_withdrawn:
        yield Finding("low", DISABLED, name, "withdrawn by", new.collection)
    elif was_enabled and not new.is_enabled:
        yield Finding("low", DISABLED, name, "disabled")


def licence_findings(name: str, old: LockEntry | None, new: LockEntry | None) -> Iterator[Finding]:
    """Report a changed licence. If its file is outside the skill, only the lock shows that."""
    if old and new and old.licence and old.licence != new.licence:
        subject = describe_licence(new.licence)
        yield Finding("medium", "license", name, "licence changed to", subject)


def add_scan_findings(changes: Iterable[SkillChange], store: Store) -> list[SkillChange]:
    """Add what a registry's own scan found in each new pin, or in one that had no target."""
    by_name = {change.name: change for change in changes}
    to_check = {}
    for name, change in by_name.items():
        old, new = change.old, change.new
        if new is None:
            continue
        if old is None or not old.has_the_pin_of(new) or old.targets == ():
            to_check[name] = new
    for name, scan in find_scans(store.sources, to_check):
        change = by_name[name]
        by_name[name] = change.with_findings([*_scan_findings(name, scan), *change.findings])
    return list(by_name.values())


def young_pin_findings(policy: Policy, old: Lock, new: Lock) -> Iterator[Finding]:
    """Report each new pin that is younger than `min-age`."""
    moved = {}
    for name, entry in new.items():
        if name not in old or old[name].upstream != entry.upstream:
            moved[name] = entry
    for name, why in policy.find_young_pins(moved).items():
        yield Finding("high", _POLICY, name, "a new pin:", why)


def policy_findings(old: PolicyFile | None, new: PolicyFile | None) -> Iterator[Finding]:
    """Report each way in which the manifest's policy is looser, and whether it is tighter."""
    old, new = old or PolicyFile(""), new or PolicyFile("")
    for change in new.describe_loosening(old):
        yield Finding("high", _POLICY, "", "the policy is loosened:", change)
    if old.describe_loosening(new):
        yield Finding("low", _POLICY, "", "the policy is tightened")


def changed_collections(old: LockFile, new: LockFile) -> list[CollectionChange]:
    changes = []
    for name in sorted({*old.collections, *new.collections}):
        before, after = old.collections.get(name), new.collections.get(name)
        if before != after:
            changes.append(CollectionChange(name, before, after))
    return changes


def collection_findings(old: LockFile, new: LockFile) -> Iterator[Finding]:
    for name, before, after in changed_collections(old, new):
        if after is None:
            yield Finding("low", "collection", "", "no longer follows the collection", name)
        elif before is None:
            subject = f"{name}: {_describe_source(after)}"
            yield Finding("medium", "new-collection", "", "follows a new collection,", subject)
        else:
            yield from _change_findings(name, before, after)
        if after and after.lock and not (before and after.follows_the_same(before)):
            subject = f"{name}: {_describe_source(after)}"
            yield Finding("high", _POLICY, "", "another project's approvals now count,", subject)
    yield from _followed_deny_findings(old, new)
    yield from _outside_member_findings(old, new)


def is_new_commit_of_same_repository(old: Pin, new: Pin) -> bool:
    old_repository, new_repository = old.source.container, new.source.container
    if not (new.source.has_history and old_repository and new_repository):
        return False
    if old_repository.identity != new_repository.identity:
        return False
    old_commit, new_commit = old.version.revision, new.version.revision
    return bool(old_commit and new_commit) and old_commit != new_commit


def _pin_findings(name: str, old_side: Side, new_side: Side) -> Iterator[Finding]:
    old, new = old_side.entry, new_side.entry
    assert new
    if old is None:
        message = "new member from" if new.collection else "new skill from"
        yield Finding("medium", NEW_SKILL, name, message, str(new.source))
        return
    is_same_revision, is_same_upstream = old.revision == new.revision, _has_same_upstream(old, new)
    if old.source.is_alias_of(new.source) and is_same_revision and is_same_upstream:
        yield Finding("low", "pin", name, "the same pin, with its source spelt", str(new.source))
        return
    if old.source != new.source:
        if not _is_same_skill_moved(name, old_side, new_side):
            yield Finding("high", CHANGED_SOURCE, name, "source changed to", str(new.source))
            return
        yield Finding("low", MOVED, name, "moved to", new.source.path_in_container)
    published = new.version.published
    if new.revision and is_same_revision and not is_same_upstream:
        message = "other content under the unchanged revision"
        yield Finding("high", "same-revision", name, message, new.revision)
    elif not is_same_revision and published and published < old.version.published:
        message = "moved to an older revision, of"
        yield Finding("medium", "older-revision", name, message, published[:10])


def _has_same_upstream(old: LockEntry, new: LockEntry) -> bool:
    """Compare the upstream hashes. With the same patch, the resulting files must match too."""
    return old.upstream == new.upstream and (old.patch != new.patch or old.listing == new.listing)


def _is_same_skill_moved(name: str, old_side: Side, new_side: Side) -> bool:
    """Return whether the new source is the same skill, elsewhere in its repository or folder.

    It must have the same content, or the same name at a new commit. Nothing can move within one
    commit, so different content there is a different skill.
    """
    old, new = old_side.entry, new_side.entry
    assert old and new
    are_both_local = old.source.local_path and new.source.local_path
    is_in_same_folder = are_both_local and old.collection and old.collection == new.collection
    if not (old.source.is_sibling(new.source) or is_in_same_folder):
        return False
    if _has_same_upstream(old, new):
        return True
    if new.revision and old.revision == new.revision:
        return False
    old_fields = old_side.valid_settings(SKILL_FILE) or {}
    new_fields = new_side.valid_settings(SKILL_FILE)
    if not new_fields:
        return False
    return (old_fields.get("name") or name) == (new_fields.get("name") or new.source.default_name)


def _find_moved_tags(pins: Mapping[str, tuple[Pin, Pin]], sources: Sources) -> dict[str, Finding]:
    """Take an old and a new pin by name. Return a finding for each whose tag has or may have moved.

    The repository is asked only about a plain name whose commit changed.
    """
    findings = {}
    ambiguous, as_tags = {}, {}
    for name, (old, new) in pins.items():
        if not is_new_commit_of_same_repository(old, new):
            continue
        old_ref, new_ref = _possible_tag(old), _possible_tag(new)
        tag = new_ref.removeprefix(_TAG_PREFIX)
        if not new_ref or old_ref.removeprefix(_TAG_PREFIX) != tag:
            continue
        if old_ref.startswith(_TAG_PREFIX) or new_ref.startswith(_TAG_PREFIX):
            findings[name] = _moved_tag_finding(name, tag)
        else:
            ambiguous[name] = Request(new.source, new_ref)
            as_tags[name] = Request(new.source, _TAG_PREFIX + new_ref)

    # Ask for a tag first, because git prefers a tag to a branch of the same name.
    not_tags = {}
    for name, answer in sources.versions(as_tags):
        if isinstance(answer, NotFoundError):
            not_tags[name] = ambiguous[name]
        elif isinstance(answer, SkillsyncError):
            findings[name] = _guessed_tag_finding(name, ambiguous[name].requested)
        else:
            findings[name] = _moved_tag_finding(name, ambiguous[name].requested)
    for name, answer in sources.versions(not_tags):
        if isinstance(answer, SkillsyncError):  # it is not a branch either
            findings[name] = _guessed_tag_finding(name, ambiguous[name].requested)
    return findings


def _possible_tag(pin: Pin) -> str:
    """Return `refs/tags/NAME` for a tag, `NAME` for what may be a tag, and otherwise ""."""
    ref = pin.requested
    if pin.version.tag:
        return _TAG_PREFIX + pin.version.tag
    if ref.startswith((_TAG_PREFIX, "tags/")):
        return _TAG_PREFIX + ref.partition("tags/")[2]
    if ref in (HEAD, "@") or ref.startswith(("refs/", "heads/")) or not is_ref(ref):
        return ""
    return ref


def _moved_tag_finding(name: str, tag: str) -> Finding:
    return Finding("high", MOVED_TAG, name, "another commit under the unchanged tag", tag)


def _guessed_tag_finding(name: str, ref: str) -> Finding:
    """Guess from the spelling whether `ref` is a tag, when the repository cannot say."""
    if _LOOKS_LIKE_VERSION.search(ref):
        return Finding("high", MOVED_TAG, name, "another commit under what looks like the tag", ref)
    return Finding("low", "pin", name, "its source did not say whether this is a tag:", ref)


def _scan_findings(name: str, scan: "Scan | SkillsyncError") -> Iterator[Finding]:
    if isinstance(scan, SkillsyncError):
        yield Finding("medium", _SCAN, name, "the registry's scan was not read:", scan.message)
        return
    for scan_finding in scan.findings:
        level = _SCAN_LEVELS.get(scan_finding.severity, "high")
        yield Finding(level, _SCAN, name, "the registry's scan found", str(scan_finding))
    more = scan.total - len(scan.findings)
    if scan.unread:
        message = f"{plural(scan.unread, 'finding')} of the registry's scan could not be read"
        yield Finding("high", _SCAN, name, message)
    elif more:
        yield Finding("low", _SCAN, name, f"the registry's scan found {more:,} more, none worse")
    if scan.has_no_result:
        reason = scan.error or scan.state.lower().replace("_", " ")
        yield Finding("medium", _SCAN, name, "the registry's scan has no result:", reason)


def _change_findings(name: str, old: Collection, new: Collection) -> Iterator[Finding]:
    if (old.source, old.plugin, old.lock) != (new.source, new.plugin, new.lock):
        subject = f"{name}: {_describe_source(old)} -> {_describe_source(new)}"
        yield Finding("high", CHANGED_SOURCE, "", "a collection's source changed,", subject)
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
        subject = f"{name}: {_describe_pin(old)} -> {_describe_pin(new)}"
        yield Finding("low", "collection", "", "a collection's pin moved,", subject)


def _followed_deny_findings(old: LockFile, new: LockFile) -> Iterator[Finding]:
    """A rule that moves to another collection, as when one is renamed, is no change."""

    def denied_in(lock: LockFile) -> Deny:
        return Deny(rule for record in lock.collections.values() for rule in record.deny)

    before, after = denied_in(old), denied_in(new)
    if change := after.describe_loosening(before):
        yield Finding("high", _POLICY, "", "a followed policy is loosened:", change)
    if before.describe_loosening(after):
        yield Finding("low", _POLICY, "", "a followed lock denies more")


def _pattern_changes(old: Collection, new: Collection) -> Iterator[str]:
    for key, before, after in zip(old.patterns._fields, old.patterns, new.patterns, strict=True):
        if gained := sorted(after - before):
            yield f"{key} gains {short_list(gained, 10)}"
        if lost := sorted(before - after):
            yield f"{key} loses {short_list(lost, 10)}"


def _outside_member_findings(old: LockFile, new: LockFile) -> Iterator[Finding]:
    """Report each new member from a repository or registry that its collection did not use."""
    old_members, new_members = members_by_collection(old.skills), members_by_collection(new.skills)
    for name in sorted(old.collections.keys() & new.collections.keys()):
        source = old.collections[name].source
        if source != new.collections[name].source:
            continue
        known_repositories = {source.container}
        for entry in old_members[name].values():
            known_repositories.add(entry.source.container)

        for member, entry in new_members[name].items():
            if member in old.skills or source.path_to(entry.source) is not None:
                continue
            repository = entry.source.container
            if not repository or repository not in known_repositories:
                message = "a new member from outside its collection's sources:"
                yield Finding("high", CHANGED_SOURCE, member, message, str(entry.source))


def _describe_source(collection: Collection) -> str:
    parts = [str(collection.source)]
    if collection.plugin:
        parts.append(f"plugin {collection.plugin}")
    if collection.lock:
        parts.append(f"lock {collection.lock}")
    return ", ".join(parts)


def _describe_pin(collection: Collection) -> str:
    return collection.tag or collection.source.short_revision(collection.revision) or "(none)"
