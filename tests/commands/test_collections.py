"""Following every skill of a repository, a folder or a registry."""

import shutil

import pytest

from tests.support.forgery import pass_off_as_member, relabel
from tests.support.git import Repository, commit_all
from tests.support.skills import skill, skills_at, under, write_files

BROKEN = {"SKILL.md": b"no front matter"}


class Upstream:
    """`publish` takes each skill's body, by name, and deletes the others."""

    def __init__(self, request, kind):
        self._kind, self._request, self._revision = kind, request, 0
        self.argument = {
            "git": ["acme/skills"],
            "folder": ["./src"],
            "vertex": ["*"],
            "agent-registry": ["*", "--service", "agent-registry"],
        }[kind]

    def publish(self, **bodies):
        skills = {name: x if x is BROKEN else skill(name, body=x) for name, x in bodies.items()}
        files = {f"{name}/{path}": x for name in skills for path, x in skills[name].items()}
        if self._kind == "git":
            self._request.getfixturevalue("repo").commit(files)
        elif self._kind == "folder":
            folder = self._request.getfixturevalue("user") / "src"
            shutil.rmtree(folder, ignore_errors=True)
            write_files(folder, files)
        else:
            registry = self._request.getfixturevalue("registry")
            self._revision += 1
            for old in registry.folder.iterdir():
                if old.name not in skills:
                    shutil.rmtree(old)
            for name, content in skills.items():
                registry.publish(name, self._revision, content)


@pytest.fixture(params=["git", "folder", "vertex", "agent-registry"])
def upstream(request, user):
    upstream = Upstream(request, request.param)
    upstream.publish(jam="1", pie="1", tea="1")
    user("add", *upstream.argument, "--follow", "--name", "all")
    return upstream


@pytest.fixture
def followed(user, repo):
    repo.commit(skills_at("skills/pie", "skills/tea"))
    user("add", "acme/skills", "--follow")
    return user


def statuses(result):
    return {x["name"]: x["status"] for x in result.json["skills"]}


def test_members_are_ordinary_entries_of_a_version_2_lock(user, upstream, teammate, empty_cache):
    assert user.lock_file["version"] == 3 and list(user.lock_file["collections"]) == ["all"]
    assert {name: x["collection"] for name, x in user.lock.items()} == dict.fromkeys(
        user.folders, "all"
    )
    assert user.manifest["skills"] == {} and user.folders == ["jam", "pie", "tea"]
    empty_cache()
    user.hand_over(teammate)
    if (user / "src").exists():
        shutil.copytree(user / "src", teammate / "src")
    teammate("install", "--locked")
    teammate("verify", "--strict", "--remote")
    assert "Already declared" in user.leaves_alone("add", *upstream.argument, "--follow").out


def test_only_update_changes_the_members(user, upstream):
    commit_all(user.folder)
    before = user.lock
    upstream.publish(bun="1", pie="1", tea="1")
    for command in ("install", "install --locked", "lock", "verify"):
        if not (user / "src").exists():  # a folder is its own pin
            user.leaves_alone(*command.split())
    expected = {"bun": "added", "jam": "removed"}
    assert statuses(user("outdated", "--json", "--check", code=1)) == expected
    assert statuses(user("update", "--json")) == statuses(user("diff", "--json")) == expected
    assert user.folders == ["bun", "pie", "tea"] and user.lock["tea"] == before["tea"]
    user("verify", "--remote")
    user.leaves_alone("update")


def test_a_member_can_be_updated_or_held_alone(user, upstream):
    upstream.publish(bun="1", jam="1", nut="1", tea="2")
    stale = ["--exclude", "all"] if (user / "src").exists() else []  # any run would take those
    assert statuses(user("update", "tea", *stale, "--json")) == {"tea": "changed"}
    user.leaves_alone("update", "--exclude", "all")
    result = user("update", "--exclude", "nut", "--exclude", "pie", "--json")
    assert statuses(result) == {"bun": "added"}
    user("verify", code=1 if stale else 0)
    assert statuses(user("update", "all", "--json")) == {"nut": "added", "pie": "removed"}


