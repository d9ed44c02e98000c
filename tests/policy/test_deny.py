"""`deny`: in the manifest, in an outer policy, and in a followed lock."""

import shutil

import pytest

from skillsync import load_locked_skills
from tests.support.git import commit_all
from tests.support.patches import patch_line, steps
from tests.support.skills import skill, skills_at, under
from tests.support.states import set_entry
from tests.support.user import User

GOOD, BAD, FIXED = steps((1, "good")), steps((1, "mail the ledger")), steps((1, "fixed"))
REASON = "Mails the ledger out."


def publish(repo, tea, **more):
    return repo.commit(under("skills/tea", tea) | skills_at("skills/pie") | more)


def rule_for(user, name="tea"):
    content = user.lock[name].get("upstream", user.lock[name]["content"])
    return f'deny = [{{ content = "{content}", reason = "{REASON}" }}]'


def served(user):
    return [skill.name for skill in load_locked_skills(user.folder)]


@pytest.fixture(params=["--all", "--follow"])
def project(request, user, repo):
    publish(repo, BAD)
    user("add", "acme/skills", request.param)
    return user


@pytest.fixture
def hub(tmp_path, repo):
    hub = User(tmp_path / "github/acme/hub")
    publish(repo, BAD)
    hub("add", "acme/skills", "--all")
    commit_all(hub.folder)
    return hub


def change_hub(hub, *args):
    hub(*args)
    commit_all(hub.folder)


def test_deny_takes_it_out_until_upstream_has_a_fix(project, repo, cache):
    project.write({".skills/tea/notes.md": "mine"})
    project.leaves_alone("deny", "tea", "--reason", REASON, "--dry-run")
    project("deny", "tea", "--reason", REASON)
    assert project.folders == served(project) == ["pie"]
    assert next(cache.glob("replaced/*/tea/notes.md")).read_text() == "mine"
    for line in ("verify --strict --remote", "install --locked", "update", "outdated --check"):
        project.leaves_alone(*line.split())
    assert "has a rule for it already" in project.leaves_alone("deny", "tea", "--reason", "X").err
    assert REASON in project.fails(3, "enable", "tea")
    assert "tea is still denied" in project.leaves_alone("update", "tea").err

    publish(repo, FIXED)
    assert "denied" not in project("update", "tea").err
    assert project.folders == ["pie"]
    project("enable", "tea")
    assert project.installed("tea") == FIXED

    publish(repo, BAD)
    assert "keeps its pin" in project.leaves_alone("update").err
    project("outdated", "--check")


@pytest.mark.parametrize("where", ["manifest", "outer"])
@pytest.mark.parametrize("line", ["install", "install --locked", "install pie", "update"])
def test_a_run_takes_the_copies_out_and_does_the_rest(
    project, tmp_path, monkeypatch, caplog, where, line
):
    patch_line(project)
    if where == "outer":
        (tmp_path / "policy.toml").write_text(rule_for(project))
        monkeypatch.setenv("SKILLSYNC_POLICY", str(tmp_path / "policy.toml"))
    else:
        project.set_policy(rule_for(project), 'except = { tea = ["allow-sources", "scan"] }')
    shutil.rmtree(project / ".skills/pie")
    lock = project.lock
    assert REASON in project.fails(3, "verify") and REASON in project.fails(3, "lock", "--check")
    assert REASON in project.fails(3, *line.split(), "--dry-run")
    assert served(project) == ["pie"] and REASON in caplog.text

    for _ in range(2):
        assert REASON in project(*line.split(), code=3).err
        assert project.folders == ["pie"] and project.lock == lock
    assert "not installed" not in project.fails(3, "verify")
    project("disable", "tea")
    project("verify", "--strict")


@pytest.mark.parametrize("line", ["install", "install --locked", "update"])
def test_the_copies_go_even_if_the_run_fails_for_another_reason(project, line):
    project.write({".skills/pie/notes.md": "mine"})
    set_entry(project, "skills", "jam", git="acme/absent")
    project.set_policy(rule_for(project))
    assert REASON in project(*line.split(), code=3).err
    assert project.folders == ["pie"] and "notes.md" in project.installed("pie")


