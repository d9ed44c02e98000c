"""`search` over sources, where every printed command is pasted."""

import random
import shlex

import pytest

from tests.support.skills import Link, posix_only, skill, skill_md, under, write_files, zipped
from tests.support.user import User

TEA = skill("tea", description="Brews green tea.")
SQL = skill("sql", description="Reviews migrations.", body="Look for a missing index.\n")
KIT = under("skills/tea", TEA) | under("skills/sql", SQL)


def hits(user, *args, code=0):
    return user("search", *args, "--json", code=code).json


def names(user, *args, code=0):
    return [hit["name"] for hit in hits(user, *args, code=code)]


def paste(user, command):
    return user(*shlex.split(command)[1:])


def test_two_commands_lead_from_a_sentence_to_an_installed_skill(user, repo):
    repo.commit(KIT)
    found = user.leaves_alone("search", "how do I brew tea?", "--source", "acme/skills")
    assert found.out == "tea  Brews green tea.\n  skillsync add acme/skills --skill skills/tea\n"
    paste(user, found.out.splitlines()[1])
    assert user.installed("tea") == TEA

    assert hits(user, "missing index") == [  # in the body of a skill that is not declared
        {
            "name": "sql",
            "description": "Reviews migrations.",
            "source": "git:https://github.com/acme/skills#skills/sql",
            "command": "skillsync add acme/skills --skill skills/sql",
        }
    ]


@pytest.mark.parametrize("kind", ["folder", "zip", "web archive", "site", "registry"])
def test_every_kind_of_source_is_searched_as_typed_and_as_declared(request, user, kind):
    if kind == "folder":
        source = write_files(user.folder.parent / "my kit", KIT)
    elif kind == "zip":
        user.write({"kit.zip": zipped(KIT)})
        source = "kit.zip"
    elif kind == "registry":
        registry, source = request.getfixturevalue("registry"), "*"
        registry.publish("tea", 1, TEA)
        registry.publish("sql", 1, SQL)
    else:
        site = request.getfixturevalue("site")
        site.files["/kit.zip"] = zipped(KIT)
        site.publish("tea", TEA, description="Brews green tea.")
        site.publish("sql", SQL, description="Reviews migrations.")
        source = site.url if kind == "site" else f"{site.url}/kit.zip"
    [hit] = hits(user, "brew tea", "--source", source)
    paste(user, hit["command"])
    assert user.installed("tea") == TEA
    assert names(user, "migrations") == ([] if kind == "folder" else ["sql"])


def test_the_order_is_that_of_match(user):
    skills = {
        "iced": skill("iced", description="Chills drinks.", extra="tags: [tea]\n"),
        "menu": skill("menu", description="Lists tea and cake."),
        "pot": skill("pot", description="Cleans pots.", body="After tea, rinse.\n"),
    }
    for name, files in (skills | {"tea": TEA, "sql": SQL}).items():
        user.write(under(f"kit/{name}", files))
    matches = user("match", "tea", "--path", "kit", "--top-k", 9, "--json").json["matches"]
    expected = [match["skill"]["name"] for match in matches]
    assert len(expected) == 4 and names(user, "tea", "--source", "./kit") == expected
    assert names(user, "tea", "--source", "./kit", "--top-k", 2) == expected[:2]


@posix_only
def test_a_linked_skill_is_ranked_by_its_text_too(user):
    user.write(under("elsewhere/sql", SQL) | {"kit/sql": Link("../elsewhere/sql")})
    assert names(user, "missing index", "--source", "./kit") == ["sql"]


def test_a_commit_is_read_once_and_its_warnings_are_kept(user, repo):
    odd = {"skills/bad/SKILL.md": "No front matter.", "skills/a\tb/SKILL.md": skill_md("ab")}
    repo.commit(KIT | odd)
    search = ("-v", "search", "tea", "--source", "acme/skills")
    first, second = user(*search), user(*search)
    assert "--depth" in first.err and "--depth" not in second.err
    assert second.out == first.out != ""
    assert "skills/bad is left out: SKILL.md does not start with front matter" in second.err
    assert "it has a control character" in second.err

    repo.commit(under("skills/chai", skill("chai")))
    assert names(user, *search[2:]) == ["chai"]
    user("cache", "clean")
    assert "--depth" in user(*search).err


def test_only_skill_files_are_downloaded(user, git_server):
    noise = random.Random(0).randbytes(300_000)
    repo = git_server.repository()
    repo.commit(KIT | {"skills/tea/a.bin": noise, "bad/SKILL.md": "?", "bad/b.bin": noise[::-1]})
    assert names(user, "tea", "--source", repo.url) == ["tea"]
    assert git_server.bytes_sent < 20_000


def test_a_skill_that_add_would_refuse_is_no_hit(user):
    unreadable = '---\nname: chai\ndescription: "Brews" spiced tea.\n---\n'
    user.write(under("kit", KIT) | {"kit/skills/chai/SKILL.md": unreadable})
    user("add", "./kit/skills/chai", code=3)
    result = user("search", "tea", "--source", "./kit")
    assert "chai" not in result.out and "chai is left out: line 3" in result.err


def test_a_star_in_a_path_is_no_empty_source(user, repo):
    repo.commit(KIT)
    assert "has no SKILL.md" in user("search", "tea", "--source", "acme/skills/s*", code=4).err
    assert names(user, "tea", "--source", "acme/skills@t*") == ["tea"]


