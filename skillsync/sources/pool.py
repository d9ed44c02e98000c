"""The clients of one run: many skills in, one result for each out, all origins side by side."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from skillsync.errors import SkillsyncError, SourceError, attempt, some
from skillsync.git.clones import Clones
from skillsync.interrupts import interrupts
from skillsync.parallel import WhenIdle, as_ready
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import Client, Fetched, Results
from skillsync.sources.kinds import kind_of
from skillsync.sources.source import Guard, Pin, Source, Version, Want

T = TypeVar("T")
Ask = TypeVar("Ask", Want, Pin)

_PATIENCE = 5  # seconds before we say whom we wait for


class Sources(ExitStack):
    """Keeps connections and fetched repositories until it is closed."""

    def __init__(
        self, root: Path, settings: Settings, reporter: Reporter, guard: Guard | None = None
    ) -> None:
        super().__init__()
        self.root = root
        self.clones = Clones(settings, reporter)
        self._settings = settings
        self._reporter = reporter
        self._guard = guard or Guard()
        self._clients: dict[tuple[str, str], Client] = {}

    def __exit__(self, *details: Any) -> bool | None:
        with interrupts.held():
            return super().__exit__(*details)

    def versions(self, wants: Mapping[str, Want]) -> Results[list[Version]]:
        return self._ask(wants, lambda client, group: client.versions(group))

    def timelines(self, wants: Mapping[str, Want]) -> Results[list[Version]]:
        return self._ask(wants, lambda client, group: client.timelines(group))

    def fetch(self, pins: Mapping[str, Pin]) -> Results[Fetched]:
        return self._ask(pins, lambda client, group: client.fetch(group))

    def prove(self, pins: Mapping[str, Pin]) -> Iterator[SkillsyncError]:
        def prove_group(client: Client, group: Mapping[str, Pin]) -> Results[SkillsyncError]:
            return ((error.skills[0], error) for error in client.prove(group))

        failures: Results[SkillsyncError] = self._ask(pins, prove_group)
        return (error.about(name) for name, error in failures)

    def visit(self, places: Mapping[str, Want], look: Callable[[Client, str], T]) -> Results[T]:
        """Call `look` with the client and the key of each place."""

        def visit_group(client: Client, group: Mapping[str, Want]) -> Results[T]:
            return ((key, attempt(partial(look, client, key))) for key in group)

        return self._ask(places, visit_group)

    @contextmanager
    def progress(self, verb: str, asks: Mapping[str, Ask]) -> Iterator[Callable[[str], None]]:
        """Like `Reporter.progress`, but counting only the skills that need the network."""
        remote = {name for name, ask in asks.items() if ask.source.local_path is None}
        if self._settings.offline or not remote:
            yield lambda name: None
            return
        with self._reporter.progress(verb, len(remote)) as advance:
            yield lambda name: advance(name) if name in remote else None

    def _ask(
        self, asks: Mapping[str, Ask], call: Callable[[Client, Mapping[str, Ask]], Results[T]]
    ) -> Results[T]:
        groups: dict[tuple[str, str], dict[str, Ask]] = {}
        for name, ask in asks.items():
            if refusal := attempt(partial(self._guard.check, ask.source)):
                yield name, refusal
            else:
                groups.setdefault((ask.source.kind, ask.source.origin), {})[name] = ask

        jobs = []
        for group in groups.values():
            source = next(iter(group.values())).source
            if source.local_path is not None:  # here, so that one skill is in memory at a time
                yield from call(self._client(source), group)
            elif self._settings.offline:
                yield from ((name, _offline(ask)) for name, ask in group.items())
            else:
                jobs.append((source.origin, partial(call, self._client(source), group)))
        if jobs:
            yield from self._side_by_side(jobs)

    def _side_by_side(self, jobs: Iterable[tuple[str, Callable[[], Iterable[T]]]]) -> Iterator[T]:
        at_work: set[str] = set()
        mentioned: set[str] = set()

        def run(origin: str, job: Callable[[], Iterable[T]]) -> Iterator[T]:
            at_work.add(origin)
            yield from job()
            at_work.discard(origin)

        def mention_the_slow() -> None:
            if slow := at_work - mentioned:
                mentioned.update(slow)
                self._reporter.waiting(some(sorted(slow)))

        when_idle = WhenIdle(min(_PATIENCE, self._settings.timeout / 2), mention_the_slow)
        return as_ready([partial(run, origin, job) for origin, job in jobs], when_idle)

    def _client(self, source: Source) -> Client:
        key = source.kind, source.origin
        if key not in self._clients:
            kind = kind_of(source)
            client = kind.connect(
                source.origin, self.root, self._settings, self._reporter, self._guard
            )
            self.callback(client.close)
            self._clients[key] = client
        return self._clients[key]


def _offline(ask: Want | Pin) -> SourceError:
    is_locked = isinstance(ask, Pin) and ask.is_locked
    problem = "it is not in the cache" if is_locked else "it is not locked yet"
    return SourceError(problem, hint="run once without --offline")
