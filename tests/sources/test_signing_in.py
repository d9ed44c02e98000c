"""What is said of a URL that needs credentials, or seems to hold some."""

import re
import shlex

import pytest

from skillsync.errors import UsageError
from skillsync.sources.git.sign_in import sign_in_hint
from skillsync.sources.git.spec import git_source
from skillsync.sources.source import refuse_credentials
from skillsync.sources.web.spec import check_url
from tests.support.git import git
from tests.support.skills import posix_only, skill


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("https://github.com/acme/kit", "`gh auth setup-git`"),
        ("https://github.com/acme/kit", "url.git@github.com:acme/kit.insteadOf"),
        ("https://github.acme.test/a/kit", "`gh auth setup-git --hostname github.acme.test`"),
        ("https://git.test:8443/a/b/kit.git", "url.git@git.test:a/b/kit.git.insteadOf"),
        ("https://dev.azure.com/acme/ai/_git/kit", "git@ssh.dev.azure.com:v3/acme/ai/kit"),
        ("https://git.test/scm/ai/kit.git", "ssh://git@git.test:7999/ai/kit.git"),
        ("git@git.test:a/kit", "`ssh -T git@git.test`"),
        ("ssh://git@git.test:2222/a/kit", "`ssh -T ssh://git@git.test:2222`"),
    ],
)
def test_the_hint_fits_the_host(url, advice):
    assert advice in sign_in_hint(url)
    assert ("gh auth" in sign_in_hint(url)) == ("github" in url)


@posix_only
def test_a_clone_installs_over_ssh_after_the_pasted_command(
    user, teammate, git_server, empty_cache, monkeypatch, tmp_path
):
    repo = git_server.repository()
    repo.commit(skill())
    user("add", repo.url)
    git_server.authorization = "Basic bWU6cHc="
    ssh = tmp_path / "ssh"
    ssh.write_text(f'#!/bin/sh\nfor last; do :; done\ncd "{git_server.folder}" && eval "$last"\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH", str(ssh))
    empty_cache()
    error = user.hand_over(teammate).fails(4, "install")
    git(teammate.folder, *shlex.split(re.search(r"`git (config .*?)`", error)[1]))
    teammate("install", "--locked")
    assert teammate.installed("tea") == skill()


@pytest.mark.parametrize("query", ["tab=readme-ov-file", "utm_source=a&lang=en", "ref=main", ""])
def test_a_pasted_query_is_dropped(user, git_server, query):
    repo = git_server.repository()
    repo.commit(skill())
    user("add", f"{repo.url}?{query}")
    assert user.manifest["skills"]["tea"]["git"] == repo.url


@pytest.mark.parametrize("parse", [git_source, check_url])
@pytest.mark.parametrize(
    ("query", "is_a_token"),
    [("tab=SECRET", False), ("access_token=SECRET", True), ("v=1&X-Amz-Signature=SECRET", True)],
)
def test_in_a_manifest_only_a_token_is_called_one(parse, query, is_a_token):
    with pytest.raises(UsageError) as raised:
        parse(f"https://git.test/a/kit?{query}")
    assert ("token" in str(raised.value)) == is_a_token
    assert "SECRET" not in str(raised.value)


def test_an_ipv6_host_is_no_password():
    assert refuse_credentials("https://[::1]:8443/kit.git@v1") is None
