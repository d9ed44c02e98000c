import time

import pytest

from tests.support.git import Repository, commit_all
from tests.support.user import User


@pytest.fixture
def stranger(tmp_path):
    """The repository that `stranger/skills` stands for."""
    return Repository(tmp_path / "github/stranger/skills")


@pytest.fixture
def hub(tmp_path):
    return User(tmp_path / "github/acme/hub")


@pytest.fixture
def commit_hub(hub, monkeypatch):
    def commit(days_ago):
        with monkeypatch.context() as patched:
            patched.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) - 86400 * days_ago} +0000")
            commit_all(hub.folder)

    return commit
