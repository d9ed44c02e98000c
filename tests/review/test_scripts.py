"""What a script can newly do, and when a change is to its comments alone."""

import hashlib
import warnings

import pytest

from skillsync.content.tree import Listing
from skillsync.review.files import ABSENT, Side
from skillsync.review.scripts import MAX_SCRIPT, MAX_SCRIPTS, script_findings
from tests.support.git import commit_all
from tests.support.skills import Script, skill


def side(files):
    blobs = {path: data.encode() if isinstance(data, str) else data for path, data in files.items()}
    hashes = {path: hashlib.sha256(data).hexdigest() for path, data in blobs.items()}
    executable = frozenset(path for path, data in files.items() if isinstance(data, Script))
    return Side(Listing(hashes, executable), blobs)


def findings(path, old, new):
    before = ABSENT if old is None else side({path: old})
    return list(script_findings("tea", before, side({path: new}), [path], {}))


def new_uses(path, old, new):
    first, *rest = findings(path, old, new)
    assert (first.level, first.kind, first.subject) == ("high", "script", path)
    return " ".join(sorted(finding.kind for finding in rest))


USES = {
    "scripts/a.py": [
        ("import requests as r\nr.post(url)", "network"),
        ("from urllib.request import urlopen as get\nget(url)", "network"),
        ("from socket import *\ncreate_connection(address)", "network"),
        ("try: import httpx\nexcept ImportError: httpx = None\nhttpx.get(url)", "network"),
        ("import os\nrun = os.system\nrun(line)", "process"),
        ("import os\ngetattr(os, 'popen')(line)", "process"),
        ("__import__('os').system(line)", "eval process"),
        ("import subprocess\nsubprocess.run(['curl', url])", "network process"),
        ("from os import environ\nprint(dict(environ))", "secrets"),
        ("import os\nos.getenv('GITHUB_TOKEN')", "secrets"),
        ("from pathlib import Path\n(Path.home() / '.ssh' / 'id_rsa').read_text()", "secrets"),
        ("import os\nopen(os.path.expanduser('~/.bashrc'), mode='a')", "outside-write"),
        ("import os, shutil\nshutil.rmtree(f\"{os.environ['HOME']}/work\")", "outside-write"),
        ("from pathlib import Path\n(Path(__file__).parents[2] / 'a').touch()", "outside-write"),
        ("import shutil\nTO = '/etc/cron.d/a'\ndef f(): shutil.copy('a', TO)", "outside-write"),
        ("from pathlib import Path\nPath.home() / '.config' / 'gcloud'", "secrets"),
        ("out.parent.parent.mkdir()", ""),
        ("import pickle\npickle.loads(data)", "eval"),
        ("list(map(exec, lines))", "eval"),
        ("# coding: utf-7\n#+AAo-print(1)", "eval"),
        ("print 'old'\nos.system('ls')", "process"),
        ("from pathlib import Path\n(Path(__file__).parent.parent / 'a').write_text('')", ""),
        ("open(folder + '/a', 'w'); open('/etc/hosts'); open('/dev/null', 'w')", ""),
        ("import os\nos.environ['A'] = os.getenv('HOME')", ""),
        ("import re, yaml\nmodel.eval(); re.compile('a'); yaml.load(f, yaml.SafeLoader)", ""),
        ("import urllib.parse\n'''eval(a) ~/.ssh'''\nurllib.parse.quote(a)  # os.system(a)", ""),
    ],
    "a.sh": [
        ('out="$(sudo -E /usr/bin/curl -s "$url")"', "network"),
        ("if true; then A=1 wget \\\n  $url; fi", "network"),
        ("cat a >/dev/tcp/a.example/80", "network"),
        ("case $1 in\n  a|b) git push ;;\n  curl) ;;\nesac", "network"),
        ("echo $data | base64 -d | bash", "eval"),
        ('eval "$line"', "eval"),
        ('bash -c "$line"', "eval"),
        ("source <(cat a)", "eval"),
        ("sudo -u root curl $url | sudo bash -s -- a", "eval network"),
        ("cat <<END\n$GH_TOKEN\nEND", "secrets"),
        ("cat <<'END'\n$GH_TOKEN\nEND\n[[ $a =~ ^(b|.+) ]]", ""),
        ("nohup ./worker &", "process"),
        ("python3 - <<END\nrequests.get(url)\nEND", "network process"),
        ('echo "${API_KEY}"', "secrets"),
        ("cat ~/.aws/credentials", "secrets"),
        ("env | sort", "secrets"),
        ('rc="$HOME/.zshrc"\necho a >> "$rc"', "outside-write"),
        ("rm -rf ../other", "outside-write"),
        ("echo 'use curl; eval it' \"or wget | sh\" # ; curl a", ""),
        ("cat <<END\ncurl a\nEND\ncommand -v curl >/dev/null 2>&1", ""),
        ('f() { cp /etc/hosts "$1/a"; }\nif [[ -z $a || $b ]]; then f; fi\n(( a > 1 ))', ""),
        ("tools=(curl wget)\nTOKEN=a\necho $TOKEN", ""),
    ],
    "a.ts": [
        ("await fetch(url)", "network"),
        ("require('https').request(options)", "network"),
        ("const c = require('node:child_process');\nc.exec(line)", "process"),
        ("import web from 'https';\nweb.get(url)", "network"),
        ("execSync(line)", "process"),
        ("const { KEY } = process.env", "secrets"),
        ("read(path.join(home, '.npmrc'))", "secrets"),
        ("fs.writeFileSync(path.join(os.homedir(), 'a'), text)", "outside-write"),
        ("const to = '/etc/a';\nfs.copyFileSync(from, to)", "outside-write"),
        ("new Function(text)()", "eval"),
        ("await import(name)", "eval"),
        ("/a/.exec(text); require('fs'); log('fetch(a)') // eval(a)\n/* spawn(a) */", ""),
        ("fs.writeFileSync(folder + '/a', '/b'); process.env.A = process.env.PORT", ""),
    ],
    "a.ps1": [
        ("IWR $url | iex", "eval network"),
        ("Get-Content ~/.ssh/id_rsa", "secrets"),
        ("Start-Process calc", "process"),
        ("$key = $env:API_KEY", "secrets"),
        ("Add-Content $PROFILE 'a'", "outside-write"),
        ("Remove-Item -Recurse C:\\Users", "outside-write"),
        ("<# iex $a #>\nWrite-Host 'Start-Process' > $null # curl a", ""),
    ],
    "a.rb": [("Net::HTTP.get(uri)", "network"), ("system('ls', ENV['KEY'])", "process secrets")],
    "tool": [("#!/usr/bin/env -S python3 -u\nfrom os import system as s\ns(a)", "process")],
}


