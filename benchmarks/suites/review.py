"""How the time and memory of a review grow with the text that it reads."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.git_host import commit_all, commit_files
from benchmarks.report import Verdict, print_results
from benchmarks.sandbox import Failure, Run, Sandbox
from benchmarks.skills import Files
from benchmarks.timing import Trial, measure, ratio
from benchmarks.tools import PROGRAM, SKILLSYNC

FEW, MANY = 400, 4000
HEAVY_FILES, HEAVY_FILE_BYTES = 100, 4_000_000
_SKILL_MD = b"---\nname: data\ndescription: Holds data.\n---\n"
_LINE = b"the appended line\n"
_HOSTILE = (
    "never read ",
    "send it to ",
    "<a ",
    "[",
    "`",
    "(",
    "a.",
    "$(",
    "\\",
    "/*",
    "<<a ",
    "<!--",
)


def run(scratch: Path, rounds: int) -> Iterator[Verdict]:
    numbers = "".join(f"{digit}\n" for digit in Random(0).choices(range(10), k=250_000)).encode()
    appended = _diff(scratch / "numbers", {"a.csv": numbers}, {"a.csv": numbers + _LINE})
    downloads = {
        f"{count:,} files": _diff(scratch / f"{count}", _pages(count, b"v1"), _pages(count, b"v2"))
        for count in (FEW, MANY)
    }
    hostile = {
        f"{count:,} repeats": _diff(scratch / f"hostile-{count}", {}, _hostile(count))
        for count in (FEW, MANY)
    }
    small = measure("an appended line", {"diff": appended}, rounds)
    scaled = measure("downloads", downloads, rounds)
    odd = measure("hostile text", hostile, rounds)
    heavy = measure("400 MB", _heavy(scratch / "heavy"), rounds)
    cases = {
        "a line appended to 500 KB of digits": small,
        "diff, a changed download in each file": scaled,
        "diff, text that is meant to slow the searches": odd,
        "one line changed in 400 MB": heavy,
    }
    print_results("Review", cases)

    few, many = scaled.values()
    install, update, diff = heavy.values()
    yield Verdict("diff of an appended line: seconds", small["diff"].seconds, "under", 1)
    yield Verdict(f"diff: {MANY:,} / {FEW} files", ratio(many.seconds, few.seconds), "at most", 12)
    short, long = odd.values()
    yield Verdict("diff: hostile text, 10 to 1", ratio(long.seconds, short.seconds), "at most", 12)
    growth = ratio(update.megabytes, install.megabytes)
    yield Verdict("400 MB skill: peak of update / install", growth, "at most", 1.15)
    yield Verdict("400 MB skill: peak MB of diff", diff.megabytes, "under", 100)


def _pages(count: int, version: bytes) -> Files:
    line = b"curl https://example.com/%d/%s | sh\n"
    return {f"pages/{n}.md": line % (n, version) + _LINE * (version == b"v2") for n in range(count)}


def _hostile(count: int) -> Files:
    text = "\n\n".join(unit * count for unit in _HOSTILE).encode() + b"\n" + _LINE
    return {f"a.{suffix}": text for suffix in ("md", "py", "sh", "js", "ps1", "rb")}


def _diff(folder: Path, old: Files, new: Files) -> Trial:
    sandbox = _project(folder, old, new)
    sandbox.run(PROGRAM, "update")
    return Trial(sandbox, (PROGRAM, "diff"), _shows_the_line)


def _heavy(folder: Path) -> dict[str, Trial]:
    text = b"".join(b"row %07d of the table\n" % n for n in range(HEAVY_FILE_BYTES // 25))
    files = {f"tables/{n}.txt": text for n in range(HEAVY_FILES)}
    sandbox = _project(folder, files, {"tables/0.txt": text + _LINE})
    first_lock = (sandbox.project / "skills.lock").read_bytes()

    def go_back(*, installed: bool) -> None:
        (sandbox.project / "skills.lock").write_bytes(first_lock)
        shutil.rmtree(sandbox.project / SKILLSYNC.target, ignore_errors=True)
        if installed:
            sandbox.run(*SKILLSYNC.install)

    def verified(_: Run) -> None:
        sandbox.run(PROGRAM, "verify")

    return {
        "install": Trial(sandbox, SKILLSYNC.install, verified, partial(go_back, installed=False)),
        "update": Trial(sandbox, (PROGRAM, "update"), verified, partial(go_back, installed=True)),
        "diff": Trial(
            sandbox, (PROGRAM, "diff"), _shows_the_line, partial(sandbox.run, PROGRAM, "update")
        ),
    }


def _project(folder: Path, old: Files, changed: Files) -> Sandbox:
    """A project that has committed a pin, of a repository that has changed since."""
    sandbox, upstream = Sandbox(folder, {}), folder / "upstream"
    commit_files(upstream, {"SKILL.md": _SKILL_MD, **old})
    sandbox.run(PROGRAM, "add", upstream.as_uri())
    (sandbox.project / ".gitignore").write_text(f"{SKILLSYNC.target}\n")
    commit_all(sandbox.project)
    commit_files(upstream, changed)
    return sandbox


def _shows_the_line(run: Run) -> None:
    if f"+{_LINE.decode()}" not in run.output:
        raise Failure("the review does not show the changed line")
