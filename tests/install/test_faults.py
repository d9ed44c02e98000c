"""A kill, a failed call or Ctrl-C at every step that changes the filesystem."""

import errno
import itertools
import os
import shutil
import signal
import sys
import tempfile
import threading
import warnings

import pytest

from tests.support.effort import is_thorough
from tests.support.patches import declare, steps
from tests.support.skills import Script, posix_only, read_files, skill, snapshot, under
from tests.support.user import User

TARGETS = (".skills", ".claude/skills")
OLD = skill(files={"a/old.md": b"old", "run.sh": Script(b"old")})
NEW = skill(body="new", files={"b/new.md": b"new", "run.sh": Script(b"new")})
PIE = skill("pie", files={"a/b.md": b"pie"})
EDITED = {**OLD, "notes.md": b"mine"}

_CHANGES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.chmod", "os.symlink")
_watchers = []


def _audit(event, args):
    if _watchers and (event in _CHANGES or (event == "open" and args[2] & os.O_CREAT)):
        _watchers[0](event)


sys.addaudithook(_audit)


def run_with(user, args, step, fault, events=None):
    """Run a command with `fault(event, is_first)` called from its nth change on."""
    seen = itertools.count()

    def watch(event):
        if (events is None or event in events) and (number := next(seen)) >= step:
            fault(event, number == step)

    _watchers.append(watch)
    try:
        return user(*args, code=None), next(seen) > step
    finally:
        _watchers.clear()


def is_killed(user, args, step, events=None):
    """Whether the command got as far as its nth change, at which it was killed."""
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if not child:
        try:
            run_with(user, args, step, lambda *_: os.kill(os.getpid(), signal.SIGKILL), events)
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] != 0


def disk_full(event, _):
    if event in ("open", "os.mkdir"):
        raise OSError(errno.ENOSPC, "No space left on device")


def denied(_, is_first):
    if is_first:
        raise PermissionError(errno.EACCES, "Permission denied")


def ctrl_c(_, is_first):
    if is_first:
        raise KeyboardInterrupt


FAULTS = [disk_full, denied, ctrl_c]
RENAMES = ["os.rename"]
# Which changes count as steps, and how far apart the tried ones are.
SAMPLES = {"renames": (RENAMES, 1), "others": (None, 5)}
if is_thorough():
    SAMPLES = {"all": (None, 1)}
sampled = pytest.mark.parametrize(("events", "stride"), SAMPLES.values(), ids=SAMPLES)


def visible(user):
    return {path: x for path, x in snapshot(user.folder).items() if ".skillsync-tmp" not in path}


@pytest.fixture(
    params=["install", "update", "update --force", "update --prune", "add pie", "remove tea"]
)
def story(request, user, registry, tmp_path, cache):
    """A command, the state after it, and a way back to the state before it."""
    registry.publish("tea", 1, OLD)
    registry.publish("pie", 1, PIE)
    user("init", *(f"--target={target}" for target in TARGETS))
    user("add", "tea")
    registry.publish("tea", 2, NEW)
    if request.param == "install":
        shutil.rmtree(user / ".claude")
        user.edit("skills.toml", 'tea = "latest"', 'tea = "2"')
    if "--prune" in request.param:  # the manifest loses a skill, and a collection gains one
        user.edit(
            "skills.toml", "[skills]", '[collections]\nc = { registry = "default" }\n[skills]'
        )
        shutil.move(registry.folder / "pie", tmp_path)
        user("lock")
        shutil.move(tmp_path / "pie", registry.folder)
        shutil.rmtree(registry.folder / "tea")
    if "--force" in request.param:
        user.write({".skills/tea/notes.md": b"mine"})
    saved = shutil.copytree(user.folder, tmp_path / "saved")

    def rewind():
        shutil.rmtree(user.folder)
        # Filling the cache is the same in every story, so one of them covers it.
        emptied = cache if request.param == "update" else cache / "replaced"
        shutil.rmtree(emptied, ignore_errors=True)
        shutil.copytree(saved, user.folder)

    user(*request.param.split())
    return request.param.split(), snapshot(user.folder), rewind


def assert_whole_and_nothing_lost(user, cache, args):
    for target in TARGETS:
        for entry in (user / target).glob("*"):
            assert entry.name == ".gitattributes" or read_files(entry) in (OLD, NEW, PIE, EDITED)
    if "--force" in args:
        assert EDITED in map(read_files, [user / ".skills/tea", *cache.glob("replaced/*/tea")])


