"""The current code keeps what each recorded release promised. It may add, and nothing else."""

from pathlib import Path
from unittest.mock import ANY

import pytest
import yaml

from tests.release import library
from tests.release.corrections import CORRECTIONS
from tests.release.stories import STORIES
from tests.release.upstream import change_every_kind, publish_every_kind, publish_for_the_library
from tests.release.world import World, flags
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


class EndOfStory(Exception):
    pass


def correct(world, corrections):
    """Expect the right exit codes from now on, and record them as the release's."""
    run, left = world.run, list(corrections)

    def run_corrected(line, code=0):
        if not left or (line, code) != left[0][:2]:
            return run(line, code)
        correction = left.pop(0)
        result = run(line, correction.exit)
        world.steps[-1]["exit"] = code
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
    for number, (step, recorded) in enumerate(zip(world.steps, steps, strict=True), 1):
        if "json" in recorded:
            step["json"] = without_additions(step.get("json"), recorded["json"])
        elif recorded.get("exit"):
            step.pop("json", None)  # a failing command may report what it could do
        assert step == recorded, f"step {number}"


def unpack(recorded, world):
    publish_every_kind(world)
    for path, content in recorded["files"].items():
        data = content.encode() if isinstance(content, str) else content
        world.user.write({path: Script(data) if path in recorded["executable"] else data})


@posix_only
@recordings("projects/*")
def test_a_stored_project_steps_up_to_version_2_and_back_with_no_pin_moved(world, user, file):
    unpack(load(file), world)
    before, entries = snapshot(user.folder), user.lock
    change_every_kind(world)
    unpack_again = {path: data for path, (data, _) in before.items() if data}
    user.write({path: x for path, x in unpack_again.items() if (user / path).read_bytes() != x})
    world.registry.publish("new-one", 1, skill("new-one"))
    user("add", "new-*", "--follow", "--name", "c")
    assert user.lock_file["version"] == 2 and user.lock == {**entries, "new-one": ANY}
    user("verify")
    user("remove", "c")
    assert (user / "skills.lock").read_bytes() == before["skills.lock"][0]
    assert "collections" not in user.manifest


@posix_only
@recordings("projects/*")
def test_a_stored_project_opens_whole(world, user, file):
    recorded = load(file)
    unpack(recorded, world)
    before = snapshot(user.folder, times=True)
    for line in ("verify", "lock --check", "install --locked", "install --offline", "install"):
        user(*line.split())
    assert not world.registry.paths
    user("verify", "--remote")
    user("update")
    assert snapshot(user.folder, times=True) == before

    change_every_kind(world)
    user("update")
    assert (user / "skills.lock").read_bytes().decode() == recorded["updated lock"]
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
