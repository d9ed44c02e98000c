"""One repository reviews skills, and the others follow its pins: docs/guide/organisation.md."""

from tests.support.git import Repository, commit_all, git
from tests.support.github import GitHub, serving_api
from tests.support.skills import licence_text, skills_at, write_files
from tests.support.user import User

POLICY = """
[policy]
allow-sources = ["github.com/acme/*", "github.com/vendor/*"]
allow-licenses = ["MIT", "Apache-2.0"]
min-age = "7d"
"""


def pins(project):
    keys = ("source", "revision", "content", "license")
    return {name: [entry[key] for key in keys] for name, entry in project.lock.items()}


def test_a_hub_reviews_once_and_two_projects_follow(tmp_path, monkeypatch, empty_cache):
    vendor, stranger = (Repository(tmp_path / f"github/{x}/kit") for x in ("vendor", "stranger"))
    hub = User(tmp_path / "github/acme/approved-skills")
    shop, billing = User(tmp_path / "shop"), User(tmp_path / "billing")
    catalogue = {
        **skills_at("skills/sql", "skills/tdd"),
        **skills_at("skills/pdf", extra="license: Proprietary. See LICENSE.txt\n"),
        "LICENSE": licence_text("MIT"),
    }
    vendor.commit(catalogue, days_ago=30)
    stranger.commit(skills_at("skills/shiny"), days_ago=30)

    # The hub approves two skills, under its policy. The projects follow its lock.
    hub.write({"skills.toml": POLICY})
    assert "Licence: MIT." in hub("add", "vendor/kit", "--skill", "sql", "tdd").out
    commit_all(hub.folder)
    for project in (shop, billing):
        project("add", "acme/approved-skills", "--from-lock")
        assert pins(project) == pins(hub)
    approved = pins(hub)

    with serving_api() as api:
        # Upstream publishes. The bot waits.
        github = GitHub(hub, tmp_path, api)
        release = vendor.commit(catalogue | skills_at("skills/sql", body="Faster.\n"), days_ago=0)
        job = github.checkout("main").run(command="update")
        assert f"`sql`: `{release[:12]}` waits for min-age until" in job.summary
        assert (job.code, api.pulls) == (0, [])

        # A week on, it opens the hub's pull request. Until that merges, nobody moves.
        github.wait(days=8)
        assert github.checkout("main").run(command="update").code == 0
        [pull] = api.pulls
    assert "+Faster." in pull["body"]
    shop.leaves_alone("update")

    # It merges, and upstream runs ahead. Both projects take what was reviewed, and no more.
    git(hub.folder, "merge", pull["head"])
    vendor.commit(catalogue | skills_at("skills/sql", body="Unreviewed.\n"), days_ago=0)
    for project in (shop, billing):
        empty_cache()
        project("update")
        project("verify", "--remote", "--strict")
        assert pins(project) == pins(hub) != approved
        assert project.lock["sql"]["revision"] == release

    # The organisation's policy refuses a source off its list, and a proprietary skill.
    write_files(tmp_path, {"organisation.toml": POLICY})
    monkeypatch.setenv("SKILLSYNC_POLICY", str(tmp_path / "organisation.toml"))
    for project in (hub, shop):
        refusal = project.fails(3, "add", "stranger/kit")
        assert "github.com/stranger/kit is not in `allow-sources`" in refusal
        refusal = project.fails(3, "add", "vendor/kit", "--skill", "pdf")
        assert "its licence is proprietary, which is not in `allow-licenses`" in refusal
