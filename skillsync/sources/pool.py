"""The clients of one run: one for each origin, with the origins contacted in parallel."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from skillsync.errors import SkillsyncError, SourceError, attempt, short_list
from skillsync.git.clones import Clones
from skillsync.interrupts import interrupts
from skillsync.parallel import WhenIdle, as_ready
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import Client, Fetched, OldPin, Results
from skillsync.sources.kinds import connect
from skillsync.sources.source import Guard, Pin, Request, Source, Version

T = TypeVar("T")
R = TypeVar("R", Request, Pin)

_SLOW_SECONDS = 5  # after this long with no result, the user is told which origins are slow


class Sources(ExitStack):
    """Sends batches of requests to the right clients, and yields one result for each skill.

    It keeps connections and fetched repositories until it is closed. `Client` documents the methods
    that have the same names here.
    """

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
        self._old_pins: dict[tuple[str, str], list[OldPin]] = {}  # that no client has been given

    def __exit__(self, *details: Any) -> bool | None:
        with interrupts.deferred():
            return super().__exit__(*details)

    def reuse(self, source: Source, old_pin: OldPin) -> None:
        self._old_pins.setdefault((source.kind, source.origin), []).append(old_pin)

    def versions(self, requests: Mapping[str, Request]) -> Results[list[Version]]:
        return self._dispatch(requests, lambda client, group: client.versions(group))

    def version_history(self, requests: Mapping[str, Request]) -> Results[list[Version]]:
        return self._dispatch(requests, lambda client, group: client.version_history(group))

    def fetch(self, pins: Mapping[str, Pin]) -> Results[Fetched]:
        return self._dispatch(pins, lambda client, group: client.fetch(group))

    def commit_subjects(self, pins: Mapping[str, tuple[Pin, Pin]]) -> Results[list[str]]:
        def list_group(client: Client, group: Mapping[str, Pin]) -> Results[list[str]]:
            return client.commit_subjects({name: pins[name] for name in group})

        return self._dispatch({name: new for name, (_, new) in pins.items()}, list_group)

    def prove(self, pins: Mapping[str, Pin]) -> Iterator[SkillsyncError]:
        def verify_group(client: Client, group: Mapping[str, Pin]) -> Results[SkillsyncError]:
            return ((error.skills[0], error) for error in client.prove(group))

        failures: Results[SkillsyncError] = self._dispatch(pins, verify_group)
        return (error.about(name) for name, error in failures)

    def with_clients(
        self, requests: Mapping[str, Request], action: Callable[[Client, str], T]
    ) -> Results[T]:
        """Call `action(client, key)` for each request, and yield what it returns."""

        def run_group(client: Client, group: Mapping[str, Request]) -> Results[T]:
            return ((key, attempt(partial(action, client, key))) for key in group)

        return self._dispatch(requests, run_group)

    @contextmanager
    def progress(self, verb: str, requests: Mapping[str, R]) -> Iterator[Callable[[str], None]]:
        """Like `Reporter.progress`, but counting only the skills that need the network."""
        remote = {name for name, request in requests.items() if request.source.local_path is None}
        if self._settings.offline or not remote:
            yield lambda name: None
            return
        with self._reporter.progress(verb, len(remote)) as advance:
            yield lambda name: advance(name) if name in remote else None

    def _dispatch(
        self,
        requests: Mapping[str, R],
        call: Callable[[Client, Mapping[str, R]], Results[T]],
    ) -> Results[T]:
        """Group requests by origin, and call each client. Applies the guard and --offline."""
        groups: dict[tuple[str, str], dict[str, R]] = {}
        for name, request in requests.items():
            if refusal := attempt(partial(self._guard.check, request.source)):
                yield name, refusal
            else:
                groups.setdefault((request.source.kind, request.source.origin), {})[name] = request

        jobs = []
        for group in groups.values():
            source = next(iter(group.values())).source
            if source.local_path is not None:  # no thread, so only one skill is in memory at a time
                yield from call(self._client(source), group)
            elif self._settings.offline:
                yield from ((name, _offline_error(request)) for name, request in group.items())
            else:
                jobs.append((source.origin, partial(call, self._client(source), group)))
        if jobs:
            yield from self._run_in_parallel(jobs)

    def _run_in_parallel(
        self, jobs: Iterable[tuple[str, Callable[[], Iterable[T]]]]
    ) -> Iterator[T]:
        """Run each origin's job, and yield the results as they arrive."""
        running: set[str] = set()
        reported: set[str] = set()

        def run(origin: str, job: Callable[[], Iterable[T]]) -> Iterator[T]:
            running.add(origin)
            yield from job()
            running.discard(origin)

        def report_slow_origins() -> None:
            slow = running - reported
            if slow:
                reported.update(slow)
                self._reporter.waiting(short_list(sorted(slow)))

        when_idle = WhenIdle(min(_SLOW_SECONDS, self._settings.timeout / 2), report_slow_origins)
        runs = [partial(run, origin, job) for origin, job in jobs]
        return as_ready([*runs, _load_parser], when_idle)

    def _client(self, source: Source) -> Client:
        key = source.kind, source.origin
        if key not in self._clients:
            client = connect(source, self.root, self._settings, self._reporter, self._guard)
            self.callback(client.close)
            self._clients[key] = client
        if key in self._old_pins:
            self._clients[key].reuse(self._old_pins.pop(key))
        return self._clients[key]


def _load_parser() -> tuple[()]:
    """Import YAML while the other jobs wait for the network. They need it to check a skill."""
    import_module("skillsync.content.frontmatter")
    return ()


def _offline_error(request: Request | Pin) -> SourceError:
    is_locked = isinstance(request, Pin) and request.is_locked
    problem = "it is not in the cache" if is_locked else "it is not locked yet"
    return SourceError(problem, hint="run once without --offline")
