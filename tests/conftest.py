"""Every test gets an empty home and cache, and can reach loopback only."""

import gc
import os
import sys
import tempfile
from ipaddress import ip_address

import pytest
from hypothesis import HealthCheck, settings

from skillsync.workspace.agents import HOMES
from skillsync.workspace.budgets import BUDGETS
from tests.support.git import GitServer, Repository
from tests.support.registry import Registry, serving
from tests.support.site import Site
from tests.support.user import User

AGENTS_VARIABLES = {row.variable for row in (*HOMES, *BUDGETS)}
_MEMORY = "/dev/shm"

os.environ["NO_GCE_CHECK"] = "true"  # read when google-auth is imported
gc.set_threshold(50_000)  # collect less often, which saves time

settings.register_profile(
    "quick",
    max_examples=150,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=30_000, derandomize=False
)
settings.load_profile("quick")


def _refuse_other_hosts(event, args):
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    if host != "localhost" and not ip_address(host).is_loopback:
        raise RuntimeError(f"a test tried to reach {host}")


sys.addaudithook(_refuse_other_hosts)


def pytest_configure(config):
    """The tests make and delete many small files, 600 MB in all: in memory, where there is room."""
    is_worker = hasattr(config, "workerinput")  # it inherits the folder
    if not is_worker and _has_room_in_memory():
        folder = tempfile.TemporaryDirectory(prefix="tests-", dir=_MEMORY)
        config.add_cleanup(folder.cleanup)
        os.environ["TMPDIR"] = tempfile.tempdir = folder.name


def _has_room_in_memory():
    if sys.platform != "linux" or not os.access(_MEMORY, os.W_OK):
        return False
    status = os.statvfs(_MEMORY)
    return status.f_bavail * status.f_frsize > 4e9 and not status.f_flag & os.ST_NOEXEC


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a server or for git."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return (cores or 1) + 1


def pytest_collection_finish():
    """Google's SDKs are millions of objects, which every full collection would walk."""
    gc.freeze()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    return isolate(tmp_path, monkeypatch)


def isolate(tmp_path, monkeypatch):
    """Shut out the machine's own settings, and return the new home."""
    for name in list(os.environ):
        ours = name.startswith(("GIT_", "GOOGLE_", "SKILLSYNC_", "CLOUDSDK_", "XDG_", "GITHUB_"))
        ours = ours or name in AGENTS_VARIABLES
        if ours or name.upper().endswith(("_PROXY", "_CA_BUNDLE")) or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    (folder / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[gc]\nauto = 0\n"
        "[core]\nfsync = none\n[maintenance]\nauto = false\n"
        # `owner/repo` leads to a folder of the test's, never to GitHub.
        f'[url "{(tmp_path / "github").as_uri()}/"]\ninsteadOf = https://github.com/\n'
    )
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(folder / "AppData"))  # platformdirs'
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("SKILLSYNC_CACHE_DIR", str(tmp_path / "cache"))
    return folder


@pytest.fixture
def user(tmp_path):
    return User(tmp_path / "project")


@pytest.fixture
def teammate(tmp_path):
    return User(tmp_path / "teammate")


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """Call it to go on as a machine that has downloaded nothing."""
    folders = (tmp_path / f"cache-{number}" for number in range(100))
    return lambda: monkeypatch.setenv("SKILLSYNC_CACHE_DIR", str(next(folders)))


@pytest.fixture
def registry(tmp_path, monkeypatch):
    registry = Registry(tmp_path / "registry")
    use_registry(registry.host, monkeypatch)
    with serving(registry.server):
        yield registry


def use_registry(host, monkeypatch):
    monkeypatch.setenv("SKILLSYNC_EMULATOR_HOST", host)
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "acme-ai")
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", "us-central1")


@pytest.fixture
def git_server(tmp_path):
    with serving(GitServer(tmp_path / "served")) as server:
        yield server


@pytest.fixture
def site():
    with serving(Site()) as server:
        yield server


@pytest.fixture
def repo(tmp_path):
    """The repository that `acme/skills` stands for."""
    return Repository(tmp_path / "github/acme/skills")
