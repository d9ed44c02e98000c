"""Junctions: real ones on Windows, and elsewhere symbolic links that Python sees as it sees those.

That is, as folders with a reparse tag: `islink` is false, and `os.walk` enters them. Calls by file
descriptor are left alone, so that `rmtree` spares what one leads to, as it does on Windows.
"""

import os
import stat
import sys

import pytest

_MOUNT_POINT = 0xA0000003
_stat, _scandir = os.stat, os.scandir


def use_junctions(monkeypatch):
    """Returns a function that makes one, from its place and the folder that it leads to."""
    if sys.platform == "win32":
        return _make_real
    monkeypatch.setattr(os, "stat", _status)
    monkeypatch.setattr(os, "lstat", lambda x, **more: _status(x, follow_symlinks=False, **more))
    monkeypatch.setattr(os, "scandir", lambda x: _scandir(x) if isinstance(x, int) else _Entries(x))
    return lambda place, folder: os.symlink(folder, place)


def _make_real(place, folder):
    import _winapi

    try:
        _winapi.CreateJunction(str(folder), str(place))
    except OSError as error:
        if error.winerror == 50:  # not supported
            pytest.skip("needs junctions, which Wine 8 cannot make")
        raise


class _Status:
    st_mode, st_reparse_tag = stat.S_IFDIR | 0o777, _MOUNT_POINT

    def __init__(self, real):
        self._real = real

    def __getattr__(self, name):
        return getattr(self._real, name)


def _status(path, *, dir_fd=None, follow_symlinks=True):
    real = _stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks)
    caller = sys._getframe(2).f_code.co_name  # `realpath` does resolve a junction
    is_disguised = stat.S_ISLNK(real.st_mode) and dir_fd is None and "realpath" not in caller
    return _Status(real) if is_disguised else real


class _Entry:
    def __init__(self, real):
        self._real = real

    def __getattr__(self, name):
        return getattr(self._real, name)

    def __fspath__(self):
        return self.path

    def is_symlink(self):
        return False

    def is_dir(self, follow_symlinks=True):
        return self._real.is_symlink() or self._real.is_dir()


class _Entries:
    def __init__(self, folder):
        with _scandir(folder) as entries:
            self._entries = iter([_Entry(x) if x.is_symlink() else x for x in entries])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        return None

    def __iter__(self):
        return self

    def __next__(self):
        return next(self._entries)
