"""Sheets for people to rate a comparison's samples blind, and their answers as means and preference rates.

Intervals are clustered by prompt. They describe these raters on other prompts, not other raters.
"""

import io
import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, cycle
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font
from openpyxl.worksheet.datavalidation import DataValidation

from causaltext.base.errors import InputError, check_seed
from causaltext.base.folders import check_writable, write_files
from causaltext.base.records import Record, load_record
from causaltext.toolkit import ReadOptions, column_of, read_source
from causaltext_generators import intervals

KEY, RATINGS, PAIRS = "key.json", "ratings.xlsx", "pairs.xlsx"
SCALE, CHOICES = ("1", "2", "3", "4", "5"), ("A", "B", "same")

# By the number of texts in a row: the answer's column, and each answer's value. A choice scores for text A.
ANSWERS: dict[int, tuple[str, dict[str, float]]] = {
    1: ("rating", {answer: int(answer) for answer in SCALE}),
    2: ("preferred", {"a": 1, "b": 0, "same": 0.5}),
}
ALL = "all"


class Item(Record):
    unit: int
    target: str
    models: tuple[str, ...]  # one, or those of texts A and B


class Key(Record):
    format_version: Literal[1]
    models: tuple[str, ...]
    targets: tuple[str, ...]
    items: dict[str, Item]


def export_sheets(comparison: Path, out: Path, *, prompts: int, seed: int) -> Key:
    """Each prompt is shown for one target, in turn: once per model to rate, and once per pair to choose."""
    check_seed(seed)
    check_writable(out)
    if prompts < 2:
        raise InputError(f"prompts must be 2 or more, not {prompts}.")
    for path in filter(Path.exists, (out / name for name in (KEY, RATINGS, PAIRS))):
        raise InputError(
            f"{path} exists, and may belong to sheets that are being filled. Name another --out."
        )
    found, rng = _read_comparison(comparison), np.random.default_rng(seed)
    models = tuple(found["models"])
    shown = []
    for sample, target in zip(found["samples"][:prompts], cycle(found["targets"])):
        for some in (*combinations(models, 1), *combinations(models, 2)):
            order = tuple(some[each] for each in rng.permutation(len(some)))
            item = Item(unit=sample["unit"], target=target, models=order)
            shown.append((item, [sample["written"][name][target] for name in order]))
    # Ids depend on the texts, so that another export's sheet cannot be read with this key. The letter keeps
    # a spreadsheet from making a number of one.
    stamp = int(pd.util.hash_array(np.array([repr((shown, seed))], dtype=object))[0] % 16**4)
    rows = {
        f"t{stamp:04x}-{place + 1}": shown[each] for place, each in enumerate(rng.permutation(len(shown)))
    }
    key = Key(
        format_version=1,
        models=models,
        targets=found["targets"],
        items={name: item for name, (item, _) in rows.items()},
    )
    singles, pairs = (
        [[name, *texts] for name, (_, texts) in rows.items() if len(texts) == n] for n in (1, 2)
    )
    rating = "How likely would you be to click or share this text? 1 is very unlikely, 5 very likely."
    choice = "Which text would you rather click or share? Answer A, B or same."
    files = {
        RATINGS: _workbook(rating, ["id", "text", "rating"], singles, SCALE),
        PAIRS: _workbook(choice, ["id", "A", "B", "preferred"], pairs, CHOICES),
    }
    write_files(out, files | {KEY: key.to_json()})
    return key


def _read_comparison(folder: Path) -> dict[str, Any]:
    path = folder / "comparison.json" if folder.is_dir() else folder
    try:
        found = json.loads(path.read_bytes())
        return {name: found[name] for name in ("models", "targets", "samples")}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{folder} holds no comparison. Name the --out folder of `causaltext compare`."
        ) from error


