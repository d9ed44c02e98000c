"""A step's interface to the GitHub Actions runner: inputs, the event, outputs and annotations."""

import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from skillsync.content.folder import checkout_root, is_present
from skillsync.errors import SkillsyncError, TrustError, UsageError
from skillsync.escape import escape_for_log
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.settings import Settings


class Change(NamedTuple):
    """A pull request, or a merge queue's group of them."""

    number: int | None  # a group has none
    base: str  # a commit id
    head: str  # a commit id
    base_branch: str

    @property
    def since(self) -> str:
        """The base as a person on the change's branch would type it."""
        return f"origin/{self.base_branch}..." if self.base_branch else f"{self.base}..."


def get_input(name: str) -> str:
    return os.environ[f"INPUTS_{name.upper().replace('-', '_')}"]


def project_root() -> Path:
    folder = Path(get_input("working-directory"))
    # Do not search upwards: a misspelt folder or a deleted manifest would find another project.
    if not is_present(folder / MANIFEST_FILE):
        raise UsageError(f"there is no {MANIFEST_FILE} in the working-directory `{folder}`")
    return folder.resolve()


def policy_file() -> str | None:
    return os.path.abspath(get_input("policy")) if get_input("policy") else None


def read_settings() -> Settings:
    file = policy_file()
    return Settings.from_environment().with_policy([file] if file else None)


def with_git_setting(variables: Mapping[str, str], key: str, value: str) -> dict[str, str]:
    """Return the environment variables, plus those that add one setting to git's configuration."""
    number = int(variables.get("GIT_CONFIG_COUNT") or 0)
    setting = {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return {**variables, **setting, "GIT_CONFIG_COUNT": str(number + 1)}


def mark_checkout_safe() -> None:
    """Set git's `safe.directory`. In a container, the checkout belongs to another user."""
    if top := checkout_root(Path(get_input("working-directory")).resolve()):
        os.environ.update(with_git_setting(os.environ, "safe.directory", top.as_posix()))


def trust_input_paths() -> None:
    """Add the `trust` input to the job's SKILLSYNC_TRUST. Only steps that read skills get it."""
    lines = [line.strip() for line in os.environ.get("INPUTS_TRUST", "").split("\n")]
    paths = [os.path.abspath(os.path.expanduser(line)) for line in lines if line]
    for path in paths:
        if os.pathsep in path:
            message = f"`trust` has the path `{path}`, with a `{os.pathsep}` in it"
            raise UsageError(message, hint="put one path on each line")
    if paths:
        existing = os.environ.get("SKILLSYNC_TRUST", "")
        os.environ["SKILLSYNC_TRUST"] = os.pathsep.join(filter(None, [existing, *paths]))


def read_event() -> dict[str, Any]:
    event: dict[str, Any] = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    return event


def read_change() -> Change | None:
    event = read_event()
    if pull := event.get("pull_request"):
        base = pull["base"]
        return Change(pull["number"], base["sha"], pull["head"]["sha"], base.get("ref", ""))
    if group := event.get("merge_group"):
        branch = group.get("base_ref", "").removeprefix("refs/heads/")
        return Change(None, group["base_sha"], group["head_sha"], branch)
    return None


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def set_output(name: str, value: str) -> None:
    append_to("GITHUB_OUTPUT", f"{name}={value}\n")


def set_file_output(name: str, text: str, prefix: str = "", suffix: str = "") -> None:
    """Write long or untrusted text to a file, and set the output to that file's path."""
    prefix = prefix or f"skillsync-{name}-"
    handle, path = tempfile.mkstemp(suffix, prefix, os.environ["RUNNER_TEMP"])
    with open(handle, "wb") as file:
        file.write(text.encode())
    set_output(name, path)


def append_to(variable: str, text: str) -> None:
    """Append to the file that an environment variable names."""
    with open(os.environ[variable], "ab") as file:
        file.write(text.encode())


def annotate(level: Literal["error", "warning"], message: str) -> None:
    text = escape_for_log(message).replace("%", "%25")
    print(f"::{level} title=skillsync::{text}", flush=True)


def report_error(error: SkillsyncError | OSError) -> int:
    """Show an error as an annotation, and return its exit code."""
    if isinstance(error, OSError):
        annotate("error", f"{error.strerror}: {error.filename}" if error.filename else str(error))
        return 1
    hint = error.hint
    if isinstance(error, TrustError):  # the usual hint is no use, as a runner remembers no consent
        hint = "to allow it, name it in the `trust` input"
    annotate("error", "; ".join(filter(None, [error.headline, *error.details, hint])))
    return error.exit_code
