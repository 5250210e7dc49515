"""What a column seems to hold, from its cells and its name."""

import re
from typing import Literal, TypeAlias

import pandas as pd

from causaltext.corpus.columns import Column

Kind: TypeAlias = Literal["text", "number", "date", "category", "id", "constant"]

# Results of publishing, the likeliest to be the outcome first.
METRICS = (
    "ctr click clap score point upvote ups like vote reaction view pageview read share retweet favorite "
    "favourite recommend recommendation comment response reply replies answer descendant open conversion "
    "engagement participant downvote downs award gilded crosspost save bookmark fan repost signup"
).split()
# These make such a name a fact about the author or the past: author_score, prior_views, read_time.
BEFOREHAND = set(
    "author user owner writer site channel account prior previous prev past earlier baseline lag avg average "
    "follower subscriber karma reputation audience time length word minute".split()
)
SWITCHES = {"is", "has", "enabled", "allowed", "type"}  # is_reply and comments_enabled are no metrics
OF_THE_TEXT = {"word", "length", "char", "character", "reading", "sentiment"}
AFTERWARD = {"edited", "updated", "modified", "last", "retrieved", "scraped", "closed", "deleted", "removed"}
TRACKS_OUTCOME, NAMED_TRACKS_OUTCOME, TRACKS_LENGTH = 0.6, 0.1, 0.8  # rank correlations
LOOKED_AT = 1000


def name_words(name: str) -> list[str]:
    """In lower case, each also without a final s: numComments gives num, comments and comment."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return [form for word in words for form in (word, word.removesuffix("s"))]


def is_id_name(name: str) -> bool:
    return bool(re.search(r"(?:^|[\W_])(?i:id)$|[a-z](?:Id|ID)$", name))


def metric_rank(name: str) -> int | None:
    """The name's place among the usual metrics, if it is that of one."""
    words = set(name_words(name))
    if words & (BEFOREHAND | SWITCHES) or is_id_name(name):
        return None
    return next((rank for rank, metric in enumerate(METRICS) if metric in words), None)


def metric_likeness(column: Column, outcome: pd.Series) -> float | None:
    """Its rank correlation with the outcome, if it looks like another result of publishing."""
    values, unreadable = column.read_numbers()
    if unreadable.any() or values.nunique() < 2 or is_id_name(column.name):
        return None
    correlation = float(values.corr(outcome, method="spearman"))
    if metric_rank(column.name) is not None:
        return correlation if abs(correlation) >= NAMED_TRACKS_OUTCOME else None
    is_count = values.nunique() > 10 and (values.dropna() % 1 == 0).all() and values.skew() > 0.5
    earlier = set(name_words(column.name)) & BEFOREHAND or column.dates() is not None
    return correlation if is_count and not earlier and correlation >= TRACKS_OUTCOME else None


def why_no_confounder(column: Column, kind: Kind | None, lengths: pd.Series | None) -> str | None:
    """Why holding the column fixed would do no good, or harm. `lengths` are those of the texts."""
    useless = {
        None: "cannot be read",
        "constant": "does not vary",
        "id": "names a row",
        "text": "another text",
    }
    if kind in useless:
        return useless[kind]
    words = set(name_words(column.name))
    if kind == "number":
        if metric_rank(column.name) is not None:
            return "another metric: never adjust for it"
        values = column.read_numbers()[0]
        varies = lengths is not None and min(lengths.nunique(), values.nunique()) > 1
        if words & OF_THE_TEXT or (varies and abs(values.corr(lengths, method="spearman")) > TRACKS_LENGTH):
            return "measures the text itself"
    return "may come after the outcome" if words & AFTERWARD else None


def kind_of(column: Column) -> Kind:
    """Raises InputError where the cells are ambiguous."""
    labels = column.categories()
    filled = labels[labels != ""]
    if labels.nunique() < 2:
        return "constant"
    is_unique = filled.nunique() > 0.95 * len(filled) > 20
    if is_id_name(column.name):
        return "id" if is_unique else "category"
    some = filled.iloc[:: max(len(filled) // LOOKED_AT, 1)]
    words = some.str[:300].str.count(r"[^\W\d_]{2,}\S*").mean()
    if words >= 3 and some.nunique() > max(len(some) / 5, 20) and not some.str.contains(r"\d:\d\d").all():
        return "text"
    if column.dates() is not None:
        return "date"
    values, unreadable = column.read_numbers()
    if unreadable.sum() > values.count() / 4 or filled.str.match(r"0\d|\d{13}").any():
        return "id" if is_unique else "category"
    counts_up = is_unique and (values.dropna().diff().dropna() > 0).all() and (values.dropna() % 1 == 0).all()
    return "id" if counts_up and metric_rank(column.name) is None else "number"
