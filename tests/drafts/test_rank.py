import json
import random
import subprocess
import sys

import pandas as pd
import pytest
import themed

import causaltext
from causaltext import InputError, Spec, rank, score
from causaltext.drafts.reading import Reader
from causaltext.experiments.experience import Experience
from causaltext.run.opening import open_run
from causaltext.spec import implausibilities, read_texts

REAL, CALM = "A terrifying report on debt and taxes", "A weekly report on soup and rice"
HEAP = "terrifying debt taxes scary loans alarming banks mortgages"
STUFFED = f"{REAL} scary loans alarming banks chilling mortgages"


def refused(spec, texts):
    return sum(map(bool, implausibilities(spec, read_texts(spec, texts)))) / len(texts)


def shuffled(texts):
    draw = random.Random(0)
    return [" ".join(draw.sample(text.split(), len(text.split()))) for text in texts]


def with_accuracy(run, **figures):
    pairs = run.forecasting.all_pairs.model_copy(update=figures)
    return run.model_copy(update={"forecasting": run.forecasting.model_copy(update={"all_pairs": pairs})})


def test_shuffled_texts_are_refused_and_unseen_real_ones_are_not(meaning_run):
    spec, texts = Spec.load(meaning_run), list(themed.headlines(300, seed=5)[0].text)
    assert refused(spec, texts) <= 0.02 and refused(spec, shuffled(texts)) >= 0.9
    assert refused(spec, [text.lower() for text in texts]) <= 0.02


def test_300_real_titles_are_enough_to_tell_a_shuffle(data):
    table = pd.read_parquet(data / "stackexchange_travel.parquet").sample(1300, random_state=0)
    spec = causaltext.analyze(table[:300], text="title", outcome="views", features="question").spec
    texts = [title for title in table.title[300:] if len(title.split()) >= 6]
    assert refused(spec, texts) <= 0.03 and refused(spec, shuffled(texts)) >= 0.85


def test_a_draft_need_not_follow_the_formula_of_formulaic_texts(meaning_run):
    drafts = ["Mortgages have become far more expensive", "Why my neighbour gave up jogging at dawn"]
    assert refused(Spec.load(meaning_run), drafts) == 0


def test_the_order_of_a_far_shorter_draft_is_not_judged(analysis, posts):
    assert refused(analysis.spec, ["The wok is useful.", "Is the wok useful?"]) == 0
    assert refused(analysis.spec, shuffled(posts.text[:50])) > 0.9


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_an_implausible_draft_has_no_forecast_and_comes_last_whichever_way_is_better(meaning_run, better):
    run = open_run(meaning_run)
    outcome = run.spec.outcome.model_copy(update={"better": better})
    run = run.model_copy(update={"spec": run.spec.model_copy(update={"outcome": outcome})})
    found = rank(run, [HEAP, REAL, STUFFED, CALM, "asdf qwer zxcv"])
    assert found.table.forecast.isna().tolist() == [True, False, True, False, True]
    assert sorted(found.table["rank"]) == [1, 2, 3, 3, 3] and found.table.beats_next.count() == 1
    assert "No forecast: its letters do not seem to spell words." in repr(found)


def test_json_has_null_for_no_forecast_and_says_why(cli, meaning_run):
    (record,) = map(json.loads, cli("rank", meaning_run, HEAP, "--json").out.splitlines())
    assert record["forecast"] is None and "words" in record["implausible"] and not record["effects"]["helps"]


def test_score_expects_nothing_of_an_implausible_draft_but_keeps_its_index(meaning_run):
    found = score(meaning_run, [STUFFED, CALM])
    stuffed, calm = found.records
    assert stuffed["score"] == pytest.approx(Spec.load(meaning_run).score(STUFFED)[0], rel=1e-4)
    assert stuffed["score"] > calm["score"] and (stuffed["rank"], calm["rank"]) == (2, 1)
    assert stuffed["change"] is None and not stuffed["edits"] and calm["change"] is not None
    assert "No estimate" in repr(found) and "leads" not in repr(found)


def test_a_plan_gives_an_implausible_draft_no_favour(meaning_run):
    experience = Experience(open_run(meaning_run))
    real, calm, stuffed = experience.forecast([REAL, CALM, STUFFED], 0.01)
    assert real > calm == stuffed and experience.forecast([HEAP, STUFFED], 0.01) is None


def test_only_a_ranker_with_skill_gives_chances(meaning_run):
    run = open_run(meaning_run)
    skilled, lucky = (rank(own, [REAL, CALM]) for own in (run, with_accuracy(run, ci_low=0.48)))
    assert skilled.records[0]["beats_next"] > 0.5 and "likely to beat" in repr(skilled)
    assert lucky.records[0]["beats_next"] is None and "likely to beat" not in repr(lucky)


def test_a_ranker_with_no_skill_leaves_the_order_to_the_effects(meaning_run, monkeypatch):
    run, forecasts = open_run(meaning_run), Reader.raw_forecasts
    monkeypatch.setattr(Reader, "raw_forecasts", lambda *given: -forecasts(*given))
    skilled, lucky = (rank(own, [REAL, CALM]) for own in (run, with_accuracy(run, ci_low=0.48)))
    assert skilled.table["rank"].tolist() == [2, 1] and lucky.table["rank"].tolist() == [1, 2]


def test_drafts_with_one_forecast_tie(meaning_run):
    found = rank(meaning_run, [REAL, f"<b>{REAL}</b>", CALM])
    assert found.table["rank"].tolist() == [1, 1, 3] and "level with draft 2" in repr(found)


def test_without_a_forecast_effects_come_first_and_bets_break_their_ties(analysis):
    plain = "The wok is useful for dinner. We compared the pan with several others."
    drafts = [plain, plain.replace("others.", "others!"), plain.replace("others.", "others?")]

    def with_bet(is_bet):
        likely = next(finding.shrunk for finding in analysis.run.findings if finding.verdict == "raises")
        findings = [
            finding.model_copy(update={"shrunk": likely if is_bet else None})
            if finding.definition.name == "exclamation"
            else finding
            for finding in analysis.run.findings
        ]
        return analysis.run.model_copy(update={"findings": tuple(findings)})

    found = rank(with_bet(True), drafts)
    assert found.table["rank"].tolist() == [3, 2, 1] and found.table.forecast.isna().all()
    assert "may help (not proven)" in repr(found) and "--meaning" in found.warnings[0]
    assert "first only on a bet" in repr(rank(with_bet(True), drafts[:2]))
    assert "A tie" in repr(rank(with_bet(False), drafts[:2]))


def test_too_few_texts_give_a_tie_and_say_what_is_not_checked():
    few = causaltext.analyze(themed.headlines(35)[0], text="text", outcome="clicks")
    found = rank(few, [REAL, CALM])
    assert found.table["rank"].tolist() == [1, 1] and "A tie" in repr(found) and "not checked" in repr(found)


def test_damaged_weights_are_refused_on_opening(saved_run, tmp_path):
    stored = json.loads((saved_run / "spec.json").read_bytes())
    stored["profile"]["word_order"]["pairs"]["weights"]["word word"] = "a b"
    (tmp_path / "spec.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="word_order"):
        Spec.load(tmp_path)


def test_the_check_needs_no_torch(saved_run):
    program = (
        "import causaltext, sys; (found,) = causaltext.score(sys.argv[1], 'asdf qwer zxcv xkcd').records; "
        "assert found['implausible'] and not {'torch', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, saved_run], check=True)
