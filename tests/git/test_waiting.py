"""Deadlines, signals and prompts. A test waits for an outcome, and never times it."""

import os
import random
import shutil
import signal
import socketserver
import sys
import threading
import time

import pytest

from tests.support.git import Repository
from tests.support.registry import serving
from tests.support.skills import Script, posix_only, skill, snapshot, write_files
from tests.support.terminal import PATIENCE, Terminal

pytestmark = posix_only

# Asks as ssh does for a key with a passphrase, then serves the repository.
ASKING_SSH = """
import os, sys, termios
try:
    terminal = open("/dev/tty", "r+b", buffering=0)
except OSError:
    sys.exit("Permission denied (publickey).")
turn = os.path.join(os.path.dirname(sys.argv[0]), "turn")
os.mkdir(turn)  # fails if another prompt is open
modes = termios.tcgetattr(terminal)
termios.tcsetattr(terminal, termios.TCSANOW, [*modes[:3], modes[3] & ~termios.ECHO, *modes[4:]])
terminal.write(b"Passphrase: ")
answer = terminal.readline()
termios.tcsetattr(terminal, termios.TCSANOW, modes)
os.rmdir(turn)
assert answer == b"sesame\\n"
os.execvp("sh", ["sh", "-c", sys.argv[-1].replace("git-", "git ", 1)])
"""
# Connects to the stalled server, at once or only if it has the terminal.
STALLED_SSH = """
import socket, sys
if {needs_terminal}:
    open("/dev/tty")
socket.create_connection(("127.0.0.1", {port})).recv(1)
"""


