"""How time and memory grow: ten times as many skills, and skills a thousand times as big."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import skills
from benchmarks.git_host import GitHost, commit_all
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import Failure, Run, Sandbox
from benchmarks.serving import serving
from benchmarks.skills import Skills
from benchmarks.slow_registry import LOCATION, SlowRegistry
from benchmarks.timing import Trial, measure, ratio
from benchmarks.tools import PROGRAM, SKILLSYNC

FEW, MANY = 200, 2000
HEAVY_COUNT, HEAVY_MEGABYTES = 100, 8
MEMORY_LIMIT = 300


def run(scratch: Path, rounds: int) -> Iterator[Verdict]:
    yield from _many_skills(scratch, rounds)
    yield from _heavy_skills(scratch, rounds)


def _many_skills(scratch: Path, rounds: int) -> Iterator[Verdict]:
    few, many = f"{FEW:,} skills", f"{MANY:,} skills"
    cases = {}
    with serving(GitHost(scratch / "host")) as host:
        stories = (_story(scratch, host, skills.small(count)) for count in (FEW, MANY))
        for (case, smaller), (_, larger) in zip(*stories, strict=True):
            cases[case] = measure(f"scale, {case}", {few: smaller, many: larger}, rounds)
    print_results("Scale: small skills in one repository", cases)
    for case, results in cases.items():
        growth = ratio(results[many].seconds, results[few].seconds)
        yield Verdict(f"{case}: {many} / {few}", growth, "at most", 12)
    for case, results in cases.items():
        yield Verdict(f"{case}, {many}: peak MB", results[many].megabytes, "under", MEMORY_LIMIT)


def _story(scratch: Path, host: GitHost, content: Skills) -> Iterator[tuple[str, Trial]]:
    """A project's life. Each trial is measured before the story goes on."""
    repository = f"set-{len(content)}"
    url = host.publish(repository, content)
    sandbox = Sandbox(scratch / repository, host.trust)

    def installed(_: Run) -> None:
        skills.require_exact(sandbox.project / SKILLSYNC.target, content)

    def reviewed(run: Run) -> None:
        if unnamed := sum(name not in run.output for name in content):
            raise Failure(f"the review leaves out {unnamed} changed skills")

    add = (PROGRAM, "add", url, "--all")
    yield "add --all", Trial(sandbox, add, installed, sandbox.reset)
    checkout = partial(sandbox.reset, SKILLSYNC.committed)
    yield "cold install", Trial(sandbox, SKILLSYNC.install, installed, checkout)
    yield "verify", Trial(sandbox, (PROGRAM, "verify"), installed)

    commit_all(sandbox.project)
    host.publish(repository, skills.revised(content))
    sandbox.run(PROGRAM, "update")
    sandbox.run(PROGRAM, "diff")  # caches the subjects of upstream's commits
    yield "diff", Trial(sandbox, (PROGRAM, "diff"), reviewed)


def _heavy_skills(scratch: Path, rounds: int) -> Iterator[Verdict]:
    label = f"{HEAVY_COUNT} registry skills of {HEAVY_MEGABYTES} MB"
    content = partial(skills.heavy, HEAVY_COUNT, HEAVY_MEGABYTES * 10**6)
    with serving(SlowRegistry(scratch / "registry")) as registry:
        names = []
        for name, files in content():
            registry.publish(name, files)
            names.append(name)
        sandbox = Sandbox(scratch / "heavy", registry.variables)

        def installed(_: Run) -> None:
            for name, files in content():
                skills.require_exact(sandbox.project / SKILLSYNC.target, {name: files})

        checkout = partial(sandbox.reset, SKILLSYNC.committed)
        trials = {
            "add": Trial(sandbox, (PROGRAM, "add", *names, *LOCATION), installed, sandbox.reset),
            "cold install": Trial(sandbox, SKILLSYNC.install, installed, checkout),
        }
        results = measure(label, trials, rounds)
    print_results(f"Scale: {label}", {"incompressible": results})
    for case, result in results.items():
        yield Verdict(f"{case}, {label}: peak MB", result.megabytes, "under", MEMORY_LIMIT)
