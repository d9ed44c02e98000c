"""The entrants of a race to install from a lock, and how skillsync's time is judged."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import skills
from benchmarks.git_host import GitHost
from benchmarks.sandbox import SCRIPTS, Failure, Run, Sandbox
from benchmarks.skills import Skills
from benchmarks.timing import Result, Trial, ratio
from benchmarks.tools import PEERS, SKILLSYNC, Tool

CLONE_AND_COPY = ("sh", SCRIPTS / "clone_and_copy.sh")


@dataclass(frozen=True)
class SkillSet:
    """Skills that a host serves, in equal shares of its repositories."""

    host: GitHost
    content: Skills
    urls: Sequence[str]

    @property
    def label(self) -> str:
        return f"{len(self.content)} skills"

    def describe(self) -> str:
        where = "one repository" if len(self.urls) == 1 else f"{len(self.urls)} repositories"
        return f"{skills.describe(self.content)} in {where}"


def publish_sets(host: GitHost) -> Iterator[SkillSet]:
    for content, repositories in ((skills.collection(), 1), (skills.small(200), 10)):
        shares = skills.split(content, repositories)
        urls = [host.publish(f"set-{len(content)}-{n}", share) for n, share in enumerate(shares)]
        yield SkillSet(host, content, urls)


def cold_installs(
    folder: Path, skill_set: SkillSet, peers: Sequence[Tool]
) -> tuple[dict[Tool, Trial], dict[str, Result]]:
    """A trial for skillsync and for each peer, and a failed result for a peer that cannot lock."""
    trials, absent = {}, {}
    for tool in (SKILLSYNC, *peers):
        sandbox = Sandbox(folder / tool.name, skill_set.host.trust)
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


def checker(target: Path, content: Skills, *, lenient: bool) -> Callable[[Run], str | None]:
    """A peer that alters files stays in the race: leaving it out would flatter skillsync."""

    def check(_: Run) -> str | None:
        if not lenient:
            return skills.require_exact(target, content)
        altered = skills.count_altered(target, content)
        return f"{altered} files differ from their source" if altered else None

    return check


def ratio_to_fastest(results: Mapping[str, Result], rivals: Sequence[str]) -> float | None:
    fastest = min(filter(None, (results[name].seconds for name in rivals)), default=None)
    return ratio(results[SKILLSYNC.name].seconds, fastest)
