"""The functions that the rules in `rules.py` use to look at a path, at settings or at text.

A path detector returns whether the path matches. A settings detector returns the values that
matter, and a text detector yields its matches; a value or match that is new becomes a finding.
Text may be large and hostile, so the searches for downloads and hosts take linear time.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from itertools import groupby

from skillsync.content.frontmatter import Value, split_list
from skillsync.content.paths import ends_in_skill_file, fold
from skillsync.escape import code_points, is_invisible
from skillsync.review.files import Fields

_PLUGIN_FILES = (".claude-plugin/plugin.json", ".mcp.json", ".lsp.json", "monitors/monitors.json")

# Install commands.
_INSTALLERS = r"""
    (?:npm|pnpm|bun)\ +(?:(?:-g|--global)\ +)?(?:install|i|add|dlx)
  | yarn\ +(?:global\ +add|add|dlx)
  | npx\ +(?:-y\ +)?skills(?:@\w+)?\ +add
  | npx | bunx | uvx | pipx\ +run | uv\ +(?:add|tool\ +install)
  | (?:pip3?|pipx|brew|cargo|gem|go|conda|winget|choco|scoop|snap|dnf|yum)\ +install
  | apt(?:-get)?\ +(?:-y\ +)?install | (?:apk|poetry)\ +add
  | (?:gcloud\ +components|dotnet\ +tool|gh\ +extension)\ +install
  | (?:gemini\ +extensions|claude\ +plugin)\ +install
  | (?:claude|codex|gemini)\ +mcp\ +add
"""
_INSTALL = re.compile(rf"\b(?:{_INSTALLERS})(?=[ \t]([^\n`;&|#()<]{{0,300}}))", re.VERBOSE)
# Every installer contains one of these, so text without any can skip the slower pattern.
_INSTALL_KEYWORDS = ("install", " add", " i ", "npx", "bunx", "uvx", "dlx", "pipx")
_PACKAGE_RUNNERS = ("npx", "bunx", "uvx", "pipx run")
_PROSE = """
    a after and are as before but can command does first for if in is on or so that the then to
    when which will with - – —
