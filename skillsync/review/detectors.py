"""Finds commands that install software, and those that run as a skill loads."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from itertools import groupby

from skillsync.escape import code_points, is_invisible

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
# Each installer holds one of these. Looking for them first spares most texts the pattern.
_SIGNS = ("install", " add", " i ", "npx", "bunx", "uvx", "dlx", "pipx")
_RUNNERS = ("npx", "bunx", "uvx", "pipx run")
_PROSE = """
    a after and are as before but can command does first for if in is on or so that the then to
    when which will with - – —
"""  # noqa: RUF001
_WORDS_OF_PROSE = frozenset(_PROSE.split())

# Claude Code looks for these anywhere in a SKILL.md, in code blocks too.
_INLINE = re.compile(r"(?<![^\s\ufeff])!`([^`]+)`")
_FENCED = re.compile(r"(?:```|~~~)!(.*?)(?:```|\Z)", re.DOTALL)


def install_commands(text: str) -> Iterator[str]:
    """Each command without the prose around it. One that names nothing to install is left out."""
    if not any(sign in text for sign in _SIGNS):
        return
    for command in _INSTALL.finditer(text.replace("\\\n", " ")):
        installer = " ".join(command[0].split())
        arguments = list(_arguments(command[1], only_one=installer in _RUNNERS))
        if not all(argument.startswith("-") for argument in arguments):
            yield " ".join([installer, *arguments])


def _arguments(rest: str, *, only_one: bool) -> Iterator[str]:
    for word in rest.split():
        if word in _WORDS_OF_PROSE:
            return
        if argument := word.strip("\"'*").rstrip(".,:\"'"):
            yield argument
        if word.endswith((".", ",", ":")) or (only_one and not word.startswith("-")):
            return


def load_commands(text: str) -> Iterator[str]:
    for pattern in (_INLINE, _FENCED):
        yield from (command.strip() for command in pattern.findall(text))


# JOINED review.downloads:
# Finds commands that run what they download. The time taken is linear in the text.

_FETCH = re.compile(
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
_REACH = 200


def piped_downloads(text: str) -> Iterator[str]:
    """Each command without the prose around it, so that rewording the prose changes nothing."""
    if not _may_fetch(text):
        return
    joined = re.sub(r"\\\n|(?<=\|)\n(?=[ \t])", " ", text.replace("\r\n", "\n"))
    for line in filter(_may_fetch, joined.split("\n")):
        for pipeline in line.split("||"):
            yield from _in_pipeline(pipeline.split("|"))


def _may_fetch(text: str) -> bool:
    """Many times faster than the pattern, and most text has none of these."""
    lower = text.lower()
    if any(word in lower for word in ("curl", "wget", "invoke-", "downloadstr")):
        return True
    # Three letters turn up by chance in any binary file.
    return any(word + end in lower for word in ("iwr", "irm") if word in lower for end in " \t.\\")


def _in_pipeline(stages: list[str]) -> Iterator[str]:
    download = ""
    for stage in stages:
        if download and (runner := _RUNS_INPUT.match(stage.lstrip()[:_REACH])):
            yield " ".join(f"{download} | {runner[0]}".split())
            download = ""
        start = 0
        for fetch in _FETCH.finditer(stage):
            arguments = _ARGUMENTS.match(stage, fetch.end())
            assert arguments
            command = fetch[0] + arguments[0]
            before = stage[max(start, fetch.start() - _REACH) : fetch.start()]
            start = fetch.end()
            if runner := _RUNS_OUTPUT.search(before):
                yield " ".join(f"{runner[0]}{command})".split())
            elif re.search(r"[/.$%-]", arguments[0]):  # not the word "curl" in a table's cell
                download = command


# JOINED review.hidden:
# Finds text that a reviewer cannot see, and stays quiet on emoji and on real scripts.

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_ALWAYS_HIDING = re.compile("[\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
# The flags of England, Scotland and Wales are the only emoji that are spelt with tags.
_FLAGS = re.compile(
    "|".join(
        "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
        for region in ("gbeng", "gbsct", "gbwls")
    )
)
_EMOJI_GLUE = "\ufe0f\u200d"


def hidden_text(text: str) -> Iterator[str]:
    """Bidirectional controls, tag characters, and runs of characters that take no room."""
    if text.isascii():
        return
    for stretch in _NOT_ASCII.findall(_FLAGS.sub("\U0001f3f4", text)):
        for hidden, chars in groupby(stretch, is_invisible):
            run = "".join(chars)
            if hidden and (_ALWAYS_HIDING.search(run) or (len(run) > 1 and run != _EMOJI_GLUE)):
                yield code_points(run)


# JOINED review.hosts:
# Finds the hosts that a text names, in URLs or bare. The time taken is linear in the text.

_IN_URL = re.compile(r"://(?:[^\s/?#@\\]{0,200}@)?(\[[0-9a-fA-F:]+\]|\w[\w.-]{0,252})")
_SCHEME = re.compile(r"(?:https?|wss?|ftps?)$", re.IGNORECASE)
_WWW = re.compile(r"[wW]{3}(?<![\w./-]...)\.[\w-]{1,63}\.\w[\w.-]{0,200}", re.ASCII)
# Most endings are also those of files and attributes (`run.sh`, `log.info`), so need a path.
_ENDING = re.compile(
    r"\.(?:(?:com|net|org|io|dev|ai)(?![\w(\[=-]|\.\w| =)"
    r"|(?:app|biz|cc|cloud|cn|co|de|eu|gg|info|link|ly|me|online|page|ru|run|sh|site|so|tech"
    r"|to|top|tv|uk|us|xyz)(?=/))"
)
_NAME_REVERSED = re.compile(r"[A-Za-z0-9][A-Za-z0-9.-]*")
_MODULES = ("java", "javax", "scipy", "skimage", "torchvision", "self", "this", "args", "asp")

_RESERVED = re.compile(r"(.+\.)?(localhost|example\.(com|org))")
_STAND_IN = re.compile(r"(.+\.)?(your[_-]?\w[\w-]*|my[_-]?(app|company|domain|org|site))\.com")
_ONE_WORD = re.compile(r"(?!0x)[a-z_][a-z0-9_-]*")


def real_hosts(text: str) -> Iterator[str]:
    return (host for host in _hosts(text) if not _is_placeholder(host))


def placeholder_hosts(text: str) -> Iterator[str]:
    return filter(_is_placeholder, _hosts(text))


@lru_cache(maxsize=1)
def _hosts(text: str) -> set[str]:
    found = [*_in_urls(text), *_WWW.findall(text), *_bare(text)]
    # Chinese and Japanese prose follows a URL with no space.
    return {re.sub("(?<=[a-z])[\u3000-\uffff][^.]*$", "", h.lower()).rstrip("._-") for h in found}


def _in_urls(text: str) -> Iterator[str]:
    for url in _IN_URL.finditer(text):
        if _SCHEME.search(text, max(0, url.start() - 5), url.start()):
            yield url[1]


def _bare(text: str) -> Iterator[str]:
    for ending in _ENDING.finditer(text):
        before = text[max(0, ending.start() - 253) : ending.start()]
        name = _NAME_REVERSED.match(before[::-1])
        if not name:
            continue
        host, lead = name[0][::-1], before[: -name.end()]
        is_in_a_path = lead.endswith(("/", "\\")) and not lead.endswith("//")
        is_a_dotfile = host.startswith(".") and not lead.endswith(("*", "}", ">"))
        # Such as `Chrome.app/` and `Worker.run/stop`.
        is_a_name = not host.islower() and ending[0] in (".app", ".run")
        if lead.endswith("%"):  # the end of an escape in a URL
            host = host[2:]
        if host and not (is_in_a_path or is_a_dotfile or is_a_name or host in _MODULES):
            yield host.lstrip(".-") + ending[0]


def _is_placeholder(host: str) -> bool:
    """Loopback, or a name that stands for the reader's own."""
    with suppress(ValueError):
        address = ip_address(host.strip("[]"))
        return address.is_loopback or address.is_unspecified
    return any(pattern.fullmatch(host) for pattern in (_RESERVED, _STAND_IN, _ONE_WORD))
