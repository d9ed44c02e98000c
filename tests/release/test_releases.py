"""The current code keeps two promises to the users of each recorded release.

A program that follows its docs keeps working: exit codes, JSON, what the manifest and the lock
say, and the installed files stay as they were, but for additions. And what it stored opens whole.
"""

import tomllib
from pathlib import Path

import pytest
import yaml

from tests.release import library
from tests.release.corrections import CORRECTIONS
from tests.release.stories import STORED, STORIES
from tests.release.upstream import publish_for_the_library
from tests.release.world import World, apply_diff, flags
from tests.support.git import commit_all
from tests.support.skills import Script, posix_only, skill, snapshot
from tests.support.user import SKILLSYNC, User

HERE = Path(__file__).parent


class CurrentCode:
    command = SKILLSYNC

    def run(self, folder, args):
        return User(folder)(*args, code=None)


@pytest.fixture
def world(tmp_path, monkeypatch, registry):
    return World(tmp_path, monkeypatch, CurrentCode(), registry)


def recordings(pattern):
    """Run a test for each release's files of this name."""
    files = sorted(HERE.glob(f"*/{pattern}.yaml"))
    assert files
    ids = [file.relative_to(HERE).with_suffix("").as_posix() for file in files]
    return pytest.mark.parametrize("file", files, ids=ids)


def load(file):
    return yaml.safe_load(file.read_bytes())


def without_additions(current, recorded):
    """`current` less the keys and review findings that `recorded` lacks, at any depth."""
    if isinstance(current, list) and isinstance(recorded, list) and len(current) == len(recorded):
        return [without_additions(*pair) for pair in zip(current, recorded, strict=True)]
    if not (isinstance(current, dict) and isinstance(recorded, dict)):
        return current
    kept = {
        key: without_additions(current[key], recorded[key]) for key in recorded.keys() & current
    }
    if "findings" in kept:
        kept["findings"] = [
            old for old in recorded["findings"] if is_among(old, current["findings"])
        ]
    return kept


def is_among(old, findings):
    """A finding may be given another level."""
    return any(without_additions(new, old) == {**old, "level": new["level"]} for new in findings)


def assert_says_the_same(current, recorded, where):
    """A manifest or a lock may gain keys, and a newer version, but no skill, collection or file."""
    new, old = (tomllib.loads(text.removeprefix("\ufeff")) for text in (current, recorded))
    assert new.pop("version", 0) >= old.pop("version", 0), where
    assert without_additions(new, old) == old, where
    assert names_in(new) == names_in(old), where


def names_in(document):
    names = {("collections", name) for name in document.get("collections", {})}
    for name, entry in document.get("skills", {}).items():
        names.add(("skills", name))
        if isinstance(entry, dict):
            names.update(("skills", name, path) for path in entry.get("files", {}))
    return names


def take_documents(step, texts):
    """The manifests and locks that a step wrote, as text. The step keeps only their paths.

    Receipts and `.gitattributes` are taken out of it: their bytes are no promise.
    """
    written = {}
    for path, change in list(step.get("files", {}).items()):
        name = Path(path).name
        if name in (".skillsync.json", ".gitattributes"):
            del step["files"][path]
        elif name in ("skills.toml", "skills.lock") and change != "deleted":
            written[path] = texts[path] = apply_diff(texts.get(path, ""), change)
            step["files"][path] = "written"
    return written


class EndOfStory(Exception):
    pass


def correct(world, corrections):
    """Expect the right exit codes from now on, and record them as the release's."""
    run, left = world.run, list(corrections)

    def run_corrected(line, code=0):
        if not left or (line, code) != left[0][:2]:
            return run(line, code)
        correction = left.pop(0)
        *first, last = correction.instead or (line,)
        for command in first:
            run(command)
            world.steps.pop()
        result = run(last, correction.exit)
        world.steps[-1].update(run=line, exit=code)
        if correction.ends_the_story:
            world.steps.pop()
            raise EndOfStory
        return result

    world.run = run_corrected
    return left


