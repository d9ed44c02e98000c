"""Which folders of a source count as its skills: its own ones, builds, links and pages."""

import io
import json
import re
import shlex
import zipfile

import pytest

from skillsync.commands.choice import Choice, Offer, choose
from skillsync.errors import Failures
from skillsync.sources.client import Member, Place
from skillsync.sources.git.spec import git_source
from skillsync.sources.source import Request
from tests.support.skills import Link, posix_only, skills_at, under


def at(path, name=None, body="", more=""):
    front = f"name: {name or path.rpartition('/')[2]}\ndescription: Does a thing.\n{more}"
    return {f"{path}/SKILL.md".removeprefix("./"): f"---\n{front}---\n{body}\n"}


def builds(name, *homes):
    files = {}
    for home in homes:
        files |= at(f"{home}/skills/{name}", body=f"For {home}.")
    return files


def sources(user):
    """The path of each locked skill in the source."""
    paths = [re.sub("^path:kit/?|^git.*#", "", entry["source"]) for entry in user.lock.values()]
    return sorted(path or "." for path in paths)


@pytest.fixture
def publish(user, request):
    """Put files into a source of a kind, and return its argument."""

    def write(files, kind="folder"):
        if kind == "git":
            request.getfixturevalue("repo").commit(files)
            return "acme/skills"
        if kind == "folder":
            user.write(under("kit", files))
            return "./kit"
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for path, text in files.items():
                archive.writestr(path, text)
        user.write({"kit.zip": data.getvalue()})
        return "./kit.zip"

    return write


INTERNAL = "metadata:\n  internal: true\n"
PAGE = {"docs/skill.md": "---\ntitle: skill\ndescription: The command.\n---\n"}
MIXED = at("skills/tea") | at(".claude/skills/release") | at("skills/draft", more=INTERNAL) | PAGE
BUILDS = builds("tea", ".claude", ".agents", ".cursor", ".gemini", ".kiro")


@pytest.mark.parametrize("kind", ["git", "folder", "zip"])
@pytest.mark.parametrize("flag", ["--all", "--follow"])
def test_own_and_internal_skills_are_taken_only_by_name(user, publish, kind, flag):
    source = publish(MIXED, kind)
    assert "only by name: draft, release" in user("add", source, flag).err
    assert user.folders == ["tea"]
    user.leaves_alone("install", "--locked")
    names = ["--skill=release", "--skill=draft"]
    user("add", source, *names, *([flag] if flag == "--follow" else []))
    assert user.folders == ["draft", "release", "tea"]


@pytest.mark.parametrize(
    ("files", "arguments", "listed"),
    [
        (MIXED, ["--skill", "*"], "tea"),
        (MIXED, ["--skill", "skills/*"], "tea"),
        (MIXED, ["--skill", ".claude/skills/*"], "release"),
        (MIXED, ["--follow"], "tea"),
        (MIXED, ["--follow", "--skill", "*", "--skill", "draft"], "draft tea"),
        (at(".", "tea") | at("app/.github/skills/ci") | at(".skills/vendored"), [], "tea"),
        (at(".claude/skills/tea") | at(".agents/skills/pie"), [], "pie tea"),
        (at(".claude/skills/tea") | at("examples/pie"), [], "pie tea"),
        (
            at("skills/.curated/tea") | at(".claude-plugin/skills/pie") | at("jam"),
            [],
            "jam pie tea",
        ),
        (at("skills/tea") | at(".claude/skills/tea", body="Older."), [], "tea"),
        (at("tea", more="metadata: {internal: false}\n") | at("pie"), [], "pie tea"),
        (at("skills/tea") | {"skill.md": "# The command\n"}, [], "tea"),
        (at("skills/tea") | {"docs/SKILL.md": "# Writing one\n"}, [], "tea"),
        (at("tea") | {"tea/notes/Skill.md": "# Notes\n"}, [], "tea"),
        (at("tea") | {".claude/commands/skill.md": at("skill")["skill/SKILL.md"]}, [], "tea"),
        (at("tea") | {"pie/skill.md": at("pie")["pie/SKILL.md"]}, [], "pie tea"),
        (at("tea") | {"agents/skill.md": at("skill")["skill/SKILL.md"]}, [], "tea"),
        (at("tea") | {"pie/skill.md": "# Pie\n" + at("pie")["pie/SKILL.md"]}, [], "pie tea"),
        (at("tea") | {"guide/skill.md": "# Write\n" + at("pie")["pie/SKILL.md"]}, [], "tea"),
        (at("tea") | at("skills/docs") | at("docs/pie"), [], "docs pie tea"),
    ],
)
def test_what_is_listed(user, publish, files, arguments, listed):
    lines = user("add", publish(files), "--list", *arguments).out.splitlines()
    assert sorted(line.split()[0] for line in lines) == listed.split()


