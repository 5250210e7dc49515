"""Files as people really save them give the clean result, or a message that names the doubt."""

import json
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from exports import titles
from tables import corpus_of

from causaltext import InputError
from causaltext.base.escapes import unescape
from causaltext.corpus.columns import Column

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"text": titles(RNG, 240), "comments": RNG.integers(1000, 90_000, 240)})
CLEAN = corpus_of(TABLE).data_hash


def row(label, value):
    return pd.DataFrame({"text": [label], "comments": [value]})


def in_blocks(*summaries, above=False):
    parts = [[TABLE[start : start + 40]] for start in range(0, 240, 40)]
    for part in parts:
        part += [row(label, round(part[0].comments.agg(how))) for label, how in summaries]
    return [each for part in parts for each in (part[::-1] if above else part)]


TOTAL, MEAN = TABLE.comments.sum(), round(TABLE.comments.mean())


@pytest.mark.parametrize(
    "parts",
    [
        [TABLE, row("Total", TOTAL), row("Average", MEAN)],
        [TABLE, row("Ge\u00adsamt", TOTAL // 2)],
        [TABLE, row("Keskiarvo", MEAN), row("Yhteensä", TOTAL)],
        [row("Yhteensä", TOTAL), row("Keskiarvo", MEAN), TABLE],
        [*in_blocks(("Välisumma", "sum")), row("Yhteensä", TOTAL)],
        in_blocks(("March total", "sum"), ("March average", "mean")),
        in_blocks(("Sport", "sum"), above=True),
    ],
)
def test_summary_rows_are_left_out_in_any_language(parts):
    assert corpus_of(pd.concat(parts)).data_hash == CLEAN


def test_short_titles_with_small_counts_are_not_taken_for_summaries():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        texts = [f"{rng.choice(['Wok', 'Total', 'Tent'])} recall{each}" for each in range(120)]
        table = pd.DataFrame({"text": texts, "comments": rng.geometric(rng.uniform(0.01, 0.5), 120)})
        assert len(corpus_of(table).outcome) == 120


def test_each_files_numbers_are_judged_on_their_own(tmp_path):
    german = TABLE.assign(comments=TABLE.comments.map(lambda each: f"{each:,}".replace(",", ".")))
    files = [tmp_path / "us.csv", tmp_path / "de.csv"]
    TABLE[:120].astype({"comments": float}).to_csv(files[0], index=False)
    german[120:].to_csv(files[1], index=False, sep="\t")
    with pytest.raises(InputError, match=r"file 2.*--decimal"):
        corpus_of(files)
    assert corpus_of(files, decimal=",").data_hash == CLEAN
    german[120:].assign(rate="4,5 %").to_csv(files[1], index=False, sep=";")
    assert corpus_of(files).data_hash == CLEAN


def test_overlapping_exports_count_a_post_once(tmp_path):
    files = [tmp_path / "a.csv", tmp_path / "b.parquet"]

    def both(table, first):
        first.to_csv(files[0], index=False)
        table[100:].to_parquet(files[1])
        return corpus_of(files)

    read = both(TABLE, TABLE[:160])
    assert read.data_hash == CLEAN and "60 rows were in more than one file" in read.rows.filters[0].describe()
    assert len(corpus_of(files, keep_repeats=True).outcome) == 300
    known, earlier = (
        TABLE.assign(url=[f"u/{each}" for each in range(240)]),
        TABLE.comments - 9 * (TABLE.index >= 100),
    )
    assert both(known, known.assign(comments=earlier)[:160]).data_hash == CLEAN
    assert (
        "in more than one file, with different values"
        in both(TABLE, TABLE.assign(comments=earlier)[:160]).notes[0]
    )


@pytest.mark.parametrize(
    "form",
    [
        "%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%b-%y", "%y/%m/%d", "%Y/%m/%d", "%b %d, %Y %I:%M %p",
        "%d %B %Y",
        "%a %b %d %H:%M:%S +0000 %Y", "%A, %B %d, %Y", "%m/%d/%Y %I:%M %p EST",
        "%Y年%m月%d日", "%d.%m.%Y %H:%M", "%Y-%m-%d %H:%M +0000",
    ],
)  # fmt: skip
@pytest.mark.parametrize("seed", range(2))
def test_a_column_of_dates_is_judged_as_a_whole(form, seed):
    days = pd.Series(pd.date_range("2023-05-01", periods=300, tz="UTC")).sample(frac=1, random_state=seed)
    for cells in (
        days.dt.strftime(form),
        days.dt.strftime(form).str.replace(r"(?<![\d:+])0(\d)(?=[/ ,])", r"\1", regex=True),
    ):
        assert Column("x", "a.csv", cells).dates().tolist() == days.tolist()


def test_dates_in_other_languages_and_drafts_are_read_and_mixed_orders_refused():
    cells = pd.Series(["14. März 2024", "2. Mai 2024", "Draft", "3 de diciembre de 2024", "1. Okt. 2024"])
    found = Column("x", "a.csv", cells).dates().dt.strftime("%m-%d").fillna("")
    assert found.tolist() == ["03-14", "05-02", "", "12-03", "10-01"]
    with pytest.raises(InputError, match="both orders"):
        Column("x", "a.csv", pd.Series(["14/03/24", "03/15/24"])).dates()


def test_escape_codes_are_not_text():
    marked = "\x1b[1;31m" + TABLE.text.str.replace("How", "How's") + "\x1b[0m_x000D_"
    expected = corpus_of(TABLE.assign(text=TABLE.text.str.replace("How", "How's"))).data_hash
    for apostrophe in ("&amp;#39;", "&amp;amp;#x27;", "\\u2019"):
        assert corpus_of(TABLE.assign(text=marked.str.replace("'", apostrophe))).data_hash == expected


def test_unescaping_any_text_leaves_no_control_character_and_keeps_plain_text():
    rng, pieces = (
        np.random.default_rng(0),
        ["\x1b", "[", "1m", "_x001B_", "\\u0007", "\\ud83d", "&amp;", "]", "a", " "],
    )
    for _ in range(500):
        assert unescape("".join(rng.choice(pieces, 8))).isprintable()
    assert unescape("R&amp;D: x_1000_y, C:\\users") == "R&amp;D: x_1000_y, C:\\users"


def test_lists_bytes_and_long_ids_keep_their_meaning(tmp_path):
    records = [{"text": [text], "comments": int(count)} for text, count in TABLE.values]
    (tmp_path / "a.json").write_text(json.dumps(records))
    assert corpus_of(tmp_path / "a.json").data_hash == CLEAN
    with pytest.raises(InputError, match="is a list"):
        corpus_of(TABLE.assign(text=TABLE.text.str.split()))
    threads = [None, *(2**60 + each // 2 for each in range(1, 240))]
    columns = {"text": [each.encode() for each in TABLE.text], "comments": TABLE.comments, "thread": threads}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert corpus_of(tmp_path / "a.parquet").data_hash == CLEAN
    assert len(set(corpus_of(tmp_path / "a.parquet", within="thread").grouping.groups)) == 120
    with pytest.raises(InputError, match="was rounded"):
        corpus_of(TABLE.assign(thread="1.15292E+18"), within="thread")


def test_a_workbook_damaged_inside_gets_a_message(tmp_path):
    TABLE.to_excel(tmp_path / "whole.xlsx", index=False)
    with zipfile.ZipFile(tmp_path / "whole.xlsx") as whole:
        for damaged in ("xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/workbook.xml"):
            with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as book:
                for name in whole.namelist():
                    book.writestr(name, whole.read(name)[: 300 if name == damaged else None])
            with pytest.raises(InputError, match="workbook is damaged"):
                corpus_of(tmp_path / "a.xlsx")


def test_wildcards_are_expanded_where_no_shell_did(tmp_path):
    TABLE[:100].to_csv(tmp_path / "a.csv")
    TABLE[100:].to_csv(tmp_path / "b.csv")
    assert corpus_of(tmp_path / "*.csv").data_hash == CLEAN
