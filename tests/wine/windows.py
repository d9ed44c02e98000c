"""A running Wine, with a copy of this checkout in C:\\skillsync."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

from benchmarks.sandbox import Failure
from benchmarks.serving import serving
from tests.support.skills import ROOT, SHARED
from tests.wine.programs import DRIVE, FOLDER, PREFIX
from tests.wine.relay import Relay

CHECKOUT = DRIVE / "skillsync"
# Where Wine has no preloader, one start in some thousands fails on a randomised address.
PYTHON = ("setarch", "--addr-no-randomize", "wine", "C:\\python\\python.exe")
VARIABLES = {
    "PATH": os.environ["PATH"],
    "HOME": str(FOLDER / "home"),
    "LANG": "C.UTF-8",
    "NO_GCE_CHECK": "true",
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",  # no downloads, and no menu entries
    "WINEPATH": "C:\\git;C:\\python;C:\\python\\Library\\bin",
}

_PATIENCE = 300


@contextmanager
def running():
    """At the end, no Windows process is left."""
    (FOLDER / "home").mkdir(exist_ok=True)
    if _wine("wineserver", "--persistent", check=False):
        raise Failure(f"another run is using {PREFIX}")
    try:
        _copy_checkout()
        _wine("wine", "winecfg", "-v", "win10")
        with serving(Relay(str(DRIVE.resolve()))):
            yield
    finally:
        _wine("wineserver", "--kill", check=False)
        _wine("wineserver", "--wait", check=False)


def run_python(*args, seconds):
    """Show its output as it comes, and return its exit code."""
    # Under Wine, Python cannot start on streams that are Linux files.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    python = subprocess.Popen([*PYTHON, *args], cwd=CHECKOUT, env=VARIABLES, **pipes)
    python.stdin.close()
    shower = threading.Thread(target=_show, args=(python.stdout,), daemon=True)
    shower.start()
    try:
        return python.wait(seconds)
    except subprocess.TimeoutExpired:
        raise Failure(f"python {' '.join(args)} did not finish in {seconds} s") from None
    finally:
        python.kill()
        shower.join(1)


def ask_python(*args, folder, variables):
    """The finished process, with its output as text."""
    settings = {"input": "", "capture_output": True, "encoding": "utf-8", "timeout": _PATIENCE}
    return subprocess.run([*PYTHON, *args], cwd=folder, env=VARIABLES | variables, **settings)


def profile():
    """The folder that is %USERPROFILE%."""
    [folder] = [each for each in (DRIVE / "users").iterdir() if each.name != "Public"]
    return folder


def _show(stream):
    while piece := stream.read1():
        sys.stdout.buffer.write(piece)
        sys.stdout.flush()


def _copy_checkout():
    listed = ("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = subprocess.check_output(listed, cwd=ROOT, text=True, timeout=_PATIENCE).split("\0")
    shutil.rmtree(CHECKOUT, ignore_errors=True)
    for path in paths:
        if (ROOT / path).is_file():
            (CHECKOUT / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / path, CHECKOUT / path)
    if SHARED.is_dir():
        shutil.copytree(
            SHARED, DRIVE / SHARED.name, copy_function=shutil.copyfile, dirs_exist_ok=True
        )


def _wine(*command, check=True):
    """Its streams go nowhere: the services that it starts would hold a pipe open."""
    nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    try:
        done = subprocess.run(command, env=VARIABLES, timeout=_PATIENCE, check=check, **nowhere)
    except subprocess.SubprocessError as error:
        raise Failure(str(error)) from None
    return done.returncode