@pytest.mark.sweep
@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_at_any_step_leaves_the_project_as_it_was_or_finished(user, cache, story, fault):
    args, finished, rewind = story
    undone = 0
    stride = 1 if is_thorough() else len(FAULTS)  # in a sample, the faults take turns
    for step in itertools.count(FAULTS.index(fault) % stride, stride):
        rewind()
        before = snapshot(user.folder)
        result, reached = run_with(user, args, step, fault)
        if not reached:
            break
        assert_whole_and_nothing_lost(user, cache, args)
        if visible(user) != finished:
            assert result.code == (130 if fault is ctrl_c else 1)
            assert snapshot(user.folder) == before
            undone += 1
    assert undone * stride > 10


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has threads")
@pytest.mark.sweep
@sampled
def test_after_a_kill_at_any_step_skills_are_whole_and_one_rerun_finishes(
    user, cache, story, events, stride
):
    args, finished, rewind = story
    for step in itertools.count(0, stride):
        rewind()
        if not is_killed(user, args, step, events):
            break
        assert_whole_and_nothing_lost(user, cache, args)
        user(*args)
        assert snapshot(user.folder) == finished
        assert_whole_and_nothing_lost(user, cache, args)
    assert step > (2 if events == RENAMES else 20)


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has threads")
@pytest.mark.parametrize(
    "line", ["update", "remove pie", "remove c", "add acme/skills --follow --exclude pie"]
)
def test_a_run_that_edits_entries_of_the_manifest_survives_each_rename(
    user, repo, tmp_path, monkeypatch, line
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))  # a killed run leaves its mirrors
    repo.commit(under("old/tea", OLD) | under("pie", PIE))
    user("add", "acme/skills", "--skill", "tea")
    user("add", "acme/skills", "--follow", "--name", "c")
    repo.commit(under("new/tea", NEW) | under("pie", PIE))
    args, before = line.split(), snapshot(user.folder)
    saved = shutil.copytree(user.folder, tmp_path / "saved")
    user(*args)
    finished = snapshot(user.folder)
    assert finished["skills.toml"] != before["skills.toml"]
    for step in itertools.count():
        shutil.rmtree(user.folder)
        shutil.copytree(saved, user.folder)
        result, reached = run_with(user, args, step, denied, RENAMES)
        if not reached:
            break
        assert result.code == 1 and snapshot(user.folder) == before
        assert is_killed(user, args, step, RENAMES)
        user(*args)
        assert snapshot(user.folder) == finished
    assert step >= 3


KEPT = {".env": b"secret", "node_modules/a": b"a"}
OWN_FILE_STORIES = ["patch tea", "patch tea --remove", "patch tea --continue", "update --force"]


def with_own_files(user, registry, line):
    """A project with kept files, in which `line` has a patch to write, drop or merge."""
    registry.publish("tea", 1, steps())
    user("add", "tea")
    declare(user, 'keep = [".env", "node_modules/"]')
    user("install")
    user.write(under(".skills/tea", KEPT | steps((5, "mine"))))
    if line != "patch tea":
        user("patch", "tea")
    if "--continue" in line:
        registry.publish("tea", 2, steps((5, "theirs")))
        user("patch", "tea", "--rebase")
        user.write(under(".skillsync-rebase/tea", steps((5, "mine and theirs"))))
    if "--force" in line:
        registry.publish("tea", 2, steps((1, "one\ntwo")))
        user.write({".skills/tea/notes.md": b"mine"})


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has threads")
@pytest.mark.sweep
@sampled
@pytest.mark.parametrize("line", OWN_FILE_STORIES)
def test_no_fault_at_any_step_loses_a_patch_or_a_kept_file(
    user, registry, tmp_path, monkeypatch, line, events, stride
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))  # a killed merge leaves its files
    with_own_files(user, registry, line)
    args, before, old = line.split(), snapshot(user.folder), user.installed("tea")
    saved = shutil.copytree(user.folder, tmp_path / "saved")
    user(*args)
    finished, new, new_lock = snapshot(user.folder), user.installed("tea"), user.lock
    assert KEPT.items() <= new.items() and finished["skills.lock"] != before["skills.lock"]

    def rewind():
        shutil.rmtree(user.folder)
        shutil.copytree(saved, user.folder)

    def without_kept(files):
        return {path: data for path, data in files.items() if path not in KEPT}

    for step in itertools.count(0, stride):
        rewind()
        result, reached = run_with(user, args, step, [denied, ctrl_c][step % 2], events)
        if not reached:
            break
        if user.installed("tea") != new or user.lock != new_lock:
            assert result.code and snapshot(user.folder) == before

        rewind()
        assert is_killed(user, args, step, events)
        assert without_kept(user.installed("tea")) in ({}, without_kept(old), without_kept(new))
        rerun = user(*args, code=None)
        assert rerun.code == 0 or "no rebase of tea is under way" in rerun.err
        assert snapshot(user.folder) == finished
    assert step > (1 if events == RENAMES else 20)


def in_a_row(count):
    calls = itertools.count()

    def fault(*_):
        if next(calls) < count:
            raise OSError(errno.EIO, "Input/output error")

    return fault


