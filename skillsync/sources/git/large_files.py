"""Downloads the files that a repository keeps in Git LFS, and chooses the server for them.

git-lfs runs in a repository that holds only pointers that we wrote, so nothing that upstream
committed can configure it.
"""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from skillsync.content.folder import discard
from skillsync.content.tree import Pointer, parse_pointer
from skillsync.errors import (
    ContentError,
    DigestError,
    SourceError,
    StalledError,
    UnavailableError,
    attempt,
)
from skillsync.git.command import GitFailed
from skillsync.git.mirror import (
    REMOTE,
    Mirror,
    Setting,
    bind_credentials,
    last_value,
    origin_of,
    without_secrets,
)
from skillsync.limits import KIB, MIB, OversizeError, check_totals
from skillsync.sources.addresses import address_of
from skillsync.sources.git.connection import Connection
from skillsync.sources.git.snapshot import Snapshot
from skillsync.sources.source import MAX_BROWSED_SIZE

_MAX_CONFIG_SIZE = 64 * KIB

_BRANCH = "refs/heads/pointers"
_OUR_SETTINGS = (
    Setting("lfs", "", "fetchrecentalways", "false"),
    Setting("lfs", "", "activitytimeout", "0"),  # the mirror watches for a stall
    Setting("lfs", "transfer", "maxretries", "2"),
)
_PER_CLONE_SETTINGS = ("storage", "fetchinclude", "fetchexclude")
_SECRETS_IN_A_URL = r"(?<=://)[^/\s]*@|\?[^\s\"']+"


class NoGitLfsError(UnavailableError):
    """git-lfs is missing. That is not the skill's fault, so a collection must not skip it."""

    exit_code = 3
    code = "needs-git-lfs"


class LargeFiles:
    """Downloads one repository's LFS files. After a stalled download it makes no more."""

    def __init__(self, connection: Connection, variables: Mapping[str, str]) -> None:
        self._variables = variables
        self._connection = connection
        self._stall: StalledError | None = None

    def resolve(self, snapshot: Snapshot, blobs: Mapping[str, bytes]) -> dict[str, bytes]:
        """Download the content of each blob that is an LFS pointer.

        All the blobs together must be within the size limit of one skill.
        """
        pointers: dict[str, Pointer] = {}
        size = 0
        for key, data in blobs.items():
            pointer = parse_pointer(data)
            size += pointer.size if pointer else len(data)
            if pointer and pointer.has_extensions:
                message = f"`{key}` needs an extension of Git LFS, and skillsync runs none"
                raise ContentError(message, code="lfs-pointer")
            if pointer:
                pointers[key] = pointer
        check_totals(0, size)
        objects = self._download(snapshot, set(pointers.values())) if pointers else {}
        return {key: objects[pointer] for key, pointer in pointers.items()}

    def browse(self, snapshot: Snapshot, path: str, blob: bytes) -> bytes:
        """Return a file's content for `Client.browse`, downloading it if it is a pointer."""
        pointer = parse_pointer(blob)
        if pointer is None:
            return blob
        return (
            b"" if pointer.size > MAX_BROWSED_SIZE else self.resolve(snapshot, {path: blob})[path]
        )

    def _download(self, snapshot: Snapshot, pointers: set[Pointer]) -> dict[Pointer, bytes]:
        if self._stall:
            raise self._stall
        connection = self._connection
        mirror = connection.mirror("lfs")
        settings = mirror.users_settings()
        mirror.move_to(connection.current_url)
        # Credentials stay with the server that the user named, wherever it sends git-lfs.
        users_server = last_value(settings, "lfs", "url")
        trusted_url = _web_url(users_server or connection.first_url())
        trusted_origin = origin_of(trusted_url)
        if connection.credential_origin and not users_server:
            trusted_origin = connection.credential_origin
        settings = bind_credentials(settings, self._variables, trusted_url, trusted_origin)

        declared = "" if users_server else _declared_server(snapshot, mirror)
        is_declared_used = bool(declared) and self._may_contact(declared, mirror)
        if is_declared_used:
            settings.append(Setting("remote", REMOTE, "lfsurl", declared))
        try:
            return download_objects(mirror, settings, pointers)
        except StalledError as error:
            self._stall = error
            raise
        except SourceError as error:
            if declared and not is_declared_used and not isinstance(error, UnavailableError):
                shown = without_secrets(_web_url(declared))
                error.add_hint(
                    f"the repository's .lfsconfig names {shown}, which was not asked; "
                    "if you trust it, set `lfs.url` in your own git configuration"
                )
            raise

    def _may_contact(self, url: str, mirror: Mirror) -> bool:
        """Whether to use the server in .lfsconfig. It must be on the repository's own host."""
        if not (url.startswith(("https://", "http://")) and address_of(url)):
            return False
        is_own_host = origin_of(_web_url(url)) == origin_of(_web_url(mirror.real_url()))
        return is_own_host and attempt(partial(self._connection.check_allowed, url)) is None


