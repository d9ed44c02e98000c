"""Times and checks the page of a real update: all the skills of a clone, between two commits."""

import json
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.replay import Upstream, run
from benchmarks.sandbox import Failure
from benchmarks.tools import PROGRAM
from tests.browser import chromium

_ROUNDS = 5
_TARGET = 2  # seconds
_NAME = "upstream/skills"


def report(clone, old, new):
    with tempfile.TemporaryDirectory() as scratch, chromium.launch() as browser:
        sandbox = _updated_project(clone, old, new, Path(scratch))
        file = chromium.SCREENSHOTS / "history.html"
        file.parent.mkdir(parents=True, exist_ok=True)
        start = time.perf_counter()
        file.write_text(run(sandbox, PROGRAM, "diff", "--format", "html"), "utf-8")
        written_in = time.perf_counter() - start
        lines = _count_lines(json.loads(run(sandbox, PROGRAM, "diff", "--json")))
        times = [_time_opening(browser, file) for _ in range(_ROUNDS)]
        links = _check(browser, file, lines)
        print(
            f"{lines:,} changed lines, all on a page of {file.stat().st_size / 1e6:.1f} MB, "
            f"written in {written_in:.1f} s. {links} links from findings lead to their place.\n"
            f"Chromium {browser.version} loads and paints it in {statistics.median(times):.2f} s "
            f"(median of {_ROUNDS}, {min(times):.2f} to {max(times):.2f}); "
            f"the target is {_TARGET} s."
        )


def _updated_project(clone, old, new, scratch):
    upstream = Upstream(_NAME, clone, scratch)
    old, new = (upstream.git("rev-parse", "--verify", name).strip() for name in (old, new))
    sandbox = upstream.sandbox("project")
    upstream.go_to(old)
    run(sandbox, "git", "init", "--quiet")
    run(sandbox, PROGRAM, "add", _NAME, "--all", "--follow")
    run(sandbox, "git", "add", "--all")
    run(sandbox, "git", "commit", "--quiet", "--message", "Add skills")
    upstream.go_to(new)
    run(sandbox, PROGRAM, "update", "--prune")
    return sandbox


def _count_lines(review):
    lines = 0
    for change in review["skills"] + review["unlocked"]:
        lines += sum(file["added"] + file["removed"] for file in change["files"])
    return lines


def _time_opening(browser, file):
    tab = chromium.Tab(browser)
    start = time.perf_counter()
    tab.page.goto(file.as_uri())
    chromium.wait_for_paint(tab.page)
    seconds = time.perf_counter() - start
    tab.context.close()
    return seconds


def _check(browser, file, lines):
    """Return how many links were followed: about 30, from all over the list of decisions."""
    tab = chromium.Tab(browser)
    page = tab.page
    page.goto(file.as_uri())
    chromium.save_screenshots(page, "history")
    shown = page.locator(".file ins, .file del").count()
    if shown != lines:
        raise Failure(f"the page has {shown:,} of {lines:,} changed lines")

    page.evaluate("document.querySelectorAll('#decisions details').forEach(d => d.open = true)")
    links = page.query_selector_all("#decisions a.place")
    links = links[:: len(links) // 30 + 1]
    for link in links:
        if link is links[len(links) // 2]:
            page.click("#unfold")
        link.click()
        page.wait_for_timeout(150)  # the diffs around it may be laid out as they come into view
        if not chromium.is_on_screen(page.query_selector(":target")):
            raise Failure(f"the link to {link.inner_text()} does not show it")
        if link is links[0]:
            chromium.save_screenshots(page, "history-finding")
    if tab.complaints or tab.requests != [file.as_uri()]:
        raise Failure(f"the page complained or made a request: {tab.complaints}, {tab.requests}")
    return len(links)
