"""Windows reports a closed pipe as an invalid argument."""

import os
import subprocess

import pytest

from tests.support.user import SKILLSYNC


@pytest.mark.parametrize("command", ["--version", "add --help"])
def test_a_pipe_with_no_reader_gets_silence(command):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as pipe:
        streams = {"stdout": pipe, "stderr": subprocess.PIPE}
        done = subprocess.run([*SKILLSYNC, *command.split()], timeout=60, **streams)
    assert (done.returncode, done.stderr) == (1, b"")