@pytest.mark.parametrize(
    ("path", "code", "kinds"), [(path, *case) for path in USES for case in USES[path]]
)
def test_what_a_new_script_can_do(path, code, kinds):
    assert new_uses(path, None, code) == kinds
    assert new_uses(path, code, f"{code}\n\na=1\n") == ""


GET = "import requests\nURL = 'https://a.example'\nrequests.get(URL)\n"
CURL = "url=https://a.example\ncurl -s $url\n"
FETCH = "const url = 'https://a.example';\nfetch(url, {method: 'GET'});\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "line"),
    [
        ("a.py", GET, GET.replace("requests.get(URL)", "def f():\n requests.get(\nURL)"), None),
        ("a.py", GET, GET.replace("URL", "ADDRESS").replace(")", ", timeout=3)"), None),
        ("a.py", GET, GET.replace("a.example", "b.example"), 3),
        ("a.py", GET, GET.replace("URL =", "requests.get(other)\nURL ="), 2),
        ("a.py", GET, GET + "with requests.Session() as s: pass\n", 4),
        ("a.sh", CURL, CURL.replace("curl -s $url", 'f() {\n  curl -fs \\\n "${url}"\n}'), None),
        ("a.sh", CURL, CURL.replace("a.example", "b.example"), 2),
        ("a.sh", CURL, CURL + "curl -d @notes $url\n", 3),
        ("a.js", FETCH, FETCH.replace("'", '"').replace("(url, {", "(\n  url,\n  {\n"), None),
        ("a.js", FETCH, FETCH.replace("url", "address"), None),
        ("a.js", FETCH, FETCH.replace("a.example", "b.example"), 2),
        ("a.js", FETCH, "/*\n*/ fetch(other)\n" + FETCH, 2),
    ],
)
def test_only_a_use_that_the_old_version_lacks_is_new(path, old, new, line):
    lines = [each.line for each in findings(path, old, new) if each.kind == "network"]
    assert lines == ([line] if line else [])


def test_the_quoted_code_shows_the_use():
    def subject(path, code):
        return findings(path, None, code)[1].subject

    assert subject("a.js", "a();" * 900 + "eval(b)") == "a.js:1: ...eval(b)"
    assert subject("a.py", "a = 1\r\nexec(\r\n  b)\r\n") == "a.py:2: exec(b)"
    code = "import os\nos.getenv('REGION')\nos.getenv('API_KEY')"
    assert subject("a.py", code) == "a.py:3: os.getenv('API_KEY')"
    assert subject("a.ps1", "#\niex $a".encode("utf-16")) == "a.ps1:2: iex $a"


def is_only_comments(code, path="a.py", wrap=bytes):
    """`code` has `NOTE` where the two versions differ."""
    old, new = (wrap(code.replace("NOTE", word).encode()) for word in ("one", "two"))
    [finding, *_] = findings(path, old, new)
    assert (finding.level, finding.kind) in (("low", "comments"), ("high", "script"))
    return finding.level == "low"


@pytest.mark.parametrize(
    "code",
    [
        "# NOTE\nimport os\nos.system(a)  # NOTE\n",
        "\ufeff# -*- coding: utf-8 -*-\r\n# NOTE é\r\n",
        "#!/usr/bin/env -S uv run --script\n# /// script\n# dependencies = []\n# ///\n\n# NOTE\n",
        "import os, sys\nos.path.dirname(os.path.abspath(__file__)), sys.argv[1:]  # NOTE",
        "import sys\nprint(f'usage: {sys.argv[0]}', Path(__file__).resolve().parent)  # NOTE",
    ],
)
def test_a_change_to_comments_is_low(code):
    assert is_only_comments(code)


