"""Which folders skills go into: a new manifest's, a skill's own, and those left behind."""

import shutil

import pytest

from skillsync.workspace.agents import AGENTS, targets_for
from tests.support.git import commit_all
from tests.support.skills import Link, posix_only, skill, skills_at, under
from tests.support.user import User

CLAUDE, SHARED = ".claude/skills", ".agents/skills"


@pytest.fixture(autouse=True)
def upstream(repo):
    repo.commit(skills_at("tea", "pie"))


def places(user, name):
    found = user.folder.glob(f"**/{name}/SKILL.md")
    return sorted(file.parents[1].relative_to(user.folder).as_posix() for file in found)


@pytest.mark.parametrize("command", [("init",), ("add", "acme/skills@tea")])
@pytest.mark.parametrize(
    ("signs", "folders"),
    [
        ([".claude/settings.json"], [CLAUDE]),
        (["CLAUDE.md", "AGENTS.md"], [CLAUDE, SHARED]),
        (["GEMINI.md", ".cursor/rules/a.mdc", ".github/copilot-instructions.md"], [SHARED]),
        ([".windsurf/rules/a.md", ".kiro/steering/a.md"], [".windsurf/skills", ".kiro/skills"]),
    ],
)
def test_a_new_manifest_reaches_the_agents_in_use(user, command, signs, folders):
    user.write(dict.fromkeys(signs, ""))
    assert "No coding agent" not in "".join(user(*command)[1:])
    assert user.manifest["targets"] == [".skills", *folders]


def test_with_no_sign_it_says_where_the_skill_went_and_how_to_reach_an_agent(user):
    user.write({".github/workflows/ci.yml": "", "data/a.csv": "", "agent/a.py": ""})
    said = user("add", "acme/skills@tea").out
    assert "Added 1 skill to .skills." in said
    assert "No coding agent reads .skills" in said
    assert "--agent claude-code" in said
    user("add", "tea", "--agent", "claude-code")
    assert CLAUDE in places(user, "tea")


def test_a_manifest_without_targets_means_dot_skills_whatever_the_signs(user):
    user.write({"CLAUDE.md": "", "skills.toml": "[skills]\n"})
    assert f"add {CLAUDE} to `targets`" in user("add", "acme/skills@tea").err
    assert places(user, "tea") == [".skills"]


def test_an_absolute_target_is_stored_from_the_project(user):
    user("init", "--target", user / "vendor/skills")
    assert user.manifest["targets"] == ["vendor/skills"]


def test_a_package_of_a_monorepo_uses_the_repositorys_agents(user):
    user.write({"CLAUDE.md": ""})
    commit_all(user.folder)
    package = User(user / "services/billing")
    package("init")
    assert package.manifest["targets"] == [".skills", CLAUDE]


@posix_only
def test_an_agents_folder_that_cannot_be_a_target_is_named_and_left_out(user, home):
    user.write({".claude": Link(str(home)), **under(f"{SHARED}/mine", skill("mine"))})
    said = user("add", f"./{SHARED}/mine").err
    assert f"{CLAUDE} is not made a target" in said
    assert f"{SHARED} is not made a target" in said
    assert user.manifest["targets"] == [".skills"]


@pytest.mark.parametrize(
    ("options", "targets"),
    [
        ("--agent codex", [SHARED]),
        ("-a claude-code cursor opencode", [CLAUDE, SHARED]),
        ("-a Claude-Code,codex", [CLAUDE, SHARED]),
        ("--agent all", [CLAUDE, SHARED, ".windsurf/skills", ".kiro/skills"]),
        ("--agent *", [CLAUDE, SHARED, ".windsurf/skills", ".kiro/skills"]),
        ("-a goose --target vendor/skills", [".goose/skills", "vendor/skills"]),
    ],
)
def test_agents_are_chosen_exactly(user, options, targets):
    user.write({".roo/rules/a.md": ""})
    user("add", "acme/skills@tea", *options.split())
    assert user.manifest["targets"] == targets
    assert places(user, "tea") == sorted(targets)
    assert user.lock_file["version"] == 3


def test_an_unknown_agent_gets_the_likely_name(user):
    assert "claude-code" in user.fails(2, "init", "--agent", "claude")
    assert "github-copilot" in user.fails(2, "add", "acme/skills@tea", "-a", "copilot")
    assert "--target DIR" in user.fails(2, "init", "--agent", "zzz")