class StalledServer(socketserver.ThreadingTCPServer):
    """Sends `start`, then nothing or a drip, until the client hangs up."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port = self.server_address[1]
        self.start = b""
        self.connections = 0
        self.asked, self.hung_up = threading.Event(), threading.Event()

    def finish_request(self, request, address):
        self.connections += 1
        self.asked.set()
        try:
            request.sendall(self.start)
            while self.start:
                request.sendall(b"0")
                time.sleep(0.05)
            while request.recv(4096):
                pass
        except OSError:
            pass
        self.hung_up.set()


@pytest.fixture
def stalled():
    with serving(StalledServer()) as server:
        yield server


@pytest.fixture
def use_ssh(tmp_path, monkeypatch):
    def use_ssh(program):
        write_files(tmp_path, {"bin/ssh.py": program})
        monkeypatch.setenv("GIT_SSH_COMMAND", f"{sys.executable} -I {tmp_path / 'bin/ssh.py'}")
        monkeypatch.setenv("GIT_SSH_VARIANT", "simple")

    return use_ssh


@pytest.mark.parametrize(
    ("scheme", "start"),
    [
        ("git", b""),
        ("ssh", b""),
        ("http", b""),
        ("https", b""),
        ("git", b"fff0"),
        ("http", b"HTTP/1.1 200 OK\r\nX-Padding: "),
        ("http", b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n"),
    ],
)
def test_a_server_that_stalls_is_named_and_waited_for_once(
    user, stalled, use_ssh, monkeypatch, scheme, start
):
    stalled.start = start
    use_ssh(STALLED_SSH.format(needs_terminal=False, port=stalled.port))
    url = "ssh://host/r" if scheme == "ssh" else f"{scheme}://127.0.0.1:{stalled.port}/r"
    entries = "".join(f'{ref} = {{ git = "{url}", ref = "{ref}" }}\n' for ref in ("x", "y", "z"))
    user.write({"skills.toml": f"[skills]\n{entries}"})
    monkeypatch.setenv("SKILLSYNC_TIMEOUT", "1.5")
    error = user.fails(4, "install")
    assert f"note: waiting for {url}\n" in error
    assert f"error: x, y, z: cannot read {url}: it timed out" in error
    assert stalled.hung_up.wait(PATIENCE)
    assert stalled.connections == 1


def test_a_slow_download_may_outlast_the_timeout(user, git_server, monkeypatch):
    files = skill(files={"noise": random.Random(0).randbytes(300_000)})
    repo = git_server.repository()
    repo.commit(files)
    git_server.bytes_a_second = 60_000
    monkeypatch.setenv("SKILLSYNC_TIMEOUT", "3")
    user("add", repo.url)
    assert user.installed("tea") == files


def test_so_may_a_long_list_of_refs(user, git_server, monkeypatch):
    repo = git_server.repository()
    commit = repo.commit(skill())
    refs = "".join(f"{commit} refs/pull/{number}/head\n" for number in range(4000))
    (repo.folder / "packed-refs").write_text(refs)
    user("add", repo.url)
    git_server.version_2, git_server.bytes_a_second = False, 60_000
    monkeypatch.setenv("SKILLSYNC_TIMEOUT", "2")
    assert user("outdated").out == "Every pin is up to date.\n"


@pytest.mark.parametrize("needs_terminal", [False, True])
@pytest.mark.parametrize("how", ["SIGHUP", "SIGTERM", "SIGINT", "closed terminal"])
def test_a_signal_on_a_terminal_ends_git_and_its_helpers(
    user, stalled, use_ssh, tmp_path, monkeypatch, how, needs_terminal
):
    use_ssh(STALLED_SSH.format(needs_terminal=needs_terminal, port=stalled.port))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setenv("SKILLSYNC_TIMEOUT", "3600")
    user.write({"skills.toml": '[skills]\ntea = { git = "ssh://host/r" }'})
    before = snapshot(user.folder)
    with Terminal(user, "install") as terminal:
        terminal.read_until(stalled.asked.is_set)
        if how == "closed terminal":
            terminal.hang_up()
            assert terminal.process.wait(PATIENCE) == 130
        else:
            terminal.process.send_signal(getattr(signal, how))
            assert terminal.finish() == 130
        assert stalled.hung_up.wait(PATIENCE)
    assert snapshot(user.folder) == before
    assert not list(scratch.iterdir())


def test_under_nohup_a_hang_up_changes_nothing(user, registry):
    registry.publish("tea", 1, skill())
    started = []
    registry.faults.append(lambda _, reply: (started[0].send_signal(signal.SIGHUP), reply)[1])
    ignore = (signal.SIGHUP, signal.SIG_IGN)
    started.append(user.spawn("add", "tea", preexec_fn=lambda: signal.signal(*ignore)))
    started[0].communicate(timeout=PATIENCE)
    assert started[0].returncode == 0


def test_passphrases_are_asked_for_one_at_a_time_and_hidden(user, use_ssh, tmp_path, monkeypatch):
    use_ssh(ASKING_SSH)
    names = ["pie", "soup", "tea"]
    for name in names:
        Repository(tmp_path / name).commit(skill(name))
    monkeypatch.setenv("SKILLSYNC_TIMEOUT", "3")
    with Terminal(user, "add", *(f"ssh://host{tmp_path / name}" for name in names)) as terminal:
        answered = 0

        def is_asked():
            return terminal.screen.count("Passphrase: ") > answered

        while terminal.process.poll() is None:
            terminal.read_until(lambda: is_asked() or terminal.process.poll() is not None)
            if is_asked():
                time.sleep(0 if answered else 4)  # a person may think for longer than the timeout
                terminal.read_until(is_asked)
                assert terminal.screen.endswith("Passphrase: ")
                terminal.type("sesame")
                answered += 1
        assert terminal.finish() == 0, terminal.screen
        assert "sesame" not in terminal.screen
        assert terminal.echoes
    assert list(user.lock) == names


def test_a_question_in_plain_sight_may_outlast_the_timeout(user, use_ssh, repo, monkeypatch):
    use_ssh(ASKING_SSH.replace("& ~termios.ECHO", ""))
    repo.commit(skill())
    user.write({"skills.toml": f'[skills]\ntea = {{ git = "ssh://host{repo.folder}" }}'})
    monkeypatch.setenv("SKILLSYNC_TIMEOUT", "2")
    with Terminal(user, "install") as terminal:
        terminal.read_until(lambda: "Passphrase: " in terminal.screen)
        time.sleep(3)
        for _ in range(5):  # an answer for each connection
            terminal.type("sesame")
        assert terminal.finish() == 0, terminal.screen


def test_without_a_terminal_nothing_is_asked(user, use_ssh, repo):
    use_ssh(ASKING_SSH)
    repo.commit(skill())
    assert "Permission denied (publickey)" in user.fails(4, "add", f"ssh://host{repo.folder}")


@pytest.mark.parametrize(("version", "code"), [("2.27.0", 4), ("2.29.0.windows.1", 0), ("10.1", 0)])
def test_the_version_of_git_is_checked_once(user, repo, tmp_path, monkeypatch, version, code):
    repo.commit(skill())
    program = (
        f'#!/bin/sh\ncase "$*" in *--version) echo x >> {tmp_path}/asked; '
        f'echo git version {version};; *) exec {shutil.which("git")} "$@";; esac\n'
    )
    write_files(tmp_path, {"bin/git": Script(program.encode())})
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    result = user("add", repo.url, code=code)
    assert ("git 2.27 is too old: skillsync needs 2.29 or newer" in result.err) == bool(code)
    assert "check the URL" not in result.err
    assert (tmp_path / "asked").read_text() == "x\n"
