"""The Linux half of the stand-in for Git for Windows. `git.c` describes the frames."""

import os
import re
import signal
import struct
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer

PORT = 9419  # the network namespace is ours alone

_OUTPUT, _ERROR, _EXIT = 1, 2, 3
_HEADER = struct.Struct("<II")
_PIECE = 65536
_AS_ON_WINDOWS = ("-c", "core.fileMode=false", "-c", "core.symlinks=false")


class Relay(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, drive):
        """`drive` is the folder that Wine shows as C:."""
        super().__init__(("127.0.0.1", PORT), _Call)
        self.drive = drive

    def start_git(self, args, folder, variables):
        folder = Path(self.for_linux(folder))
        variables = {name: self.for_linux(value) for name, value in variables.items()}
        variables["PATH"] = os.environ["PATH"]
        home = variables.setdefault("HOME", variables.get("USERPROFILE", ""))
        for file in (Path(home, ".gitconfig"), folder / "objects/info/alternates"):
            self._translate(file)
        return subprocess.Popen(
            ["git", *_AS_ON_WINDOWS, *map(self.for_linux, args)],
            cwd=folder,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

    def for_linux(self, text):
        """A path or file URL is all of a line, or follows `=` or a quote."""
        return re.sub(
            r'(?m)(?:^|(?<=[="])|(?<=file://)/)C:([\\/].*)',
            lambda path: self.drive + path[1].replace("\\", "/"),
            re.sub("(^|=)nul$", r"\1/dev/null", text),
        )

    def _translate(self, file):
        with suppress(FileNotFoundError, NotADirectoryError):
            text = file.read_text("utf-8")
            if (translated := self.for_linux(text)) != text:
                draft = file.with_name(f"draft-{threading.get_ident()}")  # another git may read it
                draft.write_text(translated, "utf-8")
                draft.replace(file)


class _Call(StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        try:
            line, folder, block = (self._receive().decode("utf-16-le") for _ in range(3))
        except (EOFError, OSError):  # git.exe was ended as it started
            return
        args = split_command_line(line)[1:]
        variables = dict(re.findall("(?:^|\0)([^=\0]+)=([^\0]*)", block))
        self._sending = threading.Lock()
        self._prints_paths = "rev-parse" in args or "--path" in args
        git = self.server.start_git(args, folder, variables)
        feeder = threading.Thread(target=self._feed, args=(git,), daemon=True)
        complaints = threading.Thread(target=self._pass_on, args=(_ERROR, git.stderr), daemon=True)
        feeder.start()
        complaints.start()
        self._pass_on(_OUTPUT, git.stdout)
        complaints.join()
        self._send(_EXIT, bytes([git.wait() % 256]))
        feeder.join()

    def _feed(self, git):
        """Until git.exe is gone. If it was killed, so is git."""
        with suppress(EOFError, OSError):
            with suppress(BrokenPipeError), git.stdin:
                while piece := self._receive():
                    git.stdin.write(piece)
                    git.stdin.flush()
            while True:
                self._receive()
        if git.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(git.pid, signal.SIGKILL)

    def _pass_on(self, channel, stream):
        with stream:
            while piece := stream.read1(_PIECE):
                if self._prints_paths:
                    piece = piece.replace(self.server.drive.encode(), b"C:")
                self._send(channel, piece)

    def _receive(self):
        header = self.rfile.read(_HEADER.size)
        if len(header) < _HEADER.size:
            raise EOFError
        return self.rfile.read(_HEADER.unpack(header)[1])

    def _send(self, channel, data):
        with self._sending, suppress(OSError):
            self.wfile.write(_HEADER.pack(channel, len(data)) + data)


def split_command_line(line):
    """The inverse of `subprocess.list2cmdline`."""

    def unquote(match):
        slashes = len(match[1])
        return "\\" * (slashes // 2) + '"' * (slashes % 2)

    words = re.findall(r'(?s)(?:\\[\\"]|"(?:\\.|[^"\\])*"|[^ \t"])+', line)
    return [re.sub(r'(\\*)"', unquote, word) for word in words]
