"""A history as input for `git fast-import`, which makes hundreds of commits in a moment."""

from collections.abc import Iterator, Sequence

from benchmarks.skills import Files

_FIRST_COMMIT_TIME = 1_767_225_600  # the start of 2026
_HOUR = 3600


def stream(branch: str, commits: Sequence[Files]) -> Iterator[bytes]:
    """Each commit writes its files over those of the one before."""
    for n, files in enumerate(commits):
        yield f"commit refs/heads/{branch}\n".encode()
        time = _FIRST_COMMIT_TIME + n * _HOUR
        yield f"committer Bench <bench@example.invalid> {time} +0000\n".encode()
        yield _data(b"Publish")
        for path, data in files.items():
            yield f"M 100644 inline {path}\n".encode()
            yield _data(data)


def _data(data: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(data), data)