def test_a_new_broken_member_is_left_out(user, upstream):
    upstream.publish(bun=BROKEN, jam="1", pie="1", tea="2")
    assert "all: bun is left out" in user("update").err
    assert user.folders == ["jam", "pie", "tea"] and user.installed("tea") == skill(body="2")


def test_a_member_that_breaks_keeps_its_pin(user, upstream):
    before = user.lock["pie"]
    upstream.publish(jam="1", pie=BROKEN, tea="2")
    if (user / "src").exists():  # a folder is its own pin, so there is none to keep
        assert "pie: " in user.fails(3, "update")
        return
    assert "all: pie keeps its pin" in user("update").err
    assert user.lock["pie"] == before and user.installed("tea") == skill(body="2")
    user("verify", "--remote")


def test_removing_a_member_excludes_it_and_asks_no_source(user, upstream):
    assert "git fetch" not in (said := user("-v", "remove", "pie").err) and "GET" not in said
    assert user.manifest["collections"]["all"]["exclude"] == ["pie"]
    user("verify")
    user.leaves_alone("update")
    user("add", *upstream.argument, "--follow", "--skill", "pie")
    assert user.folders == ["jam", "pie", "tea"]


def test_removing_the_collection_takes_it_all(user, upstream):
    user.edit("skills.toml", "[skills]\n", '[skills]\ntea = { collection = "all" }\n')
    user.leaves_alone("install")
    user("remove", "all")
    assert user.folders == [] and user.lock_file == {"version": 3}
    assert "collections" not in user.manifest and user.manifest["skills"] == {}


def test_other_patterns_move_no_pin_and_admit_only_what_was_left_out(user, upstream):
    user.edit("skills.toml", " }", ', exclude = ["j*", "pie"] }')
    assert "another `include` or `exclude`" in user.fails(1, "install", "--locked")
    user("install", "--offline")
    assert user.folders == ["tea"]
    before = user.lock["tea"]
    upstream.publish(bun="1", jam="1", pie="1", tea="1")
    user.edit("skills.toml", '"j*", ', "")
    user("install")
    gained = ["bun"] if (user / "src").exists() else []
    assert user.folders == [*gained, "jam", "tea"] and user.lock["tea"] == before
    user("verify", "--remote")


def test_a_declared_member_is_kept_when_it_goes(user, upstream):
    user.edit("skills.toml", "[skills]\n", '[skills]\ntea = { collection = "all" }\n')
    upstream.publish(jam="1", pie="1")
    assert "tea: " in user.leaves_alone("update").err
    user("update", "--prune")
    assert user.folders == ["jam", "pie"] and user.manifest["skills"] == {}
    user.edit("skills.toml", "[skills]\n", '[skills]\nnut = { collection = "all" }\n')
    assert "nut: the collection all has no such member" in user.fails(4, "install")


def test_a_skill_with_its_own_source_wins(user, upstream):
    user.write(under("mine", skill(body="Mine.\n")))
    user("add", "./mine")
    upstream.publish(jam="1", pie="1", tea="2")
    user("update")
    assert user.installed("tea") == skill(body="Mine.\n") and "collection" not in user.lock["tea"]
    user("remove", "tea")
    assert statuses(user("update", "--json")) == {"tea": "added"}


def test_an_edited_member_stops_its_removal(user, upstream):
    user.write({".skills/pie/notes.md": "mine"})
    upstream.publish(bun="1", jam="1", tea="1")
    user.fails(1, "update")
    user.fails(1, "remove", "all")
    user.fails(1, "update", "all")
    user.leaves_alone("update", "--exclude", "all")
    user("update", "--keep-going", code=1)
    assert user.folders == ["bun", "jam", "pie", "tea"]
    user("lock", "--check", code=1 if (user / "src").exists() else 0)


