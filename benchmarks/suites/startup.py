"""The commands that hooks run, against a bare script that hashes the same files."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import skillsync
from benchmarks import race, skills
from benchmarks.git_host import GitHost
from benchmarks.race import HASH_FILES, SkillSet
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import Failure, Run, Sandbox
from benchmarks.serving import serving
from benchmarks.skills import Skills
from benchmarks.timing import Trial, measure, ratio
from benchmarks.tools import PROGRAM, SKILLSYNC

FLOOR = "hashing script"
SHORT_ROUNDS = 10  # for each round of the other suites: a run is about as short as the noise
# Each command's bound, as a ratio to the floor.
TARGETS = {
    "install": 1.5,
    "install --locked": 1.5,
    "verify": 2.5,
    "--version": 1,
    "--help": 4,
    "list": 4,
}


def run(scratch: Path, rounds: int, real: Skills | None) -> Iterator[Verdict]:
    with serving(GitHost(scratch / "host")) as host:
        for skill_set in race.publish_sets(host, real):
            sandbox = Sandbox(scratch / skill_set.label, host.trust)
            SKILLSYNC.lock(sandbox, skill_set.urls)
            trials = _trials(sandbox, skill_set)
            results = measure(f"{skill_set.label}, start-up", trials, rounds * SHORT_ROUNDS)
            skills.require_exact(sandbox.project / SKILLSYNC.target, skill_set.content)

            print_results(f"Start-up: {skill_set.describe()}", {"nothing to do": results})
            for command, bound in TARGETS.items():
                to_floor = ratio(results[command].seconds, results[FLOOR].seconds)
                subject = f"{skill_set.label}, nothing to do: {command} / {FLOOR}"
                yield Verdict(subject, to_floor, "at most", bound)


def _trials(sandbox: Sandbox, skill_set: SkillSet) -> dict[str, Trial]:
    expected = {
        "install": ["Up to date"],
        "install --locked": ["Up to date"],
        "verify": [str(len(skill_set.content))],
        "--version": [skillsync.__version__],
        "--help": ["install"],
        "list": list(skill_set.content),
    }
    trials = {FLOOR: Trial(sandbox, (*HASH_FILES, sandbox.project / SKILLSYNC.target), _prints([]))}
    for command, texts in expected.items():
        trials[command] = Trial(sandbox, (PROGRAM, *command.split()), _prints(texts))
    return trials


def _prints(texts: Collection[str]) -> Callable[[Run], None]:
    def check(run: Run) -> None:
        for text in texts:
            if text not in run.output:
                raise Failure(f"its output lacks {text!r}")

    return check
