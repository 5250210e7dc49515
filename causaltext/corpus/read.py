"""Files in, tables out. Cells keep their text, so "NA" and "007" stay what they are.

A new file format joins FORMATS and `_parse`.
"""

import codecs
import glob
import gzip
import io
import mimetypes
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow.parquet
import webencodings

from causaltext.base.errors import InputError, did_you_mean
from causaltext.base.escapes import unescape
from causaltext.corpus.archives import Archive
from causaltext.corpus.delimited import read_delimited
from causaltext.corpus.header import NoTableError, as_table
from causaltext.corpus.json_records import read_json
from causaltext.corpus.options import ReadOptions
from causaltext.corpus.sheets import PHRASE, choose_sheet, named, words_per_text
from causaltext.corpus.workbooks import read_workbook

DELIMITED, WORKBOOKS = (".csv", ".tsv", ".txt"), (".xlsx", ".xls")
TABLE_FORMATS = (*DELIMITED, ".json", ".jsonl", ".ndjson", ".parquet", *WORKBOOKS)
FORMATS = (*TABLE_FORMATS, ".zip")
NO_TABLES = {"image/": "a picture", "video/": "a video", "audio/": "a recording", "application/pdf": "a PDF"}

USUAL = ReadOptions()

Tables = Sequence[tuple[str, pd.DataFrame]]  # each with its name for messages
Sheets: TypeAlias = dict[str, pd.DataFrame]  # the tables of one file; a lone one with no name is under ""

Source: TypeAlias = pd.DataFrame | str | PathLike[str] | Sequence[str | PathLike[str]]
FILE_COLUMNS = ("file", "source_file")  # the first that the tables lack holds their names


def read_table(path: Path, options: ReadOptions = USUAL, *, lone_column: str | None = None) -> pd.DataFrame:
    """The file's rows, indexed by the row numbers that a spreadsheet or an editor would show.

    A table has two or more columns, unless `lone_column` heads its only one. If the file holds several,
    `attrs["sheet"]` names the one that was read.
    """
    return choose_sheet(read_sheets(path, options, lone_column), path.name, options.sheet, lone_column)


def format_of(name: str) -> str:
    """A file's, as one of FORMATS."""
    if (suffix := Path(name.lower().removesuffix(".gz")).suffix) in FORMATS:
        return suffix
    kind = mimetypes.guess_type(f"file{suffix}")[0] or ""
    for start, thing in NO_TABLES.items():
        if kind.startswith(start):
            raise InputError(f"{name} is {thing}, not a table. Export your figures as a CSV or Excel file.")
    raise InputError(f"Cannot tell the format of {name}. Save it as one of {', '.join(FORMATS)}.")


def read_sheets(path: Path, options: ReadOptions = USUAL, lone_column: str | None = None) -> Sheets:
    """The tables that could be meant."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    suffix = format_of(path.name)
    with _explained(path.name, suffix, options):
        content = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
        return _parse(content, path.name, suffix, options, lone_column)


def _parse(content: bytes, name: str, suffix: str, options: ReadOptions, lone_column: str | None) -> Sheets:
    if suffix == ".zip":
        return _archived_tables(Archive(content, name, TABLE_FORMATS), options, lone_column)
    if suffix in WORKBOOKS:
        return _workbook_tables(content, name, suffix, options.sheet, lone_column)
    if suffix == ".parquet":
        # As objects, since a gap in a column of long ids would otherwise round them all to floats.
        table = pyarrow.parquet.read_table(io.BytesIO(content)).to_pandas(integer_object_nulls=True)
        return {"": number_rows(table)}
    codec = options.encoding or "utf-8"  # a byte-order mark, where there is one, outranks it
    text, _ = webencodings.decode(content, webencodings.Encoding(codec, codecs.lookup(codec)), "strict")
    return read_delimited(text, lone_column) if suffix in DELIMITED else {"": number_rows(read_json(text))}


def _workbook_tables(
    content: bytes, name: str, suffix: str, wanted: str | None, lone_column: str | None
) -> Sheets:
    """Those of the sheets that `wanted` names, or else of the visible ones."""
    sheets, tables = read_workbook(content, suffix), {}
    visible = [title for title, sheet in sheets.items() if sheet.is_visible]
    titles = visible if wanted is None else named(wanted, sheets)
    if wanted is not None and not titles:
        raise InputError(f"{name} has no sheet {wanted!r}. {did_you_mean(wanted, sheets)}")
    for title in titles:
        with suppress(NoTableError):
            tables[title] = as_table(sheets[title].rows, lone_column)
    if not tables:
        raise NoTableError("no row has two or more columns")
    return tables


def _archived_tables(archive: Archive, options: ReadOptions, lone_column: str | None) -> Sheets:
    """Those of the members that --sheet names, or else of each batch up to the first with any writing."""
    tables: Sheets = {}
    chosen = named(options.sheet, archive.members) if options.sheet else []
    for batch in [chosen] if chosen else archive.batches():
        for member, content in archive.read(batch):
            suffix, place = Path(member).suffix.lower(), f"{member} in {archive.name}"
            with _explained(place, suffix, options), suppress(NoTableError):
                found = _parse(content, place, suffix, ReadOptions(encoding=options.encoding), lone_column)
                for title, table in found.items():
                    tables[f"{member}/{title}" if len(found) > 1 else member] = table
        if options.sheet is None and any(words_per_text(table) >= PHRASE for table in tables.values()):
            break
    if not tables:
        raise InputError(
            f"{', '.join(chosen) or archive.name} holds no table. Give a file with two or more columns, as "
            f"one of {', '.join(TABLE_FORMATS)}."
        )
    return tables


@contextmanager
def _explained(name: str, suffix: str, options: ReadOptions) -> Iterator[None]:
    """Turns whatever a parser raises into the cause, the place and a remedy."""
    try:
        yield
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {options.encoding or 'utf-8'} text. Name its encoding, such as --encoding cp1252 "
            "for a CSV saved by Excel on Windows."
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
                "be quoted, as a spreadsheet does when it saves CSV."
            )
        cause = str(error).strip().rstrip(".")
        raise InputError(f"Cannot read {name} as {suffix[1:]}: {cause}. {remedy}") from error


def number_rows(table: pd.DataFrame) -> pd.DataFrame:
    """A copy whose named index levels are columns, whose names are text and whose rows count from 1."""
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    table = table.reset_index(named) if named else table
    return table.set_axis(range(1, len(table) + 1)).rename(columns=lambda name: unescape(str(name)).strip())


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
    paths = [Path(name).expanduser() for name in ([given] if isinstance(given, str | PathLike) else given)]
    found = ([] if path.exists() else sorted(map(Path, glob.glob(str(path)))) for path in paths)
    return [file for path, matches in zip(paths, found, strict=True) for file in matches or [path]]
