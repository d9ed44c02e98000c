"""Installing from a lock over HTTPS git: skillsync, its peers and the floors."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from benchmarks import skills
from benchmarks.git_host import GitHost
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import SCRIPTS, Failure, Run, Sandbox
from benchmarks.serving import serving
from benchmarks.skills import Skills
from benchmarks.timing import Result, Trial, measure, ratio
from benchmarks.tools import PEERS, SKILLSYNC, Tool

COLD, WARM, IDLE = "cold", "warm cache", "nothing to do"
FLOOR = "floor"

Cases = dict[str, dict[str, Result]]


def run(scratch: Path, rounds: int) -> Iterator[Verdict]:
    with serving(GitHost(scratch / "host")) as host:
        for content, repositories in ((skills.collection(), 1), (skills.small(200), 10)):
            label = f"{len(content)} skills"
            urls = _spread(host, content, repositories)
            cases = _race(scratch / str(len(content)), host.trust, urls, content, rounds)
            where = "one repository" if repositories == 1 else f"{repositories} repositories"
            print_results(f"Peers: {skills.describe(content)} in {where}", cases)
            yield from _verdicts(label, cases)


def _spread(host: GitHost, content: Skills, repositories: int) -> list[str]:
    items, share = list(content.items()), len(content) // repositories
    return [
        host.publish(f"set-{len(content)}-{start}", dict(items[start : start + share]))
        for start in range(0, len(items), share)
    ]


def _race(
    folder: Path, trust: Mapping[str, str], urls: Sequence[str], content: Skills, rounds: int
) -> Cases:
    entries, absent = {}, {}
    for tool in (SKILLSYNC, *PEERS):
        sandbox = Sandbox(folder / tool.name, trust)
        try:
            tool.lock(sandbox, urls)  # also the warm-up
        except Failure as failure:
            if tool is SKILLSYNC:
                raise
            absent[tool.name] = Result(remark=f"FAILED to lock: {failure}")
        else:
            entries[tool.name] = _installs(tool, sandbox, content)
    entries[FLOOR] = _floors(Sandbox(folder / FLOOR, trust), urls, content)

    cases = {}
    for case in (COLD, WARM, IDLE):  # each starts from what the one before left
        trials = {name: entry[case] for name, entry in entries.items() if case in entry}
        cases[case] = measure(f"{len(content)} skills, {case}", trials, rounds) | absent
    return cases


def _installs(tool: Tool, sandbox: Sandbox, content: Skills) -> dict[str, Trial]:
    check = _checker(sandbox.project / tool.target, content, lenient=tool in PEERS)
    trial = partial(Trial, sandbox, tool.install, check)
    return {
        COLD: trial(partial(sandbox.reset, tool.committed)),
        WARM: trial(partial(sandbox.reset, tool.committed, warm=True)),
        IDLE: trial(),
    }


def _floors(sandbox: Sandbox, urls: Sequence[str], content: Skills) -> dict[str, Trial]:
    target = sandbox.project / "skills"
    check = _checker(target, content, lenient=False)
    clone = ("sh", SCRIPTS / "clone_and_copy.sh", target, *urls)
    return {
        COLD: Trial(sandbox, clone, check, sandbox.reset),
        IDLE: Trial(sandbox, (sys.executable, SCRIPTS / "hash_files.py", target), check),
    }


def _checker(target: Path, content: Skills, *, lenient: bool) -> Callable[[Run], str | None]:
    """A peer that alters files stays in the race: leaving it out would flatter skillsync."""

    def check(_: Run) -> str | None:
        if not lenient:
            return skills.require_exact(target, content)
        altered = skills.count_altered(target, content)
        return f"{altered} files differ from their source" if altered else None

    return check


def _verdicts(label: str, cases: Cases) -> Iterator[Verdict]:
    for case, rival, relation, bound in (
        (COLD, "fastest peer", "at most", 0.5),
        (COLD, FLOOR, "at most", 3),
        (WARM, "fastest peer", "at most", 0.25),
        (IDLE, "fastest peer", "under", 1),
        (IDLE, FLOOR, "at most", 2.5),
    ):
        results = cases[case]
        names = [FLOOR] if rival == FLOOR else [peer.name for peer in PEERS]
        best = min(filter(None, (results[name].seconds for name in names)), default=None)
        measured = ratio(results[SKILLSYNC.name].seconds, best)
        yield Verdict(f"{label}, {case}: skillsync / {rival}", measured, relation, bound)
