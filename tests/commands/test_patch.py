"""`patch`: edits become a patch, and the patch becomes the same edits everywhere."""

import hashlib
import random
import shutil

import pytest

from skillsync.limits import MAX_PATCH
from tests.support.effort import with_seeds
from tests.support.forgery import forge, relabel
from tests.support.git import commit_all, git
from tests.support.patches import declare, patch_line, steps
from tests.support.skills import Link, Script, posix_only, under, write_files, zipped
from tests.support.user import User

PATCH = "patches/tea.patch"
MINE = steps((5, "mine"))


@pytest.fixture
def tea(user, registry):
    registry.publish("tea", 1, steps())
    user("init", "--target=.skills", "--target=.claude/skills")
    user("add", "tea")
    return user


def hand_over(user, teammate):
    shutil.copytree(user / "patches", teammate / "patches", dirs_exist_ok=True)
    return user.hand_over(teammate)


def test_an_edit_becomes_a_patch_and_remove_undoes_all_of_it(tea, teammate, cache, empty_cache):
    before = {name: (tea / name).read_bytes() for name in ("skills.toml", "skills.lock")}
    upstream = tea.lock["tea"]["content"]
    tea.edit(".claude/skills/tea/SKILL.md", "step 5\n", "mine\n")
    assert "`skillsync patch tea`" in tea.fails(1, "install")

    out = tea("patch", "tea", "--offline").out
    assert out == f"  modified  SKILL.md\nWrote {PATCH}, which changes 1 file.\n"
    assert tea.installed("tea") == tea.installed("tea", ".claude/skills") == MINE
    assert tea.manifest["skills"]["tea"] == {"revision": "latest", "patch": PATCH}
    assert (tea.lock_file["version"], tea.lock["tea"]["upstream"]) == (3, upstream)
    assert tea.lock["tea"]["patch"][7:] == hashlib.sha256((tea / PATCH).read_bytes()).hexdigest()
    assert "(patched)" in tea("list").out and tea("list", "--json").json["skills"][0]["patched"]
    tea("verify", "--strict", "--remote")
    tea.leaves_alone("install")
    assert "is up to date" in tea.leaves_alone("patch", "tea").out

    text = (tea / PATCH).read_bytes()
    tea("patch", "tea", "--remove", "--offline")
    assert {name: (tea / name).read_bytes() for name in before} == before
    assert tea.installed("tea") == steps() and not (tea / "patches").exists()
    assert [file.read_bytes() for file in cache.glob("replaced/*/tea.patch")] == [text]
    assert "no edits" in tea.leaves_alone("patch", "tea").out


def test_more_edits_rewrite_the_one_patch_under_its_comment_and_none_drop_it(tea):
    patch_line(tea)
    tea.write({PATCH: b"We use kettles.\n\n" + (tea / PATCH).read_bytes()})
    patch_line(tea, 15, "more")
    assert (tea / PATCH).read_bytes().startswith(b"We use kettles.\n\ndiff --git")
    assert tea.installed("tea", ".claude/skills") == steps((5, "mine"), (15, "more"))
    tea.write(under(".skills/tea", steps()))
    assert f"Dropped {PATCH}" in tea("patch", "tea").out
    assert tea.manifest["skills"] == {"tea": "latest"} and not (tea / PATCH).exists()


@pytest.mark.parametrize("source", ["git", "folder", "zip", "member", "registry member"])
def test_every_source_can_be_patched_offline(user, teammate, repo, registry, empty_cache, source):
    files = steps(files={"run.sh": Script(b"run")})
    repo.commit(under("tea", files))
    registry.publish("tea", 1, files)
    for each in (user, teammate):
        each.write(under("src/tea", files) | {"tea.zip": zipped(files)})
    add = {"git": "acme/skills", "folder": "./src/tea", "zip": "./tea.zip"}
    add |= {"member": "acme/skills --follow", "registry member": "t* --follow"}
    user("add", *add[source].split())
    manifest = (user / "skills.toml").read_bytes()
    user.edit(".skills/tea/SKILL.md", "name: tea", "name: our-tea")
    user("patch", "tea", "--offline")
    user.leaves_alone("update")
    user("verify", "--strict", "--remote")

    empty_cache()
    hand_over(user, teammate)("install", "--locked")
    assert teammate.installed("tea") == user.installed("tea") != files
    empty_cache()
    user("patch", "tea", "--remove", "--offline")
    assert ((user / "skills.toml").read_bytes(), user.installed("tea")) == (manifest, files)


