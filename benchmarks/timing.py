"""Times commands in turns, so that a busy moment costs each of them alike."""

import statistics
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.sandbox import Failure, Run, Sandbox
from benchmarks.tally import Tally

SECONDS_A_ROUND = 3


@dataclass(frozen=True)
class Trial:
    """Only the command is timed. `check` raises Failure, or may return a remark for the table."""

    sandbox: Sandbox
    command: Sequence[str | Path]
    check: Callable[[Run], str | None]
    prepare: Callable[[], None] = lambda: None
    tally: Tally = field(default_factory=Tally)
    seconds_a_round: float = SECONDS_A_ROUND  # its share of the time, with `prepare` and `check`

    def run(self) -> Run:
        self.prepare()
        self.tally.take()
        run = self.sandbox.run(*self.command)
        return replace(run, traffic=self.tally.take())


@dataclass
class Result:
    """A failed trial keeps no runs, and has no figures."""

    runs: list[Run] = field(default_factory=list)
    remark: str = ""

    @property
    def seconds(self) -> float | None:
        return statistics.median(run.seconds for run in self.runs) if self.runs else None

    @property
    def megabytes(self) -> float | None:
        return max((run.megabytes for run in self.runs), default=None)

    def most(self, counted: str) -> int | None:
        """The highest count of any run."""
        return max((run.traffic[counted] for run in self.runs), default=None)


def measure(title: str, trials: Mapping[str, Trial], rounds: int) -> dict[str, Result]:
    """A slow trial sits out the rounds that are left once it has had its share of the time."""
    print(f"timing {title}", file=sys.stderr)
    results = {name: Result() for name in trials}
    seconds_left = {name: rounds * trial.seconds_a_round for name, trial in trials.items()}
    order = deque(trials)
    for _ in range(rounds):
        for name in list(order):
            trial, started = trials[name], time.monotonic()
            try:
                run = trial.run()
                results[name] = Result([*results[name].runs, run], trial.check(run) or "")
            except Failure as failure:
                results[name] = Result(remark=f"FAILED: {failure}")
            seconds_left[name] -= time.monotonic() - started
            if seconds_left[name] <= 0 or not results[name].runs:
                order.remove(name)
        order.rotate()
    return results


def ratio(numerator: float | None, denominator: float | None) -> float | None:
    if numerator is None or not denominator:
        return None
    return numerator / denominator