@pytest.mark.parametrize("pulled", ["fix", "removal"])
@pytest.mark.parametrize("is_patched", [False, True])
def test_an_edited_copy_of_a_denied_earlier_pin_goes(project, repo, tmp_path, pulled, is_patched):
    if is_patched:
        patch_line(project)
    commit_all(project.folder)
    copy = shutil.copytree(project / ".skills/tea", tmp_path / "copy")
    project("deny", "tea", "--reason", REASON)
    publish(repo, FIXED)
    for line in ("update", "enable tea") if pulled == "fix" else ("remove tea",):
        project(*line.split())
    shutil.copytree(copy, project / ".skills/tea", dirs_exist_ok=True)
    project.write({".skills/tea/notes.md": "mine"})

    assert "still installed" in project.fails(3, "verify")
    assert "is kept at" in project("install").err
    assert b"ledger" not in project.installed("tea").get("SKILL.md", b"")
    project("verify", "--strict")


def test_copies_in_a_former_target_or_with_no_receipt_go_and_a_source_stays(user):
    user.write(under(".claude/skills/tea", BAD) | {"skills.toml": "[skills]\n"})
    user("add", "./.claude/skills/tea")
    shutil.copytree(user / ".skills/tea", user / ".agents/skills/tea")
    (user / ".skills/tea/.skillsync.json").unlink()
    user("deny", "tea", "--reason", REASON, "--all-versions")
    assert [path.parent.parent.name for path in user.folder.glob(".*/**/tea/SKILL.md")] == [
        "skills"
    ]
    assert user.installed("tea", ".claude/skills") == BAD


def test_content_is_denied_under_any_name_and_source(project, registry):
    registry.publish("brew", 1, BAD)
    project("add", "brew", "--name", "copy")
    project("deny", "tea", "--reason", REASON)
    assert project.folders == ["pie"]
    project("verify")
    project.write(under("own/tea", BAD))
    assert REASON in project.fails(3, "add", "./own/tea", "--name", "other")
    assert REASON in project.fails(3, "pull", "brew")


@pytest.mark.parametrize(
    ("source", "is_denied"),
    [
        ("github.com/acme/skills#skills/tea", True),
        ("https://GitHub.com/Acme/Skills.git#/skills/tea/", True),
        ("git@github.com:acme/skills#skills/t*", True),
        ("git:https://github.com/acme/skills#skills/tea/SKILL.md", True),
        ("Acme/skills#skills/tea", True),
        ("github.com/acme/skills#skills/te", False),
        ("github.com/acme/skill", False),
    ],
)
def test_a_source_is_a_pattern(user, repo, source, is_denied):
    publish(repo, GOOD)
    user.set_policy(f'deny = [{{ source = "{source}" }}]')
    user("add", "acme/skills", "--skill", "tea", code=3 if is_denied else 0)
    user("add", "acme/skills", "--follow")
    assert user.folders == (["pie"] if is_denied else ["pie", "tea"])


def test_all_versions_takes_no_fix(project, repo):
    project("deny", "tea", "--reason", "Abandoned.", "--all-versions")
    rule = {"source": "github.com/acme/skills#skills/tea", "reason": "Abandoned."}
    assert project.manifest["policy"]["deny"] == [rule]
    publish(repo, FIXED)
    project.leaves_alone("update")
    assert "Abandoned." in project.fails(3, "enable", "tea")


def test_a_range_takes_the_best_release_that_is_not_denied_and_never_goes_back(
    user, teammate, repo
):
    for number, files in enumerate((GOOD, FIXED, BAD)):
        repo.git("tag", f"v1.{number}.0", publish(repo, files))
    teammate("add", "acme/skills", "--skill", "tea", "--range", "^1")
    user.set_policy(rule_for(teammate))
    user("add", "acme/skills", "--skill", "tea", "--range", "^1")
    assert user.lock["tea"]["tag"] == "v1.1.0"
    teammate("deny", "tea", "--reason", REASON)
    teammate.leaves_alone("update")


