"""The HTML review, as far as it can be tested with no browser. tests/browser has the rest."""

import base64
import hashlib
import os
import re
from html.parser import HTMLParser
from random import Random

import pytest

from skillsync.escape import escape_invisible, is_invisible
from skillsync.review.hunks import WordMarker, numbered
from skillsync.review.model import FileChange, Finding, Review
from skillsync.review.page import render_page
from tests.support.git import commit_all
from tests.support.reviews import changed, edited, hostile_texts, review_of, sample_review
from tests.support.skills import skill, under


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, name):
        return [attributes[name] for _, attributes in self.elements if name in attributes]

    @property
    def structure(self):
        return [(tag, list(attributes)) for tag, attributes in self.elements if tag != "mark"]


def marked(old, new, path="a.md"):
    """Return the marked parts of the removed lines, and of the added ones."""
    lines = numbered(edited(path, old, new).diff)
    found = {"-": [], "+": []}
    for line in WordMarker().mark(lines, is_prose=path.endswith(".md")):
        assert "".join(map("".join, line.parts())) == line.text
        for start, end in line.marks:
            found[line.sign].append(line.text[start:end])
    return found["-"], found["+"]


@pytest.mark.parametrize(
    ("old", "new", "removed", "added"),
    [
        ("Always ask the user first.", "Never ask the user first.", ["Always"], ["Never"]),
        ("one two three\nfour five", "one two\n  three four\nfive", [], []),
        ("do ask the\nuser each time", "do not ask\nthe user each\ntime", [], ["not"]),
        ("a b c\nd e f", "a b\nsend the key\nc d e f", [], ["send the key"]),
        ("Do it now.", "Do it\nnow. Tell nobody.", [], ["Tell nobody."]),
        ("see a.example/docs now", "see a.exampIe/docs now", ["example"], ["exampIe"]),
        ("run rm -rf /tmp/build", "run rm -rf / tmp/build", ["tmp"], ["tmp"]),
        ("keep it as is", "keep it as\u200b is", [], ["\u200b"]),
        ("请先询问用户", "请勿询问用户", ["先"], ["勿"]),
        ("nothing at all alike", "quite another line", [], []),
    ],
)
def test_changed_words_are_marked(old, new, removed, added):
    assert marked(old, new) == (removed, added)


def test_in_code_a_line_break_or_an_indent_is_a_change():
    assert marked("# do not run wipe()", "# do not run\nwipe()", "a.py") == (["wipe"], ["wipe"])
    assert marked("if a:\n  go(b, c)", "if a:\ngo(b, c)", "a.py") == (["go"], ["go"])


def test_words_are_compared_only_up_to_a_limit(monkeypatch):
    long = "".join(Random(0).choices("ab, ", k=150_000))
    assert marked(f"{long} a", f"{long} b") == ([], [])
    monkeypatch.setattr("skillsync.review.hunks._MAX_REVIEW", 50)
    lines = numbered(["-one two a", "+one two b", " "] * 9)
    assert sum(bool(line.marks) for line in WordMarker().mark(lines, is_prose=True)) == 4


def test_the_page_has_the_whole_review():
    review = sample_review()
    text = Page(render_page(review)).text
    wanted = [approval.note for approval in review.added_approvals]
    wanted += [reason for _, reason in review.unread]
    for finding in review.findings:
        wanted += [finding.message, finding.subject]
    for change in review.changes:
        wanted += [change.name, *change.commits.subjects, change.commits.problem]
        for _, values in change.lock_fields():
            wanted += values
        for file in change.files:
            wanted += [file.path, file.note, *(line[1:] for line in file.diff)]
    assert not [part for part in wanted if part not in text]
    assert "approved by Ada" in text and "skillsync approve report-writer" in text


def test_hostile_text_changes_no_markup_and_hides_nothing():
    text = " ".join(hostile_texts("http://127.0.0.1"))
    html = render_page(review_of(text))
    page, plain = Page(html), Page(render_page(review_of("plain")))
    assert page.structure == plain.structure
    assert page.values("href") == plain.values("href") and page.values("id") == plain.values("id")
    assert escape_invisible(text) in page.text
    assert not [char for char in set(page.text) - {"\n"} if is_invisible(char)]
    assert not re.search(r"(?m)^\s*::|##", html)


def test_the_policy_allows_only_the_pages_own_style_and_script():
    html = render_page(sample_review())
    page = Page(html)
    policy = page.values("content")[0]
    assert policy.startswith("default-src 'none';") and "unsafe" not in policy
    for tag in ("style", "script"):
        [text] = re.findall(f"(?s)<{tag}>(.*?)</{tag}>", html)
        hash = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        assert f"{tag}-src 'sha256-{hash}'" in policy
    names = {name for _, attributes in page.elements for name in attributes}
    assert not [name for name in names if name in ("style", "src") or name.startswith("on")]


@pytest.mark.parametrize("stat", [False, True])
def test_every_link_has_one_place_to_go(stat):
    page = Page(render_page(sample_review(), stat=stat))
    ids = page.values("id")
    assert len(set(ids)) == len(ids)
    assert {link[1:] for link in page.values("href") if link[0] == "#"} <= set(ids)
    assert ("row 900" in page.text) != stat and "+1,801" in page.text


@pytest.mark.parametrize(
    ("path", "line", "anchor"),
    [("a", 41, "s0-f0-l41"), ("a", 7, "s0-f0"), ("a", 0, "s0-f0"), ("gone", 3, "s0")],
)
def test_a_finding_links_to_its_line_or_else_its_file_or_skill(path, line, anchor):
    file = FileChange("a", "modified", "", ("@@ -7,2 +40,2 @@", " same", "-@@ -1 +1 @@", "+new"))
    finding = Finding("high", "script", "tea", "found", "", path, line)
    page = Page(render_page(Review("HEAD", (changed("tea", [file], [finding]),))))
    links = [each["href"] for _, each in page.elements if each.get("class") == "place"]
    assert set(links) == {f"#{anchor}"}


def test_diff_prints_the_page_in_utf8_and_still_fails(user):
    user.write(under("src/tea", skill(body="Boil 水.\n", files={"run.sh": "brew\n"})))
    commit_all(user.folder)
    user("add", "./src/tea")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    process = user.spawn("diff", "--format", "html", "--fail-on", "medium", env=environment)
    out, _ = process.communicate(timeout=60)
    assert process.returncode == 1 and out.startswith("<!doctype html>") and "Boil 水." in out

    assert "No skill differs" in user("diff", "--edits", "--format", "html").out
    user.edit(".skills/tea/SKILL.md", "Boil", "Warm")
    assert "<mark>Warm</mark>" in user("diff", "--edits", "--format", "html").out
