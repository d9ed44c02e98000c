"""Skills as people really publish and save them."""

import hashlib

import pytest

from skillsync.content.tree import Listing
from tests.support.git import commit_all, git
from tests.support.skills import Link, posix_only, skill, skills_at, under, zipped

NAMELESS = {"SKILL.md": b"---\ndescription: Brews tea.\n---\n"}


def test_a_skill_with_no_name_takes_its_folders(user, repo):
    repo.commit({**under("skills/tea", NAMELESS), **skills_at("skills/pie")})
    assert "has no `name`" in user("add", "acme/skills", "--skill", "tea").err
    assert user.installed("tea") == NAMELESS
    assert [x["name"] for x in user("list", "--json").json["skills"]] == ["tea"]
    repo.commit({**under("drinks/tea", {**NAMELESS, "a.md": b""}), **skills_at("skills/pie")})
    user("update")
    assert user.manifest["skills"]["tea"]["path"] == "drinks/tea"


def test_a_description_that_a_comment_cuts_gets_a_warning(user):
    user.write(under("cut", skill("cut", description="Posts to #dev when asked.")))
    user.write(under("whole", skill("whole", description='"Posts to #dev." # a comment')))
    assert "cut: the description ends at ` #`" in user("add", "./cut", "-a", "kiro-cli").err
    assert "warning" not in user("add", "./whole").err
    user.write(under("none", skill("none", description="#1 for tea.")))
    assert "put it in quotes" in user.fails(3, "add", "./none")


def test_a_tab_indented_list_is_a_list_and_an_old_misreading_installs(user, repo, teammate):
    repo.commit(skill(extra="allowed-tools:\n\t- Read\n\t- Bash(git log:*)\n"))
    user("add", "acme/skills")
    assert user.lock["tea"]["allowed-tools"] == ["Read", "Bash(git log:*)"]
    user.edit("skills.lock", '"Read",', '"-", "Read", "-",')
    user.hand_over(teammate)("install", "--locked")
    teammate("verify", "--remote")


@posix_only
@pytest.mark.parametrize("source", ["acme/skills", "../clone"])
def test_a_link_to_the_skills_own_root_is_left_out(user, repo, source):
    repo.commit(skill(files={".agents/skills/tea": Link("../..")}))
    git(user.folder, "clone", "--quiet", repo.url, "../clone")
    assert ".agents/skills/tea" in user("add", source).err
    assert user.installed("tea") == skill()


@posix_only
def test_a_clone_may_link_to_what_it_tracks_and_to_nothing_else(user, repo):
    files = under("skills/tea", skill(files={"r.md": Link("../../shared/r.md")}))
    repo.commit({**files, "shared/r.md": "Shared."})
    git(user.folder, "clone", "--quiet", repo.url, "../clone")
    user("add", "../clone/skills/tea")
    assert user.installed("tea")["r.md"] == b"Shared."
    user.write({"../clone/.env": "SECRET", "../clone/skills/tea/s.md": Link("../../.env")})
    assert "s.md" in user.fails(3, "install")


def test_fixtures_and_dependencies_are_taken_only_by_path(user, repo):
    aside = {"tests/fixtures/bad/SKILL.md": b"todo", **skills_at("node_modules/x/skills/dep")}
    repo.commit({**skills_at("skills/tea"), **aside})
    user("add", "acme/skills")
    assert user.folders == ["tea"]
    assert "node_modules/x/skills/dep" in user.fails(4, "add", "acme/skills", "--skill", "dep")
    user("add", "acme/skills", "--skill", "node_modules/x/skills/dep")
    assert user.folders == ["dep", "tea"]


def test_a_submodule_is_named_with_the_repository_to_add(user, repo):
    modules = '[submodule "k"]\n\tpath = vendor/kit\n\turl = ../kit.git\n'
    repo.commit({".gitmodules": modules, **skills_at("tea")})
    way = "run `skillsync add https://github.com/acme/kit.git`"
    assert way in user.fails(4, "add", "acme/skills", "--skill", "pdf")
    assert way in user.fails(4, "add", "acme/skills/vendor/kit/pdf")
    assert way in user("add", "acme/skills", "--all").err


