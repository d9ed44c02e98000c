"""A home and a project, in which skillsync and each agent are run."""

import json
import os
import re
import subprocess
import tempfile

from benchmarks.sandbox import Failure
from skillsync.workspace.compatibility import CLAUDE, CODEX, COPILOT, GEMINI, OPENCODE
from tests.real_agents import programs
from tests.support.skills import write_files
from tests.support.user import SKILLSYNC

PATIENCE = 120


class Laptop:
    def __init__(self, folder, model):
        self.model = model
        self.variables = {}  # the user's own, for every program
        self.home = write_files(folder / "home", programs.HOME_FILES)
        self.project = folder / "project"
        self.project.mkdir()
        self.run("git", "init", "--quiet")

    def run(self, *command, check=True, **variables):
        """Its output goes to files, because some agents exit before a pipe is drained."""
        basics = {"PATH": os.environ["PATH"], "HOME": str(self.home), "LANG": "C.UTF-8"}
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            done = subprocess.run(
                command,
                cwd=self.project,
                env={**basics, **programs.VARIABLES, **self.variables, **variables},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                timeout=PATIENCE,
            )
            out.seek(0)
            err.seek(0)
            said = out.read(), err.read()
        if check and done.returncode:
            raise Failure(f"`{' '.join(map(str, command))}` failed: {''.join(said)[-500:]}")
        return said

    def skillsync(self, *args):
        return "".join(self.run(*SKILLSYNC, *args))

    def listing(self, agent):
        """A line for each skill that the agent offers to its model, with name and description."""
        command = programs.COMMANDS[agent]
        if agent == CLAUDE:
            self.prompt(agent)
            return _bullets_after("skills are available for use", self.model.requests)
        if agent == CODEX:
            words = "--disable omit_skill_descriptions debug prompt-input hi"
            out, _ = self.run(*command, *words.split())
            return _bullets_after("\n### Available skills\n", json.loads(out))
        if agent == GEMINI:
            text = "".join(self.run(*command, "skills", "list"))
            found = re.findall(r"(?ms)^([^\n]*) \[Enabled\]\s+Description:(.*?)Location:", text)
            return [f"{name}: {about.strip()}" for name, about in found]
        words = {OPENCODE: "debug skill --pure", COPILOT: "skill list --json"}[agent]
        out, _ = self.run(*command, *words.split())
        return [f"{skill['name']}: {skill.get('description')}" for skill in json.loads(out)]

    def prompt(self, agent, *options):
        """All the text that the agent sends to its model for a first question."""
        origin = self.model.origin
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": origin}}
        opencode = json.dumps({"provider": {"local": {**provider, "models": {"any": {}}}}})
        codex = f"model_providers.local={{name='local',base_url='{origin}',wire_api='responses'}}"
        words, api = {
            CLAUDE: ("-p", {"ANTHROPIC_BASE_URL": origin, "ANTHROPIC_API_KEY": "none"}),
            CODEX: (f"-c model_provider=local -c {codex} exec", {}),
            GEMINI: (
                "-m gemini-2.5-flash -p",
                {"GOOGLE_GEMINI_BASE_URL": origin, "GEMINI_API_KEY": "none"},
            ),
            OPENCODE: ("run --pure -m local/any", {"OPENCODE_CONFIG_CONTENT": opencode}),
            COPILOT: ("-p", {"COPILOT_PROVIDER_BASE_URL": origin, "COPILOT_MODEL": "gpt-5"}),
        }[agent]
        self.model.requests.clear()
        said = self.run(
            *programs.COMMANDS[agent], *options, *words.split(), "hi", check=False, **api
        )
        if not self.model.requests:
            raise Failure(f"{agent} asked its model nothing: {''.join(said)[-500:]}")
        return "\n".join(_texts(self.model.requests))

    def gemini_reads(self, skill, file):
        """Whether Gemini CLI, having activated the skill, gives its model the file's text."""
        self.model.requests.clear()
        self.model.gemini_calls = [
            {"name": "activate_skill", "args": {"name": skill}},
            {"name": "read_file", "args": {"file_path": str(file)}},
        ]
        api = {"GOOGLE_GEMINI_BASE_URL": self.model.origin, "GEMINI_API_KEY": "none"}
        options = "-m gemini-2.5-flash --allowed-tools activate_skill -p hi"
        self.run(*programs.COMMANDS[GEMINI], *options.split(), **api)
        if self.model.gemini_calls:
            raise Failure("Gemini CLI did not make both tool calls")
        return any(file.read_text() in text for text in _texts(self.model.requests))


def _bullets_after(heading, data):
    for text in _texts(data):
        if heading in text:
            return re.findall(r"(?m)^- (.*)", text.partition(heading)[2])
    raise Failure(f"the prompt has no `{heading}`")


def _texts(data):
    if isinstance(data, str):
        yield data
    elif isinstance(data, list | dict):
        for value in data.values() if isinstance(data, dict) else data:
            yield from _texts(value)
