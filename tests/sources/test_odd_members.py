"""One member's fault is that member's, and nothing is written that cannot be read back."""

import json
import sys

import pytest

from tests.support.site import INDEX
from tests.support.skills import skill, skills_at, tarred, under

MARKET = json.dumps({"name": "m", "plugins": [{"name": "kit", "source": "./"}]})
ODD = {
    **under("skills/caf\udce9", skill("latin")),
    **under("skills/a\tb", skill("tab")),
    **under("skills/\x1b[2J", skill("escape")),
}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs any bytes in a name")


@pytest.mark.parametrize("kind", ["git", "plugin", "tar", pytest.param("folder", marks=linux_only)])
def test_a_folder_that_no_lock_can_name_is_left_out(user, repo, site, kind):
    def publish(files):
        if kind == "folder":
            user.write(under("kit", files))
        elif kind == "tar":
            site.files["/kit.tar.gz"] = tarred(under("kit", files))
        else:
            repo.commit({**files, ".claude-plugin/marketplace.json": MARKET})

    publish(skills_at("skills/tea"))
    source = {"folder": "./kit", "tar": f"{site.url}/kit.tar.gz"}.get(kind, "acme/skills")
    user("add", source, *(["--plugin", "kit"] if kind == "plugin" else ["--follow"]))
    publish(skills_at("skills/tea", "skills/pie", body="New.\n") | ODD)
    said = user("update").err
    assert "left out" in said and "is not UTF-8" in said and "a control character" in said
    assert "\x1b" not in said
    assert user.folders == ["pie", "tea"] and b"New." in user.installed("tea")["SKILL.md"]
    user("verify", "--strict", "--remote")
    user.leaves_alone("install", "--locked")


def test_the_others_can_be_added_singly(user, repo):
    repo.commit(skills_at("skills/tea") | ODD)
    assert "is not UTF-8" in user.fails(2, "add", "acme/skills", "--skill", "skills/caf\udce9")
    assert "left out" in user("add", "acme/skills", "--all").err
    assert list(user.lock) == ["tea"]


@pytest.mark.parametrize(
    "odd",
    [
        under("odd", skill("odd", description='"half \\ud800 a pair"')),
        under("odd", skill("odd", extra='allowed-tools: ["\\udc80"]\n')),
        under("odd", skill("odd", files={"caf\udce9.md": b""})),
        under("a\\..\\..\\b", skill("odd")),
        under("a#b?c@d:e", skill("odd")),
    ],
    ids=["description", "tools", "file", "backslashes", "signs"],
)
def test_whatever_a_member_holds_the_lock_can_be_read(user, repo, odd):
    repo.commit(skills_at("tea") | odd)
    user("add", "acme/skills", "--follow")
    assert "tea" in user.lock
    user("verify", "--strict")
    user.leaves_alone("update")


def test_a_name_that_an_index_lists_twice(user, site):
    site.publish("tea", skill())
    site.publish("pie", skill("pie"))
    index = json.loads(site.files[INDEX])
    index["skills"].append(index["skills"][-1])
    site.files[INDEX] = json.dumps(index).encode()
    assert "lists `pie` twice" in user("add", site.url + INDEX, "--follow").err
    assert user.folders == ["tea"]


@pytest.mark.parametrize("type", ["oci", "", None])
def test_a_member_whose_entry_cannot_be_read_is_not_gone(user, teammate, site, type):
    site.publish("tea", skill())
    site.publish("pie", skill("pie"))
    user("add", site.url + INDEX, "--follow")
    site.publish("tea", skill(body="New."))
    site.publish("pie", skill("pie"), type=type)
    assert "pie keeps its pin" in user("update").err
    assert user.folders == ["pie", "tea"] and user.installed("tea") == skill(body="New.")
    teammate("add", site.url + INDEX, "--all")
    assert teammate.folders == ["tea"]
