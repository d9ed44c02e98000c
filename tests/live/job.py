"""The main job, as a person and then CI would run it, in folders and caches of its own."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_TIMEOUT = 600  # seconds for one command


def run_main_job(registry, skills):
    """Print each command, and return whether all of them passed."""
    names = [f"{registry.parent}/skills/{skill}" for skill in skills]
    where = ["--service", registry.service]
    with tempfile.TemporaryDirectory(prefix="skillsync-live-") as folder:
        laptop, runner = Path(folder, "laptop"), Path(folder, "runner")
        place = ["--project", registry.project, "--location", registry.location]
        if not (_run(laptop, "init", *where, *place) and _run(laptop, "add", *names, *where)):
            return False
        runner.mkdir()
        for file in ("skills.toml", "skills.lock"):
            shutil.copy(laptop / file, runner)
        results = [
            _run(laptop, "search", "--", skills[0]),
            _run(laptop, "info", names[0], *where),
            _run(laptop, "update"),
            _run(runner, "install", "--locked"),
            _run(runner, "verify", "--remote"),
        ]
        return all(results)


def _run(project, *args):
    print(f"{project.name}$ skillsync {shlex.join(args)}", flush=True)
    project.mkdir(exist_ok=True)
    variables = {**os.environ, "SKILLSYNC_CACHE_DIR": f"{project}-cache"}
    command = [sys.executable, "-m", "skillsync", "-C", project, *args]
    try:
        done = subprocess.run(command, env=variables, stdin=subprocess.DEVNULL, timeout=_TIMEOUT)
    except subprocess.TimeoutExpired:
        print(f"it did not finish in {_TIMEOUT} s")
        return False
    return done.returncode == 0
