"""Finds what a script can do by patterns, for JavaScript, PowerShell and whatever has no parser.

A use is known by the strings and paths in its statement, whatever its spacing and style of quotes.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from skillsync.review.code.languages import Language
from skillsync.review.code.uses import (
    CREDENTIAL_FILE,
    MAX_DETAIL,
    Kind,
    Use,
    is_outside,
    is_plain_variable,
)


class _Syntax(NamedTuple):
    """Verbose patterns. A use starts at the start of a word, outside comments and strings."""

    comment: str
    environment: str  # its one group is the variable's name, if that is written out
    uses: Mapping[Kind, str]  # those for `outside-write` count only with a path that is outside


_JAVASCRIPT = _Syntax(
    r"(?<![:\\])//.* | (?<![^\s(,;{])/\*(?s:.*?)(?:\*/|\Z)",
    r"""(?:process|Bun|Deno)\.env\b(?:(?:\.get\(|\??\.|\[)['"]?(\w+)['"]?\]?)?+(?!\s?=[^=])""",
    {
        "network": r"""
            (?:(?<!\.)|(?:window|globalThis)\.)(?:fetch|got|ky|axios(?:\.\w+)?)\s?\(
            | (?:https?2?|net|tls|dgram|dns|undici|Deno|Bun)(?:['"]\))?
                \.(?:get|request|connect|create(?:Connection|Server|Socket)|lookup|resolve\w*|serve)\(
            | new\ (?:WebSocket(?:\.?Server)?|XMLHttpRequest|EventSource|Octokit|OpenAI|Anthropic)\b
            | sendBeacon\( | page\.goto\( | (?:app|server)\.listen\(
        """,
        "process": r"""
            (?:exec|spawn|execFile)Sync\s?\( | execFile\( | (?<!\.)(?:exec|spawn|fork|execa)\(
            | (?:child_?[pP]rocess(?:['"]\))?|cp|shell|Bun)\.(?:exec|spawn|fork)\(
            | Deno\.(?:run|Command)\( | (?:chromium|firefox|webkit|puppeteer)\.launch\(
        """,
        "secrets": r"""keytar\.\w+\( | dotenv(?:['"]\))?\.config\( | document\.cookie\b""",
        "eval": r"""
            (?:(?<!\.)|(?:window|globalThis)\.)(?:eval|Function)\s?\( | vm(?:['"]\))?\.Script\(
            | runIn(?:This|New)?Context\(
            | (?<!\.)(?:import|require)\((?!\s*+['"][^'"\n]*+['"]\s*+\))
        """,
        "outside-write": r"""
            (?:(?:write|append|copy)File|writeTextFile|rm|rmdir|unlink|mkdir|rename|cp|symlink|chmod)
                (?:Sync)?\( | createWriteStream\( | Bun\.write\(
        """,
    },
)
_POWERSHELL = _Syntax(
    r"""<\#(?s:.*?)(?:\#>|\Z) | (?<!\S)\#.* | ^[\ \t]*+(?:::|(?i:@?rem)\ ).*
        | @['"]\r?$(?s:.*?)(?:^['"]@|\Z)""",
    r"(?i:\$env:(\w++)(?!\s?=)|(?:Get-ChildItem|gci|dir|ls)\ env:|GetEnvironmentVariables?\()",
    {
        "network": r"""(?i:
            (?<![.-])(?:Invoke-(?:WebRequest|RestMethod)|iwr|irm|curl|wget|ssh|scp|Start-BitsTransfer
                |bitsadmin|Send-MailMessage|Install-(?:Module|Package)|Resolve-DnsName
                |Connect-\w+|git\ (?:clone|fetch|pull|push)|az\ (?!account)\w+)(?![\w-])
            | Net\.(?:WebClient|Http\.HttpClient|Sockets\.\w+|WebRequest)
            | (?:Download|Upload)(?:String|File|Data)\( | certutil\ .{0,40}-urlcache
        )""",
        "process": r"""(?i:
            (?:Start-(?:Process|Job)|Invoke-(?:Command|Item)|saps|schtasks|mshta|rundll32)\b
            | Diagnostics\.Process\b | (?<!\S)&\ ?[$'"\w] | cmd(?:\.exe)?\ /c
            | (?<![.$-])(?:python3?|node|npm|npx|dotnet|git|pwsh|powershell)(?:\.exe)?\ [-\w$]
        )""",
        "secrets": r"""(?i:
            (?:Get-(?:Credential|StoredCredential|Secret|AzAccessToken|AzKeyVaultSecret)|cmdkey
                |PasswordVault|get-access-token)\b | ProtectedData\]::Unprotect
        )""",
        "eval": r"""(?i:
            (?:Invoke-Expression|iex|Import-Clixml)\b | Add-Type\b(?!\ -AssemblyName)
            | ScriptBlock\]::Create | Assembly\]::Load | -enc(?:odedcommand)?\ [$'"\w]
        )""",
        "outside-write": r"""(?i:
            (?:(?:Set|Add|Clear)-Content|Out-File|(?:Remove|New|Copy|Move|Rename)-Item(?:Property)?
                |Set-ItemProperty|del|rd|rm|rmdir|x?copy|move|reg\ add|-OutFile)[ ]
            | (?:Write|Append)All\w+\( | >>?
        )""",
    },
)
_OTHER = _Syntax(
    r"(?<!\S)(?:\#|//).*",
    r"""(?:\$?ENV(?=[\[{.])|\$_ENV|[gG]etenv|environ\b|env::var|GetEnvironmentVariable)
        (?:(?:\.get|\.fetch)?[\[{(]['"]?(\w+))?""",
    {
        "network": r"""
            (?:requests|httpx|https?)\.(?i:get|post|put|patch|delete|(?:new)?request)\w*\(
            | url(?:open|retrieve)\( | socket\.(?:socket|create_connection)\( | net\.Dial\w*\(
            | (?:Net::(?:HTTP|FTP|SMTP)|LWP::\w+|HTTP::Tiny|IO::Socket|TCPSocket|TcpStream|reqwest
                |URI\.open|HttpClient|WebClient|curl_(?:init|exec)|fsockopen|download\.file)\b
            | (?:curl|wget)\ [-$'"h] | file_get_contents\(['"]http
        """,
        "process": r"""
            subprocess\.(?:run|call|check_\w+|Popen)\( | (?:system2?|popen|spawn)[(\ ]['"$\w]
            | (?:shell_exec|passthru|proc_open|os\.execute|exec\.Command|Command::new)\(
            | (?:Open3|Process\.Start|ProcessBuilder)\b | do\ shell\ script | (?:%x|qx)[({]
            | "(?:(?:pre|post)?install|prepare|command)"\s?:
        """,
        "secrets": r"keyring\.get_\w+\( | find-(?:generic|internet)-password",
        "eval": r"""
            (?<!\.)(?:eval|exec|instance_eval|loadstring|unserialize|__import__)(?:\s?\(|\ ['"$\w])
            | (?:pickle|[mM]arshal)\.loads?\( | import_module\(
        """,
        "outside-write": r"""
            open\s?\((?=[^\n]{0,200}?['"](?:[wa]b?['"]|>)) | (?:File|IO)\.(?:write|delete)\(
            | FileUtils\.\w+ | (?:file_put_contents|unlink|rmtree|WriteFile|WriteAllText)\(
            | os\.[rR]emove\w*\(
        """,
    },
)
_SYNTAXES = {"javascript": _JAVASCRIPT, "powershell": _POWERSHELL}
_IMPORT = r"""(?<![\w$])([\w$]++)\s*+(?:=\s*+require\(|from\s*+)
    ['"](?:node:)?(child_process|https?|net|tls|dgram|axios)['"]"""
_MODULE_CALL = (
    r"""(?<![\w$.])([\w$]++)\.(?:exec|spawn|fork|get|post|request|connect)\(\s*+[^,)\n]*"""
)

_STRING = r""" "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? """
_PIECE = re.compile(rf"(?x){_STRING}| [`\\]\r?\n | [()\[\]{{}};|\n]")
_ASSIGNMENT = re.compile(r"(?<![\w$.])(\$?\w++)[ \t]*+=(?![=>~])\s*+")
_NAME = re.compile(r"""(?<![\w$.'/~-])\$?[A-Za-z_]\w*""")
_LITERAL = re.compile(rf"(?x){_STRING}| `[^`]*` | (?<![^\s(,])[\w$~%.:-]*+[/\\]\S*")
_LAYOUT = re.compile(r"""[\s"'`\\]+|,(?=\s*+[)\]}])""")
_HOME = re.compile(
    r"(?:\$\{)?(?:\bos\.)?\b(?:homedir\(\)|process\.env\.(?:HOME|USERPROFILE)|Dir\.home"
    r"|expanduser\()\}?"
)
_JOINED = re.compile(r"(?:\w+\.)?(?:join|resolve|expand_path)\(|Join-Path ")
_PATH = re.compile(r"""["'`]+>{0,2}([^"'`]*)["'`]?|([~$%][^\s,;()]*|\b[A-Za-z]+:\\\S*)""")
_TWO_PATHS = re.compile(r"(?i)copy|move|rename|cp|symlink|FileUtils")
_MAX_NAMES = 8


def pattern_uses(language: Language, text: str) -> Iterator[Use]:
    syntax = _SYNTAXES.get(language, _OTHER)
    code, strings = _without_comments(syntax, text)
    starts = [start for start, _ in strings]

    def is_in_string(offset: int) -> bool:
        index = bisect_right(starts, offset - 1)
        return index > 0 and offset < strings[index - 1][1]

    assignments: dict[str, int] = {}
    for match in _ASSIGNMENT.finditer(code):
        assignments.setdefault(match[1], match.end())
    for kind, pattern in syntax.uses.items():
        end = 0  # of the last use, which covers those within it
        for match in _compile(rf"(?<![\w$])(?:{pattern})").finditer(code):
            # The other languages include notebooks and JSON, whose code is all in strings.
            if match.start() < end or (syntax is not _OTHER and is_in_string(match.end() - 1)):
                continue
            statement = _statement(code, match.start(), match.end())
            end = match.start() + len(statement)
            filled = _fill(statement[len(match[0]) :], code, assignments)
            if kind != "outside-write" or _has_outside_path(match[0], filled):
                literals = "".join(_LITERAL.findall(filled))
                what, variables = (_LAYOUT.sub("", each) for each in (match[0] + literals, filled))
                yield Use(kind, what, match.start(), variables)
    if syntax is _JAVASCRIPT:
        yield from _aliased_uses(code)
    for match in _compile(rf"(?<![\w$])(?:{syntax.environment})").finditer(code):
        if not is_plain_variable(match[1] or ""):
            yield Use("secrets", f"${match[1] or ''}", match.start())
    for match in CREDENTIAL_FILE.finditer(code):
        if code[match.start() - 1 : match.start()] in ("/", "\\", '"', "'", "`") or "/" in match[0]:
            rest = re.split(r"""[\s"'`]""", code[match.start() : match.end() + 40])[0]
            yield Use("secrets", rest, match.start())


def _aliased_uses(code: str) -> Iterator[Use]:
    """Find the calls to a module of Node's that was imported under a name of the script's own."""
    kinds: dict[str, Kind] = {}
    for alias, module in _compile(_IMPORT).findall(code):
        if alias not in (module, "cp", "childProcess"):
            kinds[alias] = "process" if module == "child_process" else "network"
    if not kinds:
        return
    for call in _compile(_MODULE_CALL).finditer(code):
        if call[1] in kinds:
            yield Use(kinds[call[1]], _LAYOUT.sub("", call[0]), call.start())


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.MULTILINE)


def _without_comments(syntax: _Syntax, text: str) -> tuple[str, list[tuple[int, int]]]:
    """Return the text with spaces in place of its comments, and the spans of its strings."""
    strings = []

    def blank(match: re.Match[str]) -> str:
        if match[1]:
            return " " * len(match[1])
        strings.append(match.span())
        return match[0]

    return _compile(f"({syntax.comment})|{_STRING}").sub(blank, text), strings


def _statement(code: str, start: int, name_end: int) -> str:
    """Return the code from `start` to the end of its call or statement, or to a callback."""
    window = code[start : start + MAX_DETAIL * 2].partition("=>")[0]
    depth = int("(" in code[start:name_end])
    for piece in _PIECE.finditer(window, len(code[start:name_end].rstrip("'\""))):
        if piece[0] in ("(", "[", "{"):
            depth += 1
        elif piece[0] in (")", "]", "}"):
            depth -= 1
            if depth < 0 or (depth == 0 and piece[0] == ")"):
                return window[: piece.start()]
        elif depth == 0 and piece[0] in (";", "|", "\n"):
            return window[: piece.start()]
    return window


def _fill(arguments: str, code: str, assignments: Mapping[str, int]) -> str:
    """Replace the first few variables by the addresses and paths that were assigned to them."""

    def value(match: re.Match[str]) -> str:
        if match[0] not in assignments:
            return match[0]
        start = assignments[match[0]]
        assigned = code[start : start + MAX_DETAIL].partition("\n")[0].partition(";")[0]
        is_place = assigned.startswith(("'", '"', "`")) or _JOINED.match(assigned)
        return assigned if is_place or _HOME.match(assigned) else match[0]

    return _NAME.sub(value, arguments, count=_MAX_NAMES)


def _has_outside_path(function: str, arguments: str) -> bool:
    """Look at the path that a function starts with or, if it copies or moves, at each."""
    arguments = _HOME.sub("~", arguments)
    if joined := _JOINED.search(arguments):
        arguments = arguments[: joined.end()] + arguments[joined.end() :].replace(",", "+", 1)
    searched = arguments if _TWO_PATHS.search(function) else arguments.split(",")[0]
    for path in _PATH.finditer(searched):
        is_added = arguments[: path.start()].rstrip().endswith("+")
        if not is_added and is_outside(path[1] or path[2] or ""):
            return True
    return False