@pytest.mark.parametrize(
    ("keys", "members"),
    [
        ('include = ["t*"]', ["tea", "toast"]),
        ('include = ["food/*"], exclude = ["pie"]', ["toast"]),
        ('exclude = ["./skills/food/"]', ["old", "tea"]),
        ('exclude = ["food"]', ["old", "pie", "tea", "toast"]),
        ('include = ["skills/drinks/hot", "*/old"]', ["old", "tea"]),
        ('include = ["TEA", "p?e"]', ["pie"]),
    ],
)
def test_patterns_match_a_name_or_a_path(user, repo, keys, members):
    others = skills_at("skills/food/pie", "skills/food/toast", "skills/attic/old", "outside/tin")
    repo.commit({**others, **under("skills/drinks/hot", skill())})
    entry = f'a = {{ git = "acme/skills", path = "skills", {keys} }}'
    user.write({"skills.toml": f"[collections]\n{entry}\n"})
    assert ("no skill matches TEA" in user("install").err) == ("TEA" in keys)
    assert user.folders == members


def test_add_takes_patterns_with_or_without_following(user, teammate, repo):
    repo.commit(skills_at("a/pie", "a/tea", "b/toast"))
    user("add", "acme/skills", "--all", "--exclude", "b/*", "--exclude", "pie")
    assert list(user.manifest["skills"]) == ["tea"] and user.lock_file["version"] == 3
    assert "leaves no skill" in teammate.fails(2, "add", "acme/skills", "--all", "--exclude", "*")
    assert "`toast`" in teammate.fails(4, "add", "acme/skills", "--follow", "--skill", "tost")
    teammate("add", "acme/skills", "--follow", "--skill", "t*", "--exclude", "tea")
    assert teammate.folders == ["toast"]
    teammate("add", "acme/skills", "--follow", "--skill", "pie")
    assert teammate.manifest["collections"]["acme"]["include"] == ["t*", "pie"]


def test_a_commit_that_changes_no_member_moves_nothing_and_is_fetched_once(followed, repo):
    assert followed.count_fetches("outdated") == followed.count_fetches("update") == 0
    repo.commit({**skills_at("skills/pie", "skills/tea"), "README.md": b"More."})
    followed.leaves_alone("outdated", "--check")
    assert followed.count_fetches("outdated") == 0
    followed.leaves_alone("update")


def test_a_damaged_listing_in_the_cache_is_a_miss(followed, cache):
    [file] = (cache / "listed-v2").iterdir()
    file.write_bytes(file.read_bytes().replace(b"pie", b"pin"))
    followed.leaves_alone("update")
    followed("cache", "clean")
    assert not file.exists()


def test_a_member_moves_and_is_renamed(followed, repo):
    commit_all(followed.folder)
    repo.commit({**skills_at("drinks/tea"), **under("skills/pie", skill("tart"))})
    result = followed("update", "--json")
    assert statuses(result) == {"pie": "removed", "tart": "added", "tea": "changed"}
    followed("diff", "--fail-on", "high")
    followed("verify", "--remote")


def test_namesakes_are_left_out_and_a_locked_one_keeps_its_pin(followed, repo):
    before = followed.lock["tea"]
    twins = {**skills_at("a/jam", "a/tea"), **skills_at("b/jam", "skills/tea", body="B.\n")}
    repo.commit({**twins, **skills_at("skills/pie", ".copy/pie", "pie")})
    error = followed.leaves_alone("update").err
    assert "jam is left out: different skills" in error and "tea keeps its pin" in error
    assert "pie" not in error and followed.lock["tea"] == before
    followed("add", "acme/skills", "--follow", "--exclude", "a/*")
    followed("update")
    assert (
        followed.installed("jam")["SKILL.md"].endswith(b"B.\n") and followed.lock["tea"] != before
    )