def _workbook(question: str, headings: list[str], rows: list[list[str]], answers: tuple[str, ...]) -> bytes:
    book = Workbook()
    sheet = book.worksheets[0]
    for row in ([question], headings, *rows):
        sheet.append([ILLEGAL_CHARACTERS_RE.sub("", text) for text in row])
    for cells in sheet.iter_rows(min_row=2, max_col=len(headings) - 1):
        for each in cells:
            each.data_type = "s"  # a text that starts with = is no formula
            each.alignment = Alignment(wrap_text=True, vertical="top")
    for each in (*sheet[1], *sheet[2]):
        each.font = Font(bold=True)
    letters = "ABCD"[: len(headings)]
    for letter in letters:
        sheet.column_dimensions[letter].width = 60 if letter in letters[1:-1] else 12
    allowed = DataValidation(type="list", formula1=f'"{",".join(answers)}"', allow_blank=True)
    allowed.add(f"{letters[-1]}3:{letters[-1]}{len(rows) + 2}")
    sheet.add_data_validation(allowed)
    sheet.freeze_panes = "A3"
    book.save(stored := io.BytesIO())
    return stored.getvalue()


def read_ratings(
    key_file: Path, sheets: Sequence[Path], reading: ReadOptions
) -> tuple[pd.DataFrame, list[str]]:
    """One row per measure, model and target, and notes on what was left blank."""
    key_file = key_file / KEY if key_file.is_dir() else key_file
    key = load_record(Key, key_file, kind="rating key", version=1, made_by="export-ratings")
    notes: list[str] = []
    answers = [
        answer for name, table in read_source(sheets, reading) for answer in _answers(key, name, table, notes)
    ]
    if not answers:
        raise InputError("No sheet has an answer. Fill the last column, and save the file.")
    return pd.DataFrame(_summaries(key, pd.DataFrame(answers))), notes


def _answers(key: Key, source: str, table: pd.DataFrame, notes: list[str]) -> Iterator[dict[str, Any]]:
    column = partial(column_of, table, source=source)
    ids = column("id").labels()
    for wrong, problem in ((~ids.isin(key.items), "is not in this key"), (ids.duplicated(), "occurs twice")):
        if wrong.any():
            raise InputError(
                f"{column('id').place(wrong)}, which {problem}. Pass each rater's sheet as a file of its "
                "own, with the key that was exported with it."
            )
    for size in {len(key.items[name].models) for name in ids}:
        heading, values = ANSWERS[size]
        given = column(heading).labels().str.lower().str.replace(r"^(\d)[.,]0+$", r"\1", regex=True)
        given = given[[len(key.items[name].models) == size for name in ids]]
        if (wrong := ~given.isin([*values, ""])).any():
            raise InputError(
                f"{column(heading).place(wrong)}. Answer {', '.join(values)}, or leave it empty."
            )
        if blank := int((given == "").sum()):
            notes.append(f"{source}: {blank:,} of {len(given):,} rows have no answer, and are left out.")
        for row, answer in given[given != ""].items():
            item = key.items[ids[row]]
            first, second = (*item.models, "")[:2]
            yield {
                "model": first,
                "rival": second,
                "value": values[answer],
                "unit": item.unit,
                "target": item.target,
            }


def _summaries(key: Key, answers: pd.DataFrame) -> Iterator[dict[str, Any]]:
    paired = answers[answers.rival != ""]
    mirrored = paired.assign(model=paired.rival, rival=paired.model, value=1 - paired.value)
    answers = pd.concat([answers, mirrored])
    wanted = [(model, "") for model in key.models] + [pair[::-1] for pair in combinations(key.models, 2)]
    for model, rival in wanted:
        for target in (ALL, *key.targets):
            rows = answers[(answers.model == model) & (answers.rival == rival)]
            if len(rows := rows if target == ALL else rows[rows.target == target]):
                found = (intervals.share if rival else intervals.mean)(rows.value, rows.unit)
                if not rival and found.ci_low is not None and found.ci_high is not None:  # within the scale
                    ends = {"ci_low": max(found.ci_low, 1), "ci_high": min(found.ci_high, len(SCALE))}
                    found = found.model_copy(update=ends)
                measure = "preference" if rival else "rating"
                yield {
                    "measure": measure,
                    "model": model,
                    "over": rival,
                    "target": target,
                    **dict(found),
                    "n": len(rows),
                }
