import json

import pytest

from skillsync.emulator import Reply, error_reply
from tests.support.skills import skill

MANIFEST = """[registries.default]
service = "agent-registry"
project = "acme-ai"
location = "global"
"""


@pytest.fixture(autouse=True)
def tea(user, registry):
    user.write({"skills.toml": MANIFEST})
    registry.publish("private-tea", 1, skill(body="old"))
    registry.publish("private-tea", 2, skill(body="new"))


def test_latest_is_the_default_revision_and_update_follows_it(user, registry):
    registry.rewrite(lambda body: body.update(defaultRevision="skills/x/revisions/1"))
    user("add", "private-tea")
    source = "agent-registry:projects/acme-ai/locations/global/skills/private-tea"
    assert (user.lock["tea"]["source"], user.lock["tea"]["revision"]) == (source, "1")
    registry.faults.clear()
    user("update")
    assert user.installed("tea") == skill(body="new")
    user("verify", "--remote")
    assert all(path.startswith(("/v1/", "/download/")) for path in registry.paths)


def test_search_falls_back_to_keywords(user, registry):
    registry.rewrite(dict.clear, "SEMANTIC")
    assert [hit["name"] for hit in user("search", "brew tea", "--json").json] == ["private-tea"]
    assert "KEYWORD" in registry.requests[-1].posted


@pytest.mark.parametrize(
    ("refused", "status", "methods"),
    [("GET", 404, ["POST"]), ("POST", 404, ["POST", "GET"]), ("POST", 405, ["POST", "GET"])],
)
def test_search_by_either_method(user, registry, refused, status, methods):
    registry.publish("pie", 1, skill("pie", description="Bakes pies."))
    registry.faults.append(lambda r, ok: error_reply(status, "No.") if r.command == refused else ok)
    assert [hit["name"] for hit in user("search", "brew tea", "--json").json] == ["private-tea"]
    assert registry.methods == methods


def test_a_posted_search_reads_every_page(user, registry):
    registry.publish("more-tea", 1, skill())

    def one_hit(body):
        if len(body["skills"]) == 2:
            body.update(skills=body["skills"][:1], nextPageToken="1")

    registry.rewrite(one_hit)
    assert len({hit["name"] for hit in user("search", "brew tea", "--json").json}) == 2
    assert registry.methods == ["POST", "POST"]


def test_info_and_pull(user):
    assert [r["id"] for r in user("info", "private-tea", "--json").json["revisions"]] == ["2", "1"]
    user("pull", "private-tea@1")
    assert user.installed("private-tea") == skill(body="old")


def test_states(user, registry):
    states = iter(["STATE_DISABLED", "STATE_DEPRECATED"])
    registry.rewrite(lambda body: "defaultRevision" in body and body.update(state=next(states)))
    assert "is DISABLED" in user.fails(4, "add", "private-tea")
    assert "deprecated" in user("add", "private-tea").err


def set_state(registry, state):
    registry.rewrite(lambda body: "defaultRevision" in body and body.update(state=f"STATE_{state}"))


def test_a_pinned_skill_that_is_deprecated_says_so(user, teammate, registry, empty_cache):
    user("add", "private-tea@1")
    set_state(registry, "DEPRECATED")
    empty_cache()
    user.hand_over(teammate)
    for result in (teammate("install", "--locked"), user("update"), user("verify", "--remote")):
        assert "warning: private-tea: its publisher has deprecated it" in result.err
    assert user("info", "tea", "--json").json["state"] == "DEPRECATED"


def test_a_pinned_skill_that_is_disabled_says_so(user, teammate, registry, empty_cache):
    user("add", "private-tea@1")
    set_state(registry, "DISABLED")
    assert "warning: private-tea: it is DISABLED" in user("outdated").err
    assert "is DISABLED" in user.fails(4, "update", "--prune")
    empty_cache()
    error = user.hand_over(teammate).fails(4, "install", "--locked")
    assert "is DISABLED, so the registry serves none of its revisions" in error
    user("install", "--locked")


def test_a_state_that_may_not_be_read_stops_no_install(user, registry):
    registry.faults.append(
        lambda r, ok: error_reply(403, "No.") if r.path.endswith("/private-tea") else ok
    )
    assert "could not learn whether it is deprecated" in user("add", "private-tea@1").err


FINDINGS = {
    "a": {"severity": "SEVERITY_LOW", "findingClass": "VULNERABILITY", "detail": "Old\x1b[2J."},
    "b": {
        "severity": "SEVERITY_HIGH",
        "findingClass": "SECRET",
        "detail": "An API key.",
        "files": [{"path": "SKILL.md", "lineNumber": "7"}],
    },
}
PLACE = "projects/1/locations/global/findings"


