import base64
import json
import threading

import pytest

from skillsync.emulator import Reply, error_reply
from tests.support.registry import forbidden
from tests.support.skills import needs_shared, read_files, real_skills, skill, snapshot

OLD, NEW = skill(body="old"), skill(body="new")


@pytest.fixture
def tea(registry):
    registry.publish("tea", 1, OLD)
    registry.publish("tea", 2, NEW)
    return registry


@needs_shared
def test_real_skills_are_restored_byte_for_byte_after_the_registry_moved_on(
    user, teammate, registry, empty_cache
):
    originals = {name: read_files(folder) for name, folder in real_skills().items()}
    assert len(originals) == 40
    for name, files in originals.items():
        registry.publish(name, 1, files)
    user("add", *originals)
    for name in originals:
        registry.publish(name, 2, skill(name))
    empty_cache()
    registry.forget()
    user.hand_over(teammate)("install", "--locked")
    assert {name: teammate.installed(name) for name in originals} == originals
    assert snapshot(teammate.folder) == snapshot(user.folder)
    assert len(registry.paths) == 40


def test_latest_is_the_newest_by_parsed_time_on_any_page(user, tea):
    tea.publish("tea", 3, skill(body="oldest"))
    times = {"1": "09:00:00Z", "2": "09:00:00.120000001Z", "3": "10:00:00.5+02:00"}

    def one_per_page(request, reply):
        if "/revisions?" not in request.path:
            return reply
        page = request.path.partition("pageToken=")[2] or "1"
        entry = {"name": f"x/revisions/{page}", "createTime": f"2026-03-01T{times[page]}", "new": 1}
        token = {"1": "2", "2": "3"}.get(page)
        return Reply(200, json.dumps({"skillRevisions": [entry], "nextPageToken": token}).encode())

    tea.faults.append(one_per_page)
    user("add", "tea")
    assert user.lock["tea"]["revision"] == "2"


@pytest.mark.parametrize("listed_state", ["CREATING", None])
def test_latest_skips_a_revision_that_is_not_active(user, tea, listed_state):
    tea.rewrite(lambda body: body["skillRevisions"][1].update(state=listed_state), "/revisions?")
    tea.rewrite(lambda body: body.update(state="CREATING"), "/revisions/2")
    user("add", "tea")
    assert user.installed("tea") == OLD
    assert "is CREATING, not ACTIVE" in user.fails(4, "add", "tea@2")


def test_a_revision_published_during_the_lock_cannot_mix_with_another(user, tea):
    tea.rewrite(lambda _: tea.publish("tea", 3, skill(body="racing")), "/revisions?")
    user("add", "tea")
    assert (user.lock["tea"]["revision"], user.installed("tea")) == ("2", NEW)


def test_a_skill_with_no_revisions(user, tea):
    tea.rewrite(dict.clear, "/revisions?")
    assert "has no ACTIVE revision" in user.fails(4, "add", "tea")


def test_a_repeated_page_token_ends_the_listing(user, tea):
    tea.rewrite(lambda body: body.update(nextPageToken="0"), "/revisions?")
    assert "repeats its pages" in user.fails(4, "add", "tea")


@pytest.mark.parametrize(
    "spell",
    [
        str.upper,
        lambda digest: base64.b64encode(bytes.fromhex(digest)).decode(),
        lambda digest: base64.urlsafe_b64encode(bytes.fromhex(digest)).decode().rstrip("="),
    ],
)
def test_a_digest_in_any_encoding(user, tea, spell):
    tea.rewrite(lambda b: b["skill"].update(sha256=spell(b["skill"]["sha256"])), "/revisions/")
    assert "warning" not in user("add", "tea").err


@pytest.mark.parametrize("digest", ["0" * 64, "nonsense", "é"])
def test_a_wrong_digest_is_fatal(user, tea, digest):
    tea.rewrite(lambda body: body["skill"].update(sha256=digest), "/revisions/")
    assert "tea: the download does not match" in user.fails(3, "add", "tea")


def test_a_wrong_digest_is_fatal_for_a_locked_skill_too(user, teammate, tea, empty_cache):
    user("add", "tea")
    empty_cache()
    tea.rewrite(lambda body: body["skill"].update(sha256="0" * 64), "/revisions/")
    error = user.hand_over(teammate).fails(3, "install", "--locked")
    assert "tea: the download does not match" in error


def test_a_reply_about_another_revision_is_refused(user, tea):
    tea.rewrite(lambda body: body.update(name=body["name"][:-1] + "2"), "/revisions/1")
    assert "the registry sent another revision" in user.fails(4, "add", "tea@1")


def test_without_a_digest_the_computed_one_is_pinned(user, teammate, tea):
    teammate("add", "tea")
    tea.rewrite(lambda body: body["skill"].pop("sha256"), "/revisions/")
    assert "sent no SHA-256 digest" in user("add", "tea").err
    assert user.lock == teammate.lock


