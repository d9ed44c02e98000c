"""With nothing new, nothing is downloaded; and that hides nothing that is new."""

import shutil

import pytest

from skillsync.emulator import Reply
from tests.support.skills import Script, skill, under

TEA = under("skills/tea", skill())
BOTH_SERVICES = pytest.mark.parametrize("service", ["vertex", "agent-registry"])


def behind(user):
    return [each["name"] for each in user("outdated", "--json").json["skills"]]


@pytest.mark.parametrize("ref", ["HEAD", "main", "v1"])
def test_a_ref_that_has_not_moved_needs_no_fetch(user, repo, empty_cache, ref):
    repo.git("tag", "--annotate", "--message=1", "v1", repo.commit(TEA))
    user("add", repo.url, "--ref", ref)
    assert user.count_fetches("update") == 0
    empty_cache()
    assert user.count_fetches("outdated", "--check") == 0


def test_a_commit_that_changes_no_skill_is_downloaded_once(user, repo):
    pinned = repo.commit(TEA)
    user("add", repo.url)
    repo.commit({**TEA, "README.md": b"new"})
    assert user.count_fetches("outdated", "--check") > 0
    assert user.count_fetches("outdated", "--check") == 0
    assert user.count_fetches("update") == 0
    assert user.lock["tea"]["revision"] == pinned
    user("cache", "clean")
    assert user.count_fetches("outdated", "--check") > 0
    repo.commit({**TEA, "skills/tea/new.md": b""})
    assert behind(user) == behind(user) == ["tea"]


def test_a_repository_that_is_out_of_reach_is_not_up_to_date(user, repo):
    user("add", repo.url, "--ref", repo.commit(TEA))
    repo.folder.rename(repo.folder.with_name("away"))
    assert "cannot read" in user.fails(4, "outdated")


@BOTH_SERVICES
@pytest.mark.parametrize("argument", ["tea", "tea@2"])
def test_a_registry_with_nothing_new_sends_no_payload(
    user, registry, empty_cache, service, argument
):
    registry.publish("tea", 1, skill(body="old"))
    registry.publish("tea", 2, skill())
    user("add", argument, "--service", service)
    payloads = registry.count_payloads()
    assert behind(user) == []
    empty_cache()
    shutil.rmtree(user / ".skills")
    assert behind(user) == []
    assert not payloads
    shutil.rmtree(registry.folder / "tea/2")
    assert user("outdated", "--check", code=None).code == (1 if argument == "tea" else 4)


def test_a_revision_with_the_same_content_is_downloaded_once(user, registry):
    registry.publish("tea", 1, skill())
    user("add", "tea")
    registry.publish("tea", 2, skill())
    assert behind(user) == []
    payloads = registry.count_payloads()
    assert behind(user) == []
    assert not payloads
    shutil.rmtree(registry.folder / "tea/1")
    assert behind(user) == ["tea"]


def test_an_outage_at_the_old_pin_is_no_reason_to_move_it(user, registry):
    registry.publish("tea", 1, skill())
    user("add", "tea")
    registry.publish("tea", 2, skill())
    no_quota = Reply(429, b"", {"Retry-After": "3600"})
    registry.faults.append(lambda r, ok: no_quota if r.path.endswith("/revisions/1") else ok)
    assert "quota" in user.fails(4, "update")


def test_a_listing_without_states_needs_no_payload_either(user, registry):
    registry.publish("tea", 1, skill())
    registry.rewrite(lambda body: body["skillRevisions"][0].pop("state"), "/revisions?")
    user("add", "tea")
    payloads = registry.count_payloads()
    assert behind(user) == []
    assert not payloads


@BOTH_SERVICES
def test_update_takes_other_bytes_under_the_same_revision(user, registry, service):
    registry.publish("tea", 1, skill())
    user("add", "tea", "--service", service)
    registry.publish("tea", 1, skill(body="Swapped.\n"))
    if service == "agent-registry":  # only it lists a digest
        assert behind(user) == ["tea"]
    user("update")
    assert user.installed("tea") == skill(body="Swapped.\n")


LIES = {
    "description": ("Brews tea.", "Is harmless."),
    "allowed-tools": ('allowed-tools = ["Bash"]\n', ""),
    "executable": ('executable = ["run.sh"]\n', ""),
    "published": ("2026-01-01", "2020-01-01"),
}


@pytest.mark.parametrize("lie", LIES)
@pytest.mark.parametrize("has_cache", [True, False])
def test_update_repairs_a_false_entry_at_an_unmoved_commit(user, repo, empty_cache, has_cache, lie):
    repo.commit(skill(extra="allowed-tools: Bash\n", files={"run.sh": Script(b"")}))
    user("add", repo.url)
    true_lock = user.lock
    user.edit("skills.lock", *LIES[lie])
    if not has_cache:
        empty_cache()
    user("update")
    assert user.lock == true_lock


@pytest.mark.parametrize("ref", ["@", "heads/main", "origin", "origin/HEAD", "refs/pull/1/head"])
def test_every_ref_that_add_takes_can_be_updated(user, repo, ref):
    def publish(files):
        commit = repo.commit(files)
        for name in ("refs/remotes/origin/HEAD", "refs/pull/1/head"):
            repo.git("update-ref", name, commit)
        return commit

    publish(TEA)
    user("add", repo.url, "--ref", ref)
    newer = publish({**TEA, "skills/tea/new.md": b""})
    user("update")
    assert user.lock["tea"]["revision"] == newer
