"""When a repository's versions were made, by the committers' own clocks."""

from skillsync.sources.git.remote import Remote
from skillsync.sources.values import Version


class Timelines:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._branches: dict[Version, list[Version]] = {}

    def of(self, versions: list[Version]) -> list[Version]:
        """A branch has had each of its first parents for a tip. A tag or commit has no past."""
        best, history = versions[0], self._remote.history
        full_name = history.full_name(best.name) if best.name else None
        is_a_branch = full_name is not None and not full_name.startswith("refs/tags/")
        if not (is_a_branch and history.reaches(best.revision)):
            return [version._replace(published=self._time_of(version)) for version in versions]
        if best not in self._branches:
            commits = history.first_parents(best.revision)
            self._branches[best] = [
                best._replace(revision=x, published=history.time_of(x)) for x in commits
            ]
        return self._branches[best]

    def _time_of(self, version: Version) -> str:
        if version.tag and self._remote.history.reaches(version.revision):
            return self._remote.history.time_of(version.revision)
        with self._remote.reading():
            return self._remote.snapshot(version.revision).published
