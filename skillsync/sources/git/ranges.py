"""Answers requests for a range of versions from one repository's tags."""

import posixpath

from skillsync.errors import NotFoundError, some
from skillsync.sources.git.history import History
from skillsync.sources.git.refs import range_in
from skillsync.sources.git.releases import Release, Releases, parse_release
from skillsync.sources.source import Pin, Source
from skillsync.sources.values import Version

_STABLE = "*"


class Ranges:
    def __init__(self, history: History) -> None:
        self._history = history
        self._tags = {tag: Version(x, is_sealed=True, tag=tag) for tag, x in history.tags().items()}
        self._releases = Releases(self._tags)

    def versions(self, name: str, source: Source, range: str) -> list[Version]:
        """Highest first."""
        names = _names(name, source)
        if found := self._releases.within(range, names):
            return [self._tags[release.tag] for release in found]
        if known := [release.tag for release in self._releases.within(_STABLE, names)]:
            hint = f"its releases are {some(known)}"
        elif other := self._releases.first_named():
            hint = f"a tag such as {other.tag} counts only for a key or folder `{other.name}`"
        else:
            hint = "a range needs tags such as v1.2.3 or NAME@1.2.3; without them, give a ref"
        raise NotFoundError(f"{self._history.url} has no tag in the range {range}", hint=hint)

    def later_release(self, name: str, pin: Pin) -> str:
        """Nothing for a pin that follows a branch, or whose version no tag tells."""
        range = range_in(pin.requested)
        full_name = None if range else self._history.full_name(pin.requested)
        if full_name and not full_name.startswith("refs/tags/"):
            return ""
        pinned = parse_release(pin.version.tag or pin.requested.removeprefix("refs/tags/"))
        names = {*_names(name, pin.source), *([pinned.name] if pinned else [])}
        stable = self._releases.within(_STABLE, names)
        pinned = pinned or self._release_at(pin.version.revision, stable)
        if not (stable and pinned and stable[0].is_after(pinned)):
            return ""
        return "" if range and stable[0].satisfies(range) else stable[0].tag

    def _release_at(self, commit: str, releases: list[Release]) -> Release | None:
        return next((x for x in releases if self._tags[x.tag].revision == commit), None)


def _names(name: str, source: Source) -> tuple[str, str]:
    """What a tag may call a skill: its key, or the last part of its path or repository."""
    return name, posixpath.basename(source.label).removesuffix(".git")
