import asyncio
import shutil
from urllib.parse import quote, urlsplit

import psutil
import pytest

from causaltext.web.guard import MOST_UPLOADED, Guard


@pytest.fixture
def site(start):
    return start()


def test_only_the_page_itself_with_the_token_is_answered(site):
    (listening,) = (
        each for each in psutil.Process(site.process.pid).net_connections() if each.status == "LISTEN"
    )
    assert listening.laddr.ip == "127.0.0.1"
    own = site.ask("GET", "", Origin=None)
    assert own.status == 200 and "default-src 'none'" in own.headers["Content-Security-Policy"]
    refused = [
        site.ask("GET", "/"),
        site.ask("GET", f"/{'a' * 32}/static/page.js"),
        site.ask("GET", "", Host=f"other.example:{site.port}"),
        site.ask("GET", "", Origin="http://other.example"),
        site.ask("POST", "demo", Origin="http://127.0.0.1:1"),
        site.ask("POST", "demo", Origin=None),
    ]
    assert {each.status for each in refused} == {403}
    assert not any(urlsplit(site.url).path in each.text for each in refused)
    assert not any(each.is_file() for each in site.folder.rglob("*"))


def test_an_upload_is_limited_and_stays_in_the_folder(site, tmp_path):
    assert site.ask("PUT", "publications?name=a.csv", Content_Length=str(MOST_UPLOADED + 1)).status == 413
    assert site.ask("PUT", "publications?name=a.csv", Transfer_Encoding="chunked").status == 413
    for name in (
        "../../../../out.csv",
        str(tmp_path / "out.csv"),
        "..\\out.csv",
        "...csv",
        "-x\0.csv",
        "a" * 999 + ".csv",
    ):
        assert site.ask("PUT", f"publications?name={quote(name)}", b"a,b\n1,2\n").status == 200
    stored = [each for each in tmp_path.rglob("*") if each.is_file() and each.name != "publication.json"]
    assert len(stored) == 6 and {each.parents[3] for each in stored} == {site.folder}
    for path in ("publications/..", "publications/*", "publications/..%2F..", "static/..%2Fguard.py"):
        assert site.ask("GET", path).status in (400, 404)


def test_a_request_cannot_name_a_model_and_a_link_out_of_the_folder_is_no_run(site, saved_run):
    (site.folder / "linked").symlink_to(saved_run)
    assert "linked" not in site.ask("GET", "").text
    shutil.copytree(saved_run, site.folder / "past")
    site.post("past", "/drafts", name="story", value="A wok.")
    assert site.post("past", "/drafts/suggest", endpoint=site.url).status == 400
    assert not (site.folder / ".causaltext" / "work").exists()
    assert "attachment" in site.get("past", "/download/report.html").headers["Content-Disposition"]


def test_the_browsers_first_address_works_once():
    guard, sent = Guard(None, 1, "/token"), []
    scope = {
        "type": "http",
        "method": "GET",
        "path": guard.single_use,
        "headers": [(b"host", b"localhost:1")],
    }

    async def send(message):
        sent.append(message.get("status"))

    for _ in range(2):
        asyncio.run(guard(scope, None, send))
    assert list(filter(None, sent)) == [307, 403]


def test_a_port_in_use_is_refused_by_name(site, cli, tmp_path):
    shown = cli("serve", tmp_path, "--port", site.port, "--no-browser")
    assert shown.status == 2 and "Choose another --port" in shown.err
