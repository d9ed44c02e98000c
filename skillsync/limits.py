"""Limits on what a source may send: how large it may be, and how slowly it may arrive."""

import time

from skillsync.errors import ContentError, UnavailableError

KIB = 1024
MIB = 1024 * KIB

# An archive may hold much beside its skills, so its own limits only stop a bomb.
MAX_ARCHIVE = 1024 * MIB
MAX_ARCHIVE_UNPACKED = 2048 * MIB
MAX_ARCHIVE_ENTRIES = 250_000
MAX_ARCHIVE_LISTING = 32 * MIB  # a zip's central directory, or the names in a tar
ARCHIVE_RATIO_APPLIES_ABOVE = 128 * MIB
MAX_REGISTRY_ZIP = 10 * MIB  # Google's limit
MAX_RESPONSE = 64 * MIB
MAX_FRAMING = 2 * MIB  # of one response: its headers, trailers and chunk sizes
MAX_INDEX = 16 * MIB
MAX_LISTED = 50_000  # skills or revisions, in one index or listing
MAX_FILES = 10_000
MAX_UNPACKED = 500 * MIB
MAX_DEPTH = 8
MAX_FRONT_MATTER = 64 * KIB
MAX_IGNORE_FILE = 64 * KIB
MAX_IGNORE_FILES = 100  # more, or larger ones, are not read
MAX_PATCH = 64 * MIB  # also the limit on its binary data, once inflated
MAX_RATIO = 100
RATIO_APPLIES_ABOVE = MIB  # real skills hold small files that deflate at 189:1

MIN_BYTES_PER_SECOND = 1024
STALL_HINT = "check the network; SKILLSYNC_TIMEOUT gives a slow server more seconds"


class OversizeError(UnavailableError):
    """A source sent more than a limit allows, and the excess belongs to no single skill."""

    exit_code = 3
    code = "response-too-large"


class StallDetector:
    """Tells a stalled transfer from a slow one, for both HTTP and git.

    A transfer has stalled when it averages less than `MIN_BYTES_PER_SECOND` for `timeout` seconds.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self.restart()

    def restart(self) -> None:
        self._deadline = time.monotonic() + self._timeout
        self._bytes_due = MIN_BYTES_PER_SECOND * self._timeout

    def add(self, size: float) -> None:
        """Count bytes that arrived. Once enough have, the deadline starts again."""
        self._bytes_due -= size
        if self._bytes_due <= 0:
            self.restart()

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()


def check_totals(files: int, size: int = 0) -> None:
    if files > MAX_FILES:
        raise ContentError(f"holds more than {MAX_FILES:,} files", code="too-many-files")
    if size > MAX_UNPACKED:
        raise ContentError(f"unpacks to more than {MAX_UNPACKED // MIB} MiB", code="too-large")


def check_depth(path: str) -> None:
    if path.count("/") > MAX_DEPTH:
        raise ContentError(f"`{path}` is more than {MAX_DEPTH} folders deep", code="too-deep")


def check_archive_size(size: int, limit: int = MAX_ARCHIVE) -> None:
    if size > limit:
        raise _archive_too_large(f"is larger than {limit // MIB:,} MiB")


def check_archive_listing(entries: int, size: int = 0) -> None:
    if entries > MAX_ARCHIVE_ENTRIES:
        raise _archive_too_large(f"has more than {MAX_ARCHIVE_ENTRIES:,} entries")
    if size > MAX_ARCHIVE_LISTING:
        raise _archive_too_large(f"has more than {MAX_ARCHIVE_LISTING // MIB} MiB of names")


def check_archive_unpacked(packed: int, unpacked: int) -> None:
    """For all that has been inflated of one archive, whichever skills it belongs to."""
    if unpacked > MAX_ARCHIVE_UNPACKED:
        raise _archive_too_large(f"unpacks to more than {MAX_ARCHIVE_UNPACKED // MIB:,} MiB")
    if unpacked > ARCHIVE_RATIO_APPLIES_ABOVE:
        check_ratio("the archive", packed, unpacked)


def check_ratio(what: str, packed: int, unpacked: int) -> None:
    if unpacked > RATIO_APPLIES_ABOVE and unpacked > packed * MAX_RATIO:
        raise ContentError(
            f"{what} has a compression ratio above {MAX_RATIO}:1", code="compression-ratio"
        )


def _archive_too_large(problem: str) -> ContentError:
    return ContentError(
        f"the archive {problem}",
        hint="if you trust it, unpack it and add the skill's folder",
        code="archive-too-large",
    )
