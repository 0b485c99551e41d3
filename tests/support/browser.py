"""Opening our pages in the system's Chromium, which is never downloaded.

Import the `chromium` fixture into a test module, then `with open_page(chromium, path) as page`.
"""

import os
import shutil
from contextlib import contextmanager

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
        browser = playwright.chromium.launch(executable_path=executable)
        yield browser
        browser.close()


@contextmanager
def open_page(browser, path, viewport=DESKTOP, **options):
    """Fails on a console error, a script error, a dialog or any request beyond local files.

    `options` are Playwright's for a context, such as locale="zh-CN" or color_scheme="dark".
    """
    faults = []

    def refuse(route):
        faults.append(f"request: {route.request.url}")
        route.abort()

    def note_dialog(dialog):
        faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    context = browser.new_context(viewport=viewport, **({"locale": "en-GB"} | options))
    try:
        context.route(lambda url: not url.startswith(("file:", "data:")), refuse)
        page = context.new_page()
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", note_dialog)
        page.goto(path.resolve().as_uri())
        yield page
    finally:
        context.close()
    assert not faults, faults


def sideways_overflow(page):
    """How many pixels wider than its window the page is."""
    return page.evaluate(
        "document.documentElement.scrollWidth - document.documentElement.clientWidth"
    )