def test_a_cached_listing_leaves_out_the_same(user, publish):
    user("add", publish(MIXED, "git"), "--follow")
    assert user.count_fetches("update") == 0 and user.folders == ["tea"]


def test_a_page_at_the_top_does_not_stand_for_the_source(user, publish):
    user("add", publish(at("skills/tea") | {"skill.md": "# The command\n"}, "zip"))
    assert user.folders == ["tea"]


@pytest.mark.parametrize("flag", ["--all", "--follow"])
def test_a_source_with_only_internal_skills_names_them(user, publish, flag):
    source = publish(at("skills/draft", more=INTERNAL))
    assert "only by name: draft" in user.fails(4, "add", source, flag)


@pytest.mark.parametrize("kind", ["git", "folder"])
def test_a_locked_member_stays_when_it_becomes_the_publishers_own(user, publish, kind):
    user("add", publish(at(".claude/skills/release"), kind), "--follow")
    publish(MIXED | at(".claude/skills/release", body="New."), kind)
    user("update")
    assert user.folders == ["release", "tea"]
    assert "New." in (user / ".skills/release/SKILL.md").read_text()
    user("verify", "--remote")


@pytest.mark.parametrize(
    ("files", "arguments", "taken"),
    [
        (BUILDS, "--agent claude-code", ".claude/skills/tea"),
        (BUILDS, "--agent codex", ".agents/skills/tea"),
        (BUILDS, "--agent cursor --follow", ".cursor/skills/tea"),
        (BUILDS, "--agent gemini-cli --skill tea", ".gemini/skills/tea"),
        (BUILDS, "--agent cursor,gemini-cli", ".agents/skills/tea"),
        (BUILDS, "--target .kiro/skills --all", ".kiro/skills/tea"),
        (builds("tea", ".claude", ".codex"), "--target .agents/skills", ".codex/skills/tea"),
        (BUILDS | at("plugin/skills/tea"), "--agent claude-code --all", ".claude/skills/tea"),
        (BUILDS | at("plugin/skills/tea"), "--agent windsurf", "plugin/skills/tea"),
        (under("dist", BUILDS), "--agent claude-code", "dist/.claude/skills/tea"),
    ],
)
def test_the_agent_that_is_asked_for_gets_its_build(user, publish, files, arguments, taken):
    user("add", publish(files), *arguments.split())
    assert sources(user) == [taken]
    user.leaves_alone("install", "--locked")
    user.leaves_alone("update")


def test_the_manifests_targets_choose_a_build(user, publish):
    user("init", "--agent", "codex")
    user("add", publish(BUILDS | at(".claude/skills/pie")), "--skill", "pie")
    user("add", "./kit", "--skill", "tea")
    assert sources(user) == [".agents/skills/tea", ".claude/skills/pie"]


def test_a_new_member_gets_the_build_for_the_same_agent(user, publish):
    user("add", publish(BUILDS), "--follow", "--agent", "cursor")
    publish(builds("pie", ".agents", ".cursor"))
    user("install")
    assert sources(user) == [".cursor/skills/pie", ".cursor/skills/tea"]


