"""Installs over the link: skillsync, its peers, and shallow clones that run in parallel."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import race
from benchmarks.git_host import distant_host
from benchmarks.race import CLONE_AND_COPY, COLD, WARM, SkillSet
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import Sandbox
from benchmarks.skills import Skills
from benchmarks.timing import Trial, ratio
from benchmarks.tools import SKILLSYNC, Tool

FLOOR = "parallel clones"


def run(
    scratch: Path, rounds: int, peers: Sequence[Tool], real: Skills | None
) -> Iterator[Verdict]:
    with distant_host(scratch / "host") as host:
        for skill_set in race.publish_sets(host, real):
            folder = scratch / skill_set.label
            clones = _parallel_clones(Sandbox(folder / "floor", host.trust), skill_set)
            cases = race.run(folder, skill_set, peers, {COLD: {FLOOR: clones}, WARM: {}}, rounds)
            print_results(f"Over the link: {skill_set.describe()}", cases)
            for case, results in cases.items():
                subject = f"{skill_set.label}, {case} over the link"
                yield from race.against_peers(subject, results, peers)
            to_floor = ratio(cases[COLD][SKILLSYNC.name].seconds, cases[COLD][FLOOR].seconds)
            subject = f"{skill_set.label}, {COLD} over the link: skillsync / {FLOOR}"
            yield Verdict(subject, to_floor, "at most", 1.5)


def _parallel_clones(sandbox: Sandbox, skill_set: SkillSet) -> Trial:
    target = sandbox.project / "skills"
    command = sandbox.in_parallel((*CLONE_AND_COPY, target), skill_set.urls)
    check = race.checker(target, skill_set.content, lenient=False)
    return Trial(sandbox, command, check, sandbox.reset)
