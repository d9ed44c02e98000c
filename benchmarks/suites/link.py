"""Installs over the link: skillsync, its peers, and shallow clones that run in parallel."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks import race
from benchmarks.git_host import distant_host
from benchmarks.race import CLONE_AND_COPY, COLD, WARM, SkillSet
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import Sandbox
from benchmarks.skills import Skills
from benchmarks.timing import Result, Trial, measure, ratio
from benchmarks.tools import SKILLSYNC, Tool

FLOOR = "parallel clones"


def run(
    scratch: Path, rounds: int, peers: Sequence[Tool], real: Skills | None
) -> Iterator[Verdict]:
    with distant_host(scratch / "host") as host:
        for skill_set in race.publish_sets(host, real):
            cases = _race(scratch / skill_set.label, skill_set, peers, rounds)
            print_results(f"Over the link: {skill_set.describe()}", cases)
            for case, results in cases.items():
                subject = f"{skill_set.label}, {case} over the link"
                yield from race.against_peers(subject, results, peers)
            to_floor = ratio(cases[COLD][SKILLSYNC.name].seconds, cases[COLD][FLOOR].seconds)
            subject = f"{skill_set.label}, {COLD} over the link: skillsync / {FLOOR}"
            yield Verdict(subject, to_floor, "at most", 1.5)


def _race(
    folder: Path, skill_set: SkillSet, peers: Sequence[Tool], rounds: int
) -> dict[str, dict[str, Result]]:
    with skill_set.host.link.undelayed():
        installs, absent = race.cold_installs(folder, skill_set, peers)
    cold = {tool.name: trial for tool, trial in installs.items()}
    cold[FLOOR] = _parallel_clones(Sandbox(folder / "floor", skill_set.host.trust), skill_set)
    warm = {tool.name: race.warm_install(tool, trial) for tool, trial in installs.items()}

    cases, tally = {}, skill_set.host.tally
    for case, trials in ((COLD, cold), (WARM, warm)):
        counted = {name: replace(trial, tally=tally) for name, trial in trials.items()}
        cases[case] = measure(f"{skill_set.label}, {case} over the link", counted, rounds) | absent
    return cases


def _parallel_clones(sandbox: Sandbox, skill_set: SkillSet) -> Trial:
    target = sandbox.project / "skills"
    command = sandbox.in_parallel((*CLONE_AND_COPY, target), skill_set.urls)
    check = race.checker(target, skill_set.content, lenient=False)
    return Trial(sandbox, command, check, sandbox.reset)
