"""Results and verdicts as Markdown."""

import operator
import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.link import describe_link
from benchmarks.tally import BYTES, CONNECTIONS, DOWNLOADS, REQUESTS
from benchmarks.timing import Result, ratio

_RELATIONS = {"at most": operator.le, "under": operator.lt, "at least": operator.ge}


@dataclass(frozen=True)
class Verdict:
    """A target whose figure could not be measured counts as missed."""

    subject: str
    measured: float | None
    relation: str
    bound: float

    @property
    def met(self) -> bool:
        return self.measured is not None and _RELATIONS[self.relation](self.measured, self.bound)


def print_setting(versions: Iterable[str], rounds: int) -> None:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    print(
        "# Benchmarks\n",
        f"- Hardware: {model[1] if model else platform.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, Linux {platform.release()}",
        f"- Load average at the start: {os.getloadavg()[0]:.1f}",
        f"- Versions: {', '.join(versions)}",
        f"- The link: {describe_link()}",
        f"- Rounds: {rounds}, interleaved; more of short commands, and fewer of slow ones.",
        "- Peak memory is that of the largest single process.",
        "- Counts are taken at the server, and are the highest of any round.",
        sep="\n",
    )


def print_results(title: str, cases: Mapping[str, Mapping[str, Result]]) -> None:
    """Each ratio is to the first row of its case."""
    rows = []
    for case, results in cases.items():
        first = next(iter(results.values()))
        for name, result in results.items():
            times = [run.seconds for run in result.runs]
            figures = (
                str(len(times)),
                _number(result.seconds, 3),
                f"{min(times):.3f} to {max(times):.3f}" if times else "-",
                _number(ratio(result.seconds, first.seconds), 2),
                _number(result.megabytes, 0),
            )
            rows.append((case if result is first else "", name, *figures, _remark(result)))
    header = ("Case", "Run", "Rounds", "Median s", "Range s", "Ratio", "Peak MB", "Remark")
    print_table(title, header, rows)


def _remark(result: Result) -> str:
    parts = [result.remark] if result.remark else []
    if result.most(REQUESTS):
        parts += [f"{name} {result.most(name):,}" for name in (REQUESTS, DOWNLOADS)]
    if result.most(CONNECTIONS):
        parts += [f"{name} {result.most(name):,}" for name in (CONNECTIONS, BYTES)]
    return ", ".join(parts)


def print_verdicts(verdicts: Sequence[Verdict], seconds: float) -> None:
    rows = [
        (v.subject, _number(v.measured, 2), f"{v.relation} {v.bound}", "met" if v.met else "MISSED")
        for v in verdicts
    ]
    print_table("Targets", ("Figure", "Measured", "Target", "Verdict"), rows)
    met = sum(verdict.met for verdict in verdicts)
    print(f"\n{met} of {len(verdicts)} targets met. The run took {seconds / 60:.1f} minutes.")


def _number(value: float | None, digits: int) -> str:
    if value is None:
        return "-"
    return str(value) if isinstance(value, int) else f"{value:.{digits}f}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = [header, *([cell.replace("|", r"\|") for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    print(f"\n## {title}\n")
    for row in table:
        print("|", " | ".join(map(str.ljust, row, widths)), "|", flush=True)
