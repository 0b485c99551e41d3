"""Opening our pages in the system's Chromium, which is never downloaded.

Import the `chromium` fixture into a test module, then `with open_page(chromium, path) as page`.
To test Back, open it with `served=True`, leave with `leave(page)` and return with `go_back(page)`.
"""

import os
import re
import shutil
import threading
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest
from playwright.sync_api import sync_playwright

DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 360, "height": 740}


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("PEDIABENCH_TEST_CHROMIUM") or next(
        filter(None, map(shutil.which, names)), None
    )


# Not for the session: while Playwright runs, its event loop stops other tests from starting theirs.
@pytest.fixture(scope="module")
def chromium():
    if not (executable := find_chromium()):
        pytest.skip("install Chromium, or set PEDIABENCH_TEST_CHROMIUM to its path")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=executable, ignore_default_args=["--disable-back-forward-cache"]
        )
        yield browser
        browser.close()


class _Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def _serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Files, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def open_page(browser, path, viewport=DESKTOP, *, served=False, **options):
    """Fails on a console error, a script error, a dialog or any request beyond local files.

    `served` opens it from a server on this computer, since the back/forward cache keeps no file.
    `options` are Playwright's for a context, such as locale="zh-CN" or color_scheme="dark".
    """
    faults = []

    def refuse(route):
        faults.append(f"request: {route.request.url}")
        route.abort()

    def note_dialog(dialog):
        faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    with ExitStack() as stack:
        home = stack.enter_context(_serving(path.parent)) if served else "file:"
        context = browser.new_context(viewport=viewport, **({"locale": "en-GB"} | options))
        stack.callback(context.close)
        context.route(lambda url: not url.startswith((home, "data:")), refuse)
        if served:
            context.add_init_script("addEventListener('pageshow', (e) => cached = e.persisted)")
        page = context.new_page()
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", note_dialog)
        page.goto(home + quote(path.name) if served else path.resolve().as_uri())
        yield page
    assert not faults, faults


def leave(page):
    """Go to the same page under another address, so that it is loaded afresh."""
    page.goto(f"{re.split('[?#]', page.url)[0]}?elsewhere")


def go_back(page):
    """Press Back, and fail unless the page comes from the back/forward cache."""
    page.go_back(wait_until="commit")  # a page from the cache fires no load event
    assert page.evaluate("window.cached"), "the page was loaded again"


_SHOWN_TEXT = """(skipped) => {
  const texts = [document.title];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    if (!walker.currentNode.parentElement.closest(skipped)) texts.push(walker.currentNode.data);
  }
  for (const name of ["title", "placeholder", "aria-label", "alt"]) {
    for (const element of document.querySelectorAll(`[${name}]`)) {
      if (!element.closest(skipped)) texts.push(element.getAttribute(name));
    }
  }
  return texts;
}"""


def english_phrases(page, skip=None, words=3):
    """Each run of `words` or more English words on a Chinese page, in its closed parts too.

    `skip` is a selector of what is not ours to translate, such as a model's replies.
    """
    assert page.get_attribute("html", "lang") == "zh-CN"
    texts = page.evaluate(_SHOWN_TEXT, ", ".join(filter(None, ("script, code, .en", skip))))
    phrase = re.compile(rf"[A-Za-z']+(?:[,:;]?\s+[A-Za-z']+){{{words - 1},}}")
    found = (match for text in texts for match in phrase.findall(text))
    return sorted({match for match in found if re.search(r"\b[a-z]{2}", match)})  # not "ToF MC PA"


def sideways_overflow(page):
    """How many pixels wider than its window the page is."""
    return page.evaluate(
        "document.documentElement.scrollWidth - document.documentElement.clientWidth"
    )


def cut_choices(page):
    """The choices that are too wide for their list."""
    return page.evaluate(
        """() => [...document.querySelectorAll("select")].flatMap((list) => {
          const pen = document.createElement("canvas").getContext("2d");
          const style = getComputedStyle(list);
          pen.font = `${style.fontSize} ${style.fontFamily}`;
          const room = list.clientWidth - 2 * parseFloat(style.paddingLeft) - 16; // its arrow
          const texts = [...list.options].map((option) => option.text);
          return texts.filter((text) => pen.measureText(text).width > room);
        })"""
    )