def test_a_broken_member_is_not_replaced_by_a_namesake(followed, repo):
    repo.commit({**skills_at("skills/pie", "tests/tea", body="X\n"), **under("skills/tea", BROKEN)})
    followed("update")
    assert followed.lock["tea"]["source"].endswith("#skills/tea")


def test_a_member_that_breaks_as_it_moves_keeps_its_pin(followed, repo):
    repo.commit(skills_at("skills/pie", "drinks/tea") | {"drinks/tea/aux.md": b""})
    assert "tea keeps its pin" in followed.leaves_alone("update").err


def test_two_collections_that_offer_one_name(followed, tmp_path):
    other = Repository(tmp_path / "github/acme/other")
    other.commit(skills_at("tea", "jam"))
    followed("add", "acme/other", "--follow")
    assert [followed.lock[x]["collection"] for x in ("jam", "tea")] == ["other", "acme"]
    other.commit(skills_at("tea", "jam", body="Other.\n"))
    way_out = 'tea = { collection = "acme" }'
    assert way_out in followed.fails(2, "update")
    assert statuses(followed("update", "--keep-going", "--json", code=2)) == {"jam": "changed"}
    followed.edit("skills.toml", "[skills]\n", '[skills]\ntea = { collection = "other" }\n')
    followed("install")
    assert followed.installed("tea")["SKILL.md"].endswith(b"Other.\n")
    followed.leaves_alone("update")


def test_skills_pass_between_single_entries_and_a_collection_with_their_pins(user, repo):
    first = repo.commit(skills_at("pie", "tea"))
    user("add", "acme/skills", "--all")
    repo.commit(skills_at("jam", "pie", "tea", body="Nobody reviewed this.\n"))
    user.write(
        {"skills.toml": '[collections]\nacme = { git = "acme/skills", exclude = ["jam"] }\n'}
    )
    user("install")
    user.edit(
        "skills.toml", "] }\n", '] }\n[skills]\ntea = { git = "acme/skills", path = "tea" }\n'
    )
    user("install")
    assert {name: x["revision"] for name, x in user.lock.items()} == {"pie": first, "tea": first}
    assert [x.get("collection") for x in user.lock.values()] == ["acme", None]
    user("verify", "--remote")


def test_another_ref_takes_its_members_and_none_of_the_old_ones(followed, repo):
    repo.commit({**skills_at("skills/jam"), **under("skills/tea", BROKEN)}, "next")
    assert "tea is left out" in followed("add", "acme/skills@next", "--follow").err
    assert followed.folders == ["jam"]
    followed("verify", "--remote")


def test_a_missing_branch_or_a_new_empty_one_is_no_deletion(followed, repo):
    repo.commit({"README.md": b"Soon."}, "next")
    followed("add", "acme/skills@main", "--follow")
    repo.git("branch", "--move", "main", "trunk")
    assert "no branch or tag `main`" in followed.fails(4, "update", "--prune")
    followed.edit("skills.toml", '"main"', '"next"')
    assert "has no skill" in followed.fails(4, "update", "--prune")


def test_a_declared_member_that_another_ref_lacks_keeps_its_files(followed, repo):
    before = followed.lock["tea"]
    repo.commit(skills_at("skills/pie"), "next")
    followed.edit("skills.toml", " }", ', ref = "next" }')
    followed.edit("skills.toml", "[skills]\n", '[skills]\ntea = { collection = "acme" }\n')
    assert "no such member" in followed("install", "--keep-going", code=4).err
    assert followed.folders == ["pie", "tea"] and followed.lock["tea"] == before


def test_a_collection_whose_only_change_is_held_back_keeps_its_pin(followed, repo):
    repo.commit(skills_at("skills/pie"))
    followed.write({".skills/tea/notes.md": "mine"})
    assert "local edits" in followed.fails(1, "update", "--keep-going")


