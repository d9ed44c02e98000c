"""Plugins, and the marketplace files that nobody should trust."""

import json

import pytest

from tests.support.forgery import pass_off_as_member, relabel
from tests.support.git import Repository, commit_all
from tests.support.skills import Link, posix_only, skill, skills_at, under

FILE = ".claude-plugin/marketplace.json"
ADD = ("add", "acme/skills", "--plugin", "kit")


def market(source="./", top=None, **entry):
    plugins = [{"name": "kit", "source": source, **entry}, {"name": "other", "source": 7}]
    return {FILE: json.dumps({"name": "m", "plugins": plugins, **(top or {})})}


@pytest.fixture
def remote(tmp_path):
    return Repository(tmp_path / "github/acme/remote")


def manifest(path=".claude-plugin/plugin.json", **fields):
    return {path: json.dumps({"name": "kit", **fields})}


SKILLS = skills_at("skills/pie", "skills/tea", "skills/deep/er", "more/jam", "p/kit/skills/nut")


@pytest.mark.parametrize("local", [False, True], ids=["git", "folder"])
@pytest.mark.parametrize(
    ("files", "members"),
    [
        (market(), "pie tea"),
        (market(skills=["./more/jam"]), "jam"),
        (market(skills=["./more/", "./skills/"]), "jam pie tea"),
        (market(skills=["./skills/tea"], strict=False) | manifest(skills=["./more"]), "tea"),
        (market() | manifest(skills=["./skills/deep/er"]), "er pie tea"),
        (market("./p/kit"), "nut"),
        (market("kit", {"metadata": {"pluginRoot": "./p"}}), "nut"),
        (market("./more/jam"), "jam"),
        (market("./more", skills=["../skills/tea"], strict=False), "tea"),
        (manifest("plugin.json"), "pie tea"),
        ({FILE: b"\xef\xbb\xbf" + market()[FILE].encode()}, "pie tea"),
    ],
)
def test_which_skills_a_plugin_has(user, repo, files, members, local):
    if local:
        user.write(under("clone", SKILLS | files))
    else:
        repo.commit(SKILLS | files)
    user("add", "./clone" if local else "acme/skills", "--plugin", "kit")
    assert user.folders == members.split()
    user("verify", "--remote")
    user.leaves_alone("update")


def test_links_to_skills_are_followed_within_the_repository(user, repo):
    links = {"p/skills/tea": Link("../../skills/tea"), "p/skills/out": Link("../../../x")}
    repo.commit(SKILLS | market("./p") | links)
    user(*ADD)
    assert user.folders == ["tea"]
    user("verify", "--remote")


def test_litter_is_no_member_and_a_removed_member_stays_out(user, repo):
    repo.commit(SKILLS | market() | under("skills/__MACOSX", skill("litter")))
    user(*ADD)
    user("remove", "pie")
    user.leaves_alone("update")
    assert user.folders == ["tea"]


def test_another_plugin_of_the_marketplace_is_another_source(user, repo):
    plugins = [{"name": name, "source": "./"} for name in ("kit", "set")]
    repo.commit(SKILLS | {FILE: json.dumps({"plugins": plugins})})
    user(*ADD)
    commit_all(user.folder)
    user.edit("skills.toml", 'plugin = "kit"', 'plugin = "set"')
    assert "another source or revision" in user.fails(1, "install", "--locked")
    user("install")
    assert "source changed" in user("diff", "--fail-on", "high", code=1).out


def test_what_is_not_vendored_or_not_there_is_said(user, repo):
    parts = {"hooks/hooks.json": b"{}"} | manifest(mcpServers={"a": {"command": "false"}})
    repo.commit(SKILLS | parts | market(skills=["./absent"]))
    said = user(*ADD).err
    assert "not its MCP servers or hooks" in said and "it lists absent" in said
    assert user.count_fetches("outdated") == 0 and "hooks" in user("outdated").err


def test_a_plugin_that_is_renamed_then_dropped(user, repo):
    repo.commit(SKILLS | market())
    user(*ADD)
    assert "did you mean `kit`" in user.fails(4, "add", "acme/skills", "--plugin", "kits")
    renames = {"renames": {"kit": "mid", "mid": "new", "new": "kit"}}
    repo.commit(SKILLS | market(top=renames, name="new", skills=["./more", "./skills"]))
    assert "now called `new`" in user("update").err and "jam" in user.folders
    repo.commit(SKILLS | market(top=renames, name="unrelated"))
    assert "the collection is gone" in user.leaves_alone("update").err


