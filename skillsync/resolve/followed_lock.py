"""Reads another project's lock as the members of a collection.

That lock is untrusted. It can name folders of its own repository, and sources on the network, but
nothing else on this machine. Its licences and overrides are ignored, except that what it has
disabled or denied is withdrawn. Its approvals count for the members.
"""

import posixpath
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial

from skillsync.content.tree import digest
from skillsync.errors import ContentError, NotFoundError, SkillsyncError, UsageError, attempt
from skillsync.formats import toml_text
from skillsync.formats.approvals import APPROVALS_FILE, MAX_APPROVALS, Approval, parse_approvals
from skillsync.formats.collection import Collection
from skillsync.formats.deny import DenyList, DenyRule, address_to_deny, read_deny_rules
from skillsync.formats.entry import LockEntry, locked_pin
from skillsync.formats.lockfile import LockFile, parse_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST, parse_manifest
from skillsync.formats.toml_text import decode
from skillsync.limits import MIB
from skillsync.sources.client import Client
from skillsync.sources.source import MAX_BROWSED_SIZE, Request, Source
from skillsync.workspace.workspace import default_patch_label, normalise_patch


class FollowedLock:
    """Another project's lock, at the pin of the collection that follows it."""

    def __init__(self, client: Client, collection: Collection) -> None:
        self._client = client
        self._collection = collection
        self._project = collection.source
        self._folder = posixpath.dirname(collection.lock)

    def read(self) -> tuple[dict[str, LockEntry | SkillsyncError], tuple[DenyRule, ...]]:
        """The entries as members, and that project's deny rules with those that it follows.

        A folder of the repository is pinned at its commit, undated.
        """
        lock = self.lock
        rules = list(self._read_deny_rules())
        for _, collection in sorted(lock.collections.items()):
            rules += collection.deny
        denied = DenyList(rules)

        entries: dict[str, LockEntry | SkillsyncError] = {}
        for name, theirs in lock.without_editable().skills.items():
            member = attempt(partial(self._as_member, name, theirs))
            is_withdrawn = not theirs.is_enabled or denied.find(theirs) is not None
            if isinstance(member, LockEntry):
                entries[name] = member._replace(is_withdrawn=is_withdrawn)
            elif not is_withdrawn:
                entries[name] = member
        return entries, tuple(dict.fromkeys(filter(None, map(self._as_own_rule, rules))))

    def read_approvals(
        self, entries: Mapping[str, LockEntry | SkillsyncError]
    ) -> tuple[Approval, ...]:
        """That project's approvals of the members among `entries`, with those that it follows.

        Raises `UsageError` if its file cannot be understood.
        """
        name, commit = f"{APPROVALS_FILE} of {self._project.label}", self._collection.revision
        data = self._file(posixpath.join(self._folder, APPROVALS_FILE)) or b""
        approvals = list(parse_approvals(decode(data, name, MAX_APPROVALS), name))
        if commit:  # a folder's lock can change in the very pull request that it would approve
            approvals += self.lock.followed_approvals().values()

        found = []
        for approval in approvals:
            entry = entries.get(approval.name)
            if isinstance(entry, LockEntry) and entry.listing.content_and_modes == approval.hash:
                found.append(Approval(approval.name, approval.hash, approval.who, commit=commit))
        return tuple(found)

    @cached_property
    def lock(self) -> LockFile:
        """The lock as that project has it."""
        path = self._collection.lock
        name, data = f"{path} of {self._project.label}", self._file(path)
        if data is None:
            hint = "`lock` is the path of a committed skills.lock, from the collection's `path`"
            raise NotFoundError(f"{self._project.label} has no {path}", hint=hint)
        try:
            if not data:
                raise UsageError(f"{name} is empty, or larger than {MAX_BROWSED_SIZE // MIB} MiB")
            return parse_lock(decode(data, name, MAX_BROWSED_SIZE), name)
        except SkillsyncError as error:
            raise _unreadable(error, "lock") from None

    def _read_deny_rules(self) -> tuple[DenyRule, ...]:
        """Only `deny` is read, so that the manifest may have keys that this release lacks."""
        name, data = f"{MANIFEST_FILE} of {self._project.label}", self._manifest
        try:
            tables = toml_text.parse(decode(data, name, MAX_MANIFEST), name, "")
            policy = toml_text.table(tables.get("policy", {}), f"the policy in {name}")
            return read_deny_rules(policy.get("deny", []))
        except UsageError as error:
            raise _unreadable(error, "manifest, which may deny skills") from None

    def _as_own_rule(self, rule: DenyRule) -> DenyRule | None:
        """A folder of that project has another address here."""
        if not rule.source.startswith("path:"):
            return rule
        with suppress(ContentError):
            folder = self._below(rule.source.removeprefix("path:"))
            return rule._replace(source=address_to_deny(folder))
        return None

    def _as_member(self, name: str, theirs: LockEntry) -> LockEntry:
        collection, source = self._collection, self._reachable(theirs.source)
        entry = LockEntry(theirs.pin, theirs.upstream, theirs.content)
        if theirs.source.local_path is not None:
            entry = entry._replace(
                pin=locked_pin(Request(source, collection.requested), collection.version)
            )
        if not theirs.patch:
            return entry
        if theirs.content.patch_from is None:
            place, revision = self._below(self._find_patch(name, theirs.patch)), ""
        else:  # that project follows a lock in its turn
            place, revision = theirs.content.patch_from
            place = self._reachable(place)
        patch_from = Request(place, revision or collection.revision)
        return entry._replace(content=entry.content._replace(patch_from=patch_from))

    def _reachable(self, source: Source) -> Source:
        if source.local_path is not None:
            return self._below(source.local_path)
        if not self._project.may_refer_to(source):
            raise _outside(source.origin)
        return source

    def _below(self, path: str) -> Source:
        with suppress(UsageError):
            source = self._project.below(posixpath.join(self._folder, path))
            if self._project.is_sibling(source) or self._project.path_to(source) is not None:
                return source
        raise _outside(path)

    def _find_patch(self, name: str, patch_hash: str) -> str:
        """Find a patch by its hash: at the default path, or where that project's manifest says."""

        def is_at(label: str) -> bool:
            data = self._file(posixpath.join(self._folder, label))
            return data is not None and digest(normalise_patch(data, patch_hash)) == patch_hash

        usual = default_patch_label(name)
        if is_at(usual):
            return usual
        label = self._patches.get(name, usual)
        if is_at(label):
            return label
        raise ContentError(
            f"the patch that it is locked with is not at {label} of {self._project.label}",
            hint="that project must run `skillsync lock`, and commit its patches",
            code="bad-lock",
        )

    @cached_property
    def _patches(self) -> dict[str, str]:
        try:
            return dict(parse_manifest(decode(self._manifest, MANIFEST_FILE, MAX_MANIFEST)).patches)
        except UsageError:
            return {}

    @cached_property
    def _manifest(self) -> bytes:
        return self._file(posixpath.join(self._folder, MANIFEST_FILE)) or b""

    def _file(self, path: str) -> bytes | None:
        place = Request(self._project, self._collection.revision)
        found = dict(self._client.browse(place, [path])).get(path)
        return found if isinstance(found, bytes) else None


def is_offered_as(member: LockEntry, offered: LockEntry) -> bool:
    """Whether a member is what the followed lock has, apart from this project's overrides."""
    if is_undated(offered):
        # A folder of that repository is the same at any commit that has its content.
        offered = offered.with_version(member.version)
    if not member.has_the_pin_of(offered):
        return False
    if member.patch and not member.content.patch_from:
        return not offered.patch
    return member.content._replace(patch_from=None) == offered.content._replace(patch_from=None)


def is_undated(offered: LockEntry) -> bool:
    """Whether it is a folder of that project's repository, for which its lock has no time."""
    return offered.source.has_history and not offered.version.published


def _unreadable(error: SkillsyncError, file: str) -> ContentError:
    hint = f"that project must fix its {file}, or this skillsync is too old for it"
    return ContentError(error.message, hint=hint, code="bad-lock")


def _outside(place: str) -> ContentError:
    return ContentError(
        f"the other project has it from `{place}`, which is outside that project's repository",
        hint="`exclude` it; or that project must move it in, or take it from the network",
        code="bad-lock",
    )