@posix_only
@with_seeds(60, sample=6)
def test_for_random_edits_patch_then_install_gives_the_edited_bytes(
    user, teammate, registry, empty_cache, seed
):
    chance = random.Random(seed)
    pieces = [b"a\n", b"b\n", b"\n", b"c\r\n", b"\0\xff", "é".encode()]
    paths = [
        f"{folder}{name}" for folder in ("", "ré f/") for name in ("a.md", "b c", "世", "x.sh")
    ]

    def text():
        kinds = pieces[: chance.choice([3, 4, 6])]
        return chance.choice([bytes, Script])(
            b"".join(chance.choices(kinds, k=chance.randrange(9)))
        )

    files = steps(files={path: text() for path in chance.sample(paths, 5)})
    registry.publish("tea", 1, files)
    user("add", "tea")
    for turn in range(3):
        for path in chance.sample(paths, 4):
            (user / ".skills/tea" / path).unlink(missing_ok=True)
            files.pop(path, None)
            files |= {path: text()} if chance.random() < 0.7 else {}
        files |= steps((chance.randrange(1, 21), f"turn {turn}"))
        user.write(under(".skills/tea", files))
        user("patch", "tea")
        empty_cache()
        hand_over(user, teammate)("install", "--locked")
        assert teammate.installed("tea") == user.installed("tea") == files
        scripts = sorted(path for path, data in files.items() if isinstance(data, Script))
        assert teammate.lock["tea"].get("executable", []) == scripts


def test_a_checkout_with_autocrlf_gives_the_same_bytes(user, registry, home, tmp_path, empty_cache):
    registry.publish("tea", 1, steps(files={"dos.md": b"a\r\nb\r\n"}))
    with (home / ".gitconfig").open("a") as file:
        file.write("[core]\nautocrlf = true\n[diff]\nnoprefix = true\n[apply]\nwhitespace = fix\n")
    user("add", "tea")
    user.write({".gitignore": ".skills/", ".skills/tea/dos.md": b"a\r\nc \r\n"})
    patch_line(user)
    commit_all(user.folder)
    git(tmp_path, "clone", "--quiet", user.folder, "clone")
    clone = User(tmp_path / "clone")
    assert b"\r\n" in (clone / PATCH).read_bytes()
    empty_cache()
    clone("install", "--locked")
    assert clone.installed("tea") == user.installed("tea")


def test_in_a_fresh_clone_git_has_the_unedited_copy(user, registry, empty_cache):
    registry.publish("tea", 1, steps())
    user("add", "tea")
    user.edit(".skills/tea/SKILL.md", "step 5\n", "mine\n")
    empty_cache()
    assert "not in the cache" in user.fails(4, "patch", "tea", "--offline")
    user.write(under(".skills/tea", steps()))
    commit_all(user.folder)
    user.write(under(".skills/tea", steps((5, "mine"), files={"new.md": b"new"})))
    error = user.fails(4, "patch", "tea", "--offline")
    assert "cannot tell whether upstream ignores new.md" in error
    (user / ".skills/tea/new.md").unlink()
    user("patch", "tea", "--offline")
    user("verify", "--remote")


@pytest.mark.parametrize("at_hand", ["cache", "target"])
def test_a_teammate_who_has_upstream_takes_a_new_patch_offline(tea, teammate, empty_cache, at_hand):
    tea.hand_over(teammate)
    patch_line(tea)
    empty_cache()
    teammate("install")
    empty_cache() if at_hand == "target" else shutil.rmtree(teammate / ".skills")
    shutil.rmtree(teammate / ".claude")
    hand_over(tea, teammate)("install", "--locked", "--offline")
    assert teammate.installed("tea") == MINE


def test_different_edits_in_two_targets_stop_it_and_equal_ones_do_not(tea):
    tea.write(under(".skills/tea", MINE) | under(".claude/skills/tea", steps((6, "other"))))
    error = tea.fails(1, "patch", "tea")
    assert ".skills/tea and .claude/skills/tea have different edits\n  SKILL.md" in error
    tea.write(under(".claude/skills/tea", MINE))
    tea("patch", "tea")


def test_edits_to_an_older_copy_do_not_undo_the_update_since(tea, registry, teammate, empty_cache):
    registry.publish("tea", 2, steps((15, "new")))
    tea.hand_over(teammate)("update")
    teammate.hand_over(tea)
    tea.write(under(".skills/tea", steps((15, "mine"))))
    assert "conflict with what has been locked since" in tea.fails(1, "patch", "tea")
    tea.write(under(".skills/tea", MINE))
    saved = shutil.copytree(tea.folder, tea.folder.with_name("saved"))
    tea("patch", "tea")
    assert tea.installed("tea") == steps((5, "mine"), (15, "new"))
    empty_cache()
    assert "no longer in the cache" in User(saved).fails(1, "patch", "tea")


