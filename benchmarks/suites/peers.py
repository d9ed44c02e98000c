"""Installing from a lock over HTTPS git: skillsync, its peers and the floors."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import race
from benchmarks.git_host import GitHost
from benchmarks.race import CLONE_AND_COPY, COLD, HASH_FILES, IDLE, WARM, SkillSet
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import Sandbox
from benchmarks.serving import serving
from benchmarks.skills import Skills
from benchmarks.timing import Trial
from benchmarks.tools import Tool

FLOOR = "floor"


def run(
    scratch: Path, rounds: int, peers: Sequence[Tool], real: Skills | None
) -> Iterator[Verdict]:
    with serving(GitHost(scratch / "host")) as host:
        for skill_set in race.publish_sets(host, real):
            folder = scratch / skill_set.label
            floors = _floors(Sandbox(folder / FLOOR, host.trust), skill_set)
            cases = race.run(folder, skill_set, peers, floors, rounds)
            print_results(f"Peers: {skill_set.describe()}", cases)
            for case in (COLD, WARM):
                yield from race.against_peers(f"{skill_set.label}, {case}", cases[case], peers)


def _floors(sandbox: Sandbox, skill_set: SkillSet) -> dict[str, dict[str, Trial]]:
    target = sandbox.project / "skills"
    check = race.checker(target, skill_set.content, lenient=False)
    clones = Trial(sandbox, (*CLONE_AND_COPY, target, *skill_set.urls), check, sandbox.reset)
    hashing = Trial(sandbox, (*HASH_FILES, target), check)
    return {COLD: {FLOOR: clones}, WARM: {}, IDLE: {FLOOR: hashing}}
