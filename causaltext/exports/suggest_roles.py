"""A role for each column, with the reason: as the export's product says, and otherwise by a cautious guess.

A guess holds fixed the date of publishing, ids and plain categories. Of a number it only asks.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causaltext.base.errors import InputError
from causaltext.base.output import command_line, listing
from causaltext.corpus.column_kinds import name_words, publishing_order, running_numbers
from causaltext.corpus.covariates import MAX_CATEGORIES, encode
from causaltext.corpus.grouping import FEW_GROUPS
from causaltext.exports.column_profile import MOSTLY, ColumnProfile
from causaltext.exports.guess_outcome import Outcomes
from causaltext.exports.product import KnownExport, Metric
from causaltext.exports.timing import (
    OF_THE_TEXT,
    Timing,
    is_switch,
    metric_rank,
    rank_correlation,
)
from causaltext.features.subtitle import subtitle_kind

TITLES = ("headline", "subject", "title", "query", "queries", "text", "tweet", "message", "caption")
BODIES = (
    "text",
    "body",
    "content",
    "selftext",
    "message",
    "tweet",
    "post",
    "caption",
    "description",
    "blurb",
)
RIVALS = ("test", "experiment", "campaign", "thread", "story", "parent", "article", "author", "user", "by")
WITH_RIVAL = 0.4  # share of rows, below which --within discards too much
MOST_ALTERNATIVES = 4
PICKED = "your choice"


@dataclass(frozen=True)
class Picks:
    """Columns that the user has chosen, which the other roles follow. One that the table lacks is none."""

    text: str | None = None
    outcome: str | None = None
    per: str | None = None  # "" for no denominator


class Roles:
    """`chosen` holds, by column, the option that it goes to, or "" for none, and why."""

    def __init__(self, profiles: Sequence[ColumnProfile], known: KnownExport | None, picks: Picks) -> None:
        self.profiles, self._known = profiles, known
        self.chosen, self.notes = dict[str, tuple[str, str]](), list[str]()
        self._by_name = {profile.name: profile for profile in profiles}
        picked = self._by_name.get(picks.text or "")
        self.text = self._known_text(picked)
        if picked:
            self._give(picked, "text", PICKED)
        chosen = self._picked_outcome(picks) or self._known_outcome()
        for profile in self._free():
            if known and profile.name in known.left_out:
                self._give(profile, "", "not to be held fixed")
        self.text = self.text or self._guess_text(picked)
        self._choose_subtitle()
        self.outcome, self.per = chosen or self._guess_outcome()
        self.timing = Timing(
            [profile.column for profile in profiles],
            self.outcome.values if self.outcome else None,
            self.text.labels.str.len() if self.text else None,
        )
        self._groups = self._choose_groups()
        self.clock = self._choose_clock()
        self._questions: list[str] = []
        for profile in self._free():
            self._give(profile, *self._as_confounder(profile))
        if self._questions:
            names = listing([repr(name) for name in self._questions[:MOST_ALTERNATIVES]])
            self.notes.append(
                f"Settled before publishing? If you know that of {names}, add "
                f"{command_line(['--adjust', self._questions[0]])} and so on. If unsure, add nothing: the "
                "analysis asks where it matters."
            )

    def _give(self, profile: ColumnProfile, option: str, why: str) -> None:
        self.chosen[profile.name] = option, why

    def _free(self, *kinds: str) -> list[ColumnProfile]:
        free = (profile for profile in self.profiles if profile.name not in self.chosen)
        return [profile for profile in free if not kinds or profile.kind in kinds]

    def _of_product(self, role: str) -> list[ColumnProfile]:
        """The free columns that the product names for it."""
        names = self._known.columns(getattr(self._known.product, role)) if self._known else []
        return [self._by_name[name] for name in names if name in self._by_name and name not in self.chosen]

    def _offer(self, opening: str, choices: Iterable[Sequence[str]]) -> None:
        if offered := [command_line(words) for words in choices][:MOST_ALTERNATIVES]:
            self.notes.append(f"{opening} {' or '.join(offered)}")

    def _take_text(self, texts: Sequence[ColumnProfile]) -> ColumnProfile:
        text, *others = texts
        self._give(text, "text", "the writing")
        choices = (["--text", other.name] for other in others if other.filled >= MOSTLY and other.words >= 3)
        self._offer(f"The text could be another column than {text.name!r}:", choices)
        return text

    def _known_text(self, picked: ColumnProfile | None) -> ColumnProfile | None:
        texts = [text for text in self._of_product("text") if text.distinct > 1]
        texts.sort(key=lambda text: -min(text.filled, MOSTLY))
        if not texts:
            return None
        texts = _led_by(picked, texts)
        for other in texts[1:]:
            self._give(other, "", "another text")
        return self._take_text(texts)

    def _guess_text(self, picked: ColumnProfile | None) -> ColumnProfile | None:
        """A title before a body: the shortest column of real phrases that nearly every row has."""

        def unfitness(text: ColumnProfile) -> tuple[float, ...]:
            some = text.labels[text.labels != ""][:1000]  # "Weekly letter 17" is a name, and no writing
            is_varied = some.str.replace(r"\d+", "", regex=True).nunique() > some.nunique() / 2
            return (
                text.filled < 0.5,
                text.rank_in(TITLES),
                text.filled < MOSTLY,
                text.words < 3,
                not is_varied,
                text.words,
            )

        repeated = [
            profile
            for profile in self._free("category", "id")
            if profile.is_named(TITLES) and profile.distinct > 4 and profile.words >= 3
        ]
        settled = self._of_product("settled")  # such as the name of a list
        texts = sorted(
            (text for text in (*self._free("text"), *repeated) if text not in settled), key=unfitness
        )
        if not (texts := _led_by(picked, texts)):
            return None
        text = self._take_text(texts)
        for other in texts[1:]:
            is_body = other.words > 2 * text.words and (other.is_named(BODIES) or other.words > 25)
            if is_body and other.filled > 0.25:
                self._give(other, "context-text", "says what the text is about")
                break
        return text

    def _choose_subtitle(self) -> None:
        """One that some texts go without. It is the second text, unless a body is."""
        subtitles = [
            profile
            for profile in self.profiles
            if subtitle_kind(profile.name) and profile is not self.text
            if 0 < profile.filled < 1 and profile.words >= 2
        ]
        for subtitle in subtitles:
            others = (option for name, (option, _) in self.chosen.items() if name != subtitle.name)
            option = "" if "context-text" in others else "context-text"
            self._give(subtitle, option, "some texts have one, which may itself have an effect")

    def _take_outcome(
        self, outcome: ColumnProfile, per: ColumnProfile | None, why: str, others: Iterable[Sequence[str]]
    ) -> tuple[ColumnProfile, ColumnProfile | None]:
        self._give(outcome, "outcome", why)
        if per:
            self._give(per, "per", "makes the outcome a rate")
        self._offer(f"The outcome is your choice. In place of {outcome.name!r}, it could be", others)
        return outcome, per

    def _picked_outcome(self, picks: Picks) -> tuple[ColumnProfile, ColumnProfile | None] | None:
        """Unless one is picked too, with the denominator that suits it."""
        numbers = self._free("number")
        if (outcome := self._by_name.get(picks.outcome or "")) is None or outcome not in numbers:
            return None
        metrics = self._known.outcomes if self._known else ()
        usual = [metric.per for metric in metrics if metric.column == outcome.name]
        named = usual if picks.per is None else [picks.per]
        if named:
            per = self._by_name.get(named[0] or "")
        else:
            per = Outcomes(numbers, [], are_subjects=False).denominator(outcome)
        return self._take_outcome(outcome, per if per in numbers and per is not outcome else None, PICKED, ())

    def _known_outcome(self) -> tuple[ColumnProfile, ColumnProfile | None] | None:
        """None leaves it to a guess."""
        if not self._known:
            return None
        usable: dict[str, Metric] = {}
        for metric in self._known.outcomes:
            if self._filled(metric) and self._by_name[metric.column].values.nunique() > 1:
                usable.setdefault(metric.column, metric)
        if not usable:
            return None
        most = max(map(self._filled, usable.values()))
        first, *others = sorted(usable.values(), key=lambda metric: self._filled(metric) < most / 2)
        choices = (
            ["--outcome", other.column, *(["--per", other.per] if other.per else [])] for other in others
        )
        per = self._by_name[first.per] if first.per else None
        return self._take_outcome(
            self._by_name[first.column], per, "what the writing moves most directly", choices
        )

    def _filled(self, metric: Metric) -> int:
        """The rows that have it."""
        has = self._by_name[metric.column].values.notna()
        return int((has & (self._by_name[metric.per].values > 0) if metric.per else has).sum())

    def _guess_outcome(self) -> tuple[ColumnProfile | None, ColumnProfile | None]:
        are_subjects = bool(self.text and self.text.is_named(("subject",)))
        outcomes = Outcomes(self._free("number"), self._free("category"), are_subjects=are_subjects)
        ranked = outcomes.ranked()
        if self._known and not self._known.product.outcomes:  # only a metric that the user has added
            ranked = [number for number in ranked if metric_rank(number.name) is not None]
        if not ranked:
            return None, None
        outcome, per = ranked[0], outcomes.denominator(ranked[0])
        is_named = metric_rank(outcome.name) is not None
        why = "named like a metric" if is_named else "a guess: it looks like the main result"
        self._take_outcome(
            outcome, per, why, (["--outcome", other.name] for other in ranked[1:] if other is not per)
        )
        if outcome.is_count and not per:
            choices = (
                ["--per", total.name]
                for total in outcomes.larger(outcome)
                if rank_correlation(total.values, outcome.values) > 0.3
                and not any(map(str.isdigit, total.name))
            )
            self._offer("If one of these counts who was shown a text, make the outcome a rate with", choices)
        return outcome, per

    def _choose_groups(self) -> pd.Series | None:
        """Columns of many repeated values: the likeliest holds rivals, and others may narrow them."""
        groups = None
        guessed = sorted(
            filter(self._may_group, self._free("category", "number")), key=lambda ids: ids.rank_in(RIVALS)
        )
        for ids in self._of_product("within")[:1] if self._known else guessed:
            narrowed = ids.labels if groups is None else groups + "\0" + ids.labels
            sizes = narrowed.value_counts()
            if ids.filled < 0.95 or (sizes > 1).sum() < FEW_GROUPS:
                continue
            if groups is not None and len(sizes) == groups.nunique():
                continue
            if sizes[sizes > 1].sum() >= WITH_RIVAL * len(narrowed):
                why = "texts that share it are rivals" if groups is None else "varies among rivals too"
                self._give(ids, "within", why)
                groups = narrowed
            elif groups is None and "cluster" not in dict(self.chosen.values()):
                self._give(ids, "cluster", "texts that share it are alike")
        return groups

    def _may_group(self, ids: ColumnProfile) -> bool:
        if ids.distinct < FEW_GROUPS:
            return False
        if ids.kind == "number":  # "thread" numbers a group, and "author_karma" does not
            return ids.name.casefold().removesuffix("s") in RIVALS
        if ids.is_named(RIVALS):
            return True
        if ids.distinct <= MAX_CATEGORIES or self.outcome is None:
            return False
        # Rivals have something in common: they stand together in the file, or they do alike.
        ranks = self.outcome.values.rank()
        alike = rank_correlation(ranks, ranks.groupby(ids.labels).shift())
        return alike > 0.2 or (ids.labels == ids.labels.shift()).sum() > ids.labels.duplicated().sum() / 2

    def _choose_clock(self) -> ColumnProfile | None:
        """The column that says when a text was published: a date, or else a running number."""
        readable = [date for date in self._free("date") if not date.problem]
        if named := [date for date in self._of_product("date") if date in readable]:
            return min(named, key=lambda date: -min(date.filled, MOSTLY))
        if dates := [date for date in readable if not self.timing.objection(date.column)]:
            return min(dates, key=lambda date: (date.filled < MOSTLY, publishing_order(date.column)))
        for ids in self._free("id"):
            if self.outcome and (order := running_numbers(ids.column)) is not None:
                trend = abs(rank_correlation(order, self.outcome.values)) * np.sqrt(order.count())
                if trend > 3 and not self.timing.is_sorted_by_a_result(order):
                    return ids
        return None

    def _as_confounder(self, profile: ColumnProfile) -> tuple[str, str]:
        option, why = self._by_timing(profile)
        narrowed = None if self._groups is None or not option else self._groups + "\0" + profile.labels
        if narrowed is not None and narrowed.nunique() <= 1.02 * pd.Series(self._groups).nunique():
            return "", "hardly varies among rivals"
        try:
            if option:
                encode(profile.column, [])
        except InputError:
            return "", "cannot be read" if profile.problem else "too many values to adjust for"
        return option, why

    def _by_timing(self, profile: ColumnProfile) -> tuple[str, str]:
        add = command_line(["--adjust", profile.name])
        if profile is self.clock:
            is_date = profile.kind == "date"
            return (
                "adjust",
                "when it was published" if is_date else "counts up with time, and the outcome has a trend",
            )
        if profile.kind != "constant" and profile in (
            *self._of_product("settled"),
            *self._of_product("within"),
        ):
            return "adjust", "settled before publishing"
        if profile.kind in ("category", "id") and _lacks_years(profile):
            self.notes.append(f"{profile.name!r} has no years. Add them, so that time can be allowed for.")
            return "", "dates without a year"
        if objection := self.timing.objection(profile.column):
            return "", objection + (f". If it was fixed before, add {add}" if "outcome" in objection else "")
        if profile.kind == "date":
            return (
                "",
                "cannot be read" if profile.problem else f"another date. If it was fixed before, add {add}",
            )
        if self.text and profile.kind == "category" and _is_of_text(profile, self.text):
            return "", "describes the text itself"
        if profile.kind == "number" and not is_switch(profile.column):
            if self.timing.cannot_confound(profile.column):
                return "", "another metric: never adjust for it"
            self._questions.append(profile.name)
            return "", f"may be a result of publishing. If it is not, add {add}"
        return "adjust", "a category, which may shape both the writing and the outcome"


def _led_by(first: ColumnProfile | None, texts: list[ColumnProfile]) -> list[ColumnProfile]:
    return [first, *(text for text in texts if text is not first)] if first else texts


def _is_of_text(category: ColumnProfile, text: ColumnProfile) -> bool:
    """Such as "caption_hashtags" or "title_type". Holding it fixed would hide what the wording does."""
    is_part = set(name_words(text.name)) < set(name_words(category.name)) and text.is_named(TITLES)
    return is_part or category.is_named((*OF_THE_TEXT, "hashtag", "mention", "emoji"))


def _lacks_years(profile: ColumnProfile) -> bool:
    is_day = profile.labels.str.fullmatch(r"[^\W\d]{3,10}\.? \d\d?|\d\d?\.? [^\W\d]{3,10}|\d\d?/\d\d?")
    return profile.is_named(("date", "time", "published")) and is_day.mean() > MOSTLY