def test_a_source_that_fails_hides_no_other(user):
    user.write(under("kit", KIT) | {"empty/README.md": ""})
    sources = ("./absent", "acme/absent", "./empty", "./kit")
    result = user("search", "tea", "--source", *sources, code=4)
    assert result.out.startswith("tea  ")
    assert result.err.count("error: ") == 3


@pytest.mark.parametrize(
    "args",
    [
        "tea --source ./a ./b",
        "tea --source=./a ./b",
        "tea --source ./a --source ./b",
        "--source ./a ./b tea",
        "--source ./a ./b 'tea and/or chai'",
        "--source ./a ./b -- tea",
    ],
)
def test_several_sources(user, args):
    user.write(under("a", TEA) | under("b", skill("chai")))
    assert user("search", *shlex.split(args)).out.count("skillsync add") == 2


def test_each_command_adds_its_own_skill(user, repo):
    """Namesakes, a copy, a shell's characters, another case, and a branch."""
    other = skill("tea", description="Brews black tea.")
    odd = {"it's $(odd)/skill.md": skill_md("chai", body="Add cardamom.\n")}
    repo.commit(SQL)
    repo.commit(KIT | under("copies/of/tea", TEA) | under("black/tea", other) | odd, "next")
    source = ("--source", "acme/skills@next")
    assert len(hits(user, "tea", *source)) == 3
    for query in ("green", "black", "cardamom"):
        [hit] = hits(user, query, *source)
        paste(user, hit["command"])
    assert user.folders == ["chai", "tea", "tea-2"]
    assert (user.installed("tea"), user.installed("tea-2")) == (TEA, other)
    assert len(hits(user, "tea")) == 3


@pytest.mark.parametrize("target", [".claude/skills", ".agents/skills", ".skills"])
def test_the_builds_of_a_skill_are_one_hit_and_unpublished_skills_are_none(user, target):
    for home in (".agents", ".claude", ".cursor"):
        user.write(under(f"kit/dist/{home}/skills/tea", skill(files={"for": home.encode()})))
    internal = skill("secret-tea", extra="metadata:\n  internal: true\n")
    user.write(under("kit/skills/secret-tea", internal))
    user("init", "--target", target)
    [hit] = hits(user, "tea", "--source", "./kit")
    paste(user, hit["command"])
    expected = b".claude" if "claude" in target else b".agents"
    assert user.installed("tea", target)["for"] == expected


def test_a_command_works_where_the_search_was_typed(user, home):
    user.write(under("kit", KIT) | {"app/skills.toml": ""})
    paste(user, hits(user, "-C", "app", "tea", "--source", "../kit")[0]["command"])
    paste(user, hits(user, "-g", "migrations", "--source", "./kit")[0]["command"])
    assert User(user / "app").folders == ["tea"]
    assert list(home.rglob("sql/SKILL.md"))


def test_the_policy_binds_a_search_even_from_the_cache(user, repo):
    repo.commit(KIT)
    user.write(under("kit", KIT))
    assert names(user, "tea", "--source", "acme/skills") == ["tea"]
    user.set_policy('allow-sources = ["github.com/other/*"]')
    assert names(user, "tea", "--source", "acme/skills", code=3) == []
    user.set_policy('deny = [{ source = "github.com/acme/skills#skills/tea", reason = "Cold." }]')
    result = user("search", "tea", "--source", "acme/skills")
    assert not result.out and "Cold." in result.err


def test_a_declared_folder_outside_the_project_needs_trust(user):
    write_files(user.folder.parent / "private", KIT)
    user.write({"skills.toml": '[collections]\nkit = { path = "../private" }\n'})
    result = user("search", "tea", code=3)
    assert not result.out and "skillsync trust" in result.err
    user("trust", "../private")
    assert names(user, "tea") == ["tea"]


def test_of_an_archive_outside_the_project_only_the_trusted_part_is_searched(user):
    write_files(user.folder.parent, {"kit.zip": zipped(under("kit", KIT))})
    user("add", "../kit.zip/skills/tea")
    assert names(user, "tea migrations") == ["tea"]


def test_a_collection_is_searched_beyond_its_patterns_and_a_plugin_within_its_list(user):
    marketplace = '{"name": "m", "plugins": [{"name": "drinks", "source": "./drinks"}]}'
    plugin = under("drinks/skills/chai", skill("chai")) | under("other/mate", skill("mate"))
    user.write(under("market", plugin | {".claude-plugin/marketplace.json": marketplace}))
    user.write(under("kit", KIT))
    manifest = """[collections]
        kit = { path = "kit", include = ["sql"] }
        drinks = { path = "market", plugin = "drinks" }"""
    user.write({"skills.toml": manifest})
    assert names(user, "tea") == ["tea", "chai"]


def test_with_nothing_to_search_it_says_what_to_type(user):
    assert "`skillsync search 'brew tea' --source OWNER/REPO`" in user.fails(
        2, "search", "brew tea"
    )


def test_the_notes_of_a_source_take_one_line(user, repo):
    modules = [f'[submodule "{name}"]\npath = {name}\nurl = ../{name}\n' for name in "abc"]
    repo.commit(KIT | {".gitmodules": "".join(modules)})
    search = "search", "tea", "--source", "acme/skills"

    assert user(*search).err == (
        "note: acme/skills has 3 notes on what was not searched; -v shows them\n"
    )
    assert user("-v", *search).err.count("is a submodule") == 3
