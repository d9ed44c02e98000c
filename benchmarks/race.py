"""The entrants of a race to install from a lock, and how skillsync's time is judged."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmarks import skills
from benchmarks.git_host import GitHost
from benchmarks.report import Verdict
from benchmarks.sandbox import SCRIPTS, Failure, Run, Sandbox
from benchmarks.skills import Skills
from benchmarks.timing import Result, Trial, ratio
from benchmarks.tools import PEERS, SKILLSYNC, Tool

CLONE_AND_COPY = ("sh", SCRIPTS / "clone_and_copy.sh")
HASH_FILES = (sys.executable, SCRIPTS / "hash_files.py")
COLD, WARM = "cold", "warm cache"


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


def cold_installs(
    folder: Path, skill_set: SkillSet, peers: Sequence[Tool]
) -> tuple[dict[Tool, Trial], dict[str, Result]]:
    """A trial for skillsync and for each peer, and a failed result for a peer that cannot lock."""
    trials, absent = {}, {}
    for tool in (SKILLSYNC, *peers):
        sandbox = Sandbox(folder / tool.name, skill_set.host.trust)
        print(f"locking {skill_set.label} with {tool.name}", file=sys.stderr)
        try:
            tool.lock(sandbox, skill_set.urls)  # also the warm-up
        except Failure as failure:
            if tool is SKILLSYNC:
                raise
            absent[tool.name] = Result(remark=f"FAILED to lock: {failure}")
        else:
            trials[tool] = cold_install(tool, sandbox, skill_set.content)
    return trials, absent


def cold_install(tool: Tool, sandbox: Sandbox, content: Skills) -> Trial:
    check = checker(sandbox.project / tool.target, content, lenient=tool in PEERS)
    return Trial(sandbox, tool.install, check, partial(sandbox.reset, tool.committed))


def warm_install(tool: Tool, cold: Trial) -> Trial:
    """A fresh checkout, with the cache that the cold install left."""
    kept = (*tool.committed, tool.project_cache) if tool.project_cache else tool.committed
    return replace(cold, prepare=partial(cold.sandbox.reset, kept, warm=True))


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
