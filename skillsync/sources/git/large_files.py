"""The files that a repository keeps in Git LFS, and which server is asked for them."""

from collections.abc import Mapping
from functools import partial
from urllib.parse import urlsplit

from skillsync.content.limits import KIB, check_totals
from skillsync.content.pointers import Pointer, parse_pointer
from skillsync.errors import ContentError, SourceError, StalledError, UnavailableError, attempt
from skillsync.git.credentials import Setting, bind_credentials, last_value
from skillsync.git.lfs import download_objects
from skillsync.git.mirror import REMOTE, Mirror
from skillsync.git.origins import origin_of, without_secrets
from skillsync.sources.addresses import address_of
from skillsync.sources.git.connection import Connection
from skillsync.sources.git.snapshot import Snapshot
from skillsync.sources.values import LARGEST_BROWSED

_LONGEST_CONFIG = 64 * KIB


class LargeFiles:
    def __init__(self, connection: Connection, variables: Mapping[str, str]) -> None:
        self._variables = variables
        self._connection = connection
        self._stall: StalledError | None = None

    def resolve(self, snapshot: Snapshot, blobs: Mapping[str, bytes]) -> dict[str, bytes]:
        """The real bytes of those blobs that are pointers. Together, they have a skill's limit."""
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
        """As `Client.browse` reads a file."""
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
        named = _on_the_web(users_server or connection.first_url())
        home = connection.home if connection.home and not users_server else origin_of(named)
        settings = bind_credentials(settings, self._variables, named, home)

        declared = "" if users_server else _declared_server(snapshot, mirror)
        if declared and self._may_ask(declared, mirror):
            settings.append(Setting("remote", REMOTE, "lfsurl", declared))
            declared = ""
        try:
            return download_objects(mirror, settings, pointers)
        except StalledError as error:
            self._stall = error
            raise
        except SourceError as error:
            if declared and not isinstance(error, UnavailableError):
                shown = without_secrets(_on_the_web(declared))
                error.add_hint(
                    f"the repository's .lfsconfig names {shown}, which was not asked; "
                    "if you trust it, set `lfs.url` in your own git configuration"
                )
            raise

    def _may_ask(self, url: str, mirror: Mirror) -> bool:
        """A repository can choose a path on its own host, and no other host."""
        if not (url.startswith(("https://", "http://")) and address_of(url)):
            return False
        is_own_host = origin_of(_on_the_web(url)) == origin_of(_on_the_web(mirror.real_url()))
        return is_own_host and attempt(partial(self._connection.check_allowed, url)) is None


def _declared_server(snapshot: Snapshot, mirror: Mirror) -> str:
    text = dict(snapshot.browse([".lfsconfig"])).get(".lfsconfig")
    if not isinstance(text, bytes) or len(text) > _LONGEST_CONFIG:
        return ""
    file = mirror.cwd / "upstream-lfsconfig"
    file.write_bytes(text)
    for key in ("lfs.url", "remote.origin.lfsurl"):
        if url := mirror.attempt("config", "--file", str(file), "--no-includes", "--get", key):
            return url.decode(errors="replace").strip()
    return ""


def _on_the_web(url: str) -> str:
    """Where git-lfs looks for a repository that is reached by another protocol."""
    try:
        parts = urlsplit(url if "://" in url else f"ssh://{url.replace(':', '/', 1)}")
        if parts.scheme in ("https", "http"):
            origin_of(url)  # which refuses a bad port
            return url
        host = parts.hostname or "localhost"
        return f"https://{f'[{host}]' if ':' in host else host}{parts.path}"
    except ValueError:
        return "https://invalid"
