"""Runs and times one command, away from the user's own settings and caches."""

import os
import shutil
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

SCRIPTS = Path(__file__).parent / "scripts"
_PATIENCE = 600


class Failure(Exception):
    """A command did not do its job, so its time means nothing."""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str
    traffic: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Sandbox:
    """A project and a home of its own. Every cache is in one of the two."""

    folder: Path
    variables: Mapping[str, str]

    def __post_init__(self) -> None:
        self.project.mkdir(parents=True, exist_ok=True)
        self.home.mkdir(exist_ok=True)

    @property
    def project(self) -> Path:
        return self.folder / "project"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def env(self) -> dict[str, str]:
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_TERMINAL_PROMPT": "0",
            **self.variables,
        }

    def reset(self, keep: tuple[str, ...] = (), *, warm: bool = False) -> None:
        """Leave only the named paths in the project and, unless warm, nothing in the home."""
        old_project = self.project.rename(self.folder / "old-project")
        self.project.mkdir()
        for path in keep:
            if (old_project / path).exists():
                (self.project / path).parent.mkdir(parents=True, exist_ok=True)
                (old_project / path).rename(self.project / path)
        shutil.rmtree(old_project)
        if not warm:
            shutil.rmtree(self.home)
            self.home.mkdir()

    def in_parallel(
        self, command: Sequence[str | Path], urls: Sequence[str]
    ) -> tuple[str | Path, ...]:
        """A command that runs the given one for every URL at once, and fails if any run does."""
        listing = self.folder / "urls.txt"
        listing.write_text("\n".join(urls))
        return ("xargs", f"--arg-file={listing}", "--max-args=1", "--max-procs=0", *command)

    def run(self, *command: str | Path) -> Run:
        name, log = Path(command[0]).name, self.folder / "output.log"
        with subprocess.Popen(
            [sys.executable, "-I", "-S", SCRIPTS / "stopwatch.py", log, *command],
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            start_new_session=True,
        ) as stopwatch:
            try:
                reading = stopwatch.communicate(timeout=_PATIENCE)[0]
            except subprocess.TimeoutExpired:
                raise Failure(f"{name} did not finish in {_PATIENCE} s") from None
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(stopwatch.pid, signal.SIGKILL)
        output = log.read_text(errors="replace")
        if stopwatch.returncode:
            ending = " ".join(output.split())[-300:]
            raise Failure(f"{name} exited with {stopwatch.returncode}: {ending}")
        seconds, kibibytes = map(float, reading.split())
        return Run(seconds, kibibytes * 1024 / 1e6, output)