def scan(registry, revision, *ids, **result):
    findings = [f"{PLACE}/{id}" for id in ids]
    result = {"scanState": "SUCCEEDED", "findings": findings, **result}
    registry.rewrite(lambda body: body.update(scanResult=result), f"/revisions/{revision}")
    bodies = {f"/v1/{PLACE}/{id}": json.dumps(body).encode() for id, body in FINDINGS.items()}
    registry.faults.append(lambda r, ok: Reply(200, bodies[r.path]) if r.path in bodies else ok)


def test_the_registrys_findings_are_shown_by_add_update_and_info(user, registry):
    scan(registry, 2, "a", "b")
    added = user("add", "private-tea").err
    assert "scan of revision 2 has 2 findings; high secret in SKILL.md:7: An API key.; low" in added
    assert "\x1b" not in added
    registry.publish("private-tea", 3, skill(body="newer"))
    scan(registry, 3, "b")
    assert "revision 2 has 2 findings:\n  high secret in SKILL.md:7" in user("info", "tea").out
    assert "scan of revision 3 has 1 finding; high secret" in user("update").err
    finding = {"severity": "HIGH", "kind": "SECRET", "detail": "An API key."}
    assert user("info", "tea", "--json").json["scan"] == {
        "revision": "3",
        "state": "SUCCEEDED",
        "error": "",
        "count": 1,
        "findings": [{**finding, "places": ["SKILL.md:7"]}],
    }


@pytest.mark.parametrize(
    ("result", "shown", "warns", "code"),
    [
        ({}, "found nothing", False, 0),
        ({"scanState": "RUNNING"}, "has no result: running", True, 0),
        ({"scanState": "FAILED", "errorMessage": "Too big."}, "has no result: Too big.", True, 0),
        ({"findings": [f"{PLACE}/absent"]}, "absent could not be read", True, 3),
        ({"findings": ["../../../other", 7]}, "not the name of a finding", True, 3),
        ({"findings": [FINDINGS["b"]] * 50}, "has 50 findings", True, 0),
    ],
)
def test_a_scan_that_cannot_be_seen_is_not_a_clean_one(user, registry, result, shown, warns, code):
    scan(registry, 2, **result)
    assert (shown in user("add", "private-tea", code=code).err) == warns
    assert shown in user("info", "private-tea").out
    assert not [path for path in registry.paths if "other" in path]


def test_a_download_that_a_scan_blocks(user, registry):
    scan(registry, 2, "b")
    registry.faults.append(lambda r, ok: error_reply(403, "No.") if "alt=media" in r.path else ok)
    error = user.fails(4, "add", "private-tea")
    assert "An API key." in error and "a scan policy can block" in error


def test_a_wrong_digest_is_fatal(user, registry):
    registry.rewrite(lambda body: body.update(sha256Hash="0" * 64), "/revisions/")
    assert "does not match the registry's SHA-256" in user.fails(3, "add", "private-tea")


@pytest.mark.parametrize(
    ("location", "cause"), [("http://storage.invalid/?sig=SECRET", "plain HTTP"), ("", "HTTP 302")]
)
def test_a_bad_redirect(user, registry, location, cause):
    registry.faults.append(
        lambda _, reply: Reply(302, b"", {"Location": location}) if reply.status == 302 else reply
    )
    error = user.fails(4, "-v", "add", "private-tea")
    assert cause in error
    assert "SECRET" not in error


def test_the_hint_for_a_missing_id_names_the_prefix(user):
    assert "own ids start with `private-`" in user.fails(4, "add", "tea")


def drop_all(key):
    return lambda body: body.update({key: [], "unreachable": ["us-east5"]})


@pytest.mark.parametrize("command", [["update", "--prune"], ["outdated"], ["add", "*", "--follow"]])
def test_a_partial_listing_shows_no_member_to_be_gone(user, registry, command):
    user("add", "private-*", "--follow")
    registry.rewrite(drop_all("skills"), "skills?")
    assert "is partial: us-east5 did not answer" in user.fails(4, *command)
    assert user.folders == ["tea"]


def test_a_partial_list_of_revisions_is_an_error(user, registry):
    registry.rewrite(drop_all("skillRevisions"), "revisions?")
    assert "is partial" in user.fails(4, "info", "private-tea")


def test_a_partial_search_gives_its_hits_and_a_warning(user, registry):
    registry.rewrite(lambda body: body.update(unreachable=["us-east5"]), ":search")
    result = user("search", "brew tea")
    assert "private-tea" in result.out and "is partial" in result.err