def test_a_downloaded_repository_is_searched_like_a_folder(user):
    user.write({"kit.zip": zipped(under("kit-main", skills_at("skills/tea", "skills/pie")))})
    assert "has 2 skills" in user.fails(2, "add", "kit.zip")
    user("add", "kit.zip", "--skill", "tea")
    assert user.manifest["skills"] == {"tea": {"path": "kit.zip/skills/tea"}}
    user.write({"kit.zip": zipped(under("kit-2.0", skills_at("skills/tea", body="New.")))})
    user.fails(1, "install", "--locked")
    user("install")
    assert user.installed("tea") == skill(description="About tea.", body="New.")


@posix_only
@pytest.mark.parametrize("name", ["Thumbs.db", "a/desktop.ini", "._a", "SKILL.md:Zone.Identifier"])
def test_a_desktops_clutter_is_neither_content_nor_an_edit(user, name):
    user.write(under("tea", skill(files={name: b"x"})))
    user("add", "./tea")
    assert user.installed("tea") == skill()
    user.write({f".skills/tea/{name}": b"x"})
    user("verify")
    assert name in user.fails(1, "verify", "--strict")
    user.write(under("tea", skill(body="New.")))
    user("install")
    assert user.installed("tea") == skill(body="New.")


def test_clutter_that_a_lock_lists_is_still_installed(user, repo, teammate, empty_cache):
    files = skill(files={"Thumbs.db": b"x"})
    repo.commit(files)
    user("add", "acme/skills")
    hashes = {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
    user.edit("skills.lock", user.lock["tea"]["content"], Listing(hashes, frozenset()).content)
    lock = (user / "skills.lock").read_text()
    user.write({"skills.lock": f'{lock}"Thumbs.db" = "{hashes["Thumbs.db"]}"\n'})
    empty_cache()
    user.hand_over(teammate)("install", "--locked")
    assert teammate.installed("tea") == files
    teammate("verify", "--strict", "--remote")


def test_a_folder_that_only_ends_like_pycache_is_content(user):
    user.write(under("tea", skill(files={"old__pycache__/a.pyc": b"x"})))
    user("add", "./tea")
    user("verify", "--strict")
    assert "old__pycache__/a.pyc" in user.installed("tea")


def test_an_ignored_file_of_a_folder_source_is_named(user):
    files = skill(files={".env": b"KEY=1", "notes.log": b"", ".env.example": b""})
    user.write({".gitignore": "*.log\n.env\n", **under("src/tea", files)})
    commit_all(user.folder)
    assert "stay behind: .env, notes.log" in user("add", "./src/tea").err


@posix_only
def test_an_ignored_file_is_named_beside_a_link_to_a_folder(user):
    files = skill(files={"secrets.json": b"", "common": Link("../shared")})
    user.write({".gitignore": "secrets.json\n", "shared/a.md": "", **under("tea", files)})
    commit_all(user.folder)
    assert "stay behind: secrets.json" in user("add", "./tea").err


def test_a_comment_does_not_change_which_registry_table_is_written(user, teammate, registry):
    registry.publish("tea", 1, skill())
    for person, text in ((user, "# registries\n"), (teammate, "# other\n")):
        person.write({"skills.toml": text})
        person("add", "tea")
    assert user.manifest == teammate.manifest


def test_remove_with_no_lock_says_what_it_did(user):
    user.write({"skills.toml": '[skills]\ntea = { git = "acme/skills" }\n'})
    said = user("remove", "tea").out
    assert "tea" in said
    assert "Up to date" not in said


def test_update_names_a_folder_from_another_project_that_it_prunes(user, teammate, repo):
    repo.commit(skills_at("tea", "pie"))
    user("add", "acme/skills@tea")
    teammate("add", "acme/skills@pie")
    (teammate / ".skills/pie").rename(user / ".skills/pie")
    assert ".skills/pie" in "".join(user("update")[1:])
