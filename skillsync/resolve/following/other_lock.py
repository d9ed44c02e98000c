"""Reads another project's lock as the members of a collection.

It is untrusted. It can name folders of its own repository, and sources on the network: nothing
else on this machine. What it says of targets, kept paths and licences is left behind.
"""

import posixpath
from contextlib import suppress
from functools import cached_property, partial
from typing import TypeAlias

from skillsync.content.tree import digest
from skillsync.errors import ContentError, NotFoundError, SkillsyncError, UsageError, attempt
from skillsync.formats.collection import Collection
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.lockfile import parse_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST, parse_manifest
from skillsync.formats.toml_text import decode
from skillsync.limits import MIB
from skillsync.sources.client import Client
from skillsync.sources.source import LARGEST_BROWSED, Source, Want
from skillsync.workspace.workspace import as_written, usual_patch_label

Offered: TypeAlias = dict[str, Entry | SkillsyncError]


class OtherLock:
    """At the collection's pin."""

    def __init__(self, client: Client, collection: Collection) -> None:
        self._client = client
        self._collection = collection
        self._home = collection.source
        self._folder = posixpath.dirname(collection.lock)

    def read(self) -> Offered:
        """A folder of a repository is pinned at the collection's commit, and has no time yet."""
        entries = self._parse()
        return {name: attempt(partial(self._from_here, name, x)) for name, x in entries.items()}

    def _parse(self) -> Lock:
        path = self._collection.lock
        name, data = f"{path} of {self._home.label}", self._file(path)
        if data is None:
            hint = "`lock` is the path of a committed skills.lock, from the collection's `path`"
            raise NotFoundError(f"{self._home.label} has no {path}", hint=hint)
        try:
            if not data:
                raise UsageError(f"{name} is empty, or larger than {LARGEST_BROWSED // MIB} MiB")
            return parse_lock(decode(data, name, LARGEST_BROWSED), name).skills
        except SkillsyncError as error:
            hint = "that project must mend its lock, or this skillsync is too old for it"
            raise ContentError(error.message, hint=hint, code="bad-lock") from None

    def _from_here(self, name: str, theirs: Entry) -> Entry:
        entry = _bare(theirs)
        collection, source = self._collection, self._reachable(theirs.source)
        if theirs.source.local_path is not None:
            entry = entry._replace(
                source=source,
                requested=collection.requested,
                revision=collection.revision,
                tag=collection.tag,
            )
        if not theirs.patch:
            return entry
        if theirs.patch_from is None:
            place = self._below(self._find_patch(name, theirs.patch))
            return entry._replace(patch_from=Want(place, collection.revision))
        place, revision = theirs.patch_from  # that project follows a lock in its turn
        return entry._replace(
            patch_from=Want(self._reachable(place), revision or collection.revision)
        )

    def _reachable(self, source: Source) -> Source:
        if source.local_path is not None:
            return self._below(source.local_path)
        if not self._home.may_refer_to(source):
            raise _outside(source.origin)
        return source

    def _below(self, path: str) -> Source:
        with suppress(UsageError):
            source = self._home.below(posixpath.join(self._folder, path))
            if self._home.is_sibling(source) or self._home.path_to(source) is not None:
                return source
        raise _outside(path)

    def _find_patch(self, name: str, hash: str) -> str:
        """A lock has only its hash. The manifest may say where it is, and is asked nothing else."""

        def is_at(label: str) -> bool:
            data = self._file(posixpath.join(self._folder, label))
            return data is not None and digest(as_written(data)) == hash

        usual = usual_patch_label(name)
        if is_at(usual):
            return usual
        label = self._patches.get(name, usual)
        if is_at(label):
            return label
        raise ContentError(
            f"the patch that it is locked with is not at {label} of {self._home.label}",
            hint="that project must run `skillsync lock`, and commit its patches",
            code="bad-lock",
        )

    @cached_property
    def _patches(self) -> dict[str, str]:
        data = self._file(posixpath.join(self._folder, MANIFEST_FILE)) or b""
        try:
            return dict(parse_manifest(decode(data, MANIFEST_FILE, MAX_MANIFEST)).patches)
        except UsageError:
            return {}

    def _file(self, path: str) -> bytes | None:
        place = Want(self._home, self._collection.revision)
        found = dict(self._client.browse(place, [path])).get(path)
        return found if isinstance(found, bytes) else None


def is_offered_as(member: Entry, offered: Entry) -> bool:
    """Whether a member is what the other lock has, but for what its own project adds."""
    if is_own_folder(offered):
        # A folder of that repository is the same at any commit that has its content.
        offered = offered.at(member.version)
    if member.patch and not member.patch_from:
        return not offered.patch and member.has_the_pin_of(offered)
    return _bare(member)._replace(patch_from=None) == offered._replace(patch_from=None)


def is_own_folder(offered: Entry) -> bool:
    """Whether it is a `path` skill of the other project's repository, and so has no time yet."""
    return offered.source.has_history and not offered.published


def _bare(entry: Entry) -> Entry:
    """Without what a project adds to a pin."""
    return entry.without_settings().without_licence()._replace(collection="", listed_at="")


def _outside(place: str) -> ContentError:
    return ContentError(
        f"the other project has it from `{place}`, which is outside that project's repository",
        hint="`exclude` it; or that project must move it in, or take it from the network",
        code="bad-lock",
    )
