"""Finds what a shell script can do, from the commands in it.

Nearly every command is a process, so that kind is kept for programs other than everyday tools.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from skillsync.review.code.languages import language_run_by
from skillsync.review.code.shell_commands import Command, split_commands
from skillsync.review.code.uses import (
    CREDENTIAL_FILE,
    MAX_DETAIL,
    SECRET_NAME,
    UNKNOWN,
    Kind,
    Use,
    is_outside,
)

# Each is matched at the start of a command's words, joined by spaces.
_COMMANDS: dict[Kind, str] = {
    "network": r"""
        curl|wget|aria2c|nc|ncat|netcat|socat|telnet|ssh|scp|sftp|ftp|dig|nslookup|ping|sendmail
        | rsync\ .*:\S* | openssl\ s_client | git(\ -[Cc]\ \S+)*\ (clone|fetch|pull|push|ls-remote)
        | (python[\d.]*\ -m\ |uv\ )?pip[3x]?\ (install|download) | npx|uvx|bunx
        | (npm|pnpm|yarn|bun|gem|cargo|go|brew|apt|apt-get|dnf|yum|apk|uv)(\ -\S+)*
            \ (install|i|ci|add|get|dlx|update|publish|sync)
        | (docker|podman)\ (pull|push|login) | (gcloud|gh|aws|az|kubectl)(?!\ (config|--version))
        | gsutil|bq|helm|rclone
    """,
    "secrets": r"""
        (env|printenv|set|export\ -p|declare\ -[px])$ | security\ (find-\S+|dump-keychain|export)
        | secret-tool | pass\ show | op\ (read|item) | vault\ (read|kv) | git\ credential
        | gh\ auth\ token | gcloud\ .*(print-\w+-token|secrets\ versions\ access)
        | az\ account\ get-access-token | aws\ (configure\ (get|export\S+)|secretsmanager)
        | kubectl\ get\ secrets? | gpg\ .*--export-secret\S+
    """,
    "eval": r"""
        eval | (source|\.)\ (\ufffc|/dev/stdin)
        | ((ba|da|z|k)?sh|python[\d.]*|node)(\ -\w+)*\ ((-[a-z]*c|-e|--eval)\ .*[$\ufffc]\S*|\ufffc)
        | (perl|ruby|osascript)(\ -\S+)*\ -e | php\ -r
        | (pwsh|powershell)\ (.*\ )?-(?i:c|command|e|enc|encodedcommand)
    """,
    "outside-write": r"""
        crontab(?!\ -l) | git\ config\ --(global|system)\ (?!--(get|list))\S+\ \S+
        | defaults\ write | launchctl\ (load|bootstrap) | systemctl(\ --user)?\ enable
    """,
}
_PATTERNS = {kind: re.compile(rf"(?x)(?:{each})(?!\S)") for kind, each in _COMMANDS.items()}

_KEYWORDS = "if then elif else while until do ! { } RUN"
_WRAPPERS = "sudo doas env exec command builtin nohup setsid time timeout nice xargs"
_EVERYDAY = """
    : . [ [[ alias break case cd continue declare done echo esac eval exit export false fi for
    function getopts let local mapfile popd printf pushd pwd read readarray readonly return select
    set shift shopt source test trap true type typeset ulimit umask unset wait
    awk base64 basename bc cat chmod column comm cp cut date diff dirname du egrep env expr find
    fold grep head hostname id jq ln ls mkdir mktemp mv od paste printenv ps readlink realpath rm
    rmdir sed seq sleep sort stat tail tee touch tput tr uname uniq wc which whoami
"""
_PREFIXES = frozenset(f"{_KEYWORDS} {_WRAPPERS}".split())
_NO_PROCESS = frozenset(_EVERYDAY.split())
_CHANGES_ALL = ("rm", "rmdir", "mv", "tee", "touch", "mkdir", "chmod", "chown", "shred", "truncate")
_CHANGES_LAST = ("cp", "ln", "install", "rsync")
_OUTPUT_OPTIONS = {
    "curl": ("-o", "--output"),
    "wget": ("-O", "-P"),
    "tar": ("-C",),
    "unzip": ("-d",),
}
_DECLARES = ("export", "local", "readonly", "declare")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(?:\[[^]]*\])?\+?=(.*)", re.DOTALL)
_EXPANSION = re.compile(r"\$(\w+)|\$\{(\w+)(?::?[-=]([^{}]*))?\}")
# A word in capitals is an instruction of a Dockerfile, or a variable of a Makefile.
_PROGRAM = re.compile(r"(?![A-Z_]+$)[\w.$\ufffc][\w.${}\ufffc+-]*")
_MAX_WORDS = 100


def shell_uses(text: str, *, is_nested: bool = False) -> Iterator[Use]:
    commands = split_commands(text)
    functions = set()
    for command in commands:
        if command.words[:1] == ["function"]:
            functions.update(command.words[1:2])
    values: dict[str, str] = {}
    for command in commands:
        for offset, name in command.variables:
            if name.isupper() and name not in values and SECRET_NAME.search(name):
                yield Use("secrets", f"${name}", offset)
        words = [_expand(word, values) for word in command.words[:_MAX_WORDS]]
        program = _without_prefixes(words)
        for kind, what in _command_uses(program, command, functions):
            yield Use(kind, what, command.offset)
        for kind, what in _file_uses(words, program, command, values):
            yield Use(kind, what, command.offset)
        if program and not is_nested:
            yield from _nested_uses(program, command, text)
        if not program or program[0] in _DECLARES:
            for assignment in filter(None, map(_ASSIGNMENT.fullmatch, words)):
                values[assignment[1]] = assignment[2]


def _expand(word: str, values: Mapping[str, str]) -> str:
    """Put in what the script assigned to each variable, or else its default."""

    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return values.get(name, match[3] or f"${name}")

    return _EXPANSION.sub(value, word[:MAX_DETAIL])[:MAX_DETAIL]


def _without_prefixes(words: Sequence[str]) -> list[str]:
    """Return the program's bare name and its arguments, or nothing if no program is run."""
    if words[:1] == ["function"]:
        words = words[2:]
    for index, word in enumerate(words):
        name = word.lstrip("@").rpartition("/")[2]
        if name == "command" and words[index + 1 : index + 2] in (["-v"], ["-V"]):
            break
        is_last_env = name == "env" and index == len(words) - 1
        is_option = index > 0 and (word.startswith("-") or word[:1].isdigit())
        is_option |= index > 0 and words[index - 1] in ("-u", "-I")
        if is_last_env or not (name in _PREFIXES or is_option or _ASSIGNMENT.match(word)):
            return [*name.split(), *words[index + 1 :]]
    return []


def _command_uses(
    program: Sequence[str], command: Command, functions: Collection[str]
) -> Iterator[tuple[Kind, str]]:
    if not program:
        return
    line = " ".join(program)
    kinds = [kind for kind, pattern in _PATTERNS.items() if pattern.match(line[:MAX_DETAIL])]
    operands = [word for word in program[1:] if not word.startswith("-")]
    reads_input = not operands or program[1] in ("-", "-s")
    if command.is_piped and reads_input and language_run_by(program[0]) != "other":
        kinds.append("eval")
    for kind in kinds:
        # A request is known by where it goes, if that can be told, and not by its options.
        addresses = [word for word in operands if "://" in word] if kind == "network" else []
        sent = [word for word in operands if addresses and word.lstrip("@") != word]
        yield kind, " ".join([program[0], *(addresses + sent or operands)])
    is_program = _PROGRAM.fullmatch(program[0]) and program[0] not in functions
    if is_program and not kinds and program[0] not in _NO_PROCESS:
        yield "process", " ".join([program[0], *operands[:1]])


def _file_uses(
    words: Sequence[str], program: Sequence[str], command: Command, values: Mapping[str, str]
) -> Iterator[tuple[Kind, str]]:
    reads = [_expand(word, values) for word in command.reads]
    writes = [_expand(word, values) for word in command.writes]
    name = program[0] if program else ""
    for word in [*reads, *writes]:
        if word.startswith(("/dev/tcp/", "/dev/udp/")):
            yield "network", word
    for word in [*reads, *(() if name in ("echo", "printf") else words)]:
        if (" " not in word or is_outside(word)) and CREDENTIAL_FILE.search(word):
            yield "secrets", word.rpartition("=")[2]
        elif name == "printenv" and SECRET_NAME.search(word):
            yield "secrets", f"${word}"
    for path in writes:
        if is_outside(path):
            yield "outside-write", f"> {path}"
    for path in _changed_paths(name, program[1:]):
        if is_outside(path):
            yield "outside-write", f"{name} {path}"


def _changed_paths(name: str, arguments: Sequence[str]) -> list[str]:
    operands = [word for word in arguments if not word.startswith("-")]
    if name in _CHANGES_ALL:
        return operands
    if name in _CHANGES_LAST or (name == "sed" and any(each[:2] == "-i" for each in arguments)):
        return operands[-1:]
    if name == "find" and ("-delete" in arguments or "rm" in arguments):
        return operands[:1]
    if name == "dd":
        return [word[3:] for word in operands if word.startswith("of=")]
    options = _OUTPUT_OPTIONS.get(name, ())
    return [word for option, word in pairwise(arguments) if option in options]


def _nested_uses(program: Sequence[str], command: Command, text: str) -> Iterator[Use]:
    """Search the code that an interpreter is given in a here-document or as an argument."""
    language = "shell" if program[0] == "eval" else language_run_by(program[0])
    if language == "other":
        return
    from skillsync.review.code.patterns import pattern_uses

    def search(code: str) -> Iterator[Use]:
        if language == "shell":
            return shell_uses(code, is_nested=True)
        return pattern_uses(language, code)

    start, end = command.document
    for use in search(text[start:end]):
        yield use._replace(offset=start + use.offset)
    for option, word in pairwise(command.words):
        if option in ("-c", "-lc", "-e", "eval") and word != UNKNOWN:
            for use in search(word):
                if not (use.kind == "process" and use.what.startswith("$")):
                    yield use._replace(offset=command.offset)
