import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from page_use import Server
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=int(os.environ.get("T", 120_000)))  # an analysis on a busy machine


@pytest.fixture
def start(tmp_path):
    """Starts a server of the test's own folder."""
    with ExitStack() as stack:

        def started(*options, **variables):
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
                subprocess.Popen(
                    [*command, *options], stdout=subprocess.PIPE, text=True, env=os.environ | variables
                )
            )
            stack.callback(process.kill)
            return Server(process.stdout.readline().split()[-1], process, tmp_path / "served")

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
        page.set_default_timeout(int(os.environ.get("T", 120_000)))
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: "//127.0.0.1:" not in request.url and faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert faults == []


@pytest.fixture
def past(start, saved_run):
    """A server whose folder has a run from the command line."""
    server = start()
    shutil.copytree(saved_run, server.folder / "past")
    return server
