"""Downloads the files that a repository keeps in Git LFS, and chooses the server for them."""

from collections.abc import Mapping
from functools import partial
from urllib.parse import urlsplit

from skillsync.content.tree import Pointer, parse_pointer
from skillsync.errors import (
    ContentError,
    SourceError,
    StalledError,
    UnavailableError,
    attempt,
)
from skillsync.git.lfs import download_objects
from skillsync.git.mirror import (
    REMOTE,
    Mirror,
    Setting,
    bind_credentials,
    last_value,
    origin_of,
    without_secrets,
)
from skillsync.limits import KIB, check_totals
from skillsync.sources.addresses import address_of
from skillsync.sources.git.remote import Connection
from skillsync.sources.git.snapshot import Snapshot
from skillsync.sources.source import LARGEST_BROWSED

_MAX_CONFIG_SIZE = 64 * KIB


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
        return b"" if pointer.size > LARGEST_BROWSED else self.resolve(snapshot, {path: blob})[path]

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


def _declared_server(snapshot: Snapshot, mirror: Mirror) -> str:
    """Return the LFS server in the commit's .lfsconfig, or "" if there is none."""
    text = dict(snapshot.browse([".lfsconfig"])).get(".lfsconfig")
    if not isinstance(text, bytes) or len(text) > _MAX_CONFIG_SIZE:
        return ""
    file = mirror.cwd / "upstream-lfsconfig"
    file.write_bytes(text)
    for key in ("lfs.url", "remote.origin.lfsurl"):
        if url := mirror.attempt("config", "--file", str(file), "--no-includes", "--get", key):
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
