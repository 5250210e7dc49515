"""`plan`: today's test and what it should gain, or a schedule by post, and what proof would take."""

import math
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from causaltext.base.errors import InputError, check_choice, check_count, check_seed
from causaltext.base.folders import check_new_file, write_new_file
from causaltext.base.output import to_csv
from causaltext.corpus.column_kinds import name_words
from causaltext.corpus.roles import Better
from causaltext.experiments.earnings import earnings
from causaltext.experiments.experience import Experience
from causaltext.experiments.faults import sound_tests
from causaltext.experiments.habits import traits_of
from causaltext.experiments.log import log_path, read_log
from causaltext.experiments.next_habit import next_habit
from causaltext.experiments.numerics.paired import pairs_needed
from causaltext.experiments.numerics.slices import best_slice
from causaltext.experiments.planned import Plan, Setting
from causaltext.experiments.proof import NO_PROOF, proof, read_lift
from causaltext.experiments.reading.counts import LONGEST, MOST_VARIANTS, Counts
from causaltext.experiments.reading.typed import read_count, read_share
from causaltext.experiments.run_history import can_split, rate_of
from causaltext.experiments.schedule import MOST_POSTS, POSTS, draw_schedule, post_noise, schedule_table
from causaltext.report.units import spaced
from causaltext.run.opening import RunSource, open_run
from causaltext.run.run import Run

MORE_VARIANTS = 4  # whose gain is shown to those who plan fewer
USUAL_POST_LIFT = 0.2
NO_SLICE = dict.fromkeys(
    ("test_each", "tested", "expected_gain", "gain_low", "gain_high", "gain_with_four", "forecast")
)


def plan(
    run: RunSource | None = None,
    *,
    rate: float | str | None = None,
    lift: float | str | None = None,
    variants: int | None = None,
    audience: int | str | None = None,
    daily: int | str | None = None,
    drafts: Iterable[str] = (),
    log: str | PathLike[str] | None = None,
    by_post: bool = False,
    posts: int | None = None,
    habit: str | None = None,
    out: str | PathLike[str] | None = None,
    seed: int = 0,
    better: Better | None = None,
    outcome: str | None = None,
) -> Plan:
    """Plan a test of `variants` texts, or of the `drafts`. A run and a test `log` supply what is left out.

    `audience` is all the readers of one send, and `daily` those of a day. Proof is sized for one variant
    that is ahead by `lift`, a share of the `rate`; if lower is `better`, that is a fall. Where readers cannot
    be split, the plan is a schedule of `posts`, which `out` saves. `outcome` is what a first test counts.
    """
    found = None if run is None else open_run(run)
    drafts = [drafts] if isinstance(drafts, str) else list(drafts)
    count, logged = _variants(variants, drafts), Counts([]) if log is None else read_log(log_path(log))
    past = Experience(found, sound_tests(logged), logged.outcome if logged.tests else outcome)
    better = better or logged.better or (found.spec.outcome.better if found else "higher")
    check_choice("better", better, ("higher", "lower"))
    base = read_share(rate, "--rate") if rate is not None else past.rate or (found and rate_of(found))
    asks_split = drafts or past.tests or any(given is not None for given in (rate, audience, daily, variants))
    by_post = by_post or any(given is not None for given in (posts, habit, out))
    by_post = by_post or (found is not None and not (can_split(found) or (base and asks_split)))
    if not (base or by_post):
        raise InputError(
            "Give --rate, the share of readers who click or open now, each counted once, such as 1.3%. If "
            "you cannot show different readers different texts, add --by-post."
        )
    readers = None if audience is None else read_count(audience, "--audience", least=count)
    if readers is None and daily is None and past.audience and not by_post:
        readers = max(past.audience, count)
    pace = None if daily is None else read_count(daily, "--daily", least=1)
    sign = 1 if better == "higher" else -1
    record: dict[str, Any] = {
        "rate": base,
        "variants": count,
        "audience": readers,
        **NO_SLICE,
        "schedule": None,
    }
    record |= proof(past, base, lift, count, readers, pace, sign) if base else NO_PROOF
    texts = [*drafts, *(text for test in past.tests[-20:] for text in test.texts)]
    if by_post:
        noise, wanted = post_noise(found), record["lift"] or read_lift(lift, USUAL_POST_LIFT, sign)
        variance = 2 * noise**2
        record |= {
            "schedule": _schedule(posts, seed),
            "lift": wanted,
            "posts": 2 * pairs_needed(wanted, noise),
        }
    else:
        assert base
        record |= _today(past, base, readers, count, drafts, sign) if readers else {}
        hits = base * (record["test_each"] or record["per_variant"])
        variance = past.prior.spread**2 + 2 * past.prior.dispersion * (1 - base) / hits
    record |= {
        "next_habit": _own(habit, found) if habit else next_habit(found, past.habits, texts, variance),
        "habits": [tested.record for tested in past.habits],
        "gained": earnings(past.tests, past.spread(base or 0.5), readers, sign),
        "differences": _differences(drafts, found),
    }
    if out is not None:
        _save(Path(out), record, better)
    columns = found.spec.columns if found else None
    counted = columns.outcome if columns and rate is None else "clicks"
    if not (columns and columns.per):  # the name of a rate makes no sentence
        counted = "opens" if "open" in name_words(counted) else "clicks" if sign > 0 else counted
    setting = Setting(
        outcome=spaced(past.outcome or counted),
        per=spaced(columns.per) if columns and columns.per and not by_post else "readers",
        better=better, drafts=drafts, lift_is_usual=lift is None, audience_is_usual=audience is None,
        knows_spread=past.knows_spread,
        log=None if log is None else str(log), out=None if out is None else str(out),
    )  # fmt: skip
    is_new = log is not None and not log_path(log).exists()
    return Plan(
        record, past.prior, setting, [f"There is no log {log} yet, so no past test counts."] if is_new else []
    )


