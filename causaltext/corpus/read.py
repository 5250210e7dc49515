"""Files in, tables out. Cells keep their text, so "NA" and "007" stay what they are.

A new file format joins FORMATS and `read_table`.
"""

import codecs
import csv
import glob
import gzip
import io
import json
import re
import zlib
from collections.abc import Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow.parquet
import webencodings

from causaltext.base.errors import InputError, did_you_mean
from causaltext.base.escapes import unescape
from causaltext.corpus.options import ReadOptions

DELIMITED = (".csv", ".tsv", ".txt")
FORMATS = (*DELIMITED, ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
SNIFFED_CHARACTERS, SEARCHED_ROWS = 100_000, 12
SEPARATORS = "\t;,|"

USUAL = ReadOptions()
_FIRST_ROW = re.compile(
    r"(?<![^\r\n])[^\r\n]*(?:\t|[,;|](?! )|[,;|][^\r\n]*[,;|])[^\r\n]*"
)  # not "Posts, May"
_NUMBER = re.compile(r"[\s$€£+−-]*\d[\d.,\s]*[%KkM]?")

Tables = Sequence[tuple[str, pd.DataFrame]]  # each with its name for messages

Source: TypeAlias = pd.DataFrame | str | PathLike[str] | Sequence[str | PathLike[str]]
FILE_COLUMNS = ("file", "source_file")  # the first that the tables lack holds their names


def read_table(path: Path, options: ReadOptions = USUAL, *, lone_column: str | None = None) -> pd.DataFrame:
    """The file's rows, indexed by the row numbers that a spreadsheet or an editor would show.

    A table has two or more columns, unless `lone_column` heads its only one.
    """
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    if suffix not in FORMATS:
        raise InputError(f"Cannot tell the format of {path.name}. Save it as one of {', '.join(FORMATS)}.")
    codec = options.encoding or "utf-8"
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
        if suffix == ".xlsx":
            return _read_workbook(content, path.name, options.sheet, lone_column)
        if suffix == ".parquet":
            # As objects, since a gap in a column of long ids would otherwise round them all to floats.
            return number_rows(
                pyarrow.parquet.read_table(io.BytesIO(content)).to_pandas(integer_object_nulls=True)
            )
        # A byte-order mark, where there is one, outranks the named encoding.
        text, _ = webencodings.decode(content, webencodings.Encoding(codec, codecs.lookup(codec)), "strict")
        return _read_delimited(text, lone_column) if suffix in DELIMITED else number_rows(_read_json(text))
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not {codec} text. Name its encoding, such as --encoding cp1252 for a CSV saved "
            "by Excel on Windows."
        ) from error
    except (
        OSError,
        EOFError,
        ValueError,
        LookupError,
        RecursionError,
        pyarrow.ArrowException,
        zlib.error,
    ) as error:
        remedy = "Mend it or export it again."
        if suffix in DELIMITED and isinstance(error, ValueError):
            remedy = (
                "A row must name the columns, and a cell with a separator or a quotation mark must "
                "be quoted, "
                "as a spreadsheet does when it saves CSV."
            )
        cause = str(error).strip().rstrip(".")
        raise InputError(f"Cannot read {path.name} as {suffix[1:]}: {cause}. {remedy}") from error


def number_rows(table: pd.DataFrame) -> pd.DataFrame:
    """A copy whose named index levels are columns, whose names are text and whose rows count from 1."""
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    table = table.reset_index(named) if named else table
    return table.set_axis(range(1, len(table) + 1)).rename(columns=lambda name: unescape(str(name)).strip())


def _read_delimited(text: str, lone_column: str | None) -> pd.DataFrame:
    if "\0" in text[:100]:
        raise UnicodeError
    sniffer, line = csv.Sniffer(), _FIRST_ROW.search(text[:SNIFFED_CHARACTERS])
    sniffer.preferred = list(SEPARATORS)
    try:  # on one line, since prose would mislead it
        delimiter = sniffer.sniff(line[0] if line else ",", SEPARATORS).delimiter
    except csv.Error as error:
        raise ValueError("no comma, semicolon or tab divides it into columns") from error
    if lone_column and _is_heading(re.split(r"[\r\n]", text.lstrip(), maxsplit=1)[0], lone_column):
        delimiter = "\x1f"  # a comma in a lone column is text, whether or not it was quoted
    csv.field_size_limit(2**31 - 1)  # an article is longer than the default allows
    rows: list[list[str]] = []
    try:
        rows.extend(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True))
    except csv.Error as error:
        raise ValueError(f"a quotation mark in row {len(rows) + 1} does not close its cell") from error
    for number, row in enumerate(rows if delimiter == "\t" else (), start=1):
        if any("\t" in cell and "\n" in cell for cell in row):
            raise ValueError(f"a quotation mark in row {number} joins it to the rows below")
    header = _find_header(rows, lone_column)
    width = len(rows[header])
    for number, row in enumerate(rows[header:], start=header + 1):
        if len(row) > width:
            raise ValueError(
                f"row {number} has {len(row)} cells, and the header in row {header + 1} has {width}"
            )
    table = _below_header([row + [""] * (width - len(row)) for row in rows], header)
    table.attrs["delimiter"] = delimiter
    return table


