"""Licences in the lock, in what commands show, and in `export`."""

import shutil

import pytest
from cyclonedx.model.bom import Bom
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from tests.support.git import commit_all
from tests.support.skills import Link, licence_text, posix_only, skill, skills_at, under, zipped

MIT, ISC = licence_text("MIT"), licence_text("ISC")
UPSTREAM = {
    "LICENSE": MIT,
    "NOTICE": b"Made by Acme.\n",
    **skills_at("skills/tea", "skills/pie", "other/jam"),
    "other/COPYING": Link("../terms.txt"),
    "terms.txt": ISC,
    **under("skills/pdf", skill("pdf", {"LICENSE.txt": b"No copies.\x1b[2J\n"})),
    **skills_at("skills/docx", extra="license: Proprietary\n"),
}
LICENCES = {"docx": "LicenseRef-Proprietary", "jam": "ISC", "pdf": None, "pie": "MIT", "tea": "MIT"}


@pytest.fixture(params=["--all", "--follow"])
def project(user, repo, request):
    """With a lock of version 1, and of version 2."""
    repo.commit(UPSTREAM)
    user.added = user("add", "acme/skills", request.param)
    if request.param == "--all":
        user.use_lock_version_1()
    return user


def test_add_info_and_list_show_the_nearest_licence(project):
    summary = "Licences: ISC (jam), MIT (pie, tea), proprietary (docx), unknown (pdf).\n"
    assert summary in project.added.out and "warning: docx: proprietary" in project.added.err
    assert "MIT (../../LICENSE; ../../NOTICE)" in project("info", "tea").out
    assert project("info", "jam", "--json").json["spdx"] == "ISC"
    assert {x["key"]: x["license"] for x in project("list", "--json").json["skills"]} == LICENCES
    assert "[proprietary]" in project("list").out
    assert list(project.installed("tea")) == ["SKILL.md"]

    recorded = {name: entry.get("license") for name, entry in project.lock.items()}
    assert recorded == (LICENCES if project.lock_file["version"] == 3 else dict.fromkeys(LICENCES))


def test_notices_are_those_at_the_pin(project, repo, empty_cache):
    text = project.leaves_alone("export", "--format", "notices", "--offline").out
    assert text.count(MIT.decode().strip()) == 1 and ISC.decode().strip() in text
    assert "Made by Acme." in text and "No copies.<U+001B>[2J" in text
    repo.commit({**UPSTREAM, "LICENSE": "Closed."})
    empty_cache()
    error = project.fails(4, "export", "--format", "notices", "--offline")
    assert "jam, pie, tea" in error and "pdf" not in error
    assert project("export", "--format", "notices").out == text


def test_the_sbom_is_valid_and_the_same_on_any_machine(project, teammate, registry, empty_cache):
    registry.publish("bun", 1, skill("bun"))
    project.write(under("src/é", skill("mine")))
    project("add", "bun", "./src/é")
    made = project("export", "--format", "cyclonedx")
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(made.out) is None
    components = {x.name: x for x in Bom.from_json(made.json).components}
    assert components.keys() == project.lock.keys()
    tea = project.lock["tea"]
    assert str(components["tea"].purl) == f"pkg:github/acme/skills@{tea['revision']}#skills/tea"
    assert [x.value for x in components["tea"].licenses] == ["MIT"]
    assert [f"sha256:{x.content}" for x in components["tea"].hashes] == [tea["content"]]
    assert not components["pdf"].licenses

    empty_cache()
    shutil.copytree(project / "src", teammate / "src")
    assert project.hand_over(teammate)("export", "--format", "cyclonedx").out == made.out


def test_a_patch_is_named_and_cannot_change_the_licence(project):
    project.edit(".skills/docx/SKILL.md", "Proprietary", "MIT")
    project("patch", "docx")
    assert {name: entry.get("license") for name, entry in project.lock.items()} == LICENCES
    made = project("export", "--format", "cyclonedx")
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(made.out) is None
    assert made.json["components"][0]["pedigree"] == {"patches": [{"type": "unofficial"}]}
    assert "yes, by a patch" in project("export", "--format", "notices").out
    project("verify", "--remote")