def download_objects(
    mirror: Mirror, settings: Sequence[Setting], pointers: Collection[Pointer]
) -> dict[Pointer, bytes]:
    """Download each object and check it against its pointer. `settings` replace the user's."""
    if mirror.try_run("lfs", "version") is None:
        raise NoGitLfsError(
            "it has files in Git LFS, and git-lfs is not installed",
            hint="install git-lfs (https://git-lfs.com) and put it on PATH",
        )
    mirror.replace_settings([*filter(_is_safe, settings), *_OUR_SETTINGS], "Git LFS")
    mirror.run("fast-import", "--quiet", "--force", stdin=_fast_import_commit(pointers))
    storage = mirror.cwd / "lfs"
    declared = sum(pointer.size for pointer in pointers)
    # A file that is being moved into place can be counted twice.
    mirror.download = mirror.download._replace(folder=storage, max_size=2 * declared + MIB)
    try:
        storage.mkdir(exist_ok=True)
        mirror.run_remote("lfs", "fetch", REMOTE, _BRANCH)
        return {pointer: _read_object(storage, pointer) for pointer in pointers}
    except OversizeError as error:  # it concerns these files, and not the whole repository
        message = f"Git LFS sends more than the pointers declare: {error.message}"
        raise ContentError(message, code="false-size") from None
    except GitFailed as failure:
        raise _explain_failure(failure, storage, pointers) from None
    finally:
        discard(storage)


def _declared_server(snapshot: Snapshot, mirror: Mirror) -> str:
    """Return the LFS server in the commit's .lfsconfig, or "" if there is none."""
    text = dict(snapshot.browse([".lfsconfig"])).get(".lfsconfig")
    if not isinstance(text, bytes) or len(text) > _MAX_CONFIG_SIZE:
        return ""
    file = mirror.cwd / "upstream-lfsconfig"
    file.write_bytes(text)
    for key in ("lfs.url", "remote.origin.lfsurl"):
        if url := mirror.try_run("config", "--file", str(file), "--no-includes", "--get", key):
            return url.decode(errors="replace").strip()
    return ""


def _web_url(url: str) -> str:
    """Return the HTTP(S) URL at which git-lfs looks for a repository, whatever its protocol."""
    try:
        parts = urlsplit(url if "://" in url else f"ssh://{url.replace(':', '/', 1)}")
        if parts.scheme in ("https", "http"):
            origin_of(url)  # raises ValueError for a bad port
            return url
        host = parts.hostname or "localhost"
        if ":" in host:  # an IPv6 address
            host = f"[{host}]"
        return f"https://{host}{parts.path}"
    except ValueError:
        return "https://invalid"


def _is_safe(setting: Setting) -> bool:
    """Whether git-lfs may be given one of the user's settings.

    On a redirect to another host, it sends every header but `Authorization` there too.
    """
    section, _, name, value = setting
    if (section, name) == ("http", "extraheader"):
        return not value or value.lower().startswith("authorization:")  # "" exempts its scope
    if (section, name) == ("http", "cookiefile"):
        return False
    return not (section == "lfs" and name in _PER_CLONE_SETTINGS)


def _fast_import_commit(pointers: Collection[Pointer]) -> bytes:
    """Return the input for `git fast-import` that commits the pointers."""
    parts = [f"commit {_BRANCH}\ncommitter skillsync <> 0 +0000\ndata 0\n".encode()]
    for number, pointer in enumerate(pointers):
        text = pointer.render()
        parts.append(f"M 100644 inline {number}\ndata {len(text)}\n".encode() + text)
    return b"".join(parts)


def _read_object(storage: Path, pointer: Pointer) -> bytes:
    oid = pointer.oid
    file = storage / "objects" / oid[:2] / oid[2:4] / oid
    if pointer.size and not file.is_file():
        raise SourceError(f"Git LFS did not deliver the object {oid}")
    data = file.read_bytes() if pointer.size else b""
    if (hashlib.sha256(data).hexdigest(), len(data)) != (oid, pointer.size):
        raise _mismatch_error(pointer)
    return data


def _explain_failure(
    failure: GitFailed, storage: Path, pointers: Collection[Pointer]
) -> ContentError | SourceError:
    for pointer in pointers:
        rejected = storage / "incomplete" / f"{pointer.oid}.part"
        if rejected.is_file() and rejected.stat().st_size >= pointer.size:
            return _mismatch_error(pointer)
    return SourceError(
        "its files in Git LFS cannot be downloaded",
        details=[re.sub(_SECRETS_IN_A_URL, "", line) for line in failure.details],
    )


def _mismatch_error(pointer: Pointer) -> DigestError:
    return DigestError(
        "a file from Git LFS does not match its pointer",
        details=[f"expected  sha256:{pointer.oid}, {pointer.size:,} bytes"],
        hint="try again; if it persists, tell the skill's publisher",
    )
