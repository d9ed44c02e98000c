"""`allow-sources`, `allow-licenses`, `except` and the outer policy, as each command meets them."""

import shutil

import pytest

from tests.support.git import commit_all
from tests.support.site import Redirect
from tests.support.skills import licence_text, skill, skills_at, under, write_files, zipped

ONLY_OTHERS, ONLY_ISC = 'allow-sources = ["github.com/other/*"]', 'allow-licenses = ["ISC"]'
MIT = {"LICENSE": licence_text("MIT")}
CLOSED = "license: Proprietary\n"


@pytest.fixture
def project(user, repo):
    repo.commit({**skills_at("skills/tea", "skills/pie"), **MIT})
    user("add", "acme/skills", "--skill", "tea")
    return user


@pytest.fixture
def outer(tmp_path):
    return lambda text: write_files(tmp_path, {"outer.toml": text}) / "outer.toml"


BOUND = ["add acme/skills -s pie", "update", "lock", "lock --check", "install", "verify"]
BOUND += ["install --locked", "install --offline", "verify --remote"]


@pytest.mark.parametrize("rule", [ONLY_OTHERS, ONLY_ISC])
@pytest.mark.parametrize("is_outer", [False, True])
def test_a_rule_binds_every_command_with_nothing_to_do(project, outer, monkeypatch, rule, is_outer):
    if is_outer:
        monkeypatch.setenv("SKILLSYNC_POLICY", str(outer(rule)))
    else:
        project.set_policy()
        project("lock")
        project.set_policy(rule)
    for line in BOUND:
        error = project.fails(3, *line.split())
        assert f"`{rule.split()[0]}` of " in error and "hint: " in error, line
    assert project("verify", "--json", code=3).json["problems"][0]["kind"] == "policy"
    project("remove", "tea")
    project("verify")


def test_a_warm_cache_and_keep_going_install_nothing_that_is_refused(project, registry, outer):
    registry.publish("bun", 1, skill("bun"))
    project("add", "bun")
    shutil.rmtree(project / ".skills")
    policy = outer('allow-sources = ["vertex:projects/acme-*"]')
    project.fails(3, "install", "--locked", "--policy", policy)
    for flags in (["--locked"], []):
        error = project("install", *flags, "--keep-going", "--policy", policy, code=3).err
        assert project.folders == ["bun"] and error.count("error: tea: ") == 1


def test_a_source_off_the_list_is_never_contacted(user, git_server, registry, site):
    user.set_policy(ONLY_OTHERS)
    for source in (git_server.repository().url, "tea", f"{site.url}/a.zip", site.url):
        for command in (["add"], ["info"], ["add", "--follow"]):
            user.fails(3, *command, source)
    user.fails(3, "pull", "tea")
    user.fails(3, "search", "tea")
    assert git_server.requests == registry.paths == site.paths == []


def test_a_git_redirect_is_followed_only_to_an_allowed_place(user, git_server):
    for name in ("acme/kit.git", "evil/kit"):
        git_server.repository(name).commit(skill())
    git_server.moved = {"acme/kit": "/acme/kit.git", "acme/sold": "/evil/kit"}
    git_server.moved["acme/loop"] = "/acme/loop"
    user.set_policy(f'allow-sources = ["{git_server.origin}/acme/*"]')
    error = user.fails(3, "add", f"{git_server.origin}/acme/sold")
    assert "/acme/sold leads to 127.0.0.1" in error and "/evil/kit, which is not in" in error
    assert not [path for path in git_server.requests if "evil" in path]
    user.fails(4, "add", f"{git_server.origin}/acme/loop")
    user("add", f"{git_server.origin}/acme/kit")
    user("verify", "--remote")


def test_so_are_a_web_redirect_and_a_link_of_an_index(user, site):
    site.files |= {"/ok/a.zip": Redirect("/evil/a.zip"), "/evil/a.zip": zipped(skill())}
    site.publish("tea", skill(), url="/evil/a.zip")
    site.files["/ok/.well-known/agent-skills/index.json"] = site.files.pop(
        "/.well-known/agent-skills/index.json"
    )
    user.set_policy(f'allow-sources = ["{site.host}/ok"]')
    for source in (f"{site.url}/ok/a.zip", f"{site.url}/ok"):
        assert "/evil/a.zip, which is not in `allow-sources`" in user.fails(3, "add", source)
    assert "/evil/a.zip" not in site.paths


def test_a_plugin_cannot_lead_off_the_list(user, repo, git_server):
    elsewhere = git_server.repository()
    entry = f'{{"name": "p", "source": {{"source": "url", "url": "{elsewhere.url}"}}}}'
    repo.commit({".claude-plugin/marketplace.json": f'{{"plugins": [{entry}]}}'})
    user.set_policy('allow-sources = ["github.com/acme"]')
    assert "`allow-sources`" in user.fails(3, "add", "acme/skills", "--plugin", "p")
    assert git_server.requests == []


def test_an_exception_excuses_one_name_from_one_rule_of_its_own_policy(user, repo, outer):
    repo.commit(skills_at("skills/tea", "skills/pie", extra=CLOSED))
    rules = [ONLY_OTHERS, ONLY_ISC]
    user.set_policy(*rules, 'except = { tea = ["allow-sources"] }')
    assert "`allow-licenses`" in user.fails(3, "add", "acme/skills/skills/tea")
    user.set_policy(*rules, 'except = { tea = ["allow-sources", "allow-licenses"] }')
    user("add", "acme/skills", "--skill", "tea")
    user("update")
    assert "error: pie: " in user.fails(3, "add", "acme/skills", "--skill", "pie")
    assert "ask the owner of" in user.fails(3, "verify", "--policy", outer(ONLY_ISC))