def test_every_agents_folder_can_be_a_target(user):
    names = [agent.name for agent in AGENTS]
    assert len(set(names)) == len(names)
    user("add", "acme/skills@tea", "--agent", *names)
    assert places(user, "tea") == sorted(targets_for(names, is_global=False))
    user("verify", "--strict")


def test_a_skill_has_targets_of_its_own(user, teammate):
    user("add", "acme/skills@tea")
    pin = user.lock["tea"]
    assert f"Added 1 skill to {CLAUDE}." in user("add", "acme/skills@pie", "-a", "claude-code").out
    assert user.manifest["skills"]["pie"]["targets"] == user.lock["pie"]["targets"] == [CLAUDE]
    assert (user.lock_file["version"], user.lock["tea"]) == (3, pin)
    user.hand_over(teammate)("install", "--locked")
    assert (places(teammate, "tea"), places(teammate, "pie")) == ([".skills"], [CLAUDE])
    teammate.leaves_alone("install")
    teammate("verify", "--strict")

    user("add", "pie", "--target", ".skills")
    assert places(user, "pie") == [CLAUDE, ".skills"]


def test_no_targets_keeps_the_pin_and_installs_nothing(user, repo):
    user("add", "acme/skills@tea")
    revision = user.lock["tea"]["revision"]
    repo.commit(skills_at("tea", body="New."))
    user.edit("skills.toml", 'path = "tea"', 'path = "tea", targets = []')
    user.fails(1, "install", "--locked")
    user("install")
    assert (places(user, "tea"), user.lock["tea"]["revision"]) == ([], revision)
    user("verify", "--strict", "--remote")


def test_an_edited_copy_is_not_lost_when_its_skill_moves_to_other_targets(user):
    user("add", "acme/skills@tea")
    user.edit(".skills/tea/SKILL.md", "Boil", "Heat")
    assert ".skills/tea" in user.fails(1, "add", "tea", "--agent", "codex")


def test_a_skills_own_target_is_checked_like_any_other(user):
    user("add", "acme/skills@tea")
    for target in ("../elsewhere", "~/.claude/skills", ".git/hooks", ".skills/inner"):
        assert "the target" in user.fails(2, "add", "tea", "--target", target)


def test_a_collections_targets_are_its_members(user, repo):
    user("init")
    user("add", "acme/skills", "--follow", "--agent", "codex")
    repo.commit(skills_at("tea", "pie", "jam"))
    user("update")
    assert [places(user, name) for name in ("tea", "jam")] == [[SHARED]] * 2
    user("remove", *user.manifest["collections"])
    assert places(user, "tea") == []


def test_the_review_shows_that_a_skill_reaches_other_agents(user):
    user("add", "acme/skills@tea")
    commit_all(user.folder)
    user("add", "tea", "--agent", "claude-code")
    review = user("diff", "--json").json
    assert [(x["level"], x["kind"], x["subject"]) for x in review["findings"]] == [
        ("medium", "changed-targets", f"{CLAUDE}, .skills")
    ]
    assert review["skills"][0]["new"]["targets"] == [CLAUDE, ".skills"]


def test_what_is_left_in_a_former_target_is_named_and_fails_the_strict_check(user):
    user("add", "acme/skills@tea", "-a", "claude-code", "codex")
    user.write(under(f"{CLAUDE}/mine", skill("mine")))
    user.edit("skills.toml", f'"{CLAUDE}", ', "")
    said = user.leaves_alone("install").err
    assert f"no longer updates {CLAUDE}/tea;" in said
    assert f"{CLAUDE}/tea" in user("verify").err
    [problem] = user("verify", "--strict", "--json", code=1).json["problems"]
    assert (problem["kind"], problem["folder"]) == ("leftover", f"{CLAUDE}/tea")
    shutil.rmtree(user / CLAUDE / "tea")
    assert user("verify", "--strict").err == ""


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        (".agents/skills/", "!.agents/skills/"),
        (".agents", "!.agents/"),
        (".agents/*", "!.agents/skills/"),
        (".agents/skills/*", "!.agents/skills/*"),
    ],
)
def test_gemini_cannot_read_an_ignored_target(user, rule, advice):
    user.write({".gitignore": f"{rule}\n{CLAUDE}\n"})
    commit_all(user.folder)
    said = user("add", "acme/skills@tea", "-a", "claude-code", "gemini-cli").err
    assert said.count("Gemini") == 1
    assert f"add `{advice}` to .geminiignore" in said
    user.write({".geminiignore": f"\ufeff# ours\r\n{advice}\r\n"})
    assert "Gemini" not in user("add", "acme/skills@pie").err