@pytest.mark.parametrize("agents", [[], ["--agent", "claude-code", "--agent", "codex"]])
def test_no_build_is_guessed(user, publish, agents):
    hint = user.fails(3, "add", publish(BUILDS), *agents)
    for command in re.findall("`skillsync (.*?)`", hint):
        user(*shlex.split(command))
    assert user.lock["tea"]["source"].endswith(".claude/skills/tea")
    assert user.lock["tea-codex"]["source"].endswith(".agents/skills/tea")


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("git", ".claude/skills/tea"),
        ("git", "dist/.claude/skills/tea"),
        ("git", "plugin/skills/tea"),
        ("folder", ".claude/skills/tea"),
        ("zip", ".claude/skills/tea"),
    ],
)
def test_a_declared_skill_warns_of_the_build_for_its_new_agent(user, publish, kind, path):
    source = publish(BUILDS | under("dist", BUILDS) | at("plugin/skills/tea"), kind)
    user("add", source, "--skill", path, "--agent", "claude-code")
    declared = (user / "skills.toml").read_text("utf-8")

    warning = user("add", "tea", "--agent", "kiro-cli").err
    [command] = re.findall("the source has a build for it.*`skillsync (.*?)`", warning)
    user.write({"skills.toml": declared})
    user(*shlex.split(command))
    assert b"For .kiro." in user.installed("tea-2", ".kiro/skills")["SKILL.md"]
    assert not (user / ".kiro/skills/tea").exists()


@pytest.mark.parametrize("others", [{}, at(".kiro/skills/tea"), builds("tea", ".cursor")])
def test_no_warning_unless_the_new_agent_has_a_different_build(user, publish, others):
    user("add", publish(at("skills/tea") | others, "git"), "--skill", "skills/tea")
    assert "build" not in user("add", "tea", "--agent", "kiro-cli").err


@pytest.mark.parametrize("path", ["skills/*", "skills/t*", "*/tea"])
def test_a_glob_in_a_repositorys_path_is_an_error_that_gives_the_command(user, publish, path):
    source = publish(at("skills/tea") | at("other/pie"), "git")
    error = user.fails(4, "add", f"{source}/{path}", "--list")
    [command] = re.findall("`skillsync (.*?)`", error)
    user(*shlex.split(command))
    assert user.folders == ["tea"]


def test_no_build_is_dropped_that_is_named_by_its_path(user, publish):
    paths = [".claude/skills/tea", ".agents/skills/tea"]
    assert "--name" in user.fails(3, "add", publish(BUILDS), "-a", "codex", "--skill", *paths)


@pytest.mark.parametrize(
    "arguments", ["./kit -s skills/tea skills/pie", "./kit -s skills/tea/ pie", "-s tea pie ./kit"]
)
def test_several_paths_follow_one_skill_option(user, publish, arguments):
    publish(at("skills/tea") | at("skills/pie") | at("skills/jam"))
    user("add", *arguments.split())
    assert user.folders == ["pie", "tea"]


def test_the_builds_of_a_skill_share_a_row_of_the_menu():
    top = git_source("acme/skills")
    paths = ".agents/skills/tea", ".claude/skills/tea", ".claude/skills/pie"
    members = [Member(Request(top.below(path)), path, path[-3:]) for path in paths]

    def ask(rows):
        assert [row.name for row in rows] == ["tea", "pie"]
        return rows[:1]

    chosen = choose(
        Place(Request(top), "kit"), Offer([], members=members), Choice(ask=ask), Failures()
    )
    assert chosen == members[:2]


ROOT = at(".", "tea") | {"notes.txt": "Notes."}


