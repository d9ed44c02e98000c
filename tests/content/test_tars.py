"""A tar is read or refused, whatever its bytes. The cases for each rule are in `test_web.py`."""

import gzip
import tarfile

from hypothesis import given
from hypothesis import strategies as st

from skillsync.content.archive_file import ScratchFile
from skillsync.content.tar import TarArchive
from skillsync.errors import ContentError
from tests.support.skills import skill, tarred

FILES = skill(files={f"{'é' * 60}/a.md": b"a", "b.md": b"b" * 600})
TAR = gzip.decompress(tarred(FILES))
FIELDS = [b"\0", b"\xff" * 12, b"\x80" + b"\xff" * 11, b"-0000001000\0", b"9" * 9, b"x", b"L", b"S"]


def read(tar):
    return TarArchive(ScratchFile([tar])).read(".").files


def with_checksums(tar):
    """So that an edit gets past the first check."""
    for at in range(0, len(tar), tarfile.BLOCKSIZE):
        if tar[at + 257 : at + 262] == b"ustar":
            tar[at + 148 : at + 156] = b" " * 8
            tar[at + 148 : at + 155] = b"%06o\0" % sum(tar[at : at + tarfile.BLOCKSIZE])
    return bytes(tar)


def test_long_names_in_extended_headers_are_read():
    assert {file.path: file.data for file in read(TAR)} == FILES


@given(
    st.lists(
        st.tuples(
            st.integers(0, 6),
            st.sampled_from([0, 100, 124, 156, 257]) | st.integers(0, 500),
            st.sampled_from(FIELDS) | st.binary(max_size=12),
        ),
        max_size=4,
    )
)
def test_an_edited_tar_gives_no_other_error_and_no_more_than_it_holds(edits):
    tar = bytearray(TAR)
    for block, offset, data in edits:
        at = block * tarfile.BLOCKSIZE + offset
        tar[at : at + len(data)] = data
    try:
        files = read(with_checksums(tar))
    except ContentError:
        return
    assert sum(len(file.data) for file in files) <= len(TAR)
