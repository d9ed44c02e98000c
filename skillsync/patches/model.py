"""What a patch says."""

from typing import NamedTuple

from skillsync.errors import ContentError

FILE_MODE, EXECUTABLE_MODE = "100644", "100755"


class PatchError(ContentError):
    """A patch is malformed, or does not fit the files."""

    code = "bad-patch"


class MarkersError(ContentError):
    """Git could not merge two changes to the patch itself."""

    code = PatchError.code


class Hunk(NamedTuple):
    start: int  # how many lines of the old file come before it
    old: list[bytes]  # with their line ends
    new: list[bytes]


class Packed(NamedTuple):
    """A whole file, or a delta that makes one, deflated."""

    is_delta: bool
    size: int
    data: bytes


class Binary(NamedTuple):
    old_id: str  # git's name for the file that it applies to
    new_id: str
    forward: Packed
    backward: Packed | None


class Section(NamedTuple):
    """What happens to one file. With two different paths, it is renamed or copied."""

    old_path: str  # empty for a new file
    new_path: str  # empty for a deleted one
    was_executable: bool | None  # None where the patch does not say
    is_executable: bool | None
    change: list[Hunk] | Binary
    is_copy: bool = False
