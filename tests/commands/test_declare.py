import pytest

from tests.support.skills import posix_only, skill, under

RESOURCE = "projects/acme-ai/locations/us-central1/skills/tea"


@pytest.fixture(autouse=True)
def tea(registry):
    registry.publish("tea", 1, skill(body="old"))
    registry.publish("tea", 2, skill())


def test_init_writes_what_it_used_and_never_overwrites(user):
    user("init", "--location", "us-east5", "--target", "a", "--target", "b/c")
    assert user.manifest == {
        "targets": ["a", "b/c"],
        "registries": {"default": {"project": "acme-ai", "location": "us-east5"}},
        "skills": {},
    }
    assert "already exists" in user.fails(1, "init")


def test_init_refuses_a_bad_target(user):
    assert "outside the project" in user.fails(2, "init", "--target", "../x")


@pytest.mark.parametrize(
    "args", [["tea@1"], ["tea", "--revision", "1"], [f"{RESOURCE}/revisions/1"], [f"{RESOURCE}@1"]]
)
def test_ways_to_pin_a_revision(user, args):
    assert user("add", *args).out.startswith("+ tea  2026-01-01  1 file\nAdded 1 skill to ")
    assert user.manifest["skills"] == {"tea": "1"}
    assert user.manifest["registries"] == {
        "default": {"project": "acme-ai", "location": "us-central1"}
    }
    user("update")
    assert user.installed("tea") == skill(body="old")


def test_adding_again_with_a_revision_repins(user):
    user("add", "tea")
    user("add", "tea@1")
    user("add", "tea")
    assert user.manifest["skills"] == {"tea": "1"}
    assert user.installed("tea") == skill(body="old")
    user("add", "tea@latest")
    assert user.installed("tea") == skill()


def test_the_first_registry_is_the_default_one(user):
    user("add", "tea", "--service", "agent-registry", "--location", "global")
    assert user.manifest["registries"]["default"]["service"] == "agent-registry"


def test_remove_needs_no_other_skills_source(user):
    user.write(under("pie", skill("pie")))
    user("add", "tea", "./pie")
    user.write({"pie/SKILL.md": b"broken", ".skills/pie/SKILL.md": b"edited"})
    user("remove", "tea")
    assert list(user.lock) == ["pie"]


def test_what_happens_to_the_users_own_skills_is_said(user):
    user.write({**under(".skills/tea", skill()), **under(".skills/mine", skill("mine"))})
    said = user("add", "tea").err
    assert "mine" not in said + (user / ".skills/.gitattributes").read_text()
    assert ".skills/tea already had these files; skillsync now owns it" in said
    user.write({".skills/tea/notes.md": b""})
    assert "would lose its edits to notes.md" in user("install", "--force", "--dry-run").err


def test_another_project_gets_a_table_of_its_own(user):
    user("add", "tea")
    before = user.lock["tea"]
    assert "--name" in user.fails(2, "add", "tea", "--project", "other")
    user("add", "tea", "--project", "other", "--name", "other-tea")
    assert user.manifest["registries"]["other"] == {"project": "other", "location": "us-central1"}
    assert user.manifest["skills"]["other-tea"] == {"registry": "other", "id": "tea"}
    assert user.lock["tea"] == before


def test_the_manifest_beats_the_environment(user, monkeypatch):
    user("init", "--project", "mine")
    user("add", "tea")
    assert "projects/mine/" in user.lock["tea"]["source"]


def test_a_missing_project(user, monkeypatch):
    monkeypatch.delenv("GOOGLE_CLOUD_PROJECT")
    assert "pass --project" in user.fails(2, "add", "tea")


def test_names_are_unique_ignoring_case(user):
    user.write(under("pie", skill("pie")))
    user("add", "tea")
    assert "share the folder `tea`" in user.fails(2, "add", "./pie", "--name", "TEA")


@pytest.mark.parametrize("name", ["../x", "a/b", ".git", "con", "", "a\nb", "x."])
def test_a_name_is_one_portable_path_element(user, name):
    assert "cannot be a skill's folder name" in user.fails(2, "add", "tea", "--name", name)


def test_an_off_spec_name_gives_way_to_the_id(user, registry):
    registry.publish("timer-2026", 1, skill("../Tea Timer"))
    assert "folder's: ../Tea Timer; google-adk will drop it" in user("add", "timer-2026").err
    assert list(user.lock) == ["timer-2026"]


@posix_only
def test_the_manifest_keeps_its_mode(user):
    user("init")
    (user / "skills.toml").chmod(0o600)
    user("add", "tea")
    assert (user / "skills.toml").stat().st_mode & 0o777 == 0o600