def test_a_collection_whose_folder_has_moved_keeps_its_members(user, repo):
    repo.commit(skills_at("old/pie", "old/tea"))
    user("add", "https://github.com/acme/skills/tree/HEAD/old", "--follow")
    repo.commit(skills_at("new/pie", "new/tea"))
    assert "have moved to new" in user.leaves_alone("update", "--prune").err
    repo.commit(skills_at("new/jam"))
    assert "the collection is gone" in user.fails(4, "update", "acme")
    user.leaves_alone("update", "--prune", "--exclude", "pie")
    user.leaves_alone("update", "--prune", "pie")
    user.write({".skills/tea/notes.md": "mine"})
    user("update", "--prune", "--keep-going", code=1)
    user("lock", "--check")
    user("update", "--prune", "--force")
    assert user.lock_file == {"version": 3} and "collections" not in user.manifest


def test_a_folders_member_is_its_own_pin(user):
    user.write(skills_at("src/pie", "src/tea"))
    user("add", "./src", "--follow")
    user.write(
        {**skills_at("src/jam", "src/tea", body="New.\n"), **under("src/pie", skill("tart"))}
    )
    assert "tea has changed" in user.fails(1, "install", "--locked")
    user("install")
    assert user.folders == ["jam", "tart", "tea"]
    assert user.installed("tea")["SKILL.md"].endswith(b"New.\n")
    user("verify")
    assert "overlaps the target" in user.fails(2, "add", ".", "--follow")
    shutil.rmtree(user / "src")
    assert "the collection is gone" in user.leaves_alone("update").err


def test_an_update_that_removes_a_folders_member_does_not_claim_to_keep_it(user):
    user.write(skills_at("src/pie", "src/tea"))
    user("add", "./src", "--follow")
    shutil.rmtree(user / "src/pie")
    assert (user("update").err, user.folders) == ("", ["tea"])


def test_removing_a_member_does_not_take_its_name_for_a_glob(user):
    user.write(under("src/[ab]", skill("Odd Name")) | skills_at("src/a"))
    user("add", "./src", "--follow")
    user("remove", "[ab]")
    user.leaves_alone("update")
    assert user.folders == ["a"]


def test_a_name_of_a_member_and_its_collection(user, repo):
    repo.commit(skills_at("pie", "tea"))
    user("add", "acme/skills", "--follow", "--name", "tea")
    assert "both a skill and a collection" in user.fails(2, "remove", "tea")
    user("remove", "skill:tea")
    assert user.folders == ["pie"]
    user("remove", "tea")
    user("add", "acme/skills", "--follow", "--name", "pie", "--skill", "pie")
    user("remove", "pie")
    assert user.lock_file == {"version": 3}


def test_rolling_back_is_a_checkout(followed, repo):
    committed = {x: (followed / x).read_bytes() for x in ("skills.toml", "skills.lock")}
    repo.commit(skills_at("jam", "tea", body="New.\n"))
    followed("update")
    followed.write(committed)
    followed("install", "--locked", "--offline")
    assert followed.folders == ["pie", "tea"]
    followed("verify", "--remote")


@pytest.mark.parametrize("start", ["declared", "added", "widened"])
def test_a_member_that_failed_is_tried_again_by_install(user, repo, start):
    repo.commit(skills_at("pie", "tea"))
    if start == "widened":
        user("add", "acme/skills", "--follow", "--exclude", "pie")
    if start != "added":
        user.write(
            {"skills.toml": '[collections]\nacme = { git = "https://github.com/acme/skills" }\n'}
        )
    user.write({".skills/pie/SKILL.md": "mine"})
    command = ["add", "acme/skills", "--follow"] if start == "added" else ["install"]
    user(*command, "--keep-going", code=1)
    assert list(user.lock) == ["tea"] and "the collection acme" in user.fails(1, "verify")
    shutil.rmtree(user / ".skills/pie")
    user("install")
    assert user.installed("pie") == skill("pie", description="About pie.")
    user("verify", "--remote")


