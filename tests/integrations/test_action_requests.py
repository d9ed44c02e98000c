"""What the Action sends to GitHub: who gets which login, and what is repeated."""

import os
import sys
from functools import partial
from importlib import import_module

import pytest

from skillsync.errors import SourceError
from skillsync.settings import Settings
from tests.support.git import GitServer, git
from tests.support.github import JOB_TOKEN, TOKEN, Fault, basic, serving_api
from tests.support.lfs import LfsServer, needs_lfs
from tests.support.registry import serving
from tests.support.skills import ROOT, skill, write_files

OWN = basic("pw", "me")
HELPER = "!f() { echo username=me; echo password=pw; }; f"
COMMENTS = "issues/7/comments"


@pytest.fixture
def action(monkeypatch, user):
    """Imports one of the Action's modules, which may change the environment."""
    before = dict(os.environ)
    with monkeypatch.context() as patch:
        patch.syspath_prepend(ROOT / "action")
        os.environ.update(JOB_TOKEN=JOB_TOKEN, INPUTS_WORKING_DIRECTORY=str(user.folder))
        yield import_module
    os.environ.clear()
    os.environ.update(before)
    for file in (ROOT / "action").glob("[a-z]*.py"):
        sys.modules.pop(file.stem, None)


@pytest.fixture
def pauses(action, monkeypatch):
    """The seconds that were waited, on a clock that only waiting moves."""

    class Clock(list):
        sleep = list.append

        def monotonic(self):
            return sum(self)

        time = monotonic

    clock = Clock()
    monkeypatch.setattr(action("retries"), "time", clock)
    return clock


@pytest.fixture
def server():
    with serving_api() as server:
        yield server


@pytest.fixture
def api(action, pauses, server):
    os.environ.update(GITHUB_API_URL=server.url, GITHUB_REPOSITORY="acme/app")
    os.environ.update(GITHUB_GRAPHQL_URL=f"{server.url}/graphql")
    with action("github").open_api(TOKEN, "a permission") as api:
        yield api


def post(api):
    return api.create(COMMENTS, lambda: next(api.list_all(f"{COMMENTS}?"), None), body="Hello.")


SECONDARY = {"message": "You have exceeded a secondary rate limit."}
USED_UP = (("X-RateLimit-Remaining", "0"), ("X-RateLimit-Reset", "41"))


@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ([Fault("POST", 403, SECONDARY, (("Retry-After", "7"),))], [7]),
        ([Fault("POST", 403, {}, USED_UP)], [42]),
        ([Fault("POST", 403, SECONDARY), Fault("POST", 429)], [60, 120]),
        ([Fault("POST", 429, {}, (("Retry-After", "soon"),))], [60]),
        ([Fault("POST", 500), Fault("POST", 503), Fault("POST", 504, is_done=True)], [1, 2, 4]),
        ([Fault("POST", 502, is_done=True), Fault("GET", 502)], [1, 1]),
        ([Fault("POST", 307, {}, (("Location", f"/repos/acme/app/{COMMENTS}"),))], []),
    ],
)
def test_a_passing_failure_is_waited_out_and_posts_once(api, server, pauses, faults, expected):
    server.faults += faults
    post(api)
    assert pauses == expected and len(server.comments) == 1


def test_graphql_reports_a_rate_limit_with_a_200(api, server, pauses):
    server.faults.append(Fault("POST", 200, {"errors": [{"type": "RATE_LIMITED"}]}, USED_UP))
    assert api.own_login() and pauses == [42]


@pytest.mark.parametrize(
    ("fault", "said", "hint", "waits"),
    [
        (Fault("POST", 403, {"message": "Resource not accessible"}), "not accessible", "a perm", 0),
        (Fault("POST", 403, {"message": "Issue is locked"}), "HTTP 403: Issue is locked", "", 0),
        (Fault("POST", 422, {"message": "No", "errors": [{"message": "Why"}]}), "No; Why", "", 0),
        (Fault("POST", 401, {"message": f"Bad\n{TOKEN}"}), "Bad ***", "", 0),
        (Fault("POST", 403, SECONDARY, (("Retry-After", "3600"),)), "secondary", "that is", 0),
        (Fault("POST", 403, SECONDARY), "secondary", "that is", 2),
        (Fault("POST", 500, ["odd"]), "HTTP 500", "", 4),
        (Fault("POST", 201, "odd"), "lacks an object", "", 0),
    ],
)
def test_a_lasting_failure_has_githubs_words(api, server, pauses, fault, said, hint, waits):
    server.faults += [fault] * 9
    with pytest.raises(SourceError) as caught:
        post(api)
    assert said in caught.value.message and caught.value.hint[:6] == hint[:6]
    assert len(pauses) == waits


def test_a_list_without_end_is_refused(api, server):
    server.faults += [Fault("GET", 200, [], (("Link", '<?again>; rel="next"'),))] * 200
    with pytest.raises(SourceError, match="more than 100 pages"):
        list(api.list_all(COMMENTS))


def test_no_link_or_redirect_takes_the_token_elsewhere(api, server):
    with serving_api() as other:
        for status, header in (
            (200, ("Link", f'<{other.url}/page>; rel="next"')),
            (301, ("Location", other.url)),
        ):
            server.faults.append(Fault("GET", status, [], (header,)))
            with pytest.raises(SourceError, match="does not get the token"):
                list(api.list_all(COMMENTS))
    assert other.requests == []


