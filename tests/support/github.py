"""A stand-in for GitHub: its API, and a runner for the steps of action.yml."""

import base64
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import TCPServer
from typing import NamedTuple
from urllib.parse import parse_qsl

import pytest
import yaml

from tests.support.git import commit_all, git
from tests.support.registry import serving
from tests.support.skills import ROOT, Script, write_files

ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
TOKEN, JOB_TOKEN, BOT = "token-of-the-input", "token-of-the-job", "github-actions[bot]"


def basic(password, user="x-access-token"):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class Fault(NamedTuple):
    """The reply to the next request that starts with `request`."""

    request: str
    status: int
    value: object = None
    headers: tuple = ()
    is_done: bool = False  # the request has its effect all the same


class Api(BaseHTTPRequestHandler):
    """GitHub's pull requests, and the comments on number 7, one to a page."""

    def do_GET(self):
        request = f"{self.command} {self.path}"
        self.server.requests.append(request)
        self.sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        faults = self.server.faults
        self.fault = faults.pop(0) if faults and request.startswith(faults[0].request) else None
        if self.fault and not self.fault.is_done:
            return self.reply(0, None)
        return self.read() if self.command == "GET" else self.write()

    do_POST = do_PATCH = do_GET

    def read(self):
        if self.path.count("/") == 3:
            is_public = self.path.removeprefix("/repos/") in self.server.public
            return self.reply(200, {"private": False}) if is_public else self.reply(404, {})
        if self.path.startswith("/repos/acme/app/pulls?"):
            return self.reply(200, self.list_pulls(**dict(parse_qsl(self.path.partition("?")[2]))))
        page = int(self.path.partition("&page=")[2] or 0)
        more = f'<{self.server.url}{self.path.partition("&")[0]}&page={page + 1}>; rel="next"'
        comments = self.server.comments
        return self.reply(200, comments[page : page + 1], more if comments[page + 1 :] else "")

    def write(self):
        sent = self.sent
        comments, request = self.server.comments, f"{self.command} {self.path}"
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.reply(401, {})
        if request == "POST /graphql":
            return self.reply(200, {"data": {"viewer": {"login": BOT}}})
        if self.server.read_only:
            return self.reply(403, {})
        if len(sent.get("body", "")) > 65_536:
            return self.reply(422, {})
        if "/pulls" in request:
            return self.write_pull(request, sent)
        if request == "POST /repos/acme/app/issues/7/comments":
            comments.append({"id": len(comments), "user": {"login": BOT}, **sent})
        else:
            comments[int(request.removeprefix("PATCH /repos/acme/app/issues/comments/"))] |= sent
        return self.reply(200, {})

    def list_pulls(self, state, head, base, per_page):
        return [
            {**pull, "head": {"sha": pull.get("sha")}}
            for pull in self.server.pulls
            if (pull["state"], f"acme:{pull['head']}", pull["base"]) == (state, head, base)
        ]

    def write_pull(self, request, sent):
        pulls = self.server.pulls
        if request.startswith("PATCH"):
            pulls[int(request.rpartition("/")[2]) - 1] |= sent
            return self.reply(200, {})
        if self.list_pulls("open", f"acme:{sent['head']}", sent["base"], 1):
            return self.reply(422, {})
        pulls.append({"number": len(pulls) + 1, "state": "open", **sent})
        return self.reply(201, pulls[-1])

    def reply(self, status, value, link=""):
        headers = [("Link", link)]
        if self.fault:
            _, status, value, headers, _ = self.fault
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving_api():
    with serving(TCPServer(("127.0.0.1", 0), Api)) as api:
        api.url = f"http://127.0.0.1:{api.server_address[1]}"
        api.comments, api.pulls, api.read_only = [], [], False
        api.faults, api.requests, api.public = [], [], []
        yield api


def evaluate(expression, context):
    """An output that no step has set is empty."""
    for name in expression.strip("${ }").split(" || "):
        if value := context.get(name, "") if name.startswith("steps.") else context[name]:
            return value
    return ""


class Job(NamedTuple):
    code: int
    log: str
    summary: str
    context: dict


