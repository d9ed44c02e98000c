"""No spelling of a URL gets round `allow-sources`."""

import posixpath
import re
import unicodedata
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from urllib3.util import parse_url

from skillsync.errors import UsageError
from skillsync.formats.collection import Patterns
from skillsync.sources.addresses import is_covered, parse_pattern
from skillsync.sources.git.releases import range_request
from skillsync.sources.git.spec import git_source
from skillsync.sources.web.spec import web_archive

ALLOWED = [parse_pattern("good.example/acme/*")]

STARTS = ["https://", "http://", "git://", "ssh://", "ssh://git@", "git@", "", "file://"]
HOSTS = ["good.example", "GOOD.example", "good.example:443", "good.example:22", "good.example:8"]
HOSTS += ["evil.example", "good.example.evil.example", "good.example@evil.example"]
HOSTS += ["[evil.example]@good.example", "evil.example\\@good.example", "evil.example/good.example"]
HOSTS += ["evil.example%2fgood.example", "evil.example#good.example", "g\u03bfod.example"]
PARTS = ["acme", "acme", "acme", "evil", "kit", "kit.git", "", ".", "..", "%2e%2e", ".%2E", "..;"]
PARTS += ["%252e%252e", "..%2fevil", "..\\evil", "..%5cevil", "acme-evil", "%61cme", ".. ", "~evil"]
PARTS += ["x@[evil.example]", "x?y", "%00", "\uff0e\uff0e", "%ef%bc%8e%ef%bc%8e"]


@st.composite
def urls(draw):
    start, host = draw(st.sampled_from(STARTS)), draw(st.sampled_from([HOSTS[0]] * 9 + HOSTS))
    first = draw(st.sampled_from(["acme"] * 30 + PARTS))
    path = "/".join([first, *draw(st.lists(st.sampled_from(PARTS), max_size=4))])
    return f"{start}{host}{'/' if '://' in start else ':'}{path}"


def hosts_reached(url):
    """By a URL library, and by git, which first looks for a host in brackets anywhere."""
    yield from re.findall(r"(?:^|//|@)\[(.*?)\]", url)
    yield parse_url(url if "://" in url else f"ssh://{url.replace(':', '/', 1)}").host.lower()


def owners_reached(url):
    """By servers that decode and resolve a path in any order, as often as they like."""
    steps = [
        unquote,
        posixpath.normpath,
        lambda path: path.replace("\\", "/"),
        lambda path: re.sub(r"[; ][^/]*", "", path),
        lambda path: unicodedata.normalize("NFKC", path),
    ]
    paths = {"/" + (url.split("/", 3)[3] if "://" in url else url.partition(":")[2])}
    for _ in range(4):
        paths |= {step(path) for path in paths for step in steps}
    return {unquote(path).lstrip("/").split("/")[0].removesuffix(".git") for path in paths}


@pytest.mark.parametrize("make", [git_source, web_archive])
@given(st.lists(urls(), min_size=10, max_size=10))
def test_whatever_is_allowed_reaches_the_allowed_owner_on_any_reading(make, spellings):
    for url in spellings:
        try:
            source = make(url)
        except UsageError:
            continue
        if is_covered(source.address, ALLOWED):
            assert not url.startswith("file:")
            assert set(hosts_reached(url)) == {"good.example"}, url
            assert owners_reached(url) == {"acme"}, url


@given(
    st.sampled_from(["https://{}/", "https://{}:443/", "ssh://git@{}:22/", "git@{}:", "git://{}/"]),
    st.sampled_from(["github.com", "GitHub.COM", "www.github.com"]),
    st.sampled_from(["acme/kit", "ACME/Kit", "acme//kit"]),
    st.sampled_from(["", "/", ".git", ".git/"]),
)
def test_every_plain_spelling_is_one_address_and_one_pattern(start, host, path, end):
    url = start.format(host) + path + end
    assert git_source(url, "a").address == parse_pattern(url) == "github.com/acme/kit"


@pytest.mark.parametrize(
    ("pattern", "address", "is_allowed"),
    [
        ("github.com/acme/*", "github.com/acme/kit", True),
        ("GitHub.com/Acme", "github.com/acme/kit", True),
        ("github.com/acme", "github.com/acme-evil/kit", False),
        ("github.com/acme/kit", "github.com/acme/kit2", False),
        ("github.com/*/skills", "github.com/evil/kit/skills", False),
        ("*.example.com/*", "docs.example.com", True),
        ("*.example.com/*", "evil.net/a.example.com/x", False),
        ("*.example.com", "path:a.example.com", False),
        ("example.com", "example.com:8443/x", False),
        ("example.com:*", "example.com:8443/x", True),
        ("localhost:8080/a", "localhost:8080/a/b", True),
        ("vertex:projects/acme-*", "vertex:projects/acme-ai/locations/us-east5/skills/x", True),
        ("vertex:projects/acme-*", "agent-registry:projects/acme-ai/locations/us/skills/x", False),
        ("path:*", "path:../style", True),
        ("path:./skills/*", "path:skills/a", True),
        ("path:skills/*", "path:../skills/a", False),
        ("file:///srv/git/*", "file:/srv/git/kit", True),
        ("git:https://github.com/acme/kit", "github.com/acme/kit", True),
        ("*", "", False),
    ],
)
def test_a_pattern_covers_what_lies_below_it(pattern, address, is_allowed):
    assert is_covered(address, [parse_pattern(pattern)]) == is_allowed


@given(st.text("ab*/:", min_size=1, max_size=8), st.text("ab/:", min_size=1, max_size=8))
def test_a_star_is_any_text_without_a_separator(pattern, address):
    meaning = pattern.replace("*", "[^/:]*") + "(/|$)"
    assert is_covered(address, [pattern]) == bool(re.match(meaning, address))


@pytest.mark.parametrize("piece", ["*a", "**a", "*aa"])
@pytest.mark.parametrize("stars", [13, 400])
def test_many_stars_take_no_backtracking(piece, stars):
    """A matcher that backtracks would not end."""
    glob, near_miss = f"{piece * stars}*b", "a" * 2000
    for name, expected in ((near_miss, False), (f"{near_miss}b", True)):
        assert is_covered(f"host/{name}", [parse_pattern(f"host/{glob}")]) == expected
        assert Patterns(include=frozenset([glob])).admit(name) == expected
        assert Patterns(exclude=frozenset([glob])).admit(name) != expected


def test_a_pattern_past_the_limit_is_refused_and_padding_costs_nothing():
    with pytest.raises(UsageError, match="more than 2,000 characters"):
        parse_pattern("*a" * 1001)
    assert range_request(" " * 500_000 + "^1") == "semver:^1"
    assert parse_pattern("host/a" + "/*" * 900) == "host/a"
