"""A file in, a table out. Cells keep their text, so "NA" and "007" stay what they are."""

import csv
import json
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from causaltext.errors import InputError, did_you_mean

DELIMITED = (".csv", ".tsv", ".txt")
FORMATS = (*DELIMITED, ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")


def read_table(path: Path, *, encoding: str | None = None, sheet: str | None = None) -> pd.DataFrame:
    """The file's rows, indexed by the row numbers that a spreadsheet or an editor would show."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    if suffix not in FORMATS:
        raise InputError(f"Cannot tell the format of {path.name}. Save it as one of {', '.join(FORMATS)}.")
    codec = encoding or "utf-8"
    try:
        if suffix in DELIMITED:
            return _read_delimited(path, codec)
        if suffix == ".xlsx":
            return _read_workbook(path, sheet)
        table = pd.read_parquet(path) if suffix == ".parquet" else _read_json(path, codec)
        return number_rows(table)
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not {codec} text. Name its encoding: --encoding cp1252 for a CSV saved by "
            'Excel on Windows, --encoding utf-16 for "Unicode text".'
        ) from error
    except (OSError, ValueError, LookupError, csv.Error, zipfile.BadZipFile) as error:
        remedy = "Mend it or export it again."
        if suffix in DELIMITED:
            remedy = (
                "Its first row must name the columns, and a cell with a separator or a quotation mark must "
                "be quoted, as a spreadsheet does when it saves CSV."
            )
        cause = str(error).strip().rstrip(".")
        raise InputError(f"Cannot read {path.name} as {suffix[1:]}: {cause}. {remedy}") from error


def number_rows(table: pd.DataFrame) -> pd.DataFrame:
    """A copy whose named index levels are columns, whose names are text and whose rows count from 1."""
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    table = table.reset_index(named) if named else table
    return table.set_axis(range(1, len(table) + 1)).rename(columns=lambda name: str(name).strip())


def _read_delimited(path: Path, codec: str) -> pd.DataFrame:
    csv.field_size_limit(2**31 - 1)  # an article is longer than the default allows
    with path.open(encoding=_without_mark(codec)) as file:
        delimiter = csv.Sniffer().sniff(next(filter(str.strip, file), ""), ",;\t|").delimiter
    cells = pd.read_csv(
        path,
        sep=delimiter,
        engine="python",
        encoding=_without_mark(codec),
        header=None,
        dtype=str,
        keep_default_na=False,
    )
    swallowed = cells.map(lambda cell: isinstance(cell, str) and "\t" in cell and "\n" in cell).any(axis=1)
    if delimiter == "\t" and swallowed.any():
        raise ValueError(f"a quotation mark in row {swallowed.idxmax() + 1} joins it to the rows below")
    table = _below_header(cells)
    table.attrs["delimiter"] = delimiter
    return table


def _without_mark(codec: str) -> str:
    return "utf-8-sig" if codec.lower() in ("utf-8", "utf8") else codec


def _read_workbook(path: Path, sheet: str | None) -> pd.DataFrame:
    sheets = pd.read_excel(
        path, sheet_name=None, header=None, dtype=object, keep_default_na=False, engine="openpyxl"
    )
    filled = [name for name, cells in sheets.items() if not cells.empty]
    if sheet is None and len(filled) > 1:
        raise InputError(f"{path.name} has the sheets {', '.join(map(repr, filled))}. Pick one with --sheet.")
    if sheet is not None and sheet not in sheets:
        raise InputError(f"{path.name} has no sheet {sheet!r}. {did_you_mean(sheet, sheets)}")
    return _below_header(sheets[sheet or (filled or list(sheets))[0]])


def _below_header(cells: pd.DataFrame) -> pd.DataFrame:
    """The header is the first row with two or more cells; anything above it is a title."""
    cells = cells.set_axis(range(1, len(cells) + 1))
    filled = (cells.notna() & (cells != "")).sum(axis=1)
    if not (filled > 1).any():
        raise ValueError("no row has two or more columns")
    header = (filled > 1).idxmax()
    names = [str(name).strip() for name in cells.loc[header]]
    return cells[(cells.index > header) & (filled > 0)].set_axis(names, axis=1)


def _read_json(path: Path, codec: str) -> pd.DataFrame:
    """Records from one JSON value or from one value per line. Nested fields get dotted names."""
    text = path.read_text(encoding=_without_mark(codec))
    values: list[Any] = []
    decoder, position = json.JSONDecoder(), len(text) - len(text.lstrip())
    while position < len(text):
        value, position = decoder.raw_decode(text, position)
        values.append(value)
        while position < len(text) and text[position].isspace():
            position += 1
    records = _records(values[0]) if len(values) == 1 else values
    if not records or not all(isinstance(record, dict) for record in records):
        raise ValueError("it must hold one object per text, in a list or one to a line")
    # As objects, since a gap in a column of long ids would otherwise round them all to floats.
    return pd.DataFrame([_flatten(record) for record in records], dtype=object)


def _records(value: Any) -> list[Any]:
    """The rows of a list, of an object that wraps one list, or of an object of columns."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    wrapped = [
        item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict)
    ]
    if len(wrapped) == 1:
        return wrapped[0]
    if all(isinstance(item, list | dict) for item in value.values()):
        return list(pd.DataFrame(value, dtype=object).to_dict("records"))
    return [value]


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
