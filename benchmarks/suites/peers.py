"""Installing from a lock over HTTPS git: skillsync, its peers and the floors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks import race
from benchmarks.git_host import GitHost
from benchmarks.race import CLONE_AND_COPY, COLD, HASH_FILES, WARM, SkillSet
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import Sandbox
from benchmarks.serving import serving
from benchmarks.skills import Skills
from benchmarks.timing import Result, Trial, measure
from benchmarks.tools import Tool

IDLE = "nothing to do"
FLOOR = "floor"


def run(
    scratch: Path, rounds: int, peers: Sequence[Tool], real: Skills | None
) -> Iterator[Verdict]:
    with serving(GitHost(scratch / "host")) as host:
        for skill_set in race.publish_sets(host, real):
            cases = _race(scratch / skill_set.label, skill_set, peers, rounds)
            print_results(f"Peers: {skill_set.describe()}", cases)
            for case in (COLD, WARM):
                yield from race.against_peers(f"{skill_set.label}, {case}", cases[case], peers)


def _race(
    folder: Path, skill_set: SkillSet, peers: Sequence[Tool], rounds: int
) -> dict[str, dict[str, Result]]:
    installs, absent = race.cold_installs(folder, skill_set, peers)
    entries = {tool.name: _installs(tool, cold) for tool, cold in installs.items()}
    entries[FLOOR] = _floors(Sandbox(folder / FLOOR, skill_set.host.trust), skill_set)

    cases = {}
    for case in (COLD, WARM, IDLE):  # each starts from what the one before left
        trials = {}
        for name, entry in entries.items():
            if case in entry:
                trials[name] = replace(entry[case], tally=skill_set.host.tally)
        cases[case] = measure(f"{skill_set.label}, {case}", trials, rounds) | absent
    return cases


def _installs(tool: Tool, cold: Trial) -> dict[str, Trial]:
    return {
        COLD: cold,
        WARM: race.warm_install(tool, cold),
        IDLE: Trial(cold.sandbox, cold.command, cold.check),
    }


def _floors(sandbox: Sandbox, skill_set: SkillSet) -> dict[str, Trial]:
    target = sandbox.project / "skills"
    check = race.checker(target, skill_set.content, lenient=False)
    return {
        COLD: Trial(sandbox, (*CLONE_AND_COPY, target, *skill_set.urls), check, sandbox.reset),
        IDLE: Trial(sandbox, (*HASH_FILES, target), check),
    }