def test_without_a_payload_the_skill_stands_in_only_for_its_own_digest(user, tea):
    tea.rewrite(lambda body: body["skill"].pop("zippedFilesystem"), "/revisions/")
    assert "cannot be shown to be the same" in user.fails(4, "add", "tea@1")
    user("add", "tea@2")
    assert user.installed("tea") == NEW


def test_without_payload_or_digest_the_lock_or_a_second_listing_is_the_proof(
    user, teammate, tea, empty_cache
):
    tea.rewrite(lambda body: body.pop("skill"), "/revisions/")
    user.fails(4, "add", "tea@2")
    user("add", "tea")
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    assert teammate.installed("tea") == NEW
    tea.rewrite(lambda _: tea.publish("tea", 3, skill(body="racing")), "/revisions/2")
    assert "cannot be shown to be the same" in user.fails(4, "update")


def test_a_vanished_pin(user, teammate, registry, empty_cache):
    registry.publish("tea", 1, OLD)
    user("add", "tea")
    (registry.folder / "tea/1").rename(registry.folder / "tea/2")
    empty_cache()
    error = user.hand_over(teammate).fails(4, "install", "--locked")
    assert "tea: the pinned revision is gone" in error
    assert "committed or cached copy still works" in error
    user("install", "--locked")
    user("update")
    assert user.lock["tea"]["revision"] == "2"


def test_other_bytes_under_an_old_pin_are_refused(user, teammate, tea, empty_cache):
    user("add", "tea")
    tea.publish("tea", 2, skill(body="swapped"))
    empty_cache()
    error = user.hand_over(teammate).fails(3, "install", "--locked")
    assert "other content than the lock pins\n  modified  SKILL.md" in error


DISABLED = {"error": {"message": "Off.", "details": [{"reason": "SERVICE_DISABLED"}]}}


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (error_reply(403, "Denied."), "ask for roles/aiplatform.viewer"),
        (Reply(403, json.dumps(DISABLED).encode()), "gcloud services enable aiplatform"),
        (forbidden("SERVICE_DISABLED"), "aiplatform.googleapis.com --project 123`"),
        (forbidden("SERVICE_DISABLED", consumer="projects/;ls"), "--project acme-ai`"),
        (
            forbidden("SERVICE_DISABLED", "The API requires a quota project, which is not set."),
            "hint: run `gcloud auth application-default set-quota-project acme-ai`",
        ),
        (forbidden("USER_PROJECT_DENIED"), "ask for serviceusage.services.use"),
        (forbidden("BILLING_DISABLED"), "link a billing account"),
        (forbidden("ACCESS_TOKEN_SCOPE_INSUFFICIENT"), "lack the cloud-platform scope"),
        (forbidden("SECURITY_POLICY_VIOLATED"), "run inside the perimeter"),
        (forbidden("IAM_PERMISSION_DENIED"), "ask for roles/aiplatform.viewer"),
        (Reply(403, b"<html>"), "a proxy may have sent it"),
        (Reply(403, b'{"error": "no"}'), "ask for roles/aiplatform.viewer"),
        (error_reply(401, "Who?"), "gcloud auth application-default login"),
        (Reply(404, b"<html>"), "a skill lives in one region"),
        (Reply(302, b"", {"Location": "/elsewhere"}), "HTTP 302"),
        (Reply(429, b"", {"Retry-After": "3600"}), "quota stayed used up"),
    ],
)
def test_a_refusal_says_what_to_do_and_is_not_retried(user, tea, reply, advice):
    tea.faults.append(lambda *_: reply)
    assert advice in user.fails(4, "add", "tea")
    assert len(tea.paths) == 1


def test_an_error_with_status_200(user, tea):
    tea.faults.append(lambda *_: error_reply(200, "gone"))
    assert "not an archive" in user.fails(3, "add", "tea@1")


def test_locations(user, tea):
    assert "has no `global` location" in user.fails(2, "add", "tea", "--location", "global")
    assert "is not a location" in user.fails(2, "add", "tea", "--location", "evil.example/")
    assert "not known to be served" in user("add", "tea", "--location", "asia-east1").err


def test_a_url_given_as_an_id_is_refused_without_echoing_its_secret(user, registry):
    user.write({"skills.toml": f'[skills]\ntea = {{ id = "http://me:SECRET@{registry.host}/r" }}'})
    error = user.fails(2, "install")
    assert "must not be committed" in error and "SECRET" not in error


@pytest.mark.parametrize("id", ["cloud.google.com-tea", "1234567890", "a b%3F#c"])
def test_any_id_is_escaped_and_the_folder_takes_the_front_matter_name(user, registry, id):
    registry.publish(id, 1, OLD)
    user("add", id)
    assert user.manifest["skills"] == {"tea": {"id": id}}


def test_downloads_overlap_and_reuse_their_connections(user, registry):
    names = [f"s{number}" for number in range(48)]
    for name in names:
        registry.publish(name, 1, skill(name))
    together = threading.Barrier(8, timeout=20)
    registry.first(8, lambda _, reply: (together.wait(), reply)[1])
    user("add", *names)
    assert not together.broken
    assert len(registry.requests) == 96
    assert len({request.client_address for request in registry.requests}) <= 16
