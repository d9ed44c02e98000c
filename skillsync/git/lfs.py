"""Downloads Git LFS objects with the git-lfs program.

It runs in a repository that holds only pointers that we wrote, so nothing that upstream committed
can configure it.
"""

import hashlib
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from skillsync.content.folder import discard
from skillsync.content.tree import Pointer
from skillsync.errors import ContentError, DigestError, SourceError, UnavailableError
from skillsync.git.command import GitFailed
from skillsync.git.mirror import REMOTE, Mirror, Setting
from skillsync.limits import MIB, OversizeError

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


def download_objects(
    mirror: Mirror, settings: Sequence[Setting], pointers: Collection[Pointer]
) -> dict[Pointer, bytes]:
    """Download each object and check it against its pointer. `settings` replace the user's."""
    if mirror.attempt("lfs", "version") is None:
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
        mirror.contact("lfs", "fetch", REMOTE, _BRANCH)
        return {pointer: _read_object(storage, pointer) for pointer in pointers}
    except OversizeError as error:  # it concerns these files, and not the whole repository
        message = f"Git LFS sends more than the pointers declare: {error.message}"
        raise ContentError(message, code="false-size") from None
    except GitFailed as failure:
        raise _explain_failure(failure, storage, pointers) from None
    finally:
        discard(storage)


def _is_safe(setting: Setting) -> bool:
    """Whether git-lfs may be given one of the user's settings.

    On a redirect to another host, it sends every header but `Authorization` there too.
    """
    section, _, name, value = setting
    if (section, name) == ("http", "extraheader"):
        return value.lower().startswith("authorization:")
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
