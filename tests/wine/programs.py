"""What is downloaded or compiled for Windows, once, into `build/wine`."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from benchmarks.sandbox import Failure
from tests.support.skills import ROOT
from tests.wine.relay import PORT

FOLDER = ROOT / "build" / "wine"
PREFIX = FOLDER / "prefix"
DRIVE = PREFIX / "drive_c"

_PYTHON = "3.11"
_COMPILER = "x86_64-w64-mingw32-gcc"
_NEEDED = ("wine", "wineserver", "git", "micromamba", _COMPILER)
_FOR_LINT = ("mypy", "ruff", "types-")
# Named here, since pip reads markers as for the system that it runs on.
_ONLY_ON_WINDOWS = ("colorama", "pywin32", "tzdata")
_PATIENCE = 1200


def install():
    if missing := [name for name in _NEEDED if not shutil.which(name)]:
        raise Failure(f"not on PATH: {', '.join(missing)}\nhint: see docs/reference/windows.md")
    DRIVE.mkdir(parents=True, exist_ok=True)
    _install_python()
    bare = ("-nostdlib", "-e", "start", "-lkernel32", "-lws2_32")
    _compile("git.c", DRIVE / "git/git.exe", f"-DPORT={PORT}", *bare)
    _compile("random.c", DRIVE / "python/bcryptprimitives.dll", "-shared")


def _install_python():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for_tests = [x for x in project["optional-dependencies"]["dev"] if not x.startswith(_FOR_LINT)]
    wanted = [*project["dependencies"], *for_tests, *_ONLY_ON_WINDOWS]
    folder, record = DRIVE / "python", FOLDER / "installed.txt"
    if record.exists() and record.read_text("utf-8") == repr([_PYTHON, *wanted]):
        return
    record.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    _run(
        *("micromamba", "create", "--quiet", "--yes", "--root-prefix", FOLDER / "mamba"),
        *("--prefix", folder, "--platform", "win-64"),
        *("--override-channels", "--channel", "conda-forge", f"python={_PYTHON}"),
    )
    # Packages for any system land here, and Windows would take it for `Lib`.
    shutil.rmtree(folder / "lib", ignore_errors=True)
    packages = folder / "Lib/site-packages"
    _run(
        *(sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", packages),
        *("--platform", "win_amd64", "--python-version", _PYTHON, "--only-binary", ":all:"),
        *wanted,
    )
    shutil.copytree(packages / "bin", folder / "Scripts", dirs_exist_ok=True)  # as pip would
    (packages / "skillsync.pth").write_text("C:\\skillsync\n", "utf-8")
    record.write_text(repr([_PYTHON, *wanted]), "utf-8")


def _compile(source, result, *flags):
    result.parent.mkdir(exist_ok=True)
    source = Path(__file__).with_name(source)
    _run(_COMPILER, "-O1", "-Wall", "-Werror", "-s", source, *flags, "-o", result)


def _run(*command):
    try:
        subprocess.run(command, stdout=sys.stderr, timeout=_PATIENCE, check=True)
    except subprocess.SubprocessError as error:
        raise Failure(str(error)) from None
