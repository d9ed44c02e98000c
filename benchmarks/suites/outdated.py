"""What `outdated` costs when there is nothing new, from git over the link and from a registry."""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import skills
from benchmarks.git_host import BRANCH, distant_host
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import Failure, Run, Sandbox
from benchmarks.serving import serving
from benchmarks.skills import Skills
from benchmarks.slow_registry import LATENCY, LOCATION, SlowRegistry
from benchmarks.tally import DOWNLOADS, REQUESTS, Tally
from benchmarks.timing import Trial, measure, ratio
from benchmarks.tools import PROGRAM, SKILLSYNC

GIT_SKILLS, REPOSITORIES = 200, 10
REGISTRY_SKILLS = 50
SERVICES = ("vertex", "agent-registry")
OUTDATED, FLOOR = "outdated", "parallel ls-remote"
UNMOVED = "no new commit, second run"
JUST_MOVED, MOVED = "unrelated commits, first run", "unrelated commits, second run"


def run(scratch: Path, rounds: int) -> Iterator[Verdict]:
    yield from _from_git(scratch, rounds)
    for service in SERVICES:
        yield from _from_registry(scratch / service, service, rounds)


def _from_git(scratch: Path, rounds: int) -> Iterator[Verdict]:
    content = skills.small(GIT_SKILLS)
    shares = {f"set-{n}": share for n, share in enumerate(skills.split(content, REPOSITORIES))}
    with distant_host(scratch / "host") as host:
        urls = [host.publish(repository, share) for repository, share in shares.items()]
        sandbox = Sandbox(scratch / "user", host.trust)
        with host.link.undelayed():
            SKILLSYNC.lock(sandbox, urls)
        outdated = _outdated(sandbox, host.tally, content)
        ls_remote = sandbox.in_parallel(("git", "ls-remote"), urls)
        trials = {
            OUTDATED: outdated,
            FLOOR: Trial(sandbox, ls_remote, _lists_every_branch, tally=host.tally),
        }
        editions = itertools.count()

        def commit_unrelated() -> None:
            for repository in shares:
                host.commit(repository, {"README.md": b"Edition %d\n" % next(editions)})

        outdated.run()  # the first run
        cases = {UNMOVED: measure(UNMOVED, trials, rounds)}
        first_run = replace(outdated, prepare=commit_unrelated)
        cases[JUST_MOVED] = measure(JUST_MOVED, {OUTDATED: first_run}, rounds)
        cases[MOVED] = measure(MOVED, trials, rounds)

        for repository, share in shares.items():
            host.publish(repository, skills.revised(share))
        _require_named(outdated.run(), content, changed=content)

    title = f"Outdated over the link: {skills.describe(content)} in {REPOSITORIES} repositories"
    print_results(title, cases)
    fetches = cases[JUST_MOVED][OUTDATED].most(DOWNLOADS)
    yield Verdict(f"outdated, {JUST_MOVED}: git fetches", fetches, "at most", REPOSITORIES)
    for case in (UNMOVED, MOVED):
        ours, floor = cases[case][OUTDATED], cases[case][FLOOR]
        yield Verdict(f"outdated, {case}: git fetches", ours.most(DOWNLOADS), "at most", 0)
        to_floor = ratio(ours.seconds, floor.seconds)
        yield Verdict(f"outdated, {case}: skillsync / {FLOOR}", to_floor, "at most", 2)


def _from_registry(folder: Path, service: str, rounds: int) -> Iterator[Verdict]:
    content = skills.small(REGISTRY_SKILLS)
    with serving(SlowRegistry(folder / "registry")) as registry:
        for name, files in content.items():
            registry.publish(name, files)
        sandbox = Sandbox(folder / "user", registry.variables)
        sandbox.run(PROGRAM, "add", *content, "--service", service, *LOCATION)
        outdated = _outdated(sandbox, registry.tally, content)
        checkout = replace(outdated, prepare=partial(sandbox.reset, SKILLSYNC.committed))
        results = measure(f"outdated, {service}", {"warm cache": outdated}, rounds)
        results |= measure(f"outdated, {service}", {"empty cache": checkout}, rounds)

        name = next(iter(content))
        registry.publish(name, skills.revised(content)[name], revision=2)
        _require_named(outdated.run(), content, changed=[name])

    title = f"Outdated, {service}: {skills.describe(content)} at {LATENCY * 1000:.0f} ms a request"
    print_results(title, {"nothing new": results})
    for case, result in results.items():
        payloads = result.most(DOWNLOADS)
        yield Verdict(f"outdated, {service}, {case}: payloads", payloads, "at most", 0)


def _outdated(sandbox: Sandbox, tally: Tally, content: Skills) -> Trial:
    """For a project that was just added, which shows that the server's count of downloads works."""
    if not tally.take()[DOWNLOADS]:
        raise Failure("the server counted no download during `add`, so a count of 0 means nothing")

    def check(run: Run) -> None:
        if not run.traffic[REQUESTS]:
            raise Failure("`outdated` did not ask the server")
        _require_named(run, content, changed=())

    return Trial(sandbox, (PROGRAM, "outdated"), check, tally=tally)


def _require_named(run: Run, content: Skills, changed: Collection[str]) -> None:
    named = {name for name in content if name in run.output}
    if wrong := named.symmetric_difference(changed):
        raise Failure(f"`outdated` is wrong about {len(wrong)} skills, such as {min(wrong)}")


def _lists_every_branch(run: Run) -> None:
    if (listed := run.output.count(f"refs/heads/{BRANCH}")) != REPOSITORIES:
        raise Failure(f"listed {listed} of {REPOSITORIES} branches")
