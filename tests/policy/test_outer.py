"""An outer policy's exception goes by source, never by the name that a project chose."""

import pytest

from tests.support.git import Repository
from tests.support.skills import skills_at
from tests.support.user import User

RULES = ("allow-sources", "allow-licenses")
POLICY = '[policy]\nallow-sources = ["github.com/other"]\nallow-licenses = ["ISC"]\n'
PDF = '[skills]\npdf = { git = "acme/skills", path = "skills/pdf" }\n'
KIT = '[collections]\nkit = { git = "acme/skills", path = "skills", exclude = ["tea"] }\n'


@pytest.fixture
def hub(tmp_path, repo):
    repo.commit(skills_at("skills/pdf", "skills/tea", "skills/pdf-2"))
    Repository(tmp_path / "github/stranger/kit").commit(skills_at("skills/pdf"))
    return User(tmp_path / "hub")


@pytest.fixture
def excepting(hub, monkeypatch):
    def write(key, declared=""):
        hub.write({"skills.toml": f'{declared}{POLICY}except = {{ "{key}" = {list(RULES)} }}'})
        monkeypatch.setenv("SKILLSYNC_POLICY", str(hub / "skills.toml"))

    return write


@pytest.mark.parametrize(
    ("key", "declared"),
    [("pdf", PDF), ("kit", KIT), ("https://GitHub.com/acme/skills.git#skills/pdf", "")],
)
def test_the_source_is_excused_under_any_name_and_the_name_is_not(user, excepting, key, declared):
    excepting(key, declared)
    for borrowed in (
        "stranger/kit --follow --name pdf",
        "stranger/kit --follow --name kit",
        "stranger/kit/skills/pdf",
        "acme/skills/skills/tea --name pdf",
        "acme/skills --follow --name kit",
    ):
        assert "ask the owner of" in user.fails(3, "add", *borrowed.split()), borrowed
    user("add", "acme/skills/skills/pdf", "--name", "documents")
    user("verify")
    user.leaves_alone("install")


def test_a_path_covers_no_longer_name(user, excepting):
    excepting("pdf", PDF)
    user.fails(3, "add", "acme/skills/skills/pdf-2")


def test_a_collection_is_excused_with_its_later_members(user, repo, excepting):
    excepting("kit", KIT)
    user("add", "acme/skills/skills", "--follow", "--name", "ours", "--exclude", "tea")
    repo.commit(skills_at("skills/pdf", "skills/tea", "skills/jam"))
    user("update")
    assert user.folders == ["jam", "pdf"]


def test_a_member_is_known_from_the_lock_beside_the_file(user, hub, excepting):
    excepting("kit", KIT)
    hub("lock")
    excepting("pdf", KIT)
    user("add", "acme/skills/skills/pdf")
    user.fails(3, "add", "acme/skills/skills/pdf-2")


def test_a_name_that_the_file_does_not_declare_excuses_nothing(user, excepting):
    excepting("pdf")
    error = user.fails(3, "add", "acme/skills/skills/pdf")
    assert "its `except` for pdf has no effect" in error


def test_the_hint_gives_the_address(user, hub, excepting):
    hub.write({"outer.toml": "allow-licenses = []\n"})
    line = "add", "acme/skills/skills/pdf", "--policy", hub / "outer.toml"
    hint = user.fails(3, *line).splitlines()[-1]
    exception = hint[hint.index("except = ") : hint.index(" under [policy]")]
    hub.write({"outer.toml": f"allow-licenses = []\n{exception}"})
    user(*line)


def test_a_folder_is_found_from_the_files_own_place(user, hub, excepting):
    hub.write(skills_at("own/jam"))
    user.write(skills_at("own/jam"))
    excepting("jam", '[skills]\njam = { path = "own/jam" }\n')
    user.fails(3, "add", "./own/jam")
    user("add", "../hub/own/jam")
    user("verify")


def test_a_name_with_two_meanings_in_the_file(user, excepting):
    excepting("pdf", PDF + KIT.replace("kit", "pdf"))
    assert "both a skill and a collection" in user.fails(2, "add", "acme/skills/skills/pdf")


@pytest.mark.parametrize(
    ("declared", "line"),
    [(PDF, "skills/pdf --name ours"), (KIT.replace("kit", "pdf"), "skills --follow --exclude tea")],
)
def test_an_age_is_excused_by_source_too(user, repo, hub, tmp_path, declared, line):
    young = skills_at("skills/pdf", body="New.\n")
    repo.commit(young, days_ago=0)
    Repository(tmp_path / "github/stranger/new").commit(young, days_ago=0)
    policy = '[policy]\nmin-age = "7d"\nexcept = { pdf = ["min-age"] }'
    hub.write({"skills.toml": declared + policy})
    outer = "--policy", hub / "skills.toml"
    assert "min-age" in user.fails(3, "add", *f"stranger/new/{line}".split(), *outer)
    user("add", *f"acme/skills/{line}".split(), *outer)
    [name] = user.folders
    assert b"New." in user.installed(name)["SKILL.md"]