def test_git_is_tried_again_after_a_5xx_and_follows_no_redirect(action, pauses, user, git_server):
    os.environ["GITHUB_SERVER_URL"] = git_server.origin
    retries = action("retries").Retries()
    origin = action("origin").Origin(user.folder, Settings(os.environ), retries, "a permission")
    git_server.repository("new")
    git_server.moved["old"] = "/new"
    with pytest.raises(SourceError, match="301"):
        origin.contact("ls-remote", f"{git_server.origin}/old")
    git_server.most_requests = 0
    with pytest.raises(SourceError, match="503") as caught:
        origin.contact("ls-remote", f"{git_server.origin}/new")
    assert pauses == [1, 2, 4, 8] and not caught.value.hint


def sign_in(action, server):
    os.environ["GITHUB_SERVER_URL"] = server.origin
    action("credentials").sign_in_for_reading()


def first_logins(folder, server, path):
    server.headers.clear()
    git(folder, "ls-remote", f"{server.origin}/{path}", check=False)
    return server.headers[0].get_all("Authorization", [])


@pytest.mark.parametrize(
    ("settings", "private", "public"),
    [
        ({}, basic(JOB_TOKEN), basic(JOB_TOKEN)),
        ({"credential.helper": "store"}, basic(JOB_TOKEN), basic(JOB_TOKEN)),
        ({"http.extraHeader": "X-Proxy: 1"}, basic(JOB_TOKEN), basic(JOB_TOKEN)),
        ({"http.extraHeader": f"AUTHORIZATION: {OWN}"}, OWN, OWN),
        ({"http.{url}/.extraHeader": f"Authorization: {OWN}"}, OWN, OWN),
        ({"http.{url}/acme.extraHeader": f"Authorization: {OWN}"}, OWN, basic(JOB_TOKEN)),
        ({"credential.{url}.helper": HELPER}, OWN, OWN),
        ({"credential.{url}/acme.helper": HELPER}, OWN, basic(JOB_TOKEN)),
        ({"url.http://me:pw@{host}/acme/k.insteadOf": "{url}/acme/k"}, OWN, basic(JOB_TOKEN)),
        ({"credential.helper": HELPER}, None, None),
        ({"credential.{url}.helper": HELPER, "credential.useHttpPath": "true"}, None, None),
    ],
)
def test_the_first_request_has_one_login_and_the_jobs_own_wins(
    action, user, git_server, settings, private, public
):
    for pair in settings.items():
        texts = [text.replace("{url}", git_server.origin) for text in pair]
        texts[0] = texts[0].replace("{host}", git_server.origin.removeprefix("http://"))
        git(user.folder, "config", "--global", *texts)
    sign_in(action, git_server)
    for path, login in (("acme/kit", private), ("other/kit", public)):
        assert first_logins(user.folder, git_server, path) == ([login] if login else [])


@pytest.mark.parametrize(("entry", "logins"), [("machine 127.0.0.1", [OWN]), ("default", [])])
def test_a_netrc_is_the_jobs_own_login_too(action, home, git_server, entry, logins):
    write_files(home, {".netrc": f"{entry} login me password pw\n"})
    sign_in(action, git_server)
    headers = [value for name, value in os.environ.items() if name.startswith("GIT_CONFIG_VALUE")]
    assert [header for header in headers if header] == [f"Authorization: {one}" for one in logins]


def test_the_checkout_keeps_the_login_that_it_was_made_with(action, user, git_server):
    in_checkout = partial(git, user.folder)
    in_checkout("init")
    in_checkout("remote", "add", "origin", f"{git_server.origin}/acme/app")
    in_checkout("config", f"http.{git_server.origin}/.extraheader", f"AUTHORIZATION: {OWN}")
    sign_in(action, git_server)
    assert first_logins(user.folder, git_server, "acme/app") == [OWN]
    assert first_logins(user.folder, git_server, "acme/kit") == [basic(JOB_TOKEN)]


def test_no_other_host_gets_the_token(action, user, git_server, tmp_path):
    sign_in(action, git_server)
    with serving(GitServer(tmp_path / "elsewhere")) as other:
        other.repository("new").commit(skill())
        other.repository("toast").commit(skill("toast"))
        git_server.moved["old"] = f"{other.origin}/new"
        user("add", f"{git_server.origin}/old")
        user("add", f"{other.origin}/toast")
    assert {headers["Authorization"] for headers in git_server.headers} == {basic(JOB_TOKEN)}
    assert {headers["Authorization"] for headers in other.headers} == {None}


@needs_lfs
def test_git_lfs_signs_in_to_that_host_alone(action, user, tmp_path):
    with serving(LfsServer(tmp_path / "a")) as host, serving(LfsServer(tmp_path / "b")) as storage:
        host.repository().commit(skill(files={"big.bin": host.store(b"large")}))
        storage.store(b"large")
        host.storage, host.authorization = storage.origin, basic(JOB_TOKEN)
        sign_in(action, host)
        user("add", f"{host.origin}/skills")
    assert all(len(headers.get_all("Authorization")) == 1 for headers in host.headers)
    assert {headers["Authorization"] for headers in storage.headers} == {None}


@needs_lfs
def test_an_enterprise_servers_large_file_gets_only_its_own_login(action, user, tmp_path):
    with serving(LfsServer(tmp_path / "a")) as host:
        host.repository().commit(skill(files={"big.bin": host.store(b"large")}))
        host.storage, host.object_header = f"{host.origin}/storage/lfs/1", {"Authorization": OWN}
        host.moved["storage/lfs/1"] = ""
        sign_in(action, host)
        user("add", f"{host.origin}/skills")
    [index] = [number for number, path in enumerate(host.requests) if "/storage/" in path]
    assert host.headers[index + 1].get_all("Authorization") == [OWN]  # after the batch request