@posix_only
@pytest.mark.parametrize("kind", ["git", "folder"])
@pytest.mark.parametrize(
    ("files", "arguments", "taken"),
    [
        (ROOT | {"skills/tea/SKILL.md": Link("../../SKILL.md")}, " --all", "."),
        (ROOT | {"skills/tea/SKILL.md": Link("../../SKILL.md")}, " --follow", "."),
        (ROOT | {"skills/tea": Link("..")}, " --skill tea", "."),
        (at("skills/tea") | {"SKILL.md": Link("skills/tea/SKILL.md")}, "", "skills/tea"),
        (at("src/tea") | {"skills": Link("src")}, "/skills --all", "skills/tea"),
        (at("src/tea") | {"p/skills": Link("../src")}, "/p --follow", "p/skills/tea"),
        (at("src/tea") | {"skills/tea": Link("../src/tea")}, "/skills --follow", "skills/tea"),
        (at("a/tea") | at("a/pie") | {"b/tea": Link("../a/tea")}, " --follow --skill b/*", "b/tea"),
        (at("a/tea") | at("pie") | {"b": Link("a")}, " --follow --exclude a/tea", "pie"),
        (
            at(".agents/skills/tea") | at("pie") | {"skills": Link(".agents/skills")},
            " --all",
            ".agents/skills/tea pie",
        ),
    ],
)
def test_links_are_read_as_their_author_meant(user, publish, kind, files, arguments, taken):
    user("add", *f"{publish(files, kind)}{arguments}".split())
    assert sources(user) == taken.split()
    user.leaves_alone("install", "--locked")


@posix_only
def test_a_link_to_a_folder_of_skills_outside_the_source_is_not_searched(user, publish, tmp_path):
    (tmp_path / "private/pie").mkdir(parents=True)
    (tmp_path / "private/pie/SKILL.md").write_text(at("pie")["pie/SKILL.md"])
    user("add", publish(at("tea") | {"more": Link(tmp_path / "private")}), "--all")
    assert user.folders == ["tea"]


def market(**sources):
    plugins = [{"name": name, "source": source} for name, source in sources.items()]
    return {".claude-plugin/marketplace.json": json.dumps({"plugins": plugins})}


REMOTE = market(brew={"source": "github", "repo": "acme/brew"})


@pytest.mark.parametrize("command", ["add", "add --list", "add --all", "add --skill brew", "info"])
def test_a_marketplace_of_other_repositories_gives_the_command(user, publish, command):
    error = user.fails(4, *command.split(), publish(REMOTE))
    assert "`skillsync add ./kit --plugin brew`" in error


def test_the_command_keeps_the_ref_and_is_given_beside_skills_too(user, publish):
    source = publish(REMOTE | at("skills/tea"), "git")
    said = user("add", source, "--ref", "main").err
    assert "`skillsync add acme/skills --ref main --plugin brew`" in said
    assert "`skillsync add acme/skills --plugin brew`" in user.fails(4, "add", f"{source}@brew")


def test_an_archive_of_such_a_marketplace_gives_it_too(user, publish):
    error = user.fails(4, "add", publish(under("market-main", REMOTE), "zip"))
    assert "`skillsync add ./kit.zip --plugin brew`" in error


def test_following_such_a_marketplace_names_its_plugins(user, publish):
    assert "--plugin brew" in user.fails(4, "add", publish(REMOTE), "--follow")


def test_every_plugin_that_is_named_is_taken(user, publish):
    source = publish(market(a="./a", b="./b") | skills_at("a/skills/tea", "b/skills/pie"))
    plugins = ("--plugin", "a", "--plugin", "b")
    assert len(user("add", source, *plugins, "--list").out.splitlines()) == 2
    assert "one collection" in user.fails(2, "add", source, *plugins, "--name", "both")
    user("add", source, *plugins)
    assert user.folders == ["pie", "tea"]


def test_an_old_lock_is_not_stale_because_a_plugin_is_now_read_otherwise(user, publish):
    user("add", publish(market(a="./") | skills_at("skills/pie", "skills/tea")), "--plugin", "a")
    user.edit("kit/.claude-plugin/marketplace.json", '"./"', '"./", "skills": ["./skills/tea"]')
    assert "has lost pie" in user.fails(1, "install", "--locked")
    user.edit("skills.lock", "version = 3", "version = 2")
    user("install", "--locked")
    user("verify", "--remote")
