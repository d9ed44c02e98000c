"""Windows finds a name in any case, and takes backslashes. What is written must hold on Linux."""

import pytest

from tests.support.skills import skill, under, windows_only


@pytest.fixture(autouse=True)
def pdf(user):
    user.write(under("src/pdf", skill("pdf")))


@pytest.mark.parametrize("typed", ["src\\pdf", "src/pdf\\"])
def test_a_path_with_backslashes_is_not_taken_for_a_registrys_skill(user, registry, typed):
    suggested = user.fails(2, "add", typed).split("`")[-2].split()
    assert not registry.paths
    user(*suggested[1:])
    assert user.manifest["skills"] == {"pdf": {"path": "src/pdf"}}


@windows_only
@pytest.mark.parametrize(
    "typed", [[".\\SRC\\Pdf"], ["..\\PROJECT\\Src\\PDF\\skill.md"], ["./SRC", "--skill", "pdf"]]
)
def test_a_source_is_declared_as_it_is_on_disk(user, typed):
    user("add", *typed)
    assert user.manifest["skills"] == {"pdf": {"path": "src/pdf"}}


@windows_only
def test_a_manifest_with_another_case_gets_a_warning(user):
    user.write({"skills.toml": '[skills]\npdf = { path = "SRC/Pdf" }\n'})
    assert "Linux will not find `SRC/Pdf`: write it as on disk, `src/pdf`" in user("install").err


@windows_only
@pytest.mark.parametrize("files", [skill("PDF"), skill("pdf")], ids=["other", "same"])
def test_a_folder_in_another_case_is_in_the_way(user, files):
    user.write(under(".skills/PDF", files))
    assert ".skills/PDF is in the way" in user.fails(1, "add", "./src/pdf")
    assert "PDF is in the way" in user.fails(1, "add", "./src/pdf", "--force")


@windows_only
def test_verify_says_that_the_case_differs(user):
    user("add", "./src/pdf")
    (user / ".skills/pdf").rename(user / "moved").rename(user / ".skills/PDF")
    assert ".skills/pdf is spelt `PDF` on disk" in "".join(user("verify", code=1)[1:])


@pytest.mark.parametrize(("old", "new"), [("pdf", "PDF"), ("PDF", "pdf")])
def test_a_key_can_change_its_case(user, old, new):
    user("add", "./src/pdf", "--name", old)
    user.edit("skills.toml", f"{old} =", f"{new} =")
    user("install")
    assert user.folders == [new]
    user("verify")