def test_a_draft_beside_a_folders_member_does_not_displace_it(user):
    user.write(skills_at("src/tea"))
    user("add", "./src", "--follow")
    user.write(skills_at("src/tea", body="New.\n") | under("src/a-draft", skill()))
    assert "different skills have this name" in user("install").err
    assert user.installed("tea")["SKILL.md"].endswith(b"New.\n")
    user("verify")


def test_remove_excludes_a_skill_from_all_that_would_bring_it_back(followed):
    followed("add", "acme/skills", "--follow", "--name", "twin")
    followed("add", "acme/skills@main", "--skill", "tea")
    followed("remove", "pie", "tea")
    assert followed.leaves_alone("update") and followed.folders == []
    followed("add", "acme/skills", "--follow", "--skill", "pie", "--name", "acme")
    followed("add", "acme/skills", "--follow", "--skill", "pie", "--name", "twin")
    assert "twin offers pie too" in followed("remove", "acme").err


def test_deleting_an_entry_hands_the_skill_back_to_its_collection(followed, repo):
    before = {x: (followed / x).read_bytes() for x in ("skills.toml", "skills.lock")}
    repo.commit(skills_at("skills/jam", "skills/pie", "skills/tea", body="New.\n"))
    followed("add", "acme/skills@main", "--skill", "tea")
    followed.write({"skills.toml": before["skills.toml"]})
    followed("install")
    assert (followed / "skills.lock").read_bytes() == before["skills.lock"]


def test_nothing_is_taken_from_a_pin_that_was_force_pushed_away(user, repo):
    repo.commit(skills_at("pie", "tea"))
    user("add", "acme/skills", "--follow", "--exclude", "pie")
    repo.commit(skills_at("pie", "tea", body="Rewritten.\n"), orphan=True)
    assert "on no branch or tag" in user.fails(
        3, "add", "acme/skills", "--follow", "--skill", "pie"
    )


def test_two_versions_of_one_repository_clash(user, repo):
    for branch in ("main", "next"):
        repo.commit(skills_at("tea", body=branch), branch)
    entries = (f'{x} = {{ git = "acme/skills", ref = "{x}" }}\n' for x in ("main", "next"))
    user.write({"skills.toml": "[collections]\n" + "".join(entries)})
    user("install", "--keep-going", code=2)
    assert "offer different skills" in user.fails(2, "install")


def test_following_again_does_what_is_asked_or_says_why_not(user, repo):
    repo.commit(skills_at("jam", "pie", "tea"))
    user("add", "acme/skills", "--follow", "--skill", "tea", "--exclude", "p*")
    for name in ("pie", "absent"):
        assert f"no member matches `{name}`" in user.fails(
            4, "add", "acme/skills", "--follow", "--skill", name
        )
    user("add", "acme/skills", "--follow", "--all")
    assert user.folders == ["jam", "tea"]


def test_following_again_says_what_changed_and_what_is_still_left_out(user, repo):
    repo.commit(skills_at("jam", "pie", "tea"))
    repo.git("tag", "v1.0.0")
    user("add", "acme/skills", "--follow", "--skill", "tea")
    again = user("add", "acme/skills", "--follow", "--range", "^1")
    assert "Changed 1 skill in .skills, following acme." in again.out
    assert "acme includes only tea; --all takes every skill" in again.err
    again = user("add", "acme/skills", "--follow", "--all", "--ref", "main")
    assert "Added 2 skills to .skills, changed 1, following acme." in again.out
    assert "includes only" not in again.err


def test_bringing_a_member_back_undoes_its_removal(followed):
    manifest = (followed / "skills.toml").read_bytes()
    followed("remove", "tea")
    followed("add", "acme/skills", "--follow", "--skill", "tea")
    assert (followed / "skills.toml").read_bytes() == manifest


