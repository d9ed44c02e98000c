"""The system's Chromium, which can look up no host, and a tab that records what a page does."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from benchmarks.sandbox import Failure
from tests.support.skills import ROOT

SCREENSHOTS = ROOT / "build/browser"

_IS_UNCOVERED = """element => {
    const box = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(box.left + 20, box.top + 8));
}"""


def find():
    for name in ("chromium", "chromium-browser", "google-chrome"):
        if path := shutil.which(name):
            return path
    raise Failure("`chromium` is not on PATH\nhint: on Debian, run `apt-get install chromium`")


@contextmanager
def launch():
    with sync_playwright() as playwright:
        no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=find(), args=[no_hosts])


class Tab:
    def __init__(self, browser, width=1280, height=900, **settings):
        self.context = browser.new_context(viewport={"width": width, "height": height}, **settings)
        self.context.set_default_timeout(20_000)
        self.page = self.context.new_page()
        self.requests = []
        self.complaints = []  # Chromium reports each violation of the policy on its console
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))


def wait_for_paint(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")


def is_on_screen(locator):
    """Whether its start is in the window, with nothing over it."""
    return locator.evaluate(_IS_UNCOVERED)


def save_screenshots(page, name, **settings):
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=SCREENSHOTS / f"{name}-{scheme}.png", **settings)
