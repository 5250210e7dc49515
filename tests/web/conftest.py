import shutil
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=180_000)  # an analysis on a busy machine


@pytest.fixture
def start(tmp_path):
    """Starts a server of the test's own folder."""
    with ExitStack() as stack:

        def started(*options):
            command = [
                sys.executable,
                "-m",
                "causaltext",
                "serve",
                tmp_path / "served",
                "--port",
                "0",
                "--no-browser",
            ]
            process = stack.enter_context(
                subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True)
            )
            stack.callback(process.kill)
            return SimpleNamespace(
                url=process.stdout.readline().split()[-1], process=process, folder=tmp_path / "served"
            )

        yield started


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"])


@pytest.fixture
def page(browser):
    """No script may fail or be blocked, and nothing may be loaded from elsewhere."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(180_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: "//127.0.0.1:" not in request.url and faults.append(request.url))
        yield page
    assert faults == []