def test_a_move_that_defeats_a_pattern_is_said(user, repo):
    repo.commit(skills_at("a/tea", "b/pie"))
    user("add", "acme/skills", "--follow", "--skill", "a/*")
    repo.commit(skills_at("c/tea", "d/pie"))
    assert "have moved to c" in user.leaves_alone("update").err
    user.edit("skills.toml", 'include = ["a/*"]', 'exclude = ["b/pie", "deleted"]')
    assert "no skill matches b/pie of its `exclude`" in user("update").err


def test_asking_for_a_broken_member_alone_fails(followed, repo):
    repo.commit(skills_at("skills/pie") | under("skills/tea", BROKEN))
    assert "tea: " in followed.fails(3, "update", "tea")


# A registry, by name pattern


@pytest.fixture
def finance(user, registry):
    registry.publish("finance-close", 1, skill("finance-close"))
    registry.publish("8812", 1, skill("finance-tax"))
    registry.publish("finance-plan-2026", 1, skill("planner"))
    registry.publish("hr-leave", 1, skill("hr-leave"))
    return registry


@pytest.mark.parametrize(
    "arguments",
    [
        ["finance-*"],
        ["default", "--skill", "finance-*"],
        ["projects/acme-ai/locations/us-central1/skills/finance-*"],
        ["vertex:projects/acme-ai/locations/us-central1", "--skill", "finance-*"],
    ],
)
def test_a_registry_is_followed_by_id_or_name(user, finance, arguments):
    payloads = finance.count_payloads()
    user("add", *arguments, "--follow")
    assert user.manifest["collections"] == {
        "acme-ai": {"registry": "default", "include": ["finance-*"]}
    }
    assert user.folders == ["finance-close", "finance-tax", "planner"] and len(payloads) == 3


def test_a_followed_registry_is_checked_without_payloads_or_variables(
    user, finance, empty_cache, monkeypatch
):
    user.write(
        {"skills.toml": '[collections]\nc = { registry = "default", include = ["finance-*"] }\n'}
    )
    user("install")
    monkeypatch.delenv("GOOGLE_CLOUD_PROJECT")
    empty_cache()
    payloads = finance.count_payloads()
    user("outdated", "--check")
    assert not payloads
    user("add", "hr-*", "--follow")
    assert user.manifest["collections"]["c"]["include"] == ["finance-*", "hr-*"]
    assert "managed by skills.toml" in user.fails(1, "pull", "hr-leave")


def test_a_registry_that_cannot_be_listed_removes_nothing(user, finance):
    user("add", "finance-*", "--follow")
    finance.faults.append(
        lambda r, reply: reply._replace(status=403) if "skills?" in r.path else reply
    )
    user.fails(4, "update", "--prune")
    assert user.fails(4, "update", "--keep-going")
    user.fails(4, "verify", "--remote")


def test_a_member_that_is_out_of_reach_fails_and_is_tried_again(user, finance):
    finance.faults.append(
        lambda r, reply: reply._replace(status=403) if "8812" in r.path else reply
    )
    user("add", "finance-*", "--follow", "--keep-going", code=4)
    finance.faults.clear()
    user("install")
    assert user.folders == ["finance-close", "finance-tax", "planner"]


def test_a_wrong_digest_is_no_mere_broken_member(user, finance):
    finance.rewrite(lambda body: body["skill"].update(sha256="0" * 64), "8812/revisions/1")
    assert "SHA-256" in user.fails(3, "add", "finance-*", "--follow")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["finance-*"], "--follow"),
        (["finance-*@3", "--follow"], "has no revision"),
        (["finance-*", "--plugin", "a"], "--plugin needs a repository"),
        (["finance-close", "--range", "^1"], "git tags"),
    ],
)
def test_what_a_registry_cannot_do(user, finance, arguments, message):
    assert message in user.fails(2, "add", *arguments)


# False members


