"""A search of one repository: the first, and the next at an unchanged commit."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import skills
from benchmarks.git_host import GitHost
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import Failure, Run, Sandbox
from benchmarks.serving import serving
from benchmarks.timing import Trial, measure
from benchmarks.tools import PROGRAM

COUNT = 1000
WANTED = "small-0500"


def run(scratch: Path, rounds: int) -> Iterator[Verdict]:
    content = skills.small(COUNT)
    description = content[WANTED]["SKILL.md"].decode().splitlines()[2]
    query = " ".join(description.split()[3:11])

    def found(run: Run) -> None:
        if not run.output.startswith(WANTED):
            raise Failure(f"the best skill is not {WANTED}")

    with serving(GitHost(scratch / "host")) as host:
        search = (PROGRAM, "search", query, "--source", host.publish("kit", content))
        cold, warm = Sandbox(scratch / "cold", host.trust), Sandbox(scratch / "warm", host.trust)
        warm.run(*search)
        trials = {
            "first": Trial(cold, search, found, cold.reset),
            "second": Trial(warm, search, found),
        }
        results = measure("search", trials, rounds)

    size = sum(len(files["SKILL.md"]) for files in content.values()) / 1e6
    print_results(f"Search: {COUNT:,} skills, {size:.1f} MB of SKILL.md", {"search": results})
    seconds = results["second"].seconds
    yield Verdict(f"a second search of {COUNT:,} skills: seconds", seconds, "under", 1)
