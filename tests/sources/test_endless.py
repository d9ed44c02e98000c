"""Every byte that a web server or registry sends counts against a limit, content or not."""

import gzip
import itertools
import json

import pytest

from skillsync.emulator import Reply
from tests.support.floods import CHUNKED, OK, Flood
from tests.support.registry import serving
from tests.support.site import INDEX
from tests.support.skills import skill, zipped

FRAMING = "more than 2 MiB of headers, trailers or chunk sizes"
GZIP_HEADER, EMPTY_BLOCK = gzip.compress(b"")[:10], b"\0\0\0\xff\xff"
FLOODS = {
    "continue": (b"", b"HTTP/1.1 100 Continue\r\n\r\n", FRAMING),
    "trailers": (CHUNKED + b"0\r\n", b"X: y\r\n", FRAMING),
    "chunk-extensions": (CHUNKED, b"1;" + b"x" * 900 + b"\r\nx\r\n", FRAMING),
    "gzip-blocks": (OK + b"Content-Encoding: gzip\r\n\r\n" + GZIP_HEADER, EMPTY_BLOCK, "64 MiB"),
}


@pytest.mark.parametrize("flood", FLOODS)
def test_an_endless_reply_is_refused_and_not_asked_for_again(user, flood):
    start, repeated, cause = FLOODS[flood]
    with serving(Flood(start, repeated)) as server:
        assert cause in user.fails(3, "add", f"http://{server.host}/tea.zip")
    assert server.connections == 1


def test_so_is_a_registrys(user, registry, monkeypatch):
    with serving(Flood(*FLOODS["continue"][:2])) as server:
        monkeypatch.setenv("SKILLSYNC_EMULATOR_HOST", server.host)
        assert FRAMING in user.fails(3, "add", "tea")


def test_the_body_of_a_redirect_or_an_error_is_not_waited_for(user, site):
    site.files["/tea.zip"] = zipped(skill())
    moved = f"HTTP/1.1 302 Found\r\nLocation: {site.url}/tea.zip\r\n\r\n".encode()
    with serving(Flood(b"HTTP/1.1 404 Not Found\r\n\r\n", b"x")) as server:
        assert "HTTP 404" in user.fails(4, "add", f"http://{server.host}/tea.zip")
    with serving(Flood(moved, b"x")) as server:
        user("add", f"http://{server.host}/tea.zip")
    assert user.installed("tea") == skill()


def test_an_index_has_a_limit_on_its_size_and_on_its_entries(user, site):
    with serving(Flood(OK + b'\r\n{"skills": [', b"{},")) as server:
        assert "larger than 16 MiB" in user.fails(3, "add", f"http://{server.host}/index.json")
    site.files[INDEX] = json.dumps({"skills": [{}] * 50_001}).encode()
    assert "more than 50,000 skills" in user.fails(3, "add", site.url + INDEX)


@pytest.mark.parametrize(
    ("entries", "padding", "limit"),
    [(0, 0, "20 pages"), (10_000, 0, "50,000 entries"), (1, 1 << 18, "1 MiB")],
)
def test_a_paged_listing_ends(user, registry, monkeypatch, entries, padding, limit):
    monkeypatch.setattr("skillsync.sources.registry.api._MAX_PAGES", 20)
    monkeypatch.setattr("skillsync.sources.registry.api.MAX_RESPONSE", 1 << 20)
    numbers = itertools.count()

    def another_page(*_):
        revisions = [{"name": "1"}] * entries
        token = f"{next(numbers)}"
        page = {"skillRevisions": revisions, "nextPageToken": token, "more": "x" * padding}
        return Reply(200, json.dumps(page).encode())

    registry.faults.append(another_page)
    assert f"past its limit of {limit}" in user.fails(3, "add", "tea")