@pytest.mark.parametrize(
    "source",
    [
        {"source": "github", "repo": "acme/remote"},
        {"source": "url", "url": "https://github.com/acme/remote"},
        {"source": "git-subdir", "url": "acme/remote", "path": "sub"},
    ],
)
def test_a_remote_plugin_is_taken_at_its_sha(user, repo, remote, source):
    first = remote.commit(skills_at("skills/tea", "sub/skills/tea"))
    second = remote.commit(skills_at("skills/jam", "skills/tea", "sub/skills/jam", body="New.\n"))
    repo.commit(market({**source, "ref": "main", "sha": first.upper()}))
    user(*ADD)
    assert user.folders == ["tea"] and user.lock["tea"]["revision"] == first
    assert "acme/remote#" in user.lock["tea"]["source"] and user.count_fetches("outdated") == 0

    repo.commit(market({**source, "sha": first}) | {"README.md": b"More."})
    user.leaves_alone("update")
    repo.commit(market({**source, "sha": second}))
    user("update", "--exclude", "tea")
    assert user.lock["jam"]["revision"] == second and user.lock["tea"]["revision"] == first
    assert "tea: kit offers it at" in user("verify", "--remote").err


def test_a_remote_plugin_without_a_sha_follows_its_ref(user, repo, remote, empty_cache):
    remote.commit(skills_at("skills/pie", "skills/tea"), "stable")
    repo.commit(market({"source": "github", "repo": "acme/remote", "ref": "stable"}))
    user(*ADD)
    remote.commit(skills_at("skills/jam", "skills/tea"), "stable")
    user("verify", "--remote")
    assert "outside its collection" not in user("update", "--dry-run", "--diff").out
    user("update")
    assert user.folders == ["jam", "tea"]
    empty_cache()
    user.leaves_alone("update")


def test_a_plugin_that_is_pointed_elsewhere_is_a_high_finding(user, repo, remote):
    repo.commit(SKILLS | market())
    user(*ADD)
    commit_all(user.folder)
    repo.commit(
        market(
            {
                "source": "github",
                "repo": "acme/remote",
                "sha": remote.commit(skills_at("skills/jam")),
            }
        )
    )
    user("update")
    assert "outside its collection's sources" in user("diff", "--fail-on", "high", code=1).out


@pytest.mark.parametrize("source", ["acme/skills", "acme/remote"])
@pytest.mark.parametrize("with_listing", [False, True])
def test_only_the_source_can_tell_that_a_skill_is_no_member(
    user, repo, remote, source, with_listing
):
    commit = repo.commit(SKILLS | market())
    remote.commit(SKILLS)
    user(*ADD)
    commit_all(user.folder)
    user("add", source, "--skill", "jam")
    pass_off_as_member(user, "jam", "kit", listed_at=commit if with_listing else "")
    user("verify")
    error = user.fails(3, "verify", "--remote", "--since", "HEAD")
    assert "jam: the collection kit does not offer this skill" in error
    user("update")
    assert user.folders == ["pie", "tea"]


@pytest.mark.parametrize("request_it_as", ["ref", "commit", "range"])
def test_a_listing_on_another_branch_proves_nothing(user, repo, remote, request_it_as):
    sha = remote.commit(skills_at("skills/jam"))
    true = repo.commit(SKILLS | market())
    repo.git("tag", "v1.0.0", true)
    false = repo.commit(market({"source": "github", "repo": "acme/remote", "sha": sha}), "fork")
    user(*ADD, *{"ref": [], "commit": ["--ref", true], "range": ["--range", "1"]}[request_it_as])
    user("add", f"acme/remote@{sha}")
    pass_off_as_member(user, "jam", "kit", listed_at=false)
    assert "does not offer this skill" in user.fails(3, "verify", "--remote")


def test_a_member_from_another_branch_of_a_remote_plugin_is_refused(user, repo, remote):
    remote.commit(skills_at("skills/tea"))
    remote.commit(skills_at("skills/tea", body="Other.\n"), "unreviewed")
    listing = repo.commit(market({"source": "github", "repo": "acme/remote"}))
    user(*ADD)
    user("add", "acme/remote@unreviewed", "--skill", "tea")
    pass_off_as_member(user, "tea", "kit", listed_at=listing)
    assert "does not offer this skill" in user.fails(3, "verify", "--remote")


def test_a_pin_from_before_the_plugin_existed_is_false(user, repo):
    false = repo.commit(SKILLS)
    true = repo.commit(SKILLS | market())
    user(*ADD)
    user.write({"skills.lock": (user / "skills.lock").read_text().replace(true, false, 1)})
    assert "is not the plugin `kit`" in user.fails(3, "verify", "--remote")


def test_a_held_member_whose_source_is_out_of_reach_is_not_proved(user, repo, git_server):
    remote = git_server.repository()
    remote.commit(skills_at("skills/tea"))
    repo.commit(market({"source": "url", "url": remote.url}))
    user(*ADD)
    commit_all(user.folder)
    repo.commit(skills_at("skills/jam") | market())
    user("update", "--exclude", "tea")
    git_server.authorization = "Basic unknown"
    assert "tea: " in user.fails(4, "verify", "--remote", "--since", "HEAD")