def _read_workbook(content: bytes, name: str, sheet: str | None, lone_column: str | None) -> pd.DataFrame:
    try:
        sheets = pd.read_excel(
            io.BytesIO(content), None, header=None, dtype=object, keep_default_na=False, engine="openpyxl"
        )
    except Exception as error:  # openpyxl passes on whatever its XML parser or its own type checks raise
        raise ValueError(f"the workbook is damaged ({str(error).strip()[:200]})") from error
    filled = [title for title, cells in sheets.items() if not cells.empty]
    if sheet is None and len(filled) > 1:
        raise InputError(f"{name} has the sheets {', '.join(map(repr, filled))}. Pick one with --sheet.")
    if sheet is not None and sheet not in sheets:
        raise InputError(f"{name} has no sheet {sheet!r}. {did_you_mean(sheet, sheets)}")
    rows = sheets[sheet or (filled or list(sheets))[0]].fillna("").to_numpy().tolist()
    return _below_header(rows, _find_header(rows, lone_column))


def _is_heading(cell: object, column: str) -> bool:
    return str(cell).strip(' "').casefold() == column.strip().casefold()


def _find_header(rows: list[list[Any]], lone_column: str | None) -> int:
    """The first of the widest rows that hold no number. Those above it are a title."""
    places = ([place for place, cell in enumerate(row) if str(cell).strip()] for row in rows)
    several = (((each[-1], len(each)), number) for number, each in enumerate(places) if each and each[-1])
    widths = {number: width for width, number in islice(several, SEARCHED_ROWS)}
    if rows and not widths and lone_column:
        return next((number for number, row in enumerate(rows) if row and str(row[0]).strip()), 0)
    if not widths:
        raise ValueError("no row has two or more columns")
    words = [number for number in widths if not any(_NUMBER.fullmatch(str(cell)) for cell in rows[number])]
    return max(words, key=widths.__getitem__) if words else max(widths, key=lambda number: widths[number][0])


def _below_header(rows: list[list[Any]], header: int) -> pd.DataFrame:
    names = [unescape(str(name)).strip() for name in rows[header]]
    filled = {
        number: row[: len(names)]
        for number, row in enumerate(rows[header + 1 :], start=header + 2)
        if any(str(cell).strip() for cell in row)
    }
    return pd.DataFrame(list(filled.values()), index=list(filled), columns=names, dtype=object)


def _read_json(text: str) -> pd.DataFrame:
    """Records from one JSON value or from one value per line. Nested fields get dotted names."""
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


def read_source(source: Source, options: ReadOptions = USUAL) -> Tables:
    """Each table with its name for messages. A file's name also becomes a column."""
    if isinstance(source, pd.DataFrame):
        return [("the table", number_rows(source))]
    paths = as_paths(source)
    if not paths or len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Name at least one file, and each file once.")
    tables = [read_table(path, options) for path in paths]
    names = [path.name for path in paths]
    names = names if len(set(names)) == len(names) else list(map(str, paths))
    taken = {name.casefold() for table in tables for name in table.columns}
    if column := next((name for name in FILE_COLUMNS if name not in taken), None):
        for name, table in zip(names, tables, strict=True):
            table[column] = name
    return list(zip(names, tables, strict=True))


def as_paths(given: str | PathLike[str] | Sequence[str | PathLike[str]]) -> list[Path]:
    """With wildcards and ~ expanded, which the shells of Windows leave to the program."""
    paths = [Path(each).expanduser() for each in ([given] if isinstance(given, str | PathLike) else given)]
    found = ([] if path.exists() else sorted(map(Path, glob.glob(str(path)))) for path in paths)
    return [each for path, matches in zip(paths, found, strict=True) for each in matches or [path]]
