"""The `install` step: installs the Action's own checkout of skillsync in a private venv.

The job's PATH never gets that venv. This runs first, so it may import only the standard library.
"""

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
    # Leave the checkout: pip starts more Pythons, and some import from the current directory.
    os.chdir(folder)
    venv.create(folder, with_pip=True, symlinks=not IS_WINDOWS)
    pip = [str(venv_program(folder, "python")), "-I", "-m", "pip", "--quiet"]
    pip += ["--disable-pip-version-check", "install", "--no-deps"]
    pinned = ["--require-hashes", "--only-binary=:all:", "-r", f"{SOURCE}/action/requirements.txt"]
    # The build backend is among the pins, so that building fetches nothing.
    for args in (pinned, ["--no-index", "--no-build-isolation", str(SOURCE)]):
        if exit_code := subprocess.call([*pip, *args]):
            return exit_code
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
        for name in ("python", "skillsync"):
            outputs.write(f"{name}={launcher(folder, name)}\n")
    return 0


def venv_program(folder: Path, name: str) -> Path:
    return folder / (f"Scripts/{name}.exe" if IS_WINDOWS else f"bin/{name}")


def launcher(folder: Path, name: str) -> Path:
    """Return the command that later steps should use for a program in the venv.

    On Linux that is a script which sets LD_LIBRARY_PATH. Only this step was given the path to
    libpython, and the job's own environment must not change.
    """
    libraries = os.environ.get("LD_LIBRARY_PATH", "").partition(":")[0]
    if sys.platform != "linux" or not libraries:
        return venv_program(folder, name)
    script = folder / name
    quoted = shlex.quote(libraries), shlex.quote(str(venv_program(folder, name)))
    script.write_text(LAUNCHER % quoted, encoding="utf-8")
    script.chmod(0o755)
    return script


if __name__ == "__main__":
    sys.exit(install())
