"""A local clone as an upstream that can be put back to the end of any month."""

import subprocess
import tomllib
from pathlib import Path

from benchmarks.sandbox import Failure, Sandbox

_PATIENCE = 600


class Upstream:
    """It borrows the clone's objects, and leaves the clone as it is."""

    def __init__(self, name: str, clone: Path, place: Path) -> None:
        self.name, self._place = name, place
        self._setup = Sandbox(place / "setup", {})
        self.url = (place / "upstream").as_uri()
        run(self._setup, "git", "clone", "--quiet", "--bare", "--shared", clone, place / "upstream")
        self.git("config", "uploadpack.allowFilter", "true")
        log = self.git("log", "--first-parent", "--reverse", "--format=%cs %H").splitlines()
        self.month_ends = {line[:7]: line.split()[1] for line in log}

    def git(self, *args: str) -> str:
        return run(self._setup, "git", "--git-dir", self._place / "upstream", *args)

    def read(self, commit: str, path: str) -> bytes:
        show = ["git", "--git-dir", self._place / "upstream", "show", f"{commit}:{path}"]
        return subprocess.check_output(show, env=self._setup.env, timeout=_PATIENCE)

    def go_to(self, commit: str) -> None:
        self.git("update-ref", "HEAD", commit)

    def sandbox(self, folder: str) -> Sandbox:
        """A new project, for which the repository's name on GitHub leads here."""
        sandbox = Sandbox(self._place / folder, {})
        (sandbox.home / ".gitconfig").write_text(
            f'[url "{self.url}"]\ninsteadOf = https://github.com/{self.name}\n'
            "[user]\nname = Replay\nemail = replay@example.com\n"
        )
        return sandbox


def attempt(sandbox: Sandbox, *command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        cwd=sandbox.project,
        env=sandbox.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=_PATIENCE,
    )


def run(sandbox: Sandbox, *command: str | Path) -> str:
    done = attempt(sandbox, *command)
    if done.returncode:
        raise Failure(f"{command[1]} exited with {done.returncode}: {done.stderr[-600:]}")
    return done.stdout


def locked(sandbox: Sandbox) -> dict[str, dict]:
    lock = sandbox.project / "skills.lock"
    return tomllib.loads(lock.read_text("utf-8")).get("skills", {}) if lock.exists() else {}
