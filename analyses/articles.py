"""Whether `write`'s check of meaning finds its evidence in a long article. The texts are NTREX's news."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analyses.study import cached, data_folder, print_table
from causaltext.base.encoder import DEFAULT_ENCODER, load_encoder
from causaltext_generators.writing.checks import lack_of_support
from causaltext_generators.writing.stories import Story
from causaltext_generators.writing.support import DEFAULT_CHECKER, load_checker

ARTICLES, OPENING, LENGTH = 40, 1500, 50_000


def news() -> list[tuple[str, str]]:
    """Each headline with its article."""
    folder = data_folder() / "ntrex"
    ids, lines = (
        (folder / name).read_text("utf-8").splitlines()
        for name in ("DOCUMENT_IDS.tsv", "newstest2019-src.eng.txt")
    )
    return [
        (own.iloc[0], " ".join(own.iloc[1:]))
        for _, own in pd.Series(lines).groupby(np.array(ids), sort=False)
    ]


def passed() -> pd.DataFrame:
    encoder, checker, pieces = load_encoder(DEFAULT_ENCODER, ""), load_checker(DEFAULT_CHECKER), news()
    others = " ".join(article for _, article in pieces[ARTICLES:])[:LENGTH]

    def stories(article: str) -> Iterator[tuple[str, str]]:
        yield "The opening of its article", article[:OPENING]
        yield "Its whole article", article
        yield "Its article, after 50,000 characters of other news", f"{others}. {article}"
        yield "The other news alone", others

    return pd.DataFrame(
        {
            label: lack_of_support(Story(story, ""), headline, encoder, checker) is None
            for label, story in stories(article)
        }
        for headline, article in pieces[:ARTICLES]
    )


if __name__ == "__main__":
    counts = cached("articles", passed).sum()
    print_table(
        "articles",
        [
            {"Story": str(label), "Headlines borne out": f"{count} of {ARTICLES}"}
            for label, count in counts.items()
        ],
    )
