"""A publication's questions: concepts with marked examples, and a random sample that corrects each."""

import itertools
from pathlib import Path

import pandas as pd
import regex
from pydantic import TypeAdapter, ValidationError

from causaltext.analysis.request import request_of
from causaltext.base.errors import InputError
from causaltext.base.folders import rewrite_file
from causaltext.base.output import to_csv
from causaltext.corpus.label_sheets import ANSWERS, sheet_name
from causaltext.corpus.read import read_table
from causaltext.effects.label_correction import FEWEST_CHECKED
from causaltext.experiments.reading.own_files import as_typed
from causaltext.features.builtin import BUILT_IN
from causaltext.features.named_concepts import Described, read_concepts
from causaltext.run.run import Run
from causaltext.web.folder.publication import Publication

CONCEPTS, LONGEST_NAME = "concepts.json", 40
_FILE = TypeAdapter(dict[str, Described])


def asked_in(run: Run | None) -> dict[str, Described]:
    stored = request_of(run).options.get("concepts") if run else None
    return read_concepts(stored) if isinstance(stored, dict) else {}


def questions_of(publication: Publication) -> dict[str, Described]:
    """With their marks as they are now, which may be too few for an estimate."""
    own = _stored(publication)
    return {name: asked for name, asked in asked_in(publication.sound_run).items() if name not in own} | own


def _stored(publication: Publication) -> dict[str, Described]:
    path = publication.own / CONCEPTS
    try:
        return _FILE.validate_json(path.read_bytes()) if path.exists() else {}
    except ValidationError as error:
        raise InputError(
            f"{path} is damaged. Mend it, or move it away to go on without its marks."
        ) from error


def add_question(publication: Publication, title: str, description: str) -> str:
    """Its name, which is `title` as far as that can be a new feature's. A question is never added twice."""
    check_description(description := " ".join(description.split()))
    words = regex.findall(r"\w[\w'’-]*", title) or regex.findall(r"\w[\w'’-]*", description)[:6]
    stem = " ".join(words)[:LONGEST_NAME].strip()
    with publication.editing():
        known, run = questions_of(publication), publication.sound_run
        for name, question in known.items():
            if question.description.split() == description.split() and (name == stem or not title.strip()):
                return name
        features = [finding.definition.name for finding in run.findings] if run else []
        taken = {sheet_name(name).casefold() for name in (*known, *BUILT_IN, *features)}
        names = itertools.chain([stem], (f"{stem} {number}" for number in itertools.count(2)))
        name = next(name for name in names if sheet_name(name).casefold() not in taken)
        _write(publication, _stored(publication) | {name: Described(description=description)})
    return name


def check_description(description: str) -> None:
    if not any(map(str.isalpha, description)):
        raise InputError("Say what a text of this kind does, such as “makes the reader afraid”.")


def describe(publication: Publication, name: str, description: str) -> None:
    with publication.editing():
        known = questions_of(publication)
        _write(
            publication,
            _stored(publication)
            | {name: known[name].model_copy(update={"description": description.strip()})},
        )


def mark(publication: Publication, name: str, marks: dict[str, str]) -> None:
    """By text: yes, no, or nothing to take a mark back."""
    with publication.editing():
        known = questions_of(publication)
        marks = marks_of(known[name]) | marks
        sides = {side: tuple(text for text in marks if marks[text] == side) for side in ("yes", "no")}
        _write(publication, _stored(publication) | {name: known[name].model_copy(update=sides)})
    offer(publication, name, list(marks))


def marks_of(question: Described) -> dict[str, str]:
    return dict.fromkeys(question.yes, "yes") | dict.fromkeys(question.no, "no")


def offered(publication: Publication, name: str) -> list[str]:
    """The texts to mark, in the order in which they were first shown."""
    marked = marks_of(questions_of(publication)[name])
    return list(dict.fromkeys([*publication.state.offered.get(name, ()), *marked]))


def offer(publication: Publication, name: str, texts: list[str]) -> None:
    with publication.editing() as state:
        publication.save(
            offered=state.offered | {name: tuple(dict.fromkeys([*offered(publication, name), *texts]))}
        )


def remove_question(publication: Publication, name: str) -> None:
    with publication.editing() as state:
        _write(publication, {own: found for own, found in _stored(publication).items() if own != name})
        publication.save(offered={own: texts for own, texts in state.offered.items() if own != name})
        Sample(publication, name).path.unlink(missing_ok=True)


def _write(publication: Publication, questions: dict[str, Described]) -> None:
    rewrite_file(publication.own / CONCEPTS, _FILE.dump_json(questions, indent=2) + b"\n")


class Sample:
    """The run's random order of its texts, with the user's labels. They outlast a newer export."""

    def __init__(self, publication: Publication, name: str) -> None:
        self.path = publication.own / sheet_name(name)
        drawn, own = _sheet(publication.folder / sheet_name(name)), _sheet(self.path)
        self.rows = drawn.assign(label=own.label.reindex(drawn.index).fillna(drawn.label))
        self._others = own[~own.index.isin(drawn.index) & (own.label != "")]

    @property
    def marked(self) -> pd.DataFrame:
        return self.rows[self.rows.label != ""]

    @property
    def unmarked(self) -> pd.DataFrame:
        return self.rows[self.rows.label == ""]

    @property
    def skipped(self) -> int:
        """Texts with no label, above the last that has one."""
        is_above = (self.rows.label != "")[::-1].cummax()
        return int((is_above & (self.rows.label == "")).sum())

    @property
    def is_usable(self) -> bool:
        counts = self.rows.label.value_counts()
        return not self.skipped and min(counts.get("yes", 0), counts.get("no", 0)) >= FEWEST_CHECKED

    def save(self) -> None:
        """While editing. Labels of texts that are no longer listed come first, where they leave no gap."""
        rewrite_file(self.path, to_csv(pd.concat([self._others, self.rows]).reset_index(), for_excel=True))


def label(publication: Publication, name: str, id: str, answer: str) -> None:
    with publication.editing():
        if id not in (sample := Sample(publication, name)).rows.index or answer not in ("yes", "no", ""):
            raise InputError("That text is no longer in the sample. Reload the page.")
        sample.rows.loc[id, "label"] = answer
        sample.save()


def _sheet(path: Path) -> pd.DataFrame:
    """By id: a label of yes, no or nothing, and the text."""
    table = read_table(path) if path.is_file() else pd.DataFrame()
    table = table.reindex(columns=["id", "label", "text"]).fillna("").astype(str).drop_duplicates("id")
    labels = table.label.str.strip().str.lower().map(ANSWERS).map({1: "yes", 0: "no"})
    return table.assign(label=labels.fillna("").astype(str), text=as_typed(table.text)).set_index("id")
