"""The agents' programs, and the settings that keep them from calling home."""

import json
import platform
import shutil
import subprocess
import sys

from benchmarks.sandbox import Failure
from skillsync.workspace.compatibility import CLAUDE, CODEX, COPILOT, GEMINI, OPENCODE
from tests.support.skills import ROOT

FOLDER = ROOT / "build" / "agents"
PACKAGES = {
    CLAUDE: ("@anthropic-ai/claude-code", "2.1.358"),
    CODEX: ("@openai/codex", "0.177.3"),
    GEMINI: ("@google/gemini-cli", "0.72.0"),
    OPENCODE: ("opencode-ai", "1.19.5"),
    COPILOT: ("@github/copilot", "1.0.102"),
}

_MODULES = FOLDER / "node_modules"
_SYSTEM = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"
# Install scripts are not run, so these go past the packages' launchers.
COMMANDS = {
    CLAUDE: [_MODULES / f"@anthropic-ai/claude-code-{_SYSTEM}/claude"],
    CODEX: ["node", _MODULES / "@openai/codex/bin/codex.js"],
    GEMINI: ["node", _MODULES / "@google/gemini-cli/bundle/gemini.js"],
    OPENCODE: [_MODULES / f"opencode-{_SYSTEM}/bin/opencode"],
    COPILOT: [_MODULES / f"@github/copilot-{_SYSTEM}/copilot"],
}

_SWITCHED_ON = """
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_AUTOUPDATER DISABLE_ERROR_REPORTING
    DISABLE_TELEMETRY DO_NOT_TRACK NO_COLOR OPENCODE_DISABLE_AUTOUPDATE
    OPENCODE_DISABLE_DEFAULT_PLUGINS OPENCODE_DISABLE_LSP_DOWNLOAD OPENCODE_DISABLE_MODELS_FETCH
"""
VARIABLES = {
    **dict.fromkeys(_SWITCHED_ON.split(), "1"),
    "AWS_EC2_METADATA_DISABLED": "true",
    "METADATA_SERVER_DETECTION": "none",
    "NO_GCE_CHECK": "true",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "COPILOT_AUTO_UPDATE": "false",
    "COPILOT_OFFLINE": "true",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "GEMINI_TELEMETRY_ENABLED": "false",
}
HOME_FILES = {
    ".codex/config.toml": "check_for_update_on_startup = false\n[analytics]\nenabled = false\n",
    ".gemini/settings.json": json.dumps(
        {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
    ),
}


def install():
    if not (shutil.which("node") and shutil.which("npm")):
        raise Failure("the agents need Node 20 or newer and npm on PATH")
    if all(_installed_version(name) == version for name, version in PACKAGES.values()):
        return
    wanted = [f"{name}@{version}" for name, version in PACKAGES.values()]
    options = ["--prefix", FOLDER, "--ignore-scripts", "--no-audit", "--no-fund"]
    if subprocess.run(["npm", "install", *options, *wanted], stdout=sys.stderr).returncode:
        raise Failure("npm could not install the agents")


def _installed_version(name):
    file = _MODULES / name / "package.json"
    return json.loads(file.read_text("utf-8"))["version"] if file.exists() else None
