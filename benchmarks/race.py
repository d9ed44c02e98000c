"""A race to install from a lock, and how skillsync's time is judged."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmarks import skills
from benchmarks.git_host import GitHost
from benchmarks.report import Verdict
from benchmarks.sandbox import SCRIPTS, Failure, Run, Sandbox
from benchmarks.skills import Skills
from benchmarks.timing import Result, Trial, measure, ratio
from benchmarks.tools import PEERS, SKILLSYNC, Tool

CLONE_AND_COPY = ("sh", SCRIPTS / "clone_and_copy.sh")
HASH_FILES = (sys.executable, SCRIPTS / "hash_files.py")
COLD, WARM, IDLE = "cold", "warm cache", "nothing to do"
_SLOW_SECONDS_A_ROUND = 0.5


@dataclass(frozen=True)
class SkillSet:
    """Skills that a host serves, in equal shares of its repositories."""

    host: GitHost
    label: str
    content: Skills
    urls: Sequence[str]

    def describe(self) -> str:
        where = "one repository" if len(self.urls) == 1 else f"{len(self.urls)} repositories"
        return f"{skills.describe(self.content)} in {where}"


def publish_sets(host: GitHost, real: Skills | None) -> Iterator[SkillSet]:
    sets = [("large", skills.collection(), 1), ("small", skills.small(200), 10)]
    if real:
        sets.append(("real", real, 1))
    for kind, content, repositories in sets:
        shares = skills.split(content, repositories)
        urls = [host.publish(f"{kind}-{n}", share) for n, share in enumerate(shares)]
        yield SkillSet(host, f"{len(content)} {kind} skills", content, urls)


def run(
    folder: Path,
    skill_set: SkillSet,
    peers: Sequence[Tool],
    floors: Mapping[str, Mapping[str, Trial]],
    rounds: int,
) -> dict[str, dict[str, Result]]:
    """Time each case that `floors` names, in turn. Each starts from what the one before left."""
    with skill_set.host.link.undelayed() if skill_set.host.link else nullcontext():
        sandboxes, absent = _lock_all(folder, skill_set, peers)

    cases = {}
    for case in floors:
        trials, as_cold = {}, {}
        for tool, sandbox in sandboxes.items():
            if case == WARM and not tool.has_cache:
                cold = cases[COLD][tool.name]
                as_cold[tool.name] = replace(cold, remark="no cache, so its cold runs")
            else:
                trials[tool.name] = install(tool, sandbox, skill_set.content, case)
        trials.update(floors[case])
        for name, trial in trials.items():
            trials[name] = replace(trial, tally=skill_set.host.tally)
        cases[case] = measure(f"{skill_set.label}, {case}", trials, rounds) | as_cold | absent
    return cases


def _lock_all(
    folder: Path, skill_set: SkillSet, peers: Sequence[Tool]
) -> tuple[dict[Tool, Sandbox], dict[str, Result]]:
    """A project for each tool, and a failed result for a peer that cannot lock. Also a warm-up."""
    print(f"locking {skill_set.label}", file=sys.stderr)
    sandboxes, locking, absent = {}, {}, {}
    with ThreadPoolExecutor() as pool:
        for tool in (SKILLSYNC, *peers):
            sandboxes[tool] = Sandbox(folder / tool.name, skill_set.host.trust)
            locking[tool] = pool.submit(tool.lock, sandboxes[tool], skill_set.urls)
    locking[SKILLSYNC].result()
    for peer in peers:
        try:
            locking[peer].result()
        except Failure as failure:
            del sandboxes[peer]
            absent[peer.name] = Result(remark=f"FAILED to lock: {failure}")
    return sandboxes, absent


def install(tool: Tool, sandbox: Sandbox, content: Skills, case: str) -> Trial:
    check = checker(sandbox.project / tool.target, content, lenient=tool in PEERS)
    trial = Trial(sandbox, tool.install, check)
    if tool.slow:
        trial = replace(trial, seconds_a_round=_SLOW_SECONDS_A_ROUND)
    if case == IDLE:
        return trial
    kept = tool.committed
    if case == WARM and tool.project_cache:
        kept += (tool.project_cache,)
    return replace(trial, prepare=partial(sandbox.reset, kept, warm=case == WARM))


def checker(target: Path, content: Skills, *, lenient: bool) -> Callable[[Run], str | None]:
    """A peer that alters files stays in the race: leaving it out would flatter skillsync."""

    def check(_: Run) -> str | None:
        if not lenient:
            return skills.require_exact(target, content)
        altered = skills.count_altered(target, content)
        return f"{altered} files differ from their source" if altered else None

    return check


def against_peers(
    subject: str, results: Mapping[str, Result], peers: Sequence[Tool]
) -> Iterator[Verdict]:
    """The target is to beat every peer, so one that failed leaves it unproved."""
    if peers:
        times = [results[peer.name].seconds for peer in peers]
        fastest = None if None in times else min(times)
        measured = ratio(results[SKILLSYNC.name].seconds, fastest)
        yield Verdict(f"{subject}: skillsync / fastest peer", measured, "under", 1)