def test_a_changed_patch_is_stale_and_is_locked_again_at_the_same_pin(tea, registry):
    patch_line(tea)
    registry.publish("tea", 2, steps((15, "new")))
    tea.edit(PATCH, "+mine", "+ours")
    for command in ("install --locked", "lock --check", "verify"):
        assert f"not locked with {PATCH}" in tea.fails(1, *command.split())
    tea("install", "--offline")
    assert (tea.installed("tea"), tea.lock["tea"]["revision"]) == (steps((5, "ours")), "1")
    tea.edit("skills.toml", f', patch = "{PATCH}"', "")
    assert "no longer declared" in tea.fails(1, "verify")
    tea("install", "--offline")
    assert (tea.installed("tea"), tea.lock_file["version"]) == (steps(), 3)


def test_a_patch_that_does_not_apply_changes_nothing_and_can_be_written_again(tea):
    patch_line(tea)
    good = (tea / PATCH).read_bytes()
    tea.edit(PATCH, "-step 5", "-step five")
    for command in ("install", "lock", "update", "patch tea"):
        assert f"{PATCH} does not apply: `SKILL.md`" in tea.fails(3, *command.split())
    tea.write({PATCH: "diff --git a/aux.md b/aux.md\nnew file mode 100644\n"})
    assert f"{PATCH} is refused" in tea.fails(3, "install")
    (tea / PATCH).unlink()
    assert "is missing" in tea.fails(2, "install")
    assert "has lost its patch" in tea.fails(1, "verify")
    tea("patch", "tea")
    assert (tea / PATCH).read_bytes() == good


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("../x.patch", "leads outside"),
        pytest.param("out/x.patch", "leads outside", marks=posix_only),
        (".git/x", "inside .git"),
        ("skills.lock", "is skills.lock too"),
        (".skills/x.patch", "lies in a target"),
        ("", "is empty"),
    ],
)
def test_a_patch_lies_in_the_project_and_is_nothing_else(tea, tmp_path, path, why):
    if path.startswith("out"):
        tea.write({"out": Link(str(tmp_path))})
    declare(tea, f'patch = "{path}"')
    assert why in tea.fails(2, "install")


def test_what_stops_a_patch(tea):
    assert "did you mean `tea`" in tea.fails(2, "patch", "tee")
    assert "cannot be used together" in tea.fails(2, "patch", "tea", "--remove", "--rebase")
    tea.write(under(".skills/tea", steps((5, "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x"))))
    assert "conflict markers" in tea.fails(1, "patch", "tea")
    tea.write({".skills/tea/SKILL.md": "no front matter"})
    assert ".skills/tea cannot be made a patch" in tea.fails(3, "patch", "tea")
    tea.write(under(".skills/tea", MINE) | {PATCH: "somebody's"})
    assert f"{PATCH} is in the way" in tea.fails(1, "patch", "tea")
    (tea / PATCH).unlink()
    (tea / ".skills/tea/.skillsync.json").unlink()
    assert "skillsync did not write it" in tea.fails(1, "patch", "tea")


@pytest.mark.parametrize("ignores_the_target", ["", ".skills/", ".skills/**", "/*\n!/patches"])
def test_no_file_that_git_or_upstream_ignores_is_swept_up(user, registry, home, ignores_the_target):
    rules = {".gitignore": "out/\n*.dat\n!public.dat\n", "sub/.gitignore": "/local"}
    registry.publish("tea", 1, zipped(steps(files={"lib/a.log": b"a", **rules})))
    user("init", "--target=.skills", "--target=.claude/skills")
    user("add", "tea")
    user.write({".gitignore": f"*.log\n.skills/tea/token\n{ignores_the_target}"})
    write_files(home, {".config/git/ignore": ".idea/"})
    commit_all(user.folder)
    private = ["out/a", "b.dat", "sub/local", "c.log", ".env", "sub/node_modules/d", ".gitignore"]
    private += ["token", "secret", ".idea/a", ".env.production", ".SKILL.md.swp", "e/pyvenv.cfg"]
    public = dict.fromkeys(["public.dat", "local", "sub/e", ".env.example"], b"public")
    user.write(under(".skills/tea", dict.fromkeys(private, b"secret") | public))
    (user / ".skills/tea/lib/a.log").unlink()

    err = user("patch", "tea", "--offline").err
    assert (
        "left out of the patch: .SKILL.md.swp, .env, .env.production, .gitignore, .idea/ and 8 more"
        in err
    )
    assert b"secret" not in (user / PATCH).read_bytes()
    undeleted = {} if ignores_the_target else {"lib/a.log": b"a"}
    assert user.installed("tea", ".claude/skills") == steps(files=public | undeleted)
    assert all((user / ".skills/tea" / path).read_bytes() == b"secret" for path in private)


