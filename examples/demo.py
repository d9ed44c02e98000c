"""Runs skillsync's main job against the emulator, with no Google account.

Usage: python examples/demo.py [FOLDER]    (default: build/demo, which is replaced)
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
SKILLSYNC = [sys.executable, "-m", "skillsync"]


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows cannot take every folder's name
    folder = Path(sys.argv[1]).resolve() if sys.argv[1:] else EXAMPLES.parent / "build" / "demo"
    if not sys.argv[1:]:
        shutil.rmtree(folder, ignore_errors=True)
    project = shutil.copytree(EXAMPLES / "project", folder / "project")
    shutil.copy(project / "skills.lock", folder / "before.lock")
    registry = shutil.copytree(EXAMPLES / "registry", folder / "registry")
    follower, tuner = folder / "follower", folder / "tuner"
    follower.mkdir()
    tuner.mkdir()

    serve = [*SKILLSYNC, "-q", "emulator", str(registry), "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as emulator:
        try:
            variable, _, host = emulator.stdout.readline().strip().partition("=")
            env = {**os.environ, variable: host, "SKILLSYNC_CACHE_DIR": str(folder / "cache")}
            run(project, env, "install --locked", "verify", "update", "diff ../before.lock")

            print("\n# Another project follows the registry's finance skills.")
            publish(registry, "finance-close")
            run(
                follower,
                env,
                "init --project acme-ai --location us-central1",
                "add 'finance-*' --follow",
            )
            print("\n# The registry gains one.")
            publish(registry, "finance-forecast")
            run(follower, env, "outdated", "update --dry-run --diff", "update", "verify --remote")

            print("\n# A third project edits a skill, and keeps the edit through an update.")
            run(tuner, env, "init --project acme-ai --location us-central1", "add finance-close")
            skill_file = tuner / ".skills" / "finance-close" / "SKILL.md"
            with skill_file.open("a", encoding="utf-8", newline="") as file:
                file.write("\nOur financial year ends in March.\n")
            run(tuner, env, "patch finance-close")
            publish(registry, "finance-close", 2)
            run(tuner, env, "update --dry-run --diff", "update", "list", "verify --remote")
            print(
                f"\n$ cat .skills/finance-close/SKILL.md\n{skill_file.read_text('utf-8')}", end=""
            )
        finally:
            emulator.terminate()
    print(f"\nThe projects are in {folder}")


def run(project: Path, env: dict[str, str], *commands: str) -> None:
    for command in commands:
        print(f"\n$ skillsync {command}", flush=True)
        subprocess.run([*SKILLSYNC, *shlex.split(command)], cwd=project, env=env, check=True)


def publish(registry: Path, name: str, revision: int = 1) -> None:
    shutil.copytree(EXAMPLES / "finance" / name / str(revision), registry / name / str(revision))


if __name__ == "__main__":
    main()
