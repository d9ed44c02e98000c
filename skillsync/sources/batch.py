"""The seam between a project and its sources: many skills in, one result for each out."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from skillsync.content.folder import discard
from skillsync.content.tree import Tree
from skillsync.errors import SkillsyncError, SourceError
from skillsync.parallel import as_ready
from skillsync.reporter import Reporter
from skillsync.sources.path.files import read_local
from skillsync.sources.spec import (
    Fetched,
    GitPin,
    GitSource,
    PathSource,
    Pin,
    Registry,
    Want,
)

if TYPE_CHECKING:  # each kind of source is imported only when a skill needs it
    from skillsync.sources.git.remote import Remote
    from skillsync.sources.registry.api import RegistryApi
    from skillsync.sources.registry.transport import Transport

T = TypeVar("T")
Results: TypeAlias = Iterator[tuple[str, T | SkillsyncError]]


class Sources(ExitStack):
    """Keeps connections and fetched repositories until it is closed."""

    def __init__(
        self, root: Path, reporter: Reporter, *, endpoint: str | None = None, offline: bool = False
    ) -> None:
        super().__init__()
        self._root = root
        self._reporter = reporter
        self._endpoint = endpoint
        self._offline = offline
        self._apis: dict[Registry, RegistryApi] = {}
        self._remotes: dict[str, Remote] = {}
        self._down: dict[Registry, SkillsyncError] = {}

    def resolve(self, wants: Mapping[str, Want]) -> Results[Fetched]:
        """What each want means today."""
        lost = {}
        for name, result in self._read(wants, "Resolving"):
            if isinstance(result, SkillsyncError) and result.code == "no-such-path":
                lost[name] = result
            else:
                yield name, result
        for name, error in lost.items():
            from skillsync.sources.git.skills import moved

            source, ref = wants[name]
            assert isinstance(source, GitSource)
            yield name, moved(self.remote(source.url).snapshot(ref), name, source.path, error)

    def fetch(self, pins: Mapping[str, Pin]) -> Results[Fetched]:
        """What each source holds under its pin. The caller compares that with the lock."""
        return self._read(pins, "Fetching")

    def prefetch(self, refs: Iterable[tuple[GitSource, str]], *, for_discovery: bool) -> None:
        """Fetch repositories side by side, for a caller that will search them one at a time."""

        def warm(remote: "Remote", wanted: set[tuple[str, str]]) -> Iterator[None]:
            with suppress(SkillsyncError):  # the caller meets it again, and reports it
                for ref, path in wanted:
                    snapshot = remote.snapshot(ref)
                    if for_discovery:
                        snapshot.skill_names(path)
            yield

        by_url: dict[str, set[tuple[str, str]]] = {}
        for source, ref in refs:
            by_url.setdefault(source.url, set()).add((ref, source.path))
        if len(by_url) > 1:
            list(as_ready([partial(warm, self.remote(url), x) for url, x in by_url.items()]))

    def prove_commits(self, pins: Mapping[str, GitPin]) -> Iterator[SkillsyncError]:
        """An error for each pin that its repository's branches and tags do not lead to."""
        from skillsync.sources.git.proof import prove_commits

        by_url: dict[str, dict[str, GitPin]] = {}
        for name, pin in pins.items():
            by_url.setdefault(pin.url, {})[name] = pin
        return as_ready(
            partial(prove_commits, self.remote(url), group, self._reporter)
            for url, group in by_url.items()
        )

    def is_ref_name(self, url: str, ref: str) -> bool:
        """Whether the repository has a branch or tag of this name."""
        if self._offline:
            raise SourceError("its source cannot be asked", hint="run once without --offline")
        return self.remote(url).full_name(ref) is not None

    def is_abbreviation(self, url: str, ref: str) -> bool:
        """Whether the repository knows `ref` as the start of a commit id, and not as a name."""
        return not self.is_ref_name(url, ref) and bool(self.remote(url).commits_starting_with(ref))

    def registry(self, registry: Registry) -> "RegistryApi":
        from skillsync.sources.registry.services import connect

        if registry not in self._apis:
            self._apis[registry] = connect(registry, self._transport)
        return self._apis[registry]

    def remote(self, url: str) -> "Remote":
        from skillsync.sources.git.remote import Remote

        if url not in self._remotes:
            remote = Remote(url, self._scratch / str(len(self._remotes)), self._reporter)
            self.callback(remote.stop)
            self._remotes[url] = remote
        return self._remotes[url]

    def _read(self, asks: Mapping[str, Want | Pin], verb: str) -> Results[Fetched]:
        jobs: list[Callable[[], Iterable[tuple[str, Fetched | SkillsyncError]]]] = []
        repositories: dict[str, dict[str, Want | Pin]] = {}
        total = 0
        for name, ask in asks.items():
            source = ask.source
            if isinstance(source, PathSource):
                yield name, _attempt(partial(self._read_local, source))
                continue
            if self._offline:
                problem = "is not in the cache" if isinstance(ask, Pin) else "is not locked yet"
                yield name, SourceError(problem, hint="run once without --offline")
                continue
            total += 1
            if isinstance(source, GitSource):
                repositories.setdefault(source.url, {})[name] = ask
                continue
            api = self.registry(source.registry)
            if isinstance(ask, Pin):
                read = partial(api.fetch, source.id, ask.revision, ask.archive)
            else:
                read = partial(api.resolve, source.id, ask.requested)
            jobs.append(partial(self._read_registry, name, source.registry, read))
        # Repositories take longest, so they start first.
        jobs[:0] = [partial(_read_git, self.remote(url), x) for url, x in repositories.items()]
        if total:
            with self._reporter.progress(verb, total) as advance:
                for name, result in as_ready(jobs):
                    advance(name)
                    yield name, result

    def _read_local(self, source: PathSource) -> Fetched:
        return Fetched(Tree.check(read_local(self._root, source)))

    def _read_registry(
        self, name: str, registry: Registry, call: Callable[[], Fetched]
    ) -> Results[Fetched]:
        # A registry that is down for one skill is down for all: do not wait for it again.
        result = self._down[registry] if registry in self._down else _attempt(call)
        if isinstance(result, SkillsyncError) and result.code == "unavailable":
            self._down[registry] = result
        yield name, result

    @cached_property
    def _transport(self) -> "Transport":
        from skillsync.settings import Settings
        from skillsync.sources.registry.endpoint import choose_endpoint
        from skillsync.sources.registry.transport import Transport

        settings = Settings.from_environment().with_flags(endpoint=self._endpoint)
        endpoint = choose_endpoint(settings.endpoint, settings.emulator_host)
        transport = Transport(endpoint, self._reporter, settings.timeout)
        self.callback(transport.close)
        return transport

    @cached_property
    def _scratch(self) -> Path:
        import tempfile

        folder = Path(tempfile.mkdtemp(prefix="skillsync-git-"))
        self.callback(discard, folder)
        return folder


def _attempt(call: Callable[[], T]) -> T | SkillsyncError:
    try:
        return call()
    except SkillsyncError as error:
        return error.about()  # a copy has no traceback, which would keep a download in memory


def _read_git(remote: "Remote", asks: Mapping[str, Want | Pin]) -> Results[Fetched]:
    from skillsync.sources.git.skills import Ask, read_skills

    def convert(ask: Want | Pin) -> Ask:
        assert isinstance(ask.source, GitSource)
        return Ask(ask[1], ask.source.path, pinned=isinstance(ask, Pin))

    return read_skills(remote, {name: convert(ask) for name, ask in asks.items()})
