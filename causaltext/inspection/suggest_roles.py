"""A role for each column, with the reason. These are guesses from names and values."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from causaltext.base.errors import InputError
from causaltext.corpus.column_kinds import (
    BEFOREHAND,
    OF_THE_TEXT,
    metric_likeness,
    metric_rank,
    why_no_confounder,
)
from causaltext.corpus.covariates import MAX_CATEGORIES, encode
from causaltext.corpus.grouping import FEW_GROUPS
from causaltext.inspection.column_profile import Profile

TEXTS = ("headline", "title", "subject", "text", "body", "content", "selftext", "message", "tweet", "post")
DENOMINATORS = ("impression", "delivered", "sent", "send", "recipient", "exposure")
RIVALS = ("test", "experiment", "campaign", "thread", "story", "parent", "article", "author", "user", "by")
MOSTLY = 0.8  # share of rows
WITH_RIVAL = 0.4  # share of rows, below which --within discards too much


@dataclass
class Roles:
    """By column: the option that it goes to, or "" for none, and why."""

    chosen: dict[str, tuple[str, str]] = field(default_factory=dict)

    def give(self, profile: Profile, option: str, why: str) -> None:
        self.chosen.setdefault(profile.name, (option, why))

    def free(self, profiles: Sequence[Profile], *kinds: str) -> list[Profile]:
        return [each for each in profiles if each.kind in kinds and each.name not in self.chosen]


def suggest_roles(profiles: Sequence[Profile]) -> Roles:
    roles = Roles()
    text, outcome = _choose_text(profiles, roles), _choose_outcome(profiles, roles)
    groups = _choose_groups(profiles, roles)
    for each in profiles:
        if each.name not in roles.chosen:
            why = _reason_to_leave_out(each, text, outcome, groups)
            roles.give(each, "" if why else "adjust", why or "may shape both the writing and the outcome")
    return roles


def _choose_text(profiles: Sequence[Profile], roles: Roles) -> Profile | None:
    texts = sorted(
        roles.free(profiles, "text"),
        key=lambda each: (each.filled < MOSTLY, each.rank_in(TEXTS), -each.distinct),
    )
    if not texts:
        return None
    roles.give(texts[0], "text", "the writing")
    longer = (
        each for each in texts[1:] if each.is_named(TEXTS) and each.words.mean() > 2 * texts[0].words.mean()
    )
    if context := next(longer, None):
        roles.give(context, "context-text", "says what the text is about")
    return texts[0]


def _choose_outcome(profiles: Sequence[Profile], roles: Roles) -> Profile | None:
    numbers = [each for each in roles.free(profiles, "number") if each.values.nunique() > 1]
    ranks = {each.name: rank for each in numbers if (rank := metric_rank(each.name)) is not None}
    if named := [each for each in numbers if each.name in ranks]:
        outcome = min(named, key=lambda each: (each.filled < MOSTLY, ranks[each.name]))
        why = "named like a metric"
    elif numbers:
        unlikely = (*BEFOREHAND, *OF_THE_TEXT, "year", "month", "day", "hour")
        outcome = min(numbers, key=lambda each: (each.is_named(unlikely), -each.values.skew()))
        why = "a guess: no name is that of a usual metric"
    else:
        return None
    roles.give(outcome, "outcome", why)
    if (outcome.values.dropna() % 1 == 0).all():  # otherwise it is a rate already
        for each in sorted(roles.free(profiles, "number"), key=lambda each: each.rank_in(DENOMINATORS)):
            if (
                each.is_named(DENOMINATORS)
                and each.filled >= MOSTLY
                and not (each.values < outcome.values).any()
            ):
                roles.give(each, "per", "makes the outcome a rate")
                break
    return outcome


def _choose_groups(profiles: Sequence[Profile], roles: Roles) -> pd.Series | None:
    """Columns of many repeated values: the likeliest holds rivals, and others may narrow them."""
    many = [each for each in roles.free(profiles, "category", "number") if _may_group(each)]
    groups = None
    for each in sorted(many, key=lambda each: each.rank_in(RIVALS)):
        narrowed = each.labels if groups is None else groups + "\0" + each.labels
        sizes = narrowed.value_counts()
        enough = (sizes > 1).sum() >= FEW_GROUPS and sizes[sizes > 1].sum() >= WITH_RIVAL * len(narrowed)
        if groups is not None and len(sizes) == groups.nunique():
            continue
        if enough:
            roles.give(
                each,
                "within",
                "texts that share it are rivals" if groups is None else "varies among rivals too",
            )
            groups = narrowed
        elif (
            groups is None
            and "cluster" not in dict(roles.chosen.values())
            and (sizes > 1).sum() >= FEW_GROUPS
        ):
            roles.give(each, "cluster", "texts that share it are alike")
    return groups


def _may_group(each: Profile) -> bool:
    if each.filled < 0.95 or each.distinct < FEW_GROUPS:
        return False
    if each.kind == "number":  # "thread" numbers a group, and "author_karma" does not
        return each.name.casefold().removesuffix("s") in RIVALS
    return each.distinct > MAX_CATEGORIES or each.is_named(RIVALS)


def _reason_to_leave_out(
    each: Profile, text: Profile | None, outcome: Profile | None, groups: pd.Series | None
) -> str | None:
    if why := why_no_confounder(each.column, each.kind, text.words if text else None):
        return why
    if (
        each.kind == "number"
        and outcome
        and (each.is_named(DENOMINATORS) or metric_likeness(each.column, outcome.values))
    ):
        return "perhaps another metric"
    if groups is not None and (groups + "\0" + each.labels).nunique() <= 1.02 * groups.nunique():
        return "hardly varies among rivals"
    try:
        encode(each.column, [])
    except InputError:
        return "too many values to adjust for"
    return None