@pytest.mark.parametrize("path", [".env", "creds.json"])
def test_a_template_that_is_filled_in_is_no_patch_but_can_be_kept(user, registry, path):
    registry.publish("tea", 1, steps(files={path: b"KEY=\n"}))
    user("add", "tea")
    user.write({".gitignore": "creds.json"})
    commit_all(user.folder)
    user.write({f".skills/tea/{path}": "KEY=secret\n"})
    assert f"not to be committed\n  {path}" in user.fails(1, "patch", "tea")
    declare(user, f'keep = ["{path}"]')
    assert f"deleted   {path}" in user("patch", "tea").out
    assert b"secret" not in (user / PATCH).read_bytes()
    assert user.installed("tea")[path] == b"KEY=secret\n"
    user.leaves_alone("install")


def test_an_ignored_file_that_git_tracks_can_be_patched(user, registry):
    registry.publish("tea", 1, steps(files={"lib/a": b"old"}))
    user("add", "tea")
    commit_all(user.folder)
    user.write({".gitignore": "lib/\n*.patch", ".skills/tea/lib/a": "new"})
    assert f"git ignores {PATCH}" in user("patch", "tea").err


def test_what_is_left_out_never_replaces_a_file_of_the_skill(tea, registry, teammate):
    tea.write({".gitignore": "*.key", ".skills/tea/cfg/my.key": "secret"})
    tea.write({".claude/skills/tea/cfg/defaults.md": "shared"})
    commit_all(tea.folder)
    tea("patch", "tea")
    assert tea.installed("tea") == steps(
        files={"cfg/my.key": b"secret", "cfg/defaults.md": b"shared"}
    )

    registry.publish("tea", 2, steps(files={"cfg/my.key": b"upstream's"}))
    hand_over(tea, teammate)("update")
    hand_over(teammate, tea)
    assert "where the skill now has its own\n  cfg/my.key" in tea.fails(1, "patch", "tea")


def test_remove_deletes_no_file_that_is_not_a_diff(tea):
    tea.write({"README.md": "ours"})
    declare(tea, 'patch = "README.md"')
    tea("patch", "tea", "--remove")
    assert (tea / "README.md").exists() and tea.manifest["skills"] == {"tea": "latest"}


def test_a_lock_cannot_claim_more_than_upstream_and_the_patch_give(user, registry, teammate):
    registry.publish("tea", 1, steps())
    user("add", "tea")
    patch_line(user)
    honest = (user / "skills.lock").read_bytes()
    forge(user, "tea", {"extra.md": b"more"})
    user("verify")
    assert "the source and the patch give other content" in user.fails(3, "verify", "--remote")
    hand_over(user, teammate).fails(3, "install", "--locked")

    teammate.write({"skills.lock": honest})
    relabel(teammate, "tea", before_patch=f"sha256:{'0' * 64}")
    assert "the source holds other content" in teammate.fails(3, "verify", "--remote")
    teammate("update")
    assert (teammate / "skills.lock").read_bytes() == honest


@pytest.mark.parametrize(
    ("entry", "patched"),
    [
        ("tea = 1 # why", 'tea = { revision = "1", patch = "patches/tea.patch" } # why'),
        ("tea = {id='tea'}", "tea = {id='tea', patch = \"patches/tea.patch\"}"),
        ('tea.id = "tea"', 'tea.id = "tea"\r\ntea.patch = "patches/tea.patch"'),
        ('[skills.tea]\r\nid = "tea"', '[skills.tea]\r\nid = "tea"\r\npatch = "patches/tea.patch"'),
    ],
)
def test_the_manifest_keeps_its_layout(user, registry, entry, patched):
    registry.publish("tea", 1, steps())
    user.write({"skills.toml": f"[skills]\r\n{entry}\r\n"})
    user("install")
    patch_line(user)
    assert (user / "skills.toml").read_bytes().decode() == f"[skills]\r\n{patched}\r\n"
    user("patch", "tea", "--remove")
    unpatched = entry.replace("= 1", '= "1"')
    assert (user / "skills.toml").read_bytes().decode() == f"[skills]\r\n{unpatched}\r\n"


