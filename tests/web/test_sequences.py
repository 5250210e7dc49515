"""What follows from one step after another, on the folder alone."""

import shutil

import newsletters
import numpy as np
import pytest
from page_use import csv

import causaltext
from causaltext import InputError
from causaltext.web.folder import questions
from causaltext.web.folder.ab_tests import AbTests
from causaltext.web.folder.by_post import Schedule
from causaltext.web.folder.drafts import drafts_of, save_drafts
from causaltext.web.folder.exports import add_export, adopt_tables, find_tables, fits_run, still_counting
from causaltext.web.folder.proposal import propose
from causaltext.web.folder.publication import Publication
from causaltext.web.folder.state import Choices
from causaltext.web.work.analysis import _last_with_other_exports, analysed, given_up, repeated
from causaltext.web.work.jobs import Order

SENDS = newsletters.sends(np.random.default_rng(0), rows=150).assign(subject=lambda own: own.subject + " é")
SENDS["Open Rate"] = (SENDS.pop("opens") / SENDS.delivered).map("{:.1%}".format)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    (export := (folder := tmp_path_factory.mktemp("made")) / "january.csv").write_bytes(old(SENDS[:50]))
    options = {"encoding": "cp1252", "where": ["delivered > 100"]}
    causaltext.analyze(export, text="subject", outcome="Open Rate", out=folder / "news", **options)
    return folder


@pytest.fixture
def publication(made, tmp_path):
    return Publication(shutil.copytree(made, tmp_path / "served"), "news")


def old(table):
    return csv(table).decode().encode("cp1252")


def test_an_export_fits_only_with_the_runs_columns_and_encoding(publication):
    exports = old(SENDS[50:]), csv(SENDS[50:]), old(SENDS.rename(columns={"Open Rate": "Rate"}))
    fits = [fits_run(publication, add_export(publication, "next.csv", content)) for content in exports]
    assert fits == [True, False, False]


def test_exports_that_add_to_each_other_all_count_and_one_that_is_repeated_does_not(publication):
    names = adopt_tables(publication)
    names += [
        add_export(publication, "next.csv", old(SENDS[rows])) for rows in (slice(50, 100), slice(100, 150))
    ]
    assert still_counting(publication, [*names[:2], "deleted.csv"], names[2]) == names
    later = add_export(publication, "all.csv", old(SENDS[50:]))
    assert still_counting(publication, names, later) == [names[0], later]


def test_a_kept_copy_with_other_rows_is_not_the_runs_table(publication):
    (name,) = adopt_tables(publication)
    (publication.own / "exports" / name).write_bytes(old(SENDS[:40]))
    assert find_tables(publication) == [publication.served / name]
    assert adopt_tables(publication) == ["january-2.csv"]


def test_a_brief_that_was_taken_back_is_not_what_the_next_is_compared_with(publication):
    january, order = publication.run, Order(publication="news", exports=("january.csv",))
    request = january.request.model_copy(update={"files": ("february.csv",)})
    publication.replace_run(january.model_copy(update={"request": request}))
    assert _last_with_other_exports(publication, order).request == request
    publication.bring_back(publication.earlier()[0])
    assert _last_with_other_exports(publication, order) is None


def test_choices_say_what_they_give_up_and_forget_what_was_said_of_a_lost_column(publication):
    choices = Choices(encoding="cp1252", outcome="Unsubscribes", per="", better="lower")
    options = propose([publication.served / "january.csv"], choices).options
    assert options["outcome"] == "Open Rate" and "better" not in options
    assert given_up(publication, options) == ["kept only the rows where delivered > 100"]


def test_a_test_of_clicks_is_not_sized_by_the_rate_of_opens(publication):
    assert AbTests(publication).usual[0] == pytest.approx(0.3, abs=0.02)
    with publication.editing():
        publication.save(counted="clicks")
    assert AbTests(publication).plan() is None


def test_lines_that_differ_in_capitals_are_rivals(publication):
    counts = {"clicks:Go NOW": "90", "clicks:Go now": "30", "shown:Go NOW": "1000", "shown:Go now": "1000"}
    (tests := AbTests(publication)).call(tests.add("", {"lines": "Go NOW\nGo now", **counts}))
    tests = AbTests(publication)
    assert tests.decision(tests.all()[0]).call.startswith("Pick “Go NOW”")


def test_a_result_that_is_no_number_is_named_before_any_analysis(publication):
    (schedule := Schedule(publication)).draw("a pun")
    schedule.enter("1", "many views", seen="")
    with pytest.raises(InputError, match="test by post"):
        repeated(publication)


def test_a_draft_with_a_control_character_is_kept_once(publication):
    save_drafts(publication, "Woks\x07", seen="")
    assert save_drafts(publication, "Woks\x07 sell", seen="Woks\x07") == []
    assert drafts_of(publication) == ["Woks sell"]


def test_a_question_gets_a_name_of_its_own_whatever_was_typed(publication):
    typed = [
        ("", "is funny"),
        ("", "is funny "),
        ("question", "asks"),
        ("a/b: c?", "x y"),
        ("Is funny", "jokes"),
    ]
    names = [questions.add_question(publication, *each) for each in typed]
    assert names == ["is funny", "is funny", "question 2", "a b c", "Is funny 2"]


def test_a_test_log_that_is_gone_is_named_in_the_brief(publication, tmp_path):
    arms, log = {"A": (90, 300), "B": (80, 300)}, tmp_path / "mine.csv"
    causaltext.decide(arms=arms, outcome="opens", log=log, name="One")
    export = publication.folder.parent / "january.csv"
    causaltext.analyze(export, like=publication.folder, tests=log, out=publication.folder)

    def cautions():
        now = Publication(publication.folder.parent, "news")
        return " ".join(analysed(now, repeated(now)).cautions)

    assert "mine.csv" not in cautions()
    log.unlink()
    assert "“mine.csv”, which is gone" in cautions()