@pytest.mark.parametrize("source", ["acme/other", "./mine", "jam"])
def test_a_member_from_elsewhere_is_stale_offline(followed, registry, tmp_path, source):
    Repository(tmp_path / "github/acme/other").commit(skills_at("skills/jam"))
    registry.publish("jam", 1, skill("jam"))
    followed.write(under("mine", skill("jam")))
    commit_all(followed.folder)
    followed("add", source)
    pass_off_as_member(followed, "jam", "acme")
    for command in ("verify", "install --locked", "lock --check"):
        assert "jam is locked as a member of acme, and cannot be one" in followed.fails(
            1, *command.split()
        )
    followed("diff", "--fail-on", "high", code=1)
    followed("install")
    assert followed.folders == ["pie", "tea"]


def test_a_member_of_another_branch_is_refused(followed, repo):
    repo.commit(skills_at("skills/jam"), "unreviewed")
    followed("add", "acme/skills@unreviewed", "--skill", "jam")
    pass_off_as_member(followed, "jam", "acme")
    assert "another source or revision" in followed.fails(1, "verify")
    relabel(followed, "jam", requested="HEAD")
    followed("verify")
    assert "does not lead to" in followed.fails(3, "verify", "--remote")


def test_only_a_plugins_member_can_be_listed_at_another_commit(followed):
    relabel(followed, "tea", listed_at=followed.lock["tea"]["revision"])
    assert "another source or revision" in followed.fails(1, "verify")


def test_an_entry_displaces_a_member_whose_name_differs_only_in_case(followed):
    entry = 'Tea = { git = "acme/skills", path = "skills/tea" }'
    followed.edit("skills.toml", "[skills]\n", f"[skills]\n{entry}\n")
    assert "tea is locked as a member of acme, and cannot be one" in followed.fails(1, "verify")


def test_a_member_cannot_take_a_name_to_pass_a_pattern(user, repo):
    repo.commit(skills_at("pie", "tea"))
    user("add", "acme/skills", "--follow", "--exclude", "pi*")
    user.edit("skills.toml", '"pi*"', '"bun"')
    user("install")
    relabel(user, "pie", new_name="tart")
    user("install")
    assert "would call this skill `pie`" in user.fails(3, "verify")
    user("update")
    assert user.folders == ["pie", "tea"]


def test_a_false_pin_of_a_collection_is_refused_and_repaired(followed, repo):
    commit_all(followed.folder)
    true = followed.lock_file["collections"]["acme"]["revision"]
    other = repo.commit(skills_at("skills/pie", "skills/tea"), "other", orphan=True)
    text = (followed / "skills.lock").read_text()
    followed.write({"skills.lock": text.replace(true, other, 1)})
    assert "acme: `HEAD` does not lead" in followed.fails(
        3, "verify", "--remote", "--since", "HEAD"
    )
    followed("update")
    assert (followed / "skills.lock").read_text() == text


def test_a_member_that_was_held_is_proved_at_its_own_revision(followed, repo):
    repo.commit(skills_at("skills/jam", "skills/tea"))
    followed("update", "--exclude", "pie")
    assert "pie: acme offers it at" in followed("verify", "--remote").err


@pytest.mark.parametrize(
    ("old", "new", "level", "words"),
    [
        ('acme/skills"', 'acme/skills", path = "skills"', "high", "source changed"),
        ('acme/skills"', 'acme/skills", ref = "main"', "medium", "another version"),
        ('"x"', '"y"', "medium", "may admit more"),
        ('"x"', '"x", "y"', "low", "admits less"),
    ],
)
def test_the_review_rates_a_changed_collection(followed, old, new, level, words):
    followed("add", "acme/skills", "--follow", "--exclude", "x")
    commit_all(followed.folder)
    followed.edit("skills.toml", old, new)
    assert "the collection acme is locked for another" in followed("diff", "--strict", code=1).out
    followed("install")
    review = followed("diff", "--json").json
    assert (level, True) in {(x["level"], words in x["message"]) for x in review["findings"]}
    assert [x["name"] for x in review["collections"]] == ["acme"]
    assert words in followed("diff", "--format", "markdown").out