class GitHub:
    """Hosts the user's repository, and plays the runner for the steps that need no download."""

    def __init__(self, user, folder, api):
        if not shutil.which("bash"):
            pytest.skip("needs bash, which runs the Action's steps")
        self.origin, self.folder, self.api = user.folder, folder, api
        self.event, self.python = {}, sys.executable
        self.url, self.server_url = self.origin.as_uri(), api.url
        self.can_upload, self.artifacts = False, {}

    def wait(self, days):
        """Later jobs get a Python whose clock is that far ahead."""
        run = (
            "import runpy, sys, time; now = time.time; "
            f"time.time = lambda: now() + {days} * 86400; "
            "del sys.argv[:4]; runpy.run_path(sys.argv[0], run_name='__main__')"
        )
        script = f'#!/bin/sh\nexec "{sys.executable}" -I -c "{run}" "$@"\n'
        self.python = str(write_files(self.folder, {"later": Script(script.encode())}) / "later")

    def push(self):
        """Commit to the pull request's branch, and make the trial merge as GitHub does."""
        head = commit_all(self.origin)
        self.event["pull_request"]["head"] = {"sha": head}
        git(self.origin, "checkout", "-B", "trial", "main")
        git(self.origin, "merge", "--no-ff", "--no-edit", head)
        git(self.origin, "checkout", "topic")

    def branch(self):
        base = {"sha": commit_all(self.origin), "ref": "main"}
        self.event = {"pull_request": {"number": 7, "base": base}}
        git(self.origin, "checkout", "-B", "topic")

    def checkout(self, ref="trial", depth=1):
        self.workspace = Path(tempfile.mkdtemp(dir=self.folder))
        shallow = [f"--depth={depth}"] if depth else []
        git(self.workspace, "clone", *shallow, "--branch", ref, self.url, ".")
        return self

    def run(self, **inputs):
        temp = Path(tempfile.mkdtemp(dir=self.folder))
        write_files(temp, {"event": json.dumps(self.event), "summary": ""})
        context = {f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()}
        context |= {f"inputs.{name.replace('_', '-')}": value for name, value in inputs.items()}
        context |= {"inputs.token": TOKEN, "steps.install.outputs.python": self.python}
        context["github.token"], self.log = JOB_TOKEN, ""
        main = "update" if context["inputs.command"] == "update" else "check"
        code = self._step("prepare", context, temp) or self._step(main, context, temp)
        self._upload(context)
        if "steps.update.outputs.proposal" in context:
            code = self._step("propose", context, temp) or code
        if context["inputs.comment"] == "true" and "steps.check.outputs.review" in context:
            code = self._step("comment", context, temp) or code
        return Job(code, self.log, (temp / "summary").read_text("utf-8"), context)

    def _upload(self, context):
        """Like actions/upload-artifact with `archive: false`, which refuses a name that it has."""
        path = evaluate(STEPS["upload"]["with"]["path"], context)
        if path and self.can_upload and Path(path).name not in self.artifacts:
            self.artifacts[Path(path).name] = Path(path).read_text("utf-8")
            url = f"{self.server_url}/acme/app/actions/runs/1/artifacts/{len(self.artifacts)}"
            context["steps.upload.outputs.artifact-url"] = url

    def _step(self, name, context, temp):
        write_files(temp, {"output": "", "step.sh": STEPS[name]["run"]})
        env = {
            **{key: value for key, value in os.environ.items() if key != "SKILLSYNC_CACHE_DIR"},
            **{key: evaluate(value, context) for key, value in STEPS[name]["env"].items()},
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_API_URL": self.api.url,
            "GITHUB_GRAPHQL_URL": f"{self.api.url}/graphql",
            "GITHUB_REPOSITORY": "acme/app",
            "GITHUB_SERVER_URL": self.server_url,
            "GITHUB_EVENT_PATH": str(temp / "event"),
            "GITHUB_OUTPUT": str(temp / "output"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(temp),
        }
        done = subprocess.run(
            [shutil.which("bash"), "-eo", "pipefail", temp / "step.sh"],
            cwd=self.workspace,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        self.log += done.stdout + done.stderr
        for unwanted in ("Traceback", TOKEN, JOB_TOKEN, basic(TOKEN)[6:], basic(JOB_TOKEN)[6:]):
            assert unwanted not in self.log, self.log
        for line in (temp / "output").read_text("utf-8").splitlines():
            key, _, value = line.partition("=")
            context[f"steps.{name}.outputs.{key}"] = value
        return done.returncode