def test_a_lock_cannot_give_a_plugin_a_member_on_this_machine(user, repo):
    repo.commit(SKILLS | market())
    user(*ADD)
    user("add", repo.url, "--skill", "jam")
    pass_off_as_member(user, "jam", "kit")
    assert "cannot be one" in user.fails(1, "install", "--locked")
    relabel(user, "jam", collection="absent")
    assert "no longer declared" in user.fails(1, "install", "--locked")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (market({"source": "command", "command": "touch ran"}), "`command` source runs a command"),
        (market({"source": "npm", "package": "a"}), "`npm` source"),
        (market({"source": "archive", "url": "https://127.0.0.1/a.zip"}), "`archive` source"),
        (market({"source": "pip"}), "not a known kind"),
        (market("../outside"), "leads outside"),
        (market("./a/../../outside"), "leads outside"),
        (market("..\\outside"), "leads outside"),
        (market("/etc"), "leads outside"),
        (market("~/skills"), "leads outside"),
        (market("C:\\skills"), "leads outside"),
        (market("file:///tmp/a"), "leads outside"),
        (market("a", {"metadata": {"pluginRoot": ".."}}), "leads outside"),
        (market(skills=["./skills/../../x"]), "leads outside"),
        (market("./a\nb"), "is not a path"),
        (market("./\ud800"), "is not a path"),
        (market({"source": "url", "url": "file:///tmp/a"}), "on this machine"),
        (market({"source": "url", "url": "/tmp/a"}), "not a git URL"),
        (market({"source": "url", "url": "../a"}), "not a git URL"),
        (market({"source": "url", "url": "ext::sh -c touch% ran"}), "not a git URL"),
        (market({"source": "url", "url": "--upload-pack=touch ran"}), "not a git URL"),
        (market({"source": "url", "url": "https://a:SECRET@127.0.0.1/r"}), "holds a user name"),
        (market({"source": "github", "repo": "file:///tmp/a"}), "owner/repo"),
        (market({"source": "github", "repo": "a/b", "ref": "--x"}), "not a branch"),
        (market({"source": "github", "repo": "a/b", "ref": "semver:^1"}), "not a branch"),
        (market({"source": "github", "repo": "a/b", "sha": "abc"}), "full commit id"),
        (market({"source": "git-subdir", "url": "a/b", "path": "../c"}), "leads outside"),
        (market({"source": "github", "repo": ["a/b"]}), "must be a string"),
        (market(None), "`source` must be"),
        (market(skills=[1]), "`skills` must be"),
        (market(strict="no"), "`strict` must be"),
        (market(top={"metadata": []}), "`metadata` must be"),
        (
            market(name="other") | {FILE: '{"plugins": [{"name": "kit"}, {"name": "kit"}]}'},
            "several",
        ),
        ({FILE: '{"plugins": ["kit"]}'}, "must be an object"),
        ({FILE: '{"plugins": {}}'}, "must be a list"),
        ({FILE: "[]"}, "must be a JSON object"),
        ({FILE: '{"plugins": [],}'}, "not valid JSON"),
        ({FILE: "[" * 100_000}, "not valid JSON"),
        ({FILE: b"\xff\xff{}"}, "not valid JSON"),
        ({FILE: b""}, "is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_marketplace_that_overreaches_or_is_malformed_is_named(user, files, message):
    user.write(under("clone", SKILLS | files) | skills_at("outside"))
    error = user.fails(3, "add", "./clone", "--plugin", "kit")
    assert FILE in error and message in error and "SECRET" not in error


def test_a_malformed_file_stops_an_update_and_removes_nothing(user, repo):
    repo.commit(SKILLS | market())
    user(*ADD)
    repo.commit(SKILLS | market() | {".claude-plugin/plugin.json": b"{"})
    assert ".claude-plugin/plugin.json of " in user.fails(3, "update", "--prune")


def test_a_file_url_may_name_only_the_marketplaces_own_repository(user, repo, remote):
    sha = repo.commit(under("skills/tea", skill()))
    repo.commit(market({"source": "url", "url": remote.url}))
    assert "on this machine" in user.fails(3, "add", repo.url, "--plugin", "kit")
    repo.commit(market({"source": "url", "url": repo.url, "sha": sha}))
    user("add", repo.url, "--plugin", "kit")
    user("verify", "--remote")


@posix_only
@pytest.mark.parametrize("link", ["skills", "skills/tea", ".claude-plugin"])
def test_a_link_cannot_lead_a_folders_plugin_outside_it(user, link):
    files = skills_at("skills/tea") | market()
    user.write(under("outside", files))
    user.write(under("clone", {path: x for path, x in files.items() if not path.startswith(link)}))
    user.write({f"clone/{link}": Link(user / "outside" / link)})
    user.fails(4, "add", "./clone", "--plugin", "kit")
