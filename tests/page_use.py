"""Using the page as its script or a person would."""

import json
import re
import time
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from subprocess import Popen
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import themed
from playwright.sync_api import expect

from causaltext.web.folder.publication import short_id

MARKUP = "<img src=x onerror=alert(1)> debt"
JARGON = re.compile(
    r"(?<![\w-])--[a-z]|`|\bspec\b|\bcommand\b|causaltext (?:analyze|plan|decide|rank|write|score)"
)


@dataclass
class Server:
    url: str
    process: Popen
    folder: Path

    @property
    def port(self):
        return urlsplit(self.url).port

    def at(self, publication, path=""):
        return f"{self.url}publications/{short_id(publication)}{path}"

    def ask(self, method, path, body=None, **headers):
        address = urlsplit(self.url)
        connection = HTTPConnection(address.netloc)
        usual = {"Origin": f"http://{address.netloc}", "Content_Type": "application/json"}
        given = {name.replace("_", "-"): value for name, value in (usual | headers).items() if value}
        connection.request(method, path if path.startswith("/") else address.path + path, body, given)
        with connection.getresponse() as answer:
            content = answer.read()
        text = content.decode(errors="replace")
        return SimpleNamespace(status=answer.status, content=content, text=text, headers=answer.headers)

    def get(self, publication, path=""):
        return self.ask("GET", urlsplit(self.at(publication, path)).path)

    def post(self, publication, path, /, **fields):
        return self.ask("POST", urlsplit(self.at(publication, path)).path, json.dumps(fields))

    def upload(self, name, content, publication=None):
        path = f"publications/{short_id(publication)}/exports" if publication else "publications"
        return self.ask("PUT", f"{path}?name={name}", content)

    def ended(self, publication, kind="analysis"):
        """What the page shows of the job, once it no longer runs."""
        for _ in range(1500):
            if "data-running" not in (shown := self.get(publication, f"/work/{kind}").text):
                return shown.strip()
            time.sleep(0.2)
        raise TimeoutError


def headlines(rows=240):
    table = themed.headlines(rows)[0].assign(recipients=np.random.default_rng(0).integers(900, 1100, rows))
    table.loc[0, "text"] = MARKUP
    return table


def csv(table):
    return table.to_csv(index=False).encode()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).click()


def add(page, name, content):
    page.get_by_label("Choose a file").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content}
    )


def settled(page):
    """Waits until all is saved and shown. No screen may then name a flag, or be too wide for a phone."""
    page.wait_for_load_state()
    page.wait_for_function("() => ![...unsaved.keys()].some((field) => !field.message)")
    expect(page.locator("[data-stale], .waiting, [data-running]")).to_have_count(0)
    assert not JARGON.search(page.locator("main").text_content())
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def work(page, name):
    """Presses a button that starts a job, and waits for its end."""
    button(page, name).click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    settled(page)