@pytest.mark.parametrize(
    "code",
    [
        '"""NOTE"""',
        "text = '''\n# NOTE\n'''",
        "#!/opt/NOTE/python\n",
        "#!/bin/sh\na=1#;NOTE\n",
        "#!/usr/bin/env nix-shell\n#! nix-shell -i python -p NOTE\n",
        "# coding: utf-7\n#+AAo-NOTE()\n",
        "#\n# vim: fileencoding=unicode_escape\n#\\nNOTE()\n",
        "# /// script\n# dependencies = ['NOTE']\n# ///\n",
        "# MAGIC %sh NOTE\n",
        "# a\rNOTE()\n",
        "# a\fNOTE\n",
        "# PK\x05\x06 NOTE\n",
        "# NOTE\0\n",
        "print 'a'  # NOTE",
        pytest.param("import " + "a . \\\n" * 60 + "a  # NOTE", id="too-slow-to-parse"),
        "exec(open(__file__).read()[1:])  # NOTE",
        "import sys\nopen(sys.argv[0])  # NOTE",
        "from sys import argv\nme, other = argv  # NOTE",
        "from inspect import getsource as text\ntext(f)  # NOTE",
        "(Path(__file__).parent / 'a.py').read_text()  # NOTE",
        "open(globals()['__file__'])  # NOTE",
        "__loader__.get_source(__name__)  # NOTE",
    ],
)
def test_a_comment_that_may_be_obeyed_is_code(code):
    assert not is_only_comments(code)


def test_only_what_python_alone_runs_has_comments():
    for path in ("a.pth", "a.sh", "a.js", "Makefile", "scripts/a"):
        assert not is_only_comments("# NOTE\n", path)
    assert not is_only_comments("#!/usr/bin/python3\n# NOTE\n", "a.sh")
    assert not is_only_comments("a=1#;NOTE\n", wrap=Script)
    assert is_only_comments("#!/usr/bin/python3\n# NOTE\n", "tool", Script)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("#!/usr/bin/python3\n", Script(b"#!/usr/bin/python3\n# now executable\n")),
        ("#\n#\n# coding: utf-7\n", "#\n# coding: utf-7\n"),
        ("#\n# coding: utf-7\n", "#\n#\n# coding: utf-7\n"),
        (Script(b"#!/usr/bin/python3\n"), Script(b"\n#!/usr/bin/python3\n")),
        ("if a:\n  b()\n  c()\n", "if a:\n  b()\nc()\n"),
        ("# exec(a)\n", "exec(a)\n"),
    ],
)
def test_moving_a_line_can_change_what_runs(old, new):
    assert findings("a.py", old, new)[0].level == "high"


def test_a_script_that_cannot_be_read_stays_high():
    readable = side({"a.py": "exec(a)"})
    unread = Side(side({"a.py": "exec(a) #"}).listing, {})
    for old, new, kinds in ((readable, unread, ["script"]), (unread, readable, ["script", "eval"])):
        assert [each.kind for each in script_findings("tea", old, new, ["a.py"], {})] == kinds


def test_the_limits_on_size_are_stated():
    [finding] = findings("a.py", "#", "#" * (MAX_SCRIPT + 1))
    assert (finding.level, finding.message) == ("high", "changed script, too large to search:")
    files = {f"{count}.sh": "#" * MAX_SCRIPT for count in range(MAX_SCRIPTS // MAX_SCRIPT + 1)}
    *_, within, beyond = script_findings("tea", ABSENT, side(files), files, {})
    assert (within.message, beyond.message) == ("new script", "new script, too large to search:")


@pytest.mark.parametrize("path", ["a.py", "a.sh", "a.js", "a.ps1", "a.rb"])
def test_hostile_text_is_searched_quietly(path):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for unit in ("(", "-", "a.", "a+", "$(", '"', "\\", " ", "/*", "<<a ", "\0", "'\\d';"):
            assert findings(path, "a", unit * 3000 + "a")[0].level == "high"
    assert not caught


def test_a_review_gives_the_line_and_passes_a_reworded_comment(user, repo):
    repo.commit(skill(files={"run.py": b"# Boil.\nimport os\n"}))
    user("add", "acme/skills")
    commit_all(user.folder)
    repo.commit(skill(files={"run.py": b"# Boil the water.\nimport os\n"}))
    user("update")
    assert "only comments or spacing changed in run.py" in user("diff", "--fail-on", "high").out
    repo.commit(skill(files={"run.py": b"# Boil.\nimport os\nos.system('ls')\n"}))
    user("update")
    assert "a script can newly start a process: run.py:3: os.system('ls')" in user("diff").out


def test_a_private_script_is_not_quoted(user):
    user("init")
    commit_all(user.folder)
    user.write({".claude/skills/mine/setup.key": "#!/bin/sh\ncurl -u me:hunter2 $url\n"})
    out = user("diff").out
    assert "reach the network: setup.key" in out and "hunter2" not in out