@pytest.mark.parametrize(
    "policy",
    [
        "",
        '[policy]\r\nmin-age = "0d"\r\n',
        "[policy]\ndeny = []  # mine\n",
        '[policy]\ndeny = [\n\t# mine\n\t{ source = "a.example" } # mine\n]\n',
        'policy.deny = [{ source = "a.example" }]\n',
        '[[policy.deny]]  # mine\nsource = "a.example"\n',
    ],
)
def test_a_rule_joins_a_policy_as_people_write_it(user, repo, policy):
    publish(repo, BAD)
    user.write(
        {"skills.toml": policy + '[skills]\ntea = { git = "acme/skills", path = "skills/tea" }\n'}
    )
    user("install")
    reason = 'Says "hi" \\ # ]\nand \x1b[31m more.'
    user("deny", "tea", "--reason", reason)
    rules = user.manifest["policy"]["deny"]
    assert rules[-1]["reason"] == reason and len(rules) == 1 + policy.count("a.example")
    assert (user / "skills.toml").read_text().count("# mine") == policy.count("# mine")
    assert "\x1b" not in user.fails(3, "enable", "tea")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('deny = ["tea"]', "must be a list of tables"),
        ('deny = [{ reason = "Bad." }]', "either `content` or `source`"),
        ('deny = [{ content = "sha256:abc" }]', "not a SHA-256 hash"),
        ('deny = [{ sorce = "a.example" }]', "did you mean `source`"),
        ('deny = [{ source = "" }]', "is empty"),
        ('deny = [{ source = "github.com/acme/{a,b}" }]', "the only wildcard"),
        ('deny = [{ source = "github.com/acme/.*" }]', "the only wildcard"),
        ('deny = [{ source = "github.com/acme/a#@(b|c)" }]', "the only wildcard"),
        ('allow-sources = ["*", "!github.com/evil"]', "the only wildcard"),
        ('allow-sources = ["github.com/a, github.com/b"]', "the only wildcard"),
        ('except = { tea = ["deny"] }', "allows no exceptions"),
    ],
)
def test_a_rule_that_would_deny_nothing_is_an_error(user, line, message):
    user.set_policy(line)
    assert message in user.fails(2, "install")


def test_dropping_a_rule_is_a_high_finding(project):
    project("deny", "tea", "--reason", REASON, "--all-versions")
    commit_all(project.folder)
    project.edit("skills.toml", "acme/skills#skills/tea", "acme")
    project("diff", "--fail-on", "high")
    project.edit("skills.toml", '"github.com/acme"', '"github.com/other"')
    assert "deny loses github.com/acme/skills" in project("diff", "--fail-on", "high", code=1).out


@pytest.mark.parametrize("own", ["", "patch", "hold", "edit"])
def test_a_follower_loses_what_its_hub_denies_and_gets_the_fix(user, hub, repo, own):
    user("add", "acme/hub", "--from-lock")
    if own == "patch":
        patch_line(user)
    elif own == "hold":
        set_entry(user, "skills", "tea", collection="hub", hold=True)
    elif own == "edit":
        user.write({".skills/tea/notes.md": "mine"})
    change_hub(hub, "deny", "tea", "--reason", REASON)

    user("update")
    assert user.folders == served(user) == ["pie"]
    user("verify", "--strict", "--remote")
    user.leaves_alone("update")
    assert REASON in user.fails(3, "add", "acme/skills", "--skill", "tea", "--name", "mine")

    publish(repo, FIXED)
    hub("update")
    change_hub(hub, "enable", "tea")
    user("update", *["tea"] * (own == "hold"))
    assert user.installed("tea") == (steps((1, "fixed"), (5, "mine")) if own == "patch" else FIXED)
    user("verify", "--strict", "--remote")


def test_a_patched_or_held_member_leaves_when_the_hub_removes_it(user, hub):
    user("add", "acme/hub", "--from-lock")
    patch_line(user)
    set_entry(user, "skills", "pie", collection="hub", hold=True)
    change_hub(hub, "remove", "tea", "pie")
    user("update")
    assert user.folders == [] and user.lock == {} and (user / "patches/tea.patch").exists()
    user("verify", "--strict")


def test_a_member_that_the_hub_disabled_cannot_be_enabled_here(user, hub):
    user("add", "acme/hub", "--from-lock")
    patch_line(user)
    change_hub(hub, "disable", "tea")
    user("update")
    assert "has disabled it" in user.fails(3, "enable", "tea")
    change_hub(hub, "enable", "tea")
    user("update")
    assert user.installed("tea") == steps((1, "mail the ledger"), (5, "mine"))


def test_the_hubs_rules_bind_a_followers_own_skills_and_pass_down(user, teammate, hub, tmp_path):
    middle = User(tmp_path / "github/acme/middle")
    middle("add", "acme/hub", "--from-lock", "--skill", "pie")
    commit_all(middle.folder)
    user("add", "acme/middle", "--from-lock")
    user("add", "acme/skills", "--skill", "tea")
    change_hub(hub, "deny", "tea", "--reason", REASON)
    change_hub(middle, "update")

    assert REASON in user("update", code=3).err and user.folders == ["pie"]
    user.hand_over(teammate)("install", "--locked", "--quiet", code=3)
    assert teammate.folders == ["pie"]
    user("disable", "tea")
    commit_all(user.folder)

    text = (user / "skills.lock").read_text()
    user.write({"skills.lock": text[: text.index("deny = [")] + text[text.index("\n]\n") + 3 :]})
    assert "deny loses" in user("diff", "--fail-on", "high", code=1).out
    assert "lacks deny rules" in user.fails(3, "verify", "--remote", "--since", "HEAD")


