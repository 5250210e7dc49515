"""A publication's exports: keeping them, finding those of its run, and choosing those that count."""

import itertools
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import regex

from causaltext.analysis.like import open_precedent
from causaltext.analysis.request import request_of
from causaltext.base.errors import InputError
from causaltext.base.folders import stored, write_file
from causaltext.corpus.columns import column_of
from causaltext.corpus.options import ReadOptions
from causaltext.corpus.read import format_of, read_source, read_table
from causaltext.run.run import FORMAT_VERSION, Run
from causaltext.web.folder.publication import Publication
from causaltext.web.folder.state import Choices

REPEATED = 0.5  # of an export's rows; a newer one that has as many takes its place


def safe_name(name: str) -> str:
    """Refuses what is no table."""
    name = re.split(r"[/\\]", name)[-1]
    ending = format_of(name)
    safe = regex.sub(r"[^\w.-]+", "_", name)[-60:].lstrip("._-")
    return safe if ending in safe.lower() else f"export.{safe}"


def export_path(publication: Publication, name: str) -> Path:
    return publication.own / "exports" / Path(name).name


def exports_of(publication: Publication) -> list[Path]:
    """The oldest first."""
    return sorted(publication.own.glob("exports/[!.]*"), key=lambda path: path.stat().st_mtime_ns)


def files_of(run: Run) -> list[str]:
    """As the run names its tables."""
    return list(run.request.files) if run.request else [run.source]


def names_of(run: Run | None) -> list[str]:
    return [Path(file).name for file in files_of(run)] if run else []


def choices_of(publication: Publication) -> Choices:
    """For a run from the command line, its own."""
    if (choices := publication.state.choices) or not (run := publication.sound_run):
        return choices or Choices()
    options, columns = request_of(run).options, run.spec.columns
    exports = [name for name in names_of(run) if export_path(publication, name).is_file()]
    return Choices.model_validate(
        {name: options.get(name, "") for name in ("encoding", "sheet", "decimal", "better")}
        | {"text": columns.text, "outcome": columns.outcome, "per": columns.per or ""}
        | {"exports": exports, "meaning": run.forecasting is not None}
    )


def reading_of(publication: Publication) -> ReadOptions:
    """The run's. One before format 5 did not store it."""
    if not (request := publication.run.request):
        return choices_of(publication).reading
    return Choices.model_validate(
        {name: request.options.get(name, "") for name in ("encoding", "sheet", "decimal")}
    ).reading


def find_tables(publication: Publication) -> list[Path]:
    """The run's, among the exports or near its folder. Empty unless all are there, with its rows."""
    run = publication.sound_run
    if not run or not (files := files_of(run)):
        return []
    own = publication.own / "exports"
    for place in (own, publication.served, publication.folder, Path.cwd(), *publication.folder.parents[:2]):
        for paths in ([place / file for file in files], [place / Path(file).name for file in files]):
            with suppress(InputError):
                if sum(len(read_table(path, reading_of(publication))) for path in paths) == run.rows_read:
                    return paths
    return []


def adopt_tables(publication: Publication) -> list[str]:
    """Makes the run's tables exports of the publication, and gives their names."""
    tables = find_tables(publication)
    return [_keep(publication, path.name, path.read_bytes(), ()) for path in tables]


def add_export(publication: Publication, name: str, content: bytes) -> str:
    """Its name. It never takes one that a run has for another table."""
    taken = set[str]()
    for folder in (publication.folder, *publication.earlier()):
        run = stored(folder / "run.json", up_to=FORMAT_VERSION)
        taken |= {Path(file).name for file in run.get("request", {}).get("files", [run.get("source", "")])}
    return _keep(publication, name, content, taken)


def _keep(publication: Publication, name: str, content: bytes, taken: Collection[str]) -> str:
    stem, dot, ending = name.partition(".")
    with publication.editing():
        for number in itertools.count(1):
            path = export_path(publication, f"{stem}{f'-{number}' if number > 1 else ''}{dot}{ending}")
            if path.exists() and path.read_bytes() == content:
                break
            if not path.exists() and path.name not in taken:
                write_file(path, content)
                break
    return path.name


def remove_export(publication: Publication, name: str) -> None:
    choices = choices_of(publication)
    with publication.editing():
        export_path(publication, name).unlink(missing_ok=True)
        kept = [own for own in choices.exports if own != name] or [
            path.name for path in exports_of(publication)[-1:]
        ]
        publication.save(choices=choices.model_copy(update={"exports": tuple(kept)}))


def fits_run(publication: Publication, name: str) -> bool:
    """Whether the run's options read the export rightly, and find their columns in it."""
    path = export_path(publication, name)
    try:
        tables = read_source(path, reading := reading_of(publication))
        open_precedent(publication.run, {}).check_columns(tables)
    except InputError:
        return False
    with suppress(InputError):  # almost any bytes are text in an old encoding, but seldom in UTF-8
        if reading.encoding and not read_source(path, replace(reading, encoding=None))[0][1].equals(
            tables[0][1]
        ):
            return False
    return bool(names_of(publication.run))


def still_counting(publication: Publication, earlier: Collection[str], newest: str) -> list[str]:
    """The newest export, after any of the `earlier` ones that it adds to and does not repeat."""

    def texts(name: str) -> Counter[str]:
        table = read_table(export_path(publication, name), reading_of(publication))
        return Counter(column_of(table, publication.run.spec.columns.text, name).labels())

    new, names = texts(newest), (path.name for path in exports_of(publication))
    fitting = (name for name in names if name in earlier and fits_run(publication, name))
    return [
        *(name for name in fitting if ((old := texts(name)) & new).total() < REPEATED * old.total()),
        newest,
    ]