@pytest.fixture
def patched_update(user, registry, tmp_path, monkeypatch):
    """An update of a patched skill with kept files: the state after it, and a way back."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with_own_files(user, registry, "update")
    registry.publish("tea", 2, steps((1, "one\ntwo")))
    saved = shutil.copytree(user.folder, tmp_path / "saved")

    def rewind():
        shutil.rmtree(user.folder)
        shutil.copytree(saved, user.folder)

    user("update")
    return snapshot(user.folder), rewind


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("events", "count"),
    [(None, 2), (RENAMES, 2), (RENAMES, 99)],
    ids=["any two", "two renames", "every rename"],
)
def test_failures_in_a_row_at_every_step_of_an_update_lose_nothing(
    user, patched_update, events, count
):
    finished, rewind = patched_update
    not_undone = 0
    stride = 1 if events == RENAMES or is_thorough() else 3
    for step in itertools.count(0, stride):
        rewind()
        result, reached = run_with(user, ["update"], step, in_a_row(count), events)
        if not reached:
            break
        [secret] = user.folder.rglob(".env")
        assert secret.read_bytes() == KEPT[".env"]
        if secret != user / ".skills/tea/.env":
            assert result.code == 1 and str(secret.parent) in result.err
        not_undone += "could not be undone" in result.err
        user("update")
        assert snapshot(user.folder) == finished
    assert not_undone * stride > 2


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has threads")
@pytest.mark.parametrize("rerun", ["install", "lock", "update"])
def test_a_kill_between_a_patch_and_its_lock_is_mended_by_any_rerun(user, patched_update, rerun):
    finished, rewind = patched_update
    mended = 0
    for step in itertools.count():
        rewind()
        if not is_killed(user, ["update"], step, RENAMES):
            break
        killed = snapshot(user.folder)
        if killed["patches/tea.patch"] == finished["patches/tea.patch"]:
            mended += killed["skills.lock"] != finished["skills.lock"]
            user(rerun)
            user("install", "--locked")
            assert snapshot(user.folder) == finished
    assert mended


def test_a_lock_that_is_saved_as_the_skills_are_swapped_is_not_replaced(user, registry):
    registry.publish("tea", 1, OLD)
    user("add", "tea")
    registry.publish("tea", 2, NEW)
    user("update", "--dry-run")  # fills the cache, so that the first rename is a skill's
    mine = (user / "skills.lock").read_bytes() + b"# mine\n"
    renames = itertools.count()

    def save(event, _):
        if event == "os.rename" and next(renames) == 0:
            (user / "skills.lock").write_bytes(mine)

    result, _ = run_with(user, ["update"], 0, save)
    assert result.code == 1 and "skills.lock changed while skillsync was working" in result.err
    assert (user / "skills.lock").read_bytes() == mine
    assert user.installed("tea") == OLD


@posix_only
def test_a_write_that_fails_half_way(user, registry):
    import resource

    registry.publish("tea", 1, skill(files={"big": bytes(200_000)}))
    before = snapshot(user.folder)
    limit = (resource.RLIMIT_FSIZE, (100_000, 100_000))
    process = user.spawn("add", "tea", preexec_fn=lambda: resource.setrlimit(*limit))
    assert "error: File too large" in process.communicate()[1]
    assert snapshot(user.folder) == before


@posix_only
@pytest.mark.parametrize("source", ["registry", "git"])
@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_does_not_wait_for_a_stalled_source(user, registry, tmp_path, source, interrupt):
    asked, hung_up = threading.Event(), threading.Event()
    registry.faults.append(lambda r, _: (asked.set(), r.rfile.read(1), hung_up.set())[0])
    (scratch := tmp_path / "scratch").mkdir()
    stalled = '"latest"' if source == "registry" else f'{{ git = "http://{registry.host}/r" }}'
    user.write({"skills.toml": f"[skills]\ntea = {stalled}"})
    before = snapshot(user.folder)
    process = user.spawn(
        "install",
        env={**os.environ, "TMPDIR": str(scratch), "SKILLSYNC_TIMEOUT": "3600"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert asked.wait(60)
    process.send_signal(interrupt)
    assert process.communicate(timeout=60)[1].endswith("\nerror: interrupted\n")
    assert process.returncode == 130
    assert hung_up.wait(60)
    assert snapshot(user.folder) == before
    assert not list(scratch.iterdir())


def test_a_leftover_that_cannot_be_deleted_is_named_and_blocks_nothing(user, registry):
    registry.publish("tea", 1, OLD)
    user.write({".skillsync-tmp-.skills/1/__pycache__/a.pyc": b""})

    def undeletable(event, _):
        if event in ("os.remove", "os.rmdir"):
            raise PermissionError(errno.EACCES, "Permission denied")

    result, _ = run_with(user, ["add", "tea"], 0, undeletable)
    assert result.code == 0 and "could not delete all of" in result.err
    assert user.installed("tea") == OLD


@posix_only
@pytest.mark.parametrize("command", ["add ./skills/tea --editable", "remove tea --force"])
def test_a_kill_at_any_rename_spares_an_editable_folder(tmp_path, command):
    for step in itertools.count():
        user = User(tmp_path / str(step))
        user.write(under("skills/tea", OLD))
        user("add", "./skills/tea", *(["--editable"] if "remove" in command else []))
        if not is_killed(user, command.split(), step, ["os.rename"]):
            break
        user(*command.split(), code=None)
        user("verify", "--strict")
        assert read_files(user / "skills/tea") == OLD
        assert (user / ".skills/tea").is_symlink() == ("add" in command)
    assert step > 2