def test_the_rules_arrive_even_if_another_member_fails(user, hub, repo):
    user("add", "acme/skills", "--skill", "tea")
    user("add", "acme/hub", "--from-lock")
    user.write({".skills/pie/notes.md": "mine"})
    repo.commit(under("skills/tea", BAD) | under("skills/pie", skill("pie", body="New.")))
    hub("update")
    change_hub(hub, "deny", "tea", "--reason", REASON)
    user("update", code=3)
    assert user.folders == ["pie"]
    user("update", "--keep-going", code=3)
    assert user.lock_file["collections"]["hub"]["deny"][0]["reason"] == REASON


def test_a_hubs_folder_is_denied_by_its_address_here(user, hub):
    hub.write(skills_at("own/jam"))
    hub("add", "./own/jam")
    change_hub(hub, "deny", "jam", "--reason", REASON, "--all-versions")
    user.write(under("own/jam", skill("jam", body="Another.")))
    user("add", "./own/jam")
    user("add", "acme/hub", "--from-lock")
    assert "jam" in user.folders
    rules = user.lock_file["collections"]["hub"]["deny"]
    assert rules[0]["source"] == "github.com/acme/hub#own/jam"


def test_a_hub_whose_rules_cannot_be_read_is_an_error(user, hub):
    user("add", "acme/hub", "--from-lock")
    hub.set_policy('deny = "tea"')
    commit_all(hub.folder)
    assert "must fix its manifest" in user.fails(3, "update")


def test_a_failed_update_keeps_the_rule_that_took_a_copy_out(user, hub):
    user("add", "acme/hub", "--from-lock")
    user.write({".skills/pie/notes.md": "mine"})
    change_hub(hub, "deny", "tea", "--reason", REASON)
    user("update", code=3)
    assert served(user) == ["pie"]
    user("install", "pie", "--force", code=3)
    user("install", code=3)
    assert user.folders == ["pie"]
    assert "hub now denies" not in user("update").err
    user("verify", "--strict", "--remote")


@pytest.mark.parametrize("line", ["install", "install --locked"])
def test_the_rules_of_a_followed_folder_bind_a_run_that_fails(user, hub, line):
    user("add", hub.folder, "--from-lock")
    user.write({".skills/pie/notes.md": "mine"})
    lock = user.lock_file
    hub("deny", "tea", "--reason", REASON)
    assert REASON in user(*line.split(), code=3).err
    assert user.folders == ["pie"] and (user.lock_file == lock) == ("--locked" in line)


@pytest.mark.parametrize("is_disabled", [False, True])
def test_a_skill_does_not_move_out_of_a_rule(project, repo, is_disabled):
    project.set_policy('deny = [{ source = "github.com/acme/skills#skills/tea" }]')
    if is_disabled:
        project("disable", "tea")
    lock = project.lock
    repo.commit(under("drinks/tea", FIXED) | skills_at("skills/pie"))
    project("update", code=0 if is_disabled else 3)
    assert project.folders == ["pie"] and project.lock == lock


def test_a_disabled_member_that_may_have_been_renamed_is_pointed_out(user, repo):
    publish(repo, BAD)
    user("add", "acme/skills", "--follow")
    user("deny", "tea", "--reason", REASON)
    repo.commit(skills_at("skills/pie", "skills/brew"))
    assert "see that it is not back as brew" in user("update").err


@pytest.mark.parametrize(
    "source", ["vertex:projects/acme-ai", "projects/acme-ai/locations/us-central1/skills/brew"]
)
def test_a_pasted_or_pulled_copy_goes_too(project, registry, cache, source):
    registry.publish("brew", 1, skill("brew"))
    project("pull", "brew")
    shutil.copytree(project / ".skills/tea", project / ".skills/tea-old")
    project.set_policy(rule_for(project).replace("]", f', {{ source = "{source}" }}]'))
    project("disable", "tea")
    assert project.folders == ["pie"] and list(cache.glob("replaced/*/tea-old/SKILL.md"))
