"""What git is started with: the user's configuration, but never a repository by accident."""

import os
from collections.abc import Mapping

# `git rev-parse --local-env-vars` without those that carry configuration. A hook sets them.
_LOCATING = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
}
_READING_PATHS = {f"GIT_{how}_PATHSPECS" for how in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}
_PROTOCOLS = ("https", "http", "ssh", "git", "file")

CONFIGURATION = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "safe.bareRepository=explicit",  # a project can carry a bare repository, config and all
    # Keep git's own memory small when a repository holds something huge.
    "core.bigFileThreshold=32m",
    "core.packedGitWindowSize=32m",
    "core.packedGitLimit=128m",
)


def git_variables(inherited: Mapping[str, str]) -> dict[str, str]:
    allowed = inherited.get("GIT_ALLOW_PROTOCOL", ":".join(_PROTOCOLS)).split(":")
    unwanted = _LOCATING | _READING_PATHS
    return {
        **{name: value for name, value in inherited.items() if name not in unwanted},
        "GIT_ALLOW_PROTOCOL": ":".join(name for name in _PROTOCOLS if name in allowed),
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_TERMINAL_PROMPT": "0",
    }