@posix_only
@recordings("stories/*")
def test_a_story_gives_the_same_exit_codes_json_and_files(world, file):
    steps = load(file)
    unused = correct(world, CORRECTIONS.get(file.stem, []))
    try:
        STORIES[file.stem](world)
    except EndOfStory:
        del steps[len(world.steps) :]
    assert not unused
    current_texts, recorded_texts = {}, {}
    for number, (step, recorded) in enumerate(zip(world.steps, steps, strict=True), 1):
        if "json" in recorded:
            step["json"] = without_additions(step.get("json"), recorded["json"])
        elif recorded.get("exit"):
            step.pop("json", None)  # a failing command may report what it could do
        written = take_documents(step, current_texts)
        expected = take_documents(recorded, recorded_texts)
        assert step == recorded, f"step {number}"
        for path, text in expected.items():
            assert_says_the_same(written[path], text, f"step {number}: {path}")


def unpack(file, world):
    recorded = load(file)
    STORED[file.stem].publish(world)
    for path, content in recorded["files"].items():
        data = content.encode() if isinstance(content, str) else content
        world.user.write({path: Script(data) if path in recorded["executable"] else data})
    return recorded


def project_state(user):
    """Each file and folder with its stamps, outside `.git`."""
    found = snapshot(user.folder, times=True)
    return {path: state for path, state in found.items() if Path(path).parts[:1] != (".git",)}


@posix_only
@recordings("projects/*")
def test_a_stored_project_gains_and_loses_a_collection_with_no_pin_moved(world, user, file):
    unpack(file, world)
    before, manifest, entries = snapshot(user.folder), user.manifest, user.lock
    STORED[file.stem].change(world)
    unpack_again = {path: data for path, (data, _) in before.items() if data}
    user.write({path: x for path, x in unpack_again.items() if (user / path).read_bytes() != x})
    world.registry.publish("new-one", 1, skill("new-one", extra="license: MIT\n"))
    user("add", "new-*", "--follow", "--name", "c")
    assert without_additions(user.lock, entries) == entries
    assert user.lock.keys() == {*entries, "new-one"}
    user("verify")
    user("remove", "c")
    assert_says_the_same(
        (user / "skills.lock").read_text("utf-8"), before["skills.lock"][0].decode(), file.stem
    )
    assert user.manifest.get("collections") == manifest.get("collections")


@posix_only
@recordings("projects/*")
def test_a_stored_project_opens_whole(world, user, monkeypatch, file):
    recorded = unpack(file, world)
    for in_git in (False, True):
        if in_git:
            commit_all(user.folder)
        before = project_state(user)
        for line in ("verify", "verify --strict", "lock --check", "install --locked"):
            user(*line.split())
        assert project_state(user) == before
    if "served" in recorded:
        monkeypatch.chdir(user.folder)
        assert library.call_in_project() == recorded["served"]
    user("install", "--offline")
    user("install")
    assert not world.registry.paths
    user("verify", "--remote")
    user("update")
    for path, state in project_state(user).items():
        if (user / path).is_file() and Path(path).name != ".gitattributes":
            assert state == before[path], path

    STORED[file.stem].change(world)
    user("update")
    updated = (user / "skills.lock").read_text("utf-8")
    assert_says_the_same(updated, recorded["updated lock"], file.stem)
    user("verify")


@recordings("flags")
def test_every_command_keeps_its_flags(tmp_path, file):
    current = flags(CurrentCode(), tmp_path)
    for command, recorded in load(file).items():
        assert set(recorded) <= set(current[command]), command


@recordings("api")
def test_every_public_name_and_member_is_kept(file):
    current, recorded = library.describe(), load(file)
    assert set(recorded["names"]) <= set(current["names"])
    for name, old in recorded["classes"].items():
        new = current["classes"][name]
        assert new["exit_code"] == old["exit_code"], name
        for part in ("bases", "fields", "members"):
            assert set(old[part]) <= set(new[part]), name


@recordings("api")
def test_every_signature_takes_the_same_calls(file):
    signatures = library.describe()["signatures"]
    for name, recorded in load(file)["signatures"].items():
        current = signatures[name]
        assert without_additions(current, recorded) == recorded, name
        for added in current.keys() - recorded.keys():
            assert "default" in current[added], f"{name} now requires `{added}`"


@posix_only
@recordings("calls")
def test_library_calls_return_and_raise_the_same(user, registry, monkeypatch, file):
    publish_for_the_library(registry)
    monkeypatch.chdir(user.folder)
    recorded = load(file)
    assert without_additions(library.call(), recorded) == recorded
