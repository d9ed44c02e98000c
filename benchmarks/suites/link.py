"""Cold installs over the link: skillsync, its peers, and shallow clones that run in parallel."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks import race
from benchmarks.git_host import distant_host
from benchmarks.race import CLONE_AND_COPY, SkillSet
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import Sandbox
from benchmarks.timing import Result, Trial, measure
from benchmarks.tools import PEERS, Tool

FLOOR = "parallel clones"
PEER_ROUNDS = 3  # the peers take nine tenths of a round


def run(scratch: Path, rounds: int, peers: Sequence[Tool] = PEERS) -> Iterator[Verdict]:
    with distant_host(scratch / "host") as host:
        for skill_set in race.publish_sets(host):
            results = _race(scratch / str(len(skill_set.content)), skill_set, peers, rounds)
            title = f"Over the link: {skill_set.describe()}"
            if peers:
                title += f" (at most {PEER_ROUNDS} rounds of each peer)"
            print_results(title, {"cold": results})
            subject = f"{skill_set.label}, cold over the link: skillsync"
            if peers:
                to_peer = race.ratio_to_fastest(results, [peer.name for peer in peers])
                yield Verdict(f"{subject} / fastest peer", to_peer, "at most", 0.5)
            to_floor = race.ratio_to_fastest(results, [FLOOR])
            yield Verdict(f"{subject} / {FLOOR}", to_floor, "at most", 2)


def _race(
    folder: Path, skill_set: SkillSet, peers: Sequence[Tool], rounds: int
) -> dict[str, Result]:
    installs, absent = race.cold_installs(folder, skill_set, peers)
    trials = {tool.name: trial for tool, trial in installs.items()}
    for peer in installs.keys() & peers:
        trials[peer.name] = replace(installs[peer], max_rounds=PEER_ROUNDS)
    trials[FLOOR] = _parallel_clones(Sandbox(folder / "floor", skill_set.host.trust), skill_set)
    counted = {name: replace(trial, tally=skill_set.host.tally) for name, trial in trials.items()}
    return measure(f"{skill_set.label}, cold over the link", counted, rounds) | absent


def _parallel_clones(sandbox: Sandbox, skill_set: SkillSet) -> Trial:
    target = sandbox.project / "skills"
    command = sandbox.in_parallel((*CLONE_AND_COPY, target), skill_set.urls)
    check = race.checker(target, skill_set.content, lenient=False)
    return Trial(sandbox, command, check, sandbox.reset)