def test_the_flag_adds_to_the_variable(project, outer, monkeypatch):
    project.write({"lax.toml": '[policy]\nallow-licenses = ["mit"]'})
    project("verify", "--policy", "lax.toml")
    monkeypatch.setenv("SKILLSYNC_POLICY", str(outer(ONLY_ISC)))
    project.fails(3, "verify", "--policy", "lax.toml")


def test_a_policy_records_the_licences_of_old_pins_and_moves_none(project, repo, empty_cache):
    project.use_lock_version_1()
    before = project.lock["tea"]
    repo.commit({**skills_at("skills/tea", body="New.\n"), "LICENSE": "Ours."})
    empty_cache()
    project.set_policy('allow-licenses = ["MIT"]')
    project("install")
    assert project.lock["tea"] == {**before, "license": "MIT"}
    assert "its licence is unknown" in project.fails(3, "update")


def test_so_it_does_after_an_offline_patch_has_made_the_lock_version_2(project, empty_cache):
    project.use_lock_version_1()
    commit_all(project.folder)
    empty_cache()
    project.edit(".skills/tea/SKILL.md", "Boil", "Heat")
    assert "could not look up the licence of tea" in project("patch", "tea", "--offline").err
    project.set_policy('allow-licenses = ["MIT"]')
    assert "run `skillsync lock`" in project.fails(3, "verify")
    project("install")
    assert project.lock["tea"]["license"] == "MIT"


def test_a_lock_of_version_1_says_how_an_outer_policy_can_be_met(project, outer, empty_cache):
    project.use_lock_version_1()
    policy = ("--policy", outer('allow-licenses = ["MIT"]'))
    empty_cache()
    assert "with a [policy] table in skills.toml" in project.fails(3, "verify", *policy)
    project.leaves_alone("verify", "--remote", *policy)
    project.leaves_alone("install", "--locked", *policy)
    empty_cache()
    project("cache", "fill")
    project("install", "--locked", "--offline", *policy)


def test_a_member_that_is_refused_stops_an_update_or_stays_out(user, repo):
    repo.commit({**skills_at("tea"), **MIT})
    user.set_policy('allow-licenses = ["MIT"]')
    user("add", "acme/skills", "--follow")
    repo.commit({**skills_at("tea", "jam"), **skills_at("pdf", extra=CLOSED), **MIT})
    assert "`exclude` it" in user.fails(3, "update")
    user("update", "--keep-going", code=3)
    assert user.folders == ["jam", "tea"]
    user("verify")


def test_a_folder_is_a_source_like_any_other(user):
    user.write(under("ours/tea", skill()) | under("theirs/pie", skill("pie")))
    user.set_policy('allow-sources = ["path:ours/*"]')
    user("add", "./ours/tea")
    assert "path:theirs/pie is not in" in user.fails(3, "add", "./ours/../theirs/pie")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "sets no rule"),
        ("[polcy]\nmin-age = '1d'", "unknown key `polcy`"),
        ("min-age = '1d'\n[policy]\nallow-sources = []", "`min-age` is outside [policy]"),
        ("allow-licences = []", "did you mean `allow-licenses`?"),
        ("allow-licenses = 'MIT'", "must be a list"),
        ("allow-licenses = ['Apache 2.0']", "write `Apache-2.0`"),
        ("allow-licenses = ['MIT OR ISC']", "more than one licence"),
        ("allow-sources = ['https://me:hunter2@h/x']", "a password"),
        ("min-age = 7", "not a duration"),
        ("min-age = '1d'\nexcept = { a = ['minage'] }", "did you mean `min-age`?"),
    ],
)
def test_a_bad_policy_is_never_taken_for_none(project, outer, text, cause):
    error = project.fails(2, "install", "--policy", outer(text))
    assert cause in error and "hunter2" not in error


def test_a_missing_policy_file_fails_and_a_windows_one_reads(project, outer):
    for name in ("nowhere.toml", ""):
        project.fails(2, "verify", "--policy", name)
    project.fails(3, "verify", "--policy", outer(f"\ufeff[policy]\r\n{ONLY_ISC}\r\n"))


STRICT = ['allow-sources = ["github.com/acme/*"]', 'allow-licenses = ["MIT"]', 'min-age = "7d"']


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("acme/*", "*", "high allow-sources gains github.com"),
        ("acme/*", "acme*", "high allow-sources gains github.com/acme*"),
        ('"MIT"', '"MIT", "ISC"', "high allow-licenses gains ISC"),
        ('"7d"', '"6d"', "high min-age falls from 7d to 6d"),
        ('"7d"', '"0d"', "high min-age is dropped"),
        ('"7d"', '"7d"\nexcept = { x = ["min-age"] }', "high min-age no longer binds x"),
        ("allow-sources", "# allow-sources", "high allow-sources is dropped"),
        ("acme/*", "acme/skills", "low "),
        ('"7d"', '"1w"', None),
    ],
)
def test_loosening_is_a_high_finding(project, old, new, finding):
    project.set_policy(*STRICT)
    project("lock")
    commit_all(project.folder)
    project.edit("skills.toml", old, new)
    found = [f"{x['level']} {x['subject']}" for x in project("diff", "--json").json["findings"]]
    assert found == ([finding] if finding else [])
