"""Public data sets as their publishers lay them out, turned into one row per text."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from causaltext.base.errors import InputError, did_you_mean
from causaltext.corpus.columns import column_of
from causaltext.corpus.read import as_paths, read_table

# From the appendix of "CaM-Gen: Causally-aware Metric-guided Text Generation" (Goyal et al.).
WEBHOSE_WORDS = (30, 5000)  # both excluded
WEBHOSE_CUTS = {"participants": (2, 21), "replies": (2, 32)}

# The archive's authors report that randomization was broken between these dates.
UPWORTHY_BROKEN = ("2013-06-25", "2014-01-10")


def convert(layout: str, paths: str | PathLike[str] | Sequence[str | PathLike[str]]) -> pd.DataFrame:
    """Read the files or folders of a known layout. `attrs["notes"]` on the result says what was left out."""
    if layout not in LAYOUTS:
        raise InputError(f"There is no layout {layout!r}. {did_you_mean(layout, LAYOUTS)}")
    given = as_paths(paths)
    for path in given:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}. Check the path.")
    files = [file for path in given for file in (sorted(path.rglob("*.*")) if path.is_dir() else [path])]
    notes: list[str] = []
    table = LAYOUTS[layout](list(dict.fromkeys(files)), notes).reset_index(drop=True)
    table.attrs["notes"] = notes
    return table


def _matching(files: list[Path], pattern: str) -> list[Path]:
    if not (found := [file for file in files if file.match(pattern)]):
        raise InputError(f"None of the files is named like {pattern}. Name the folder that holds them.")
    return found


def _read(files: list[Path], labels: Sequence[str], numbers: Sequence[str]) -> pd.DataFrame:
    parts = []
    for file in files:
        table = read_table(file)
        columns = {name: column_of(table, name, file.name, ".").labels() for name in labels}
        columns |= {name: column_of(table, name, file.name, ".").numbers() for name in numbers}
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def _keep(table: pd.DataFrame, rows: "pd.Series[bool]", reason: str, notes: list[str]) -> pd.DataFrame:
    if not rows.all():
        notes.append(f"Left out {(~rows).sum():,} {reason}.")
    return table[rows]


def _nyt(files: list[Path], notes: list[str]) -> pd.DataFrame:
    """Articles, with the totals of their comments."""
    labels = "articleID headline snippet keywords newDesk sectionName pubDate typeOfMaterial".split()
    articles = _read(_matching(files, "Articles*.csv"), labels, ("articleWordCount", "multimedia"))
    articles = _keep(articles, ~articles.articleID.duplicated(), "repeated articles", notes)
    quoted = articles.keywords.str.findall(r"""'((?:[^'\\]|\\.)*)'|"([^"]*)\"""")
    articles = articles.assign(
        headline=articles.headline.mask(articles.headline == "Unknown", ""),  # the data set's word for none
        keywords=quoted.map(lambda found: "; ".join(single or double for single, double in found)),
    )
    comments = _read(_matching(files, "Comments*.csv"), ("articleID",), ("recommendations", "replyCount"))
    totals = comments.groupby("articleID").agg(
        comments=("articleID", "size"),
        recommendations=("recommendations", "sum"),
        replies=("replyCount", "sum"),
    )
    # The data set holds only articles that drew comments, so none here means a missing file, not a zero.
    articles = _keep(
        articles, articles.articleID.isin(totals.index), "articles with no comments in these files", notes
    )
    return articles.join(totals, on="articleID")


def _nyt_comments(files: list[Path], notes: list[str]) -> pd.DataFrame:
    return _read(
        _matching(files, "Comments*.csv"), ("articleID", "commentBody"), ("recommendations", "replyCount")
    )


def _webhose(files: list[Path], notes: list[str]) -> pd.DataFrame:
    names = {
        "thread.site": "site",
        "thread.participants_count": "participants",
        "thread.replies_count": "replies",
        "thread.social.facebook.likes": "facebook_likes",
    }
    labels = ("title", "text", "language", "published", "thread.site")
    table = _read(_matching(files, "*.json*"), labels, list(names)[1:]).rename(columns=names)
    table = _keep(table, table.language.str.lower() == "english", "articles that are not in English", notes)
    words = table.text.map(lambda text: len(text.split()))
    table = _keep(
        table, words.between(*WEBHOSE_WORDS, inclusive="neither"), "articles for their length", notes
    )
    table = _keep(table, table.participants > 1, "articles with fewer than two participants", notes)
    classes = {
        f"{metric}_class": pd.cut(table[metric], [-np.inf, *cuts, np.inf], labels=["low", "medium", "high"])
        for metric, cuts in WEBHOSE_CUTS.items()
    }
    return table.drop(columns="language").assign(**classes)


def _upworthy(files: list[Path], notes: list[str]) -> pd.DataFrame:
    """One row per test, image and headline."""
    labels = ("clickability_test_id", "eyecatcher_id", "headline", "created_at", "test_week")
    table = _read(_matching(files, "*.csv"), labels, ("impressions", "clicks"))
    table = table.rename(columns={"clickability_test_id": "test", "eyecatcher_id": "image"})
    broken = table.created_at.str[:10].between(*UPWORTHY_BROKEN).groupby(table.test).transform("any")
    table = _keep(table, ~broken, "packages from the months of broken randomization", notes)
    table = _keep(table, table.image != "", "packages with no image", notes)
    monday = pd.to_datetime(table.test_week + "1", format="%Y%W%w", errors="coerce").dt.strftime("%Y-%m-%d")
    packages = table.assign(date=monday).groupby(["test", "image", "headline"], as_index=False, sort=False)
    return packages.agg(date=("date", "first"), impressions=("impressions", "sum"), clicks=("clicks", "sum"))


LAYOUTS: dict[str, Callable[[list[Path], list[str]], pd.DataFrame]] = {
    "nyt": _nyt,
    "nyt-comments": _nyt_comments,
    "webhose": _webhose,
    "upworthy": _upworthy,
}