def _today(
    past: Experience, rate: float, readers: int, count: int, drafts: Sequence[str], sign: int
) -> dict[str, Any]:
    spread, forecast = past.spread(rate), past.forecast(drafts, rate) if drafts else None
    found = best_slice(rate, readers, count, spread, sign=sign, forecast=forecast)
    could_add = count < MORE_VARIANTS <= readers and forecast is None
    return {
        "test_each": found.each,
        "tested": found.tested,
        "expected_gain": found.gain,
        "gain_low": found.gain_low,
        "gain_high": found.gain_high,
        "gain_with_four": best_slice(rate, readers, MORE_VARIANTS, spread, sign=sign).gain
        if could_add
        else None,
        "forecast": None if forecast is None else [math.expm1((1 - rate) * lead) for lead in forecast],
    }


def _schedule(posts: int | None, seed: int) -> list[dict[str, Any]]:
    check_count("--posts", count := POSTS if posts is None else posts, 4)
    check_seed(seed)
    if count > MOST_POSTS:
        raise InputError(f"A schedule can have {MOST_POSTS:,} posts at most, not {count:,}.")
    return draw_schedule(count, seed=seed)


def _own(habit: str, run: Run | None) -> dict[str, Any]:
    """By a feature's name, or in the user's words."""
    labels = {trait.name: trait.label for trait in traits_of([], run)}
    return {
        "feature": habit if habit in labels else "",
        "label": labels.get(habit, habit),
        "tests": 0,
        "worth": None,
    }


def _save(out: Path, record: dict[str, Any], better: Better) -> None:
    if out.suffix.lower() != ".csv":
        raise InputError(f"--out must name a .csv file, not {out}.")
    check_new_file(out)
    write_new_file(
        out, to_csv(schedule_table(record["schedule"], record["next_habit"], better), for_excel=True)
    )


def _variants(variants: int | None, drafts: Sequence[str]) -> int:
    if not all(isinstance(each, str) and each.strip() and len(each) <= LONGEST for each in drafts):
        raise InputError(f"Every draft must be a text of 1 to {LONGEST:,} characters.")
    if len(drafts) == 1 or len(set(drafts)) < len(drafts):
        raise InputError("A test needs two different drafts or more. Give --draft once for each.")
    if drafts and variants not in (None, len(drafts)):
        raise InputError(f"--variants is {variants}, but there are {len(drafts)} drafts. Leave it out.")
    check_count("--variants", count := len(drafts) or (2 if variants is None else variants), 2)
    if count > MOST_VARIANTS:
        raise InputError(f"A test can have {MOST_VARIANTS} variants at most, not {count:,}.")
    return int(count)


def _differences(drafts: Sequence[str], run: Run | None) -> list[dict[str, Any]]:
    return [
        {"feature": each.name, "label": each.label, "drafts": each.has.nonzero()[0].tolist()}
        for each in (traits_of(drafts, run) if drafts else ())
        if each.has.any() and not each.has.all()
    ]
