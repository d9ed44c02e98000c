"""Installing from a lock over HTTPS git: skillsync, its peers and the floors."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import race
from benchmarks.git_host import GitHost
from benchmarks.race import CLONE_AND_COPY, SkillSet
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import SCRIPTS, Sandbox
from benchmarks.serving import serving
from benchmarks.timing import Result, Trial, measure
from benchmarks.tools import PEERS, Tool

COLD, WARM, IDLE = "cold", "warm cache", "nothing to do"
FLOOR = "floor"

Cases = dict[str, dict[str, Result]]


def run(scratch: Path, rounds: int) -> Iterator[Verdict]:
    with serving(GitHost(scratch / "host")) as host:
        for skill_set in race.publish_sets(host):
            cases = _race(scratch / str(len(skill_set.content)), skill_set, rounds)
            print_results(f"Peers: {skill_set.describe()}", cases)
            yield from _verdicts(skill_set.label, cases)


def _race(folder: Path, skill_set: SkillSet, rounds: int) -> Cases:
    installs, absent = race.cold_installs(folder, skill_set, PEERS)
    entries = {tool.name: _installs(tool, cold) for tool, cold in installs.items()}
    entries[FLOOR] = _floors(Sandbox(folder / FLOOR, skill_set.host.trust), skill_set)

    cases = {}
    for case in (COLD, WARM, IDLE):  # each starts from what the one before left
        trials = {name: entry[case] for name, entry in entries.items() if case in entry}
        cases[case] = measure(f"{skill_set.label}, {case}", trials, rounds) | absent
    return cases


def _installs(tool: Tool, cold: Trial) -> dict[str, Trial]:
    return {
        COLD: cold,
        WARM: replace(cold, prepare=partial(cold.sandbox.reset, tool.committed, warm=True)),
        IDLE: Trial(cold.sandbox, cold.command, cold.check),
    }


def _floors(sandbox: Sandbox, skill_set: SkillSet) -> dict[str, Trial]:
    target = sandbox.project / "skills"
    check = race.checker(target, skill_set.content, lenient=False)
    return {
        COLD: Trial(sandbox, (*CLONE_AND_COPY, target, *skill_set.urls), check, sandbox.reset),
        IDLE: Trial(sandbox, (sys.executable, SCRIPTS / "hash_files.py", target), check),
    }


def _verdicts(label: str, cases: Cases) -> Iterator[Verdict]:
    for case, rival, relation, bound in (
        (COLD, "fastest peer", "at most", 0.5),
        (COLD, FLOOR, "at most", 3),
        (WARM, "fastest peer", "at most", 0.25),
        (IDLE, "fastest peer", "under", 1),
        (IDLE, FLOOR, "at most", 2.5),
    ):
        names = [FLOOR] if rival == FLOOR else [peer.name for peer in PEERS]
        measured = race.ratio_to_fastest(cases[case], names)
        yield Verdict(f"{label}, {case}: skillsync / {rival}", measured, relation, bound)
