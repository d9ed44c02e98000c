"""Finds what a Python script can do, from its syntax tree."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from skillsync.review.code.python_source import Source, parse
from skillsync.review.code.uses import (
    CREDENTIAL_FILE,
    MAX_DETAIL,
    UNKNOWN,
    Kind,
    Use,
    is_outside,
    is_plain_variable,
)

# Full names, in which `()` stands for the result of a call.
_FUNCTIONS: dict[Kind, str] = {
    "network": r"""
        (requests|httpx|aiohttp|urllib3)(\.api|\.\w*(Session|Client|Manager)\(\))?
            \.(get|post|put|patch|delete|head|options|request|stream|send|ws_connect)
        | requests\.session\(\)\.(get|post|put|patch|delete|request)
        | (requests\.Session|httpx\.(Async)?Client|aiohttp\.ClientSession|urllib3\.PoolManager)
        | (six\.moves\.)?urllib2?(\.request)?\.(urlopen|urlretrieve|Request|build_opener)
        | http\.client\.HTTPS?Connection(\(\)\.request)? | httplib2\.Http(\(\)\.request)?
        | socket\.(create_connection|create_server|getaddrinfo|gethostbyname(_ex)?)
        | socket\.socket(\(\)\.(connect(_ex)?|sendto|bind))?
        | asyncio\.(open_connection|start_server) | (http\.server|socketserver)\.\w*Server
        | smtplib\.SMTP(_SSL)? | ftplib\.FTP(_TLS)? | imaplib\.IMAP4(_SSL)? | poplib\.POP3(_SSL)?
        | telnetlib\.Telnet | xmlrpc\.client\.ServerProxy | webbrowser\.open\w* | pycurl\.Curl
        | websockets?(\.\w+)*\.(connect|serve|create_connection|WebSocketApp) | uvicorn\.run
        | paramiko\.SSHClient(\(\)\.connect)? | dns\.resolver\.(resolve|query) | grpc\.\w+_channel
        | boto3(\.Session\(\))?\.(client|resource) | googleapiclient\.discovery\.build
        | (google|azure|vertexai|agentplatform)(\.\w+)*\.\w*Client
        | google\.auth\.transport\.requests\.AuthorizedSession(\(\)\.(get|post|put|patch|delete))?
        | (openai|anthropic)\.\w*(OpenAI|Anthropic)\w* | huggingface_hub\.\w+_download
        | mcp\.client\.\w+\.(sse|streamable_?http)_client | playwright\..*\.goto
    """,
    "process": r"""
        subprocess\.(run|call|check_call|check_output|Popen|getoutput|getstatusoutput)
        | (os|posix|nt)\.(system|popen|(exec|spawn)[lv]p?e?|posix_spawnp?|fork(pty)?|startfile)
        | asyncio(\.subprocess)?\.create_subprocess_(exec|shell) | (pty|pexpect)\.(spawn|run)
        | multiprocessing\.(Process|Pool) | concurrent\.futures\.ProcessPoolExecutor
        | mcp(\.client\.stdio)?\.stdio_client | playwright\..*\.launch | psutil\.Popen | sh\.\w+
    """,
    "secrets": r"""
        keyring\.get_(password|credential) | netrc\.netrc | getpass\.getpass | browser_cookie3\.\w+
        | dotenv\.(load_dotenv|dotenv_values) | secretstorage\.\w+ | win32cred\.Cred(Read|Enumerate)
        | google\.auth\.(default|load_credentials_from_file) | azure\.identity\.\w+Credential
        | google\..*\.(from_service_account_\w+|access_secret_version) | boto3\..*\.get_credentials
    """,
    "eval": r"""
        ((builtins|__builtins__)\.)?(eval|exec|execfile|__import__)
        | (c?[pP]ickle|_pickle|dill|cloudpickle|marshal)\.(loads?|Unpickler) | shelve\.open
        | joblib\.load | torch\.load | pandas\.read_pickle | jsonpickle\.decode
        | yaml\.(unsafe_)?load(_all)? | runpy\.run_(path|module) | types\.(Function|Code)Type
        | importlib\.(import_module|__import__|util\.spec_from_file_location|machinery\.\w+Loader)
        | imp\.load_\w+ | ctypes\.(CDLL|PyDLL|WinDLL|\w+\.LoadLibrary) | code\.[iI]nteract\w*
    """,
}
_PATTERNS = {kind: re.compile(pattern, re.VERBOSE) for kind, pattern in _FUNCTIONS.items()}
_ENVIRONMENT = re.compile(r"(os|posix|nt)\.(environb?|getenvb?)")
_OPENS = re.compile(r"((builtins|io|codecs|gzip|bz2|lzma|tarfile|os)\.)?open|zipfile\.ZipFile")
_CHANGES_FIRST = re.compile(
    r"os\.(remove|unlink|rmdir|removedirs|mkdir|makedirs|chmod|chown|truncate|rename|replace)"
    r"|shutil\.(rmtree|move|chown|make_archive)|sqlite3\.connect"
    r"|.*\.(save|savefig|to_csv|to_json|extractall)"
)
_CHANGES_SECOND = re.compile(
    r"os\.(rename|replace|link|symlink)|shutil\.(copy\w*|move|unpack_archive)|.*\.urlretrieve"
)
_CHANGES_OWNER = re.compile(
    r".*\.(write_text|write_bytes|unlink|rmdir|mkdir|touch|chmod|rename|symlink_to|hardlink_to)"
)
_TARGET_KEYWORDS = ("url", "base_url", "host", "args", "cmd", "file", "path", "name", "key", "src")
_WRITING_MODE = re.compile(r"[rbt]*[wax+][bt+]*(:\w*)?")
# These encodings let one character stand for another, so that code can pass for a comment.
_DISGUISE = re.compile(r"(?i)(?:.*\n)??[ \t\f]*#.*?(coding[:=][ \t]*+[\w-]{0,12}(?:7|escape))")
_MAX_ARGUMENTS = 20


def python_uses(path: str, text: str) -> list[Use] | None:
    """Return None if the script cannot be parsed."""
    tree = parse(text)
    if tree is None:
        return None
    source = Source(path, tree)
    starts = [0, *(line_end.end() for line_end in re.finditer(r"\r\n?|\n", text)), len(text) + 1]
    uses = []
    if cookie := _DISGUISE.match(text):
        uses.append(Use("eval", cookie[1], cookie.start(1)))
    for node, parent in source.parents.items():
        if isinstance(node, ast.Constant):
            found = _credential_files(source, node, parent)
        elif isinstance(node, ast.Name | ast.Attribute | ast.Call):
            found = _uses_of(source, node, parent)
        else:
            continue
        for kind, what in found:
            offset = min(starts[node.lineno - 1] + node.col_offset, starts[node.lineno] - 1)
            uses.append(Use(kind, what, offset, _variables(_arguments(node, parent))))
    return [*uses, *_uses_of_commands(uses, len(text))]


def _uses_of_commands(uses: Sequence[Use], size: int) -> Iterator[Use]:
    """Search the commands that a script starts, within a budget: a variable can repeat one."""
    budget = size + 10 * MAX_DETAIL
    for use in uses:
        if use.kind == "process" and budget > 0:
            from skillsync.review.code.shell import shell_uses

            command = use.what.partition(" ")[2]
            budget -= len(command)
            for inner in shell_uses(command):
                if inner.kind != "process":
                    yield use._replace(kind=inner.kind, what=inner.what)


def _credential_files(
    source: Source, node: ast.Constant, parent: ast.AST
) -> Iterator[tuple[Kind, str]]:
    """Docstrings and sentences that mention such a file do not read it."""
    text = node.value
    if not isinstance(text, str) or isinstance(parent, ast.Expr) or len(text) > MAX_DETAIL:
        return
    is_path = len(text.split()) == 1 or text.startswith(("~", "/"))
    is_last_part = isinstance(parent, ast.BinOp)
    is_last_part |= isinstance(parent, ast.Call) and parent.args[-1:] == [node]
    if is_path and is_last_part and not CREDENTIAL_FILE.search(text):
        text = "/".join(source.text([parent]).split("/")[-2:])  # as in `home / ".config" / "gh"`
        is_path = " " not in text
    if is_path and CREDENTIAL_FILE.search(text):
        yield "secrets", text


def _uses_of(source: Source, node: ast.expr, parent: ast.AST) -> Iterator[tuple[Kind, str]]:
    """`node` may name a function, which is called here or handed to another."""
    call = parent if isinstance(parent, ast.Call) and parent.func is node else None
    if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        return
    for name in source.names(node):
        if _ENVIRONMENT.fullmatch(name):
            yield from _environment(source, node, parent)
        elif call:
            yield from _call(source, name, call)
        elif isinstance(parent, ast.Call | ast.keyword) and name.rpartition(".")[2].islower():
            for kind in _kinds_of(name):
                yield kind, name


def _kinds_of(name: str) -> list[Kind]:
    return [kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(name)]


def _call(source: Source, name: str, call: ast.Call) -> Iterator[tuple[Kind, str]]:
    for kind in _kinds_of(name):
        if _is_safe_loading(source, name, call):
            continue
        yield kind, f"{name} {source.text(_arguments(call.func, call))}"
    for target in _written_paths(source, name, call):
        path = source.text([target])
        if not path.startswith(UNKNOWN) and is_outside(path):
            yield "outside-write", f"{name} {path}"


def _is_safe_loading(source: Source, name: str, call: ast.Call) -> bool:
    if name.startswith("yaml.load"):
        loaders = [*call.args[1:2], *_keywords(call, "Loader")]
        return any(source.names(each)[0].endswith(("SafeLoader", "BaseLoader")) for each in loaders)
    return any(getattr(each, "value", None) is True for each in _keywords(call, "weights_only"))


def _written_paths(source: Source, name: str, call: ast.Call) -> list[ast.expr]:
    first = call.args[:1] or _keywords(call, *_TARGET_KEYWORDS)
    owner = [call.func.value] if isinstance(call.func, ast.Attribute) else []
    if _OPENS.fullmatch(name):
        return first if _opens_to_write(source, call, call.args[1:2]) else []
    if name.endswith(".open"):
        return owner if _opens_to_write(source, call, call.args[:1]) else []
    paths = []
    if _CHANGES_FIRST.fullmatch(name):
        paths += first
    if _CHANGES_SECOND.fullmatch(name):
        paths += call.args[1:2] or _keywords(call, "dst", "filename")
    if _CHANGES_OWNER.fullmatch(name):
        paths += owner
    return paths


def _opens_to_write(source: Source, call: ast.Call, positional: list[ast.expr]) -> bool:
    modes = positional or _keywords(call, "mode", "flags")
    flags = re.search(r"O_(WRONLY|RDWR|CREAT)", _variables(modes))
    return bool(flags or _WRITING_MODE.fullmatch(source.text(modes)))


def _environment(source: Source, node: ast.expr, parent: ast.AST) -> Iterator[tuple[Kind, str]]:
    """`node` is `os.environ` or `os.getenv`. Setting a variable, or testing for one, reads none."""
    keys: Sequence[ast.expr] = ()
    outer = source.parents.get(parent)
    if isinstance(parent, ast.Compare):
        return
    if isinstance(parent, ast.Subscript):
        if not isinstance(parent.ctx, ast.Load):
            return
        keys = [parent.slice]
    elif isinstance(parent, ast.Call) and parent.func is node:
        keys = parent.args[:1]
    elif isinstance(parent, ast.Attribute) and isinstance(outer, ast.Call):
        if parent.attr in ("update", "setdefault", "clear"):
            return
        keys = outer.args[:1]
    variable = source.text(keys) or UNKNOWN
    if not is_plain_variable(variable):
        yield "secrets", f"${variable}"


def _arguments(node: ast.expr, parent: ast.AST) -> list[ast.expr]:
    """Return the arguments that say what a call acts on. Options such as a timeout are left out."""
    if not isinstance(parent, ast.Call) or parent.func is not node:
        return []
    return [*parent.args[:_MAX_ARGUMENTS], *_keywords(parent, *_TARGET_KEYWORDS)]


def _keywords(call: ast.Call, *names: str) -> list[ast.expr]:
    return [keyword.value for keyword in call.keywords[:_MAX_ARGUMENTS] if keyword.arg in names]


def _variables(nodes: Sequence[ast.AST]) -> str:
    pending = list(nodes)
    names = []
    for node in islice(pending, _MAX_ARGUMENTS):
        names.append(getattr(node, "id", "") or getattr(node, "attr", ""))
        pending += islice(ast.iter_child_nodes(node), _MAX_ARGUMENTS)
    return " ".join(filter(None, names))
