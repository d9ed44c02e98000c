"""What the runner gives a step, and takes from it."""

import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from skillsync.content.folder import checkout_root, is_present
from skillsync.errors import SkillsyncError, TrustError, UsageError
from skillsync.escape import inert
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.settings import Settings


class PullRequest(NamedTuple):
    number: int
    base: str
    head: str


def project_root() -> Path:
    folder = Path(given("working-directory"))
    # Never the project above it, which a misspelt folder or a deleted manifest would lead to.
    if not is_present(folder / MANIFEST_FILE):
        raise UsageError(f"there is no {MANIFEST_FILE} in the working-directory `{folder}`")
    return folder.resolve()


def policy_file() -> str | None:
    return os.path.abspath(given("policy")) if given("policy") else None


def read_settings() -> Settings:
    return Settings.from_environment().with_policy(policy_file())


def with_git_setting(variables: Mapping[str, str], key: str, value: str) -> dict[str, str]:
    number = int(variables.get("GIT_CONFIG_COUNT") or 0)
    setting = {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return {**variables, **setting, "GIT_CONFIG_COUNT": str(number + 1)}


def trust_the_checkout() -> None:
    """In a container it belongs to the runner's user, so git would refuse it."""
    if top := checkout_root(Path(given("working-directory")).resolve()):
        os.environ.update(with_git_setting(os.environ, "safe.directory", top.as_posix()))


def trust_the_given_paths() -> None:
    """They add to those that the job has set. A step that reads no skill is given none."""
    lines = [line.strip() for line in os.environ.get("INPUTS_TRUST", "").split("\n")]
    paths = [os.path.abspath(os.path.expanduser(line)) for line in lines if line]
    for path in paths:
        if os.pathsep in path:
            message = f"`trust` has the path `{path}`, with a `{os.pathsep}` in it"
            raise UsageError(message, hint="put one path on each line")
    if paths:
        known = os.environ.get("SKILLSYNC_TRUST", "")
        os.environ["SKILLSYNC_TRUST"] = os.pathsep.join(filter(None, [known, *paths]))


def read_event() -> Any:
    return json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())


def pull_request() -> PullRequest | None:
    pull = read_event().get("pull_request")
    return PullRequest(pull["number"], pull["base"]["sha"], pull["head"]["sha"]) if pull else None


def given(name: str) -> str:
    return os.environ[f"INPUTS_{name.upper().replace('-', '_')}"]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def output(name: str, value: str) -> None:
    append("GITHUB_OUTPUT", f"{name}={value}\n")


def output_file(name: str, text: str) -> None:
    """For what is too long, or too foreign, for an output of its own."""
    handle, path = tempfile.mkstemp(prefix=f"skillsync-{name}-", dir=os.environ["RUNNER_TEMP"])
    with open(handle, "wb") as file:
        file.write(text.encode())
    output(name, path)


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "ab") as file:
        file.write(text.encode())


def annotate(level: str, message: str) -> None:
    text = inert(message).replace("%", "%25")
    print(f"::{level} title=skillsync::{text}", flush=True)


def report(error: SkillsyncError | OSError) -> int:
    if isinstance(error, OSError):
        annotate("error", f"{error.strerror}: {error.filename}")
        return 1
    # A runner remembers no consent.
    hint = (
        "to allow it, name it in the `trust` input" if isinstance(error, TrustError) else error.hint
    )
    annotate("error", "; ".join(filter(None, [error.headline, *error.details, hint])))
    return error.exit_code
