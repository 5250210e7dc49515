"""What the studies share: the data folder, a cache to resume from, and writing tables into the docs."""

import json
import os
import re
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

import causaltext
from analyses.tables import ROOT, digests, write_table
from causaltext.analysis.options import AnalysisOptions
from causaltext.analysis.prepare import Prepared, prepare
from causaltext.base.folders import write_file
from causaltext.corpus.build import build_corpus
from causaltext.corpus.options import Scale
from causaltext.corpus.read import number_rows, read_table
from causaltext.corpus.roles import Columns

CACHE = ROOT / "analyses" / "cache"
BEGUN = CACHE / "code.json"  # the digests of the code when the first result was kept
PROCESSES = 2  # each may hold a language model

UPWORTHY = Columns(text="headline", outcome="clicks", per="impressions", within=("test", "image"))
UPWORTHY_KEYWORDS = UPWORTHY.model_dump(include={"text", "outcome", "per", "within"})


def data_folder() -> Path:
    if "CAUSALTEXT_DATA" not in os.environ:
        sys.exit(
            "Set CAUSALTEXT_DATA to the folder with the data sets; docs/evidence/data.md gives their sources."
        )
    return Path(os.environ["CAUSALTEXT_DATA"])


def load(name: str, rows: int | None = None) -> pd.DataFrame:
    table = read_table(data_folder() / name)
    return table if rows is None else table.sample(rows, random_state=0)


def upworthy_run() -> Path:
    """The folder of the default analysis within tests, which is made once."""
    if not (folder := CACHE / "generation" / "run").exists():
        causaltext.analyze(data_folder() / "upworthy.csv", **UPWORTHY_KEYWORDS, out=folder)
    return folder


def prepared(
    table: pd.DataFrame, columns: Columns, scale: Scale = "raw", topic_model: str | None = None
) -> Prepared:
    options = AnalysisOptions(
        **columns.model_dump(exclude={"features"}), scale=scale, topic_model=topic_model
    )
    return prepare(build_corpus([("data", number_rows(table))], options), options)


def cached(name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """One setting's results. Delete analyses/cache to start afresh after changing the code."""
    file = re.sub(r"\W+", "_", name) + ".parquet"
    if not (CACHE / file).exists():
        print(f"Running {name}", flush=True)
        if not BEGUN.exists():
            write_file(BEGUN, json.dumps(digests()).encode())
        write_file(CACHE / file, compute().to_parquet())
    return pd.read_parquet(CACHE / file)


def cached_together(settings: Mapping[str, Callable[[], pd.DataFrame]]) -> list[pd.DataFrame]:
    """As `cached`, in processes of one thread each, which on a CPU get more done than threads do."""
    with ProcessPoolExecutor(PROCESSES, get_context("spawn"), _use_one_thread) as pool:
        return list(pool.map(cached, settings, settings.values()))


def _use_one_thread() -> None:
    import torch

    torch.set_num_threads(1)


def print_table(name: str, rows: list[dict[str, str]]) -> str:
    heading, *lines = (f"| {' | '.join(line)} |\n" for line in (rows[0], *(row.values() for row in rows)))
    table = f"{heading}|{'---|' * len(rows[0])}\n{''.join(lines)}"
    print(f"{name}:\n{table}")
    return table


def publish(
    name: str, rows: list[dict[str, str]], page: str = "validation.md", *, is_fresh: bool = False
) -> None:
    """Print the table, and put it between the page's markers for `name`. A fresh one used no cache."""
    measured = digests() if is_fresh or not BEGUN.exists() else json.loads(BEGUN.read_bytes())
    write_table(name, print_table(name, rows), page, measured)
