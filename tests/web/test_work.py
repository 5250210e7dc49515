import subprocess
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from hub_mock import serving_models
from page_use import button, csv, headlines, settled
from playwright.sync_api import expect

from causaltext.web.work import jobs
from causaltext.web.work.jobs import MOST_RUNNING


@pytest.fixture
def hub(tmp_path):
    """A model hub on loopback that has nothing, or never answers. With its variables, nothing is cached."""
    with serving_models() as mock:
        mock.variables = {
            "HF_ENDPOINT": mock.address,
            **dict.fromkeys(("HF_HOME", "HF_HUB_CACHE"), str(tmp_path / "models")),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
        }
        yield mock


def test_a_first_download_that_fails_is_named_and_can_be_done_without(start, page, hub):
    server = start(**hub.variables)
    server.upload("news.csv", csv(headlines(120)))
    server.post("news", "/analyse")
    page.goto(server.at("news"))
    expect(page.get_by_role("alert")).to_contain_text("Check the connection")
    settled(page)
    button(page, "Check the choices and try again").click()
    page.get_by_label("Read for meaning").uncheck()
    button(page, "Analyse").click()
    expect(page.get_by_text("Next step.")).to_be_visible()


def test_a_first_download_that_hangs_can_be_cancelled_and_saves_nothing(start, page, hub):
    hub.hangs, server = True, start(**hub.variables)
    server.upload("news.csv", csv(headlines(120)))
    server.post("news", "/analyse")
    assert hub.asked.wait(120)
    page.goto(server.at("news"))
    button(page, "Cancel").click()
    expect(page.get_by_text("Cancelled. No analysis was saved")).to_be_visible()
    kept = sorted(path.name for path in (server.folder / "news").rglob("*") if path.is_file())
    assert kept == ["news.csv", "publication.json"]


def test_simultaneous_requests_start_no_more_work_than_the_limit(start, hub):
    hub.hangs, server, names = True, start(**hub.variables), ["a", "b", "c", "d"]
    for name in names:
        server.upload(f"{name}.csv", csv(headlines(120)))
        server.get(name, "/choices")
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda name: server.post(name, "/analyse"), names * 2))
    assert sum(answer.status == 200 for answer in answers) == MOST_RUNNING
    assert all("running already" in answer.text for answer in answers if answer.status != 200)
    assert sum("data-running" in server.get(name, "/work/analysis").text for name in names) == MOST_RUNNING
    for name in names:
        server.post(name, "/delete")
    assert not any(path.is_file() for path in server.folder.rglob("*"))


def test_on_windows_a_job_gets_a_process_group_of_its_own(monkeypatch, tmp_path):
    flags = {"CREATE_NEW_PROCESS_GROUP": 0x200, "CREATE_NO_WINDOW": 0x8000000}
    monkeypatch.setattr(jobs, "sys", SimpleNamespace(platform="win32", executable="python"))
    monkeypatch.setattr(
        jobs,
        "subprocess",
        SimpleNamespace(**vars(subprocess) | flags | {"Popen": lambda _, **options: options}),
    )
    options = jobs.Jobs(tmp_path, tmp_path)._new_worker()
    assert options["creationflags"] == 0x8000200 and "process_group" not in options
