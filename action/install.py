"""Installs the Action's own checkout of skillsync, in a venv that the job's PATH never sees."""

import os
import shlex
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
IS_WINDOWS = sys.platform == "win32"
LAUNCHER = """#!/bin/sh
export LD_LIBRARY_PATH=%s"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
exec %s "$@"
"""


def install() -> int:
    folder = Path(tempfile.mkdtemp(prefix="skillsync-", dir=os.environ["RUNNER_TEMP"]))
    os.chdir(folder)  # pip starts more Pythons, not all of them isolated: keep out of the checkout
    venv.create(folder, with_pip=True, symlinks=not IS_WINDOWS)
    pip = [str(program(folder, "python")), "-I", "-m", "pip", "--quiet"]
    pip += ["--disable-pip-version-check", "install", "--no-deps"]
    pinned = ["--require-hashes", "--only-binary=:all:", "-r", f"{SOURCE}/action/requirements.txt"]
    # The build backend is among the pins, so that building fetches nothing.
    for args in (pinned, ["--no-index", "--no-build-isolation", str(SOURCE)]):
        if code := subprocess.call([*pip, *args]):
            return code
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
        for name in ("python", "skillsync"):
            outputs.write(f"{name}={launcher(folder, name)}\n")
    return 0


def program(folder: Path, name: str) -> Path:
    return folder / (f"Scripts/{name}.exe" if IS_WINDOWS else f"bin/{name}")


def launcher(folder: Path, name: str) -> Path:
    """Later steps lack the library path that this one was given, and the job's must not change."""
    libraries = os.environ.get("LD_LIBRARY_PATH", "").partition(":")[0]
    if sys.platform != "linux" or not libraries:
        return program(folder, name)
    script = folder / name
    words = shlex.quote(libraries), shlex.quote(str(program(folder, name)))
    script.write_text(LAUNCHER % words, encoding="utf-8")
    script.chmod(0o755)
    return script


if __name__ == "__main__":
    sys.exit(install())