"""  # noqa: RUF001
_PROSE_WORDS = frozenset(_PROSE.split())

# Commands that run on loading. Claude Code finds them anywhere in a SKILL.md, in code blocks too.
_INLINE_COMMAND = re.compile(r"(?<![^\s\ufeff])!`([^`]+)`")
_FENCED_COMMAND = re.compile(r"(?:```|~~~)!(.*?)(?:```|\Z)", re.DOTALL)

# Downloads that are run.
_DOWNLOADER = re.compile(
    r"\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)(?:\.exe)?[ \t]"
    r"|\bDownloadString\(",
    re.IGNORECASE,
)
_SHELL = r"(?:(?:ba|z|da|k|a|c|tc|fi)?sh|pwsh|powershell|iex|Invoke-Expression|\$\{?SHELL)(?![\w-])"
_INTERPRETER = r"(?:python[\d.]*|node|perl|ruby|php)"
_FOLDER = r"(?:[\w./]{0,40}/)?"
_PREFIX = rf"(?:(?:{_FOLDER}(?:sudo|doas|env|exec)|-u\s+\w+|-[\w=,-]+|\w+=\S*)\s+){{0,8}}"
# `| python -m json.tool` reads data; an interpreter runs its input only when given no program.
_RUNS_INPUT = re.compile(
    rf"&?\s*{_PREFIX}\"?{_FOLDER}(?:{_SHELL}|{_INTERPRETER}(?=\s*(?:$|[`'\";)&#]|-(?:\s|$|`))))",
    re.IGNORECASE,
)
_RUNS_OUTPUT = re.compile(
    rf"(?:(?:(?<!\w)(?:{_SHELL}|{_INTERPRETER}|eval|source)|(?<!\S)\.)(?:\s+-\w+){{0,4}}\s*"
    r"(?:<<?<?\s*)?(?:[\"']?\$\(|<\(|\"`)|\b(?:iex|Invoke-Expression)\s*\$?\()"
    r"[\s(]*(?:New-Object\s+[\w.]+\)\.)?$",
    re.IGNORECASE,
)
_ARGUMENTS = re.compile(r"[^)`]{0,300}")
_MAX_RUNNER_LENGTH = 200  # characters to search for the program that runs a download

# Hidden text.
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_ALWAYS_HIDDEN = re.compile("[\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
# The flags of England, Scotland and Wales are the only emoji that are spelt with tags.
_ASCII_TO_TAGS = {code: 0xE0000 + code for code in range(128)}
_FLAG_TAGS = [f"{region}\x7f".translate(_ASCII_TO_TAGS) for region in ("gbeng", "gbsct", "gbwls")]
_FLAG_EMOJI = re.compile("|".join(f"\U0001f3f4{tags}" for tags in _FLAG_TAGS))
_EMOJI_JOINER = "\ufe0f\u200d"

# Hosts.
_URL_HOST = re.compile(r"://(?:[^\s/?#@\\]{0,200}@)?(\[[0-9a-fA-F:]+\]|\w[\w.-]{0,252})")
_SCHEME = re.compile(r"(?:https?|wss?|ftps?)$", re.IGNORECASE)
_WWW_HOST = re.compile(r"[wW]{3}(?<![\w./-]...)\.[\w-]{1,63}\.\w[\w.-]{0,200}", re.ASCII)
# Most domains also end file names or attributes (`run.sh`, `log.info`), so they need a `/` after.
_TOP_LEVEL_DOMAIN = re.compile(
    r"\.(?:(?:com|net|org|io|dev|ai)(?![\w(\[=-]|\.\w| =)"
    r"|(?:app|biz|cc|cloud|cn|co|de|eu|gg|info|link|ly|me|online|page|ru|run|sh|site|so|tech"
    r"|to|top|tv|uk|us|xyz)(?=/))"
)
_REVERSED_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9.-]*")
# Names in code, such as `java.io` and `self.net`.
_NOT_HOSTS = ("java", "javax", "scipy", "skimage", "torchvision", "self", "this", "args", "asp")

_RESERVED_HOST = re.compile(r"(.+\.)?(localhost|example\.(com|org))")
_SAMPLE_HOST = re.compile(r"(.+\.)?(your[_-]?\w[\w-]*|my[_-]?(app|company|domain|org|site))\.com")
_ONE_WORD = re.compile(r"(?!0x)[a-z_][a-z0-9_-]*")


def is_plugin_part(path: str) -> bool:
    path = fold(path)
    return path in _PLUGIN_FILES or path.startswith("hooks/")


def is_nested_skill(path: str) -> bool:
    return "/" in path and ends_in_skill_file(path)


def field_if_set(key: str) -> Callable[[Fields], list[str]]:
    """Return a detector for a field that matters only when it is set."""
    return lambda fields: [_as_string(fields[key])] if fields.get(key) else []


def field_value(key: str) -> Callable[[Fields], list[str]]:
    """Return a detector for a field whose removal matters too."""
    return lambda fields: [_as_string(fields.get(key) or "(none)")]


def adk_tools(fields: Fields) -> Iterator[str]:
    for tools in _nested_values(fields.get("metadata", ""), "adk_additional_tools"):
        yield from split_list(tools)


def adk_injects_state(fields: Fields) -> list[str]:
    for value in _nested_values(fields.get("metadata", ""), "adk_inject_state"):
        if _as_string(value).lower() not in ("", "false", "no", "off"):
            return ["on"]
    return []


def mcp_servers(fields: Fields) -> Iterator[str]:
    dependencies = fields.get("dependencies", "")
    tool_lists = list(_nested_values(dependencies, "tools")) or [dependencies]
    for tools in tool_lists:
        for tool in tools if isinstance(tools, list) else [tools]:
            text = _as_string(tool)
            if "mcp" in text.lower():
                yield text


def claude_may_choose(fields: Fields) -> list[str]:
    is_disabled = _as_string(fields.get("disable-model-invocation", "")).lower() == "true"
    return [] if is_disabled else ["on"]


def codex_may_choose(fields: Fields) -> list[str]:
    values = _nested_values(fields.get("policy", ""), "allow_implicit_invocation")
    is_disabled = [_as_string(value).lower() for value in values] == ["false"]
    return [] if is_disabled else ["on"]


def licences(fields: Fields) -> list[str]:
    values = [fields.get("license", ""), *_nested_values(fields.get("metadata", ""), "license")]
    return [_as_string(value) for value in values if value] or ["(none)"]


def install_commands(text: str) -> Iterator[str]:
    """Yield each command that names something to install, without the prose around it."""
    if not any(keyword in text for keyword in _INSTALL_KEYWORDS):
        return
    for command in _INSTALL.finditer(text.replace("\\\n", " ")):
        installer = " ".join(command[0].split())
        arguments = list(_install_arguments(command[1], only_one=installer in _PACKAGE_RUNNERS))
        if not all(argument.startswith("-") for argument in arguments):
            yield " ".join([installer, *arguments])


def load_commands(text: str) -> Iterator[str]:
    """Yield each command that Claude Code runs when it loads a SKILL.md."""
    for pattern in (_INLINE_COMMAND, _FENCED_COMMAND):
        for command in pattern.findall(text):
            yield command.strip()


def piped_downloads(text: str) -> Iterator[str]:
    """Yield each command that runs what it downloads.

    The prose around it is left out, so that rewording the prose does not make it new.
    """
    if not _may_download(text):
        return
    joined = re.sub(r"\\\n|(?<=\|)\n(?=[ \t])", " ", text.replace("\r\n", "\n"))
    for line in filter(_may_download, joined.split("\n")):
        for pipeline in line.split("||"):
            yield from _downloads_run_in(pipeline.split("|"))


def hidden_text(text: str) -> Iterator[str]:
    """Yield the code points of bidirectional controls, tag characters and zero-width runs.

    Emoji, and the single joiners that some writing systems need, are not hidden text.
    """
    if text.isascii():
        return
    for non_ascii in _NOT_ASCII.findall(_FLAG_EMOJI.sub("\U0001f3f4", text)):
        for is_hidden, chars in groupby(non_ascii, is_invisible):
            if not is_hidden:
                continue
            run = "".join(chars)
            if _ALWAYS_HIDDEN.search(run) or (len(run) > 1 and run != _EMOJI_JOINER):
                yield code_points(run)


def real_hosts(text: str) -> Iterator[str]:
    return (host for host in _hosts(text) if not _is_placeholder(host))


def placeholder_hosts(text: str) -> Iterator[str]:
    return (host for host in _hosts(text) if _is_placeholder(host))


def _as_string(value: Value) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _nested_values(value: Value, key: str) -> Iterator[Value]:
    """Yield the values of `key` at any depth, since a YAML merge key can lift one a level."""
    if isinstance(value, dict):
        if key in value:
            yield value[key]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _nested_values(item, key)


def _install_arguments(rest_of_line: str, *, only_one: bool) -> Iterator[str]:
    """Yield words until the prose resumes. With `only_one`, stop after the first package."""
    for word in rest_of_line.split():
        if word in _PROSE_WORDS:
            return
        if argument := word.strip("\"'*").rstrip(".,:\"'"):
            yield argument
        if word.endswith((".", ",", ":")) or (only_one and not word.startswith("-")):
            return


def _may_download(text: str) -> bool:
    """Rule out most text by looking for keywords, which is many times faster than the pattern."""
    lower = text.lower()
    if any(word in lower for word in ("curl", "wget", "invoke-", "downloadstr")):
        return True
    # Three letters turn up by chance in any binary file, so check what follows these.
    for alias in ("iwr", "irm"):
        if alias in lower and any(alias + following in lower for following in " \t.\\"):
            return True
    return False


def _downloads_run_in(stages: list[str]) -> Iterator[str]:
    """Find `curl URL | sh` and `sh -c "$(curl URL)"` in the stages of one pipeline."""
    download = ""
    for stage in stages:
        if download:
            runner = _RUNS_INPUT.match(stage.lstrip()[:_MAX_RUNNER_LENGTH])
            if runner:
                yield " ".join(f"{download} | {runner[0]}".split())
                download = ""
        start = 0
        for downloader in _DOWNLOADER.finditer(stage):
            arguments = _ARGUMENTS.match(stage, downloader.end())
            assert arguments
            command = downloader[0] + arguments[0]
            before = stage[max(start, downloader.start() - _MAX_RUNNER_LENGTH) : downloader.start()]
            start = downloader.end()
            if runner := _RUNS_OUTPUT.search(before):
                yield " ".join(f"{runner[0]}{command})".split())
            elif re.search(r"[/.$%-]", arguments[0]):  # not just the word "curl" in a table
                download = command


@lru_cache(maxsize=1)  # two rules ask about the same text in turn
def _hosts(text: str) -> set[str]:
    """Return the hosts that a text names, in URLs or bare."""
    hosts = set()
    for host in (*_hosts_in_urls(text), *_WWW_HOST.findall(text), *_bare_hosts(text)):
        # Chinese and Japanese prose follows a URL with no space.
        without_prose = re.sub("(?<=[a-z])[\u3000-\uffff][^.]*$", "", host.lower())
        hosts.add(without_prose.rstrip("._-"))
    return hosts


def _hosts_in_urls(text: str) -> Iterator[str]:
    for url in _URL_HOST.finditer(text):
        if _SCHEME.search(text, max(0, url.start() - 5), url.start()):
            yield url[1]


def _bare_hosts(text: str) -> Iterator[str]:
    """Find each top-level domain, then read backwards from it for the rest of the host."""
    for domain in _TOP_LEVEL_DOMAIN.finditer(text):
        before = text[max(0, domain.start() - 253) : domain.start()]
        reversed_name = _REVERSED_NAME.match(before[::-1])
        if not reversed_name:
            continue
        host, preceding = reversed_name[0][::-1], before[: -reversed_name.end()]
        is_in_path = preceding.endswith(("/", "\\")) and not preceding.endswith("//")
        is_dotfile = host.startswith(".") and not preceding.endswith(("*", "}", ">"))
        # Such as `Chrome.app/` and `Worker.run/stop`.
        is_identifier = not host.islower() and domain[0] in (".app", ".run")
        if preceding.endswith("%"):  # the first two characters belong to an escape in a URL
            host = host[2:]
        if host and not (is_in_path or is_dotfile or is_identifier or host in _NOT_HOSTS):
            yield host.lstrip(".-") + domain[0]


def _is_placeholder(host: str) -> bool:
    """Return whether a host is loopback, or a name that readers replace with their own."""
    with suppress(ValueError):
        address = ip_address(host.strip("[]"))
        return address.is_loopback or address.is_unspecified
    return any(pattern.fullmatch(host) for pattern in (_RESERVED_HOST, _SAMPLE_HOST, _ONE_WORD))
