import pytest

from skillsync.content.tree import Listing
from skillsync.resolve.versions import stays_without_download
from skillsync.sources.path.spec import PathSource
from skillsync.sources.source import Version
from skillsync.store.cache import Evidence
from tests.support.forgery import edited, make_entry

ENTRY = make_entry(PathSource("src"), "latest", "1", "monday", "sha256:a", "", (), Listing({}))
PINNED, NEWER = Version("1"), Version("2")
NONE, AGREES, DIFFERS = Evidence.NONE, Evidence.AGREES, Evidence.DIFFERS


def sealed(version):
    return version._replace(is_content_addressed=True)


@pytest.mark.parametrize(
    ("versions", "evidence", "in_a_preview", "in_an_update"),
    [
        ([PINNED], NONE, True, False),
        ([PINNED], AGREES, True, False),
        ([PINNED], DIFFERS, False, False),
        ([sealed(PINNED)], NONE, True, False),
        ([sealed(PINNED)], AGREES, True, True),
        ([sealed(PINNED)], DIFFERS, False, False),
        ([Version("1", "monday", "sha256:a")], NONE, True, False),
        ([Version("1", "friday")], AGREES, False, False),
        ([Version("1", "monday", "sha256:b")], AGREES, False, False),
        ([NEWER, PINNED], NONE, False, False),
        ([NEWER, PINNED], AGREES, True, False),
        ([NEWER], AGREES, False, False),
        ([sealed(NEWER)], NONE, False, False),
        ([sealed(NEWER)], AGREES, True, True),
    ],
)
def test_when_a_pin_stays_without_a_download(versions, evidence, in_a_preview, in_an_update):
    assert stays_without_download(ENTRY, versions, evidence, is_preview=True) == in_a_preview
    assert stays_without_download(ENTRY, versions, evidence, is_preview=False) == in_an_update


def test_a_source_with_no_revisions_is_always_read():
    local = edited(ENTRY, revision="", published="", archive="")
    assert not stays_without_download(local, [Version()], NONE, is_preview=True)