def test_adding_again_keeps_the_patch_and_remove_leaves_its_file(tea, registry):
    patch_line(tea)
    registry.publish("tea", 2, steps((15, "new")))
    registry.publish("tea", 3, steps((1, "one\ntwo")))
    tea("add", "tea@2")
    assert tea.installed("tea") == steps((5, "mine"), (15, "new"))
    assert "`skillsync update` merges" in tea.fails(3, "add", "tea@3")
    assert "yours to delete" in tea("remove", "tea").err
    assert (tea / PATCH).exists()


@pytest.mark.parametrize(
    ("old", "new"),
    [('"executable": []', '"executable": [1]'), ('"files": {', '"files": {"\\ud800": "", ')],
)
def test_a_damaged_receipt_does_not_stop_a_patch(tea, old, new):
    tea.edit(".skills/tea/.skillsync.json", old, new)
    patch_line(tea)
    tea("verify", "--strict")


def test_a_skill_that_speaks_of_conflict_markers_can_be_patched(user, registry):
    lesson = (15, "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x")
    registry.publish("tea", 1, steps(lesson))
    user("add", "tea")
    patch_line(user)
    assert user.installed("tea") == steps((5, "mine"), lesson)


def test_a_patch_file_over_the_limit_is_not_read(tea):
    patch_line(tea)
    with (tea / PATCH).open("r+b") as file:
        file.truncate(MAX_PATCH + 1)
    assert f"{PATCH} is larger than 64 MiB" in tea("install", code=3).err


def test_remove_deletes_no_patch_that_is_not_declared(tea):
    draft = b"--- a/SKILL.md\n+++ b/SKILL.md\n@@ -9 +9 @@\n-step 5\n+mine\n"
    tea.write({PATCH: draft})
    tea("patch", "tea", "--remove")
    assert (tea / PATCH).read_bytes() == draft


def test_an_emptied_copy_is_no_edit(tea):
    (tea / ".claude/skills/tea/SKILL.md").unlink()
    patch_line(tea)
    assert tea.installed("tea", ".claude/skills") == MINE


@pytest.mark.parametrize("rules", [".git/info/exclude", "my-rules"])
def test_rules_outside_gitignore_count_when_the_target_is_ignored(tea, rules):
    tea.write({".gitignore": ".skills/"})
    commit_all(tea.folder)
    git(tea.folder, "config", "core.excludesFile", tea / "my-rules")
    tea.write({rules: "token", ".skills/tea/token": "secret"})
    assert "left out of the patch: token" in patch_line(tea).err
    assert b"secret" not in (tea / PATCH).read_bytes()


def test_a_hand_written_patch_that_is_still_right_is_left_as_it_is(tea):
    text = b"--- a/SKILL.md\n+++ b/SKILL.md\n@@ -9 +9 @@\n-step 5\n+mine\n"
    tea.write({PATCH: text})
    declare(tea, f'patch = "{PATCH}"')
    tea("install")
    tea("patch", "tea")
    tea("update")
    assert (tea / PATCH).read_bytes() == text


def test_a_copy_that_is_not_upstream_is_never_taken_for_it(tea, empty_cache):
    patch_line(tea)
    forge(tea, "tea", {"extra.md": b"more"})
    shutil.rmtree(tea / ".claude")
    empty_cache()
    assert "not in the cache" in tea.fails(4, "patch", "tea", "--remove", "--offline")


def test_the_lock_and_the_review_have_the_tools_that_a_patch_allows(tea):
    commit_all(tea.folder)
    tea.write(under(".skills/tea", steps(extra="allowed-tools: Bash\n")))
    tea("patch", "tea")
    assert tea.lock["tea"]["allowed-tools"] == ["Bash"]
    assert "Bash" in [finding["subject"] for finding in tea("diff", "--json").json["findings"]]


@pytest.mark.parametrize(("key", "value"), [("patch", ""), ("upstream", ""), ("upstream", "../x")])
def test_a_patched_entry_needs_both_of_its_hashes(tea, key, value):
    patch_line(tea)
    tea.edit("skills.lock", f'{key} = "{tea.lock["tea"][key]}"', f'{key} = "{value}"')
    assert "must both be SHA-256 hashes" in tea.fails(2, "verify")