def test_a_rebase_records_the_licence_of_its_new_pin(user, repo):
    repo.commit({"LICENSE": MIT, **skills_at("tea", body="old\n")})
    user("add", "acme/skills")
    user.edit(".skills/tea/SKILL.md", "old", "mine")
    user("patch", "tea")
    repo.commit({"LICENSE": ISC, **skills_at("tea", body="theirs\n")})
    user("patch", "tea", "--rebase")
    user.write(skills_at(".skillsync-rebase/tea", body="both\n"))
    user("patch", "tea", "--continue")
    assert user.lock["tea"]["license"] == "ISC"


@pytest.mark.parametrize(("name", "is_seen_offline"), [("docx", 1), ("pdf", 1), ("tea", 0)])
def test_a_false_licence_is_a_false_field(user, repo, empty_cache, name, is_seen_offline):
    repo.commit(UPSTREAM)
    user("add", "acme/skills", "--follow", "--skill", name)
    true = (user / "skills.lock").read_text()
    lines = (line for line in true.splitlines(True) if not line.startswith("license"))
    user.write(
        {"skills.lock": "".join(lines).replace("description =", 'license = "ISC"\ndescription =')}
    )
    user("verify", code=3 if is_seen_offline else 0)
    assert "`license` in the lock does not match" in user.fails(3, "verify", "--remote")
    user("update")
    assert (user / "skills.lock").read_text() == true


def test_a_change_above_the_skill_is_a_finding_once_its_pin_moves(user, repo):
    repo.commit(UPSTREAM)
    user("add", "acme/skills", "--follow", "--skill", "tea")
    repo.commit({**UPSTREAM, "LICENSE": ISC})
    user.leaves_alone("update")
    repo.commit({**UPSTREAM, **skills_at("skills/tea", body="New.\n"), "LICENSE": ISC})
    assert "licence changed to ISC" in user("update").out


def test_the_step_to_version_2_records_licences_and_is_no_change_of_a_skill(user, repo, registry):
    repo.commit(UPSTREAM)
    registry.publish("bun", 1, skill("bun"))
    user("add", "acme/skills", "--skill", "tea")
    version_2 = (user / "skills.lock").read_bytes()
    user.use_lock_version_1()
    commit_all(user.folder)
    assert "tea" not in user("add", "bun*", "--follow", "--name", "c").out
    review = user("diff", "--json").json
    assert [x["name"] for x in review["skills"]] == ["bun"]
    assert "tea (MIT)" in [x["subject"] for x in review["findings"]]
    user("remove", "c")
    assert (user / "skills.lock").read_bytes() == version_2


@posix_only
def test_a_change_of_targets_changes_no_licence(user, repo):
    repo.commit(UPSTREAM)
    user("add", "acme/skills", "--skill", "pie")
    user("add", "acme/skills", "--skill", "tea", "--agent", "codex")
    commit_all(user.folder)
    assert "licence changed" not in user("add", "tea", "--target", ".skills").out
    assert [x["kind"] for x in user("diff", "--json").json["findings"]] == ["changed-targets"]


def test_a_licence_above_a_folder_that_becomes_unknown_is_a_finding(user):
    user.write({"LICENSE": MIT, **skills_at("src/tea")})
    commit_all(user.folder)
    user("add", "./src", "--follow")
    commit_all(user.folder)
    user.write({"LICENSE": "Closed."})
    assert "licence changed to unknown" in user("update").out


def test_a_folder_looks_up_to_the_top_of_its_clone_or_archive(user, tmp_path):
    (tmp_path / "LICENSE").write_bytes(ISC)
    user.write({"kit.zip": zipped(under("kit-main", {"LICENSE": MIT, **skills_at("a/jam")}))})
    user.write({**skills_at("clone/a/tea", "loose/pie", "linked/bun"), "clone/LICENSE": MIT})
    user.write({"linked/LICENSE": Link("../../LICENSE")})
    for clone in ("clone", "linked"):
        commit_all(user / clone)
    user.set_policy()
    user("add", "./kit.zip", "./clone/a/tea", "./loose/pie", "./linked/bun")
    found = {name: entry.get("license") for name, entry in user.lock.items()}
    assert found == {"jam": "MIT", "tea": "MIT", "pie": None, "bun": None}
