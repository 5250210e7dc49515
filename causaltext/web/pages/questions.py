"""Ask: describing a kind of text, marking examples and a random sample, and reading the answer."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response

from causaltext.analysis.concept_examples import texts_to_mark
from causaltext.base.errors import InputError
from causaltext.base.records import Record
from causaltext.corpus.build import ESTIMABLE_ROWS
from causaltext.corpus.columns import column_of
from causaltext.corpus.label_sheets import FIRST_LABELS
from causaltext.corpus.read import read_table
from causaltext.features.language import Language
from causaltext.features.named_concepts import MIN_EXAMPLES, read_concepts
from causaltext.report.brief_lines import Lines
from causaltext.report.units import Units
from causaltext.web.folder import questions
from causaltext.web.folder.exports import adopt_tables, export_path, find_tables, reading_of
from causaltext.web.folder.publication import Publication, made, short_id
from causaltext.web.folder.questions import Sample, asked_in, marks_of, offered, questions_of
from causaltext.web.folder.state import check_unchanged
from causaltext.web.site import Entry, Here, Opened, Site, Text, saved
from causaltext.web.work.analysis import NO_TABLE, repeated, run_options

router = APIRouter(prefix="/publications/{id}/ask")

AT_A_TIME = 25  # texts of the sample


class Asked(Record):
    name: Text = ""
    description: Text


def _question(publication: Opened, question: str) -> str:
    for name in questions_of(publication):
        if short_id(name) == question:
            return name
    raise InputError("That question has been deleted. Choose another under Ask.")


Name = Annotated[str, Depends(_question)]


@router.get("")
def listing(site: Here, publication: Opened) -> Response:
    run = publication.sound_run
    return site.render(
        "ask.html", publication=publication, run=run, has_table=bool(find_tables(publication)),
        fewest=ESTIMABLE_ROWS,
        answers={name: _answer(publication, name) for name in reversed(questions_of(publication))},
    )  # fmt: skip


@router.post("")
def add(site: Here, publication: Opened, form: Asked) -> Response:
    name = questions.add_question(publication, form.name, form.description)
    if not offered(publication, name):
        _offer_more(site, publication, name)
    return site.go(publication, f"/ask/{short_id(name)}")


@router.get("/{question}")
def page(site: Here, publication: Opened, name: Name) -> Response:
    question, sample = questions_of(publication)[name], Sample(publication, name)
    answer, has_new_labels = _answer(publication, name), False
    if answer and sample.is_usable and sample.path.exists():
        is_newer = sample.path.stat().st_mtime > made(publication.folder).timestamp()
        has_new_labels = is_newer or not answer["finding"].label_check
    return site.render(
        "question.html", publication=publication, name=name, question=question, answer=answer,
        texts=offered(publication, name), marks=marks_of(question), sample=sample, wanted=FIRST_LABELS,
        at_a_time=AT_A_TIME, has_new_labels=has_new_labels,
        has_new_marks=asked_in(publication.sound_run).get(name) != question and publication.run.request,
    )  # fmt: skip


def _answer(publication: Publication, name: str) -> dict[str, Any] | None:
    run = publication.sound_run
    for finding in run.findings if run and name in asked_in(run) else ():
        if run and finding.definition.name == name:
            return {"finding": finding, "line": Lines(run).answer(finding), "units": Units(run)}
    return None


@router.post("/{question}")
def enter(publication: Opened, name: Name, entry: Entry) -> Response:
    kind, _, which = entry.name.partition(":")
    if kind == "label":
        questions.label(publication, name, which, entry.value)
    elif kind == "mark":
        texts = [text for text in offered(publication, name) if short_id(text) == which]
        questions.mark(publication, name, dict.fromkeys(texts, entry.value))
    else:
        check_unchanged(questions_of(publication)[name].description, entry.seen, entry.value)
        questions.describe(publication, name, entry.value)
    return saved()


@router.post("/{question}/more")
def more(site: Here, publication: Opened, name: Name) -> Response:
    first = _offer_more(site, publication, name)
    return site.go(publication, f"/ask/{short_id(name)}#text-{short_id(first)}")


def _offer_more(site: Site, publication: Publication, name: str) -> str:
    """Returns the first."""
    spec, reading, texts = publication.run.spec, reading_of(publication), list[str]()
    for file in adopt_tables(publication):
        texts += (
            column_of(read_table(export_path(publication, file), reading), spec.columns.text, file)
            .labels()
            .tolist()
        )
    if not texts:
        raise InputError(NO_TABLE)
    with site.encoder():
        question, shown = questions_of(publication)[name], offered(publication, name)
        found = texts_to_mark(texts, question, spec.languages or Language(), set(shown))
    if not found:
        raise InputError("You have seen all of your texts. Estimate its effect with the marks that you have.")
    questions.offer(publication, name, found)
    return found[0]


@router.post("/{question}/estimate")
def estimate(site: Here, publication: Opened, name: Name) -> Response:
    question, options = questions_of(publication)[name], run_options(publication)
    questions.check_description(question.description)
    if (question.yes or question.no) and min(len(question.yes), len(question.no)) < MIN_EXAMPLES:
        raise InputError(
            f"You have marked {len(question.yes)} yes and {len(question.no)} no, and we need at least "
            f"{MIN_EXAMPLES} of each. Mark more, or ask for more texts."
        )
    options["concepts"] = options.get("concepts", {}) | read_concepts({name: question})
    site.jobs.start(publication.id, repeated(publication, options))
    return site.go(publication, f"/ask/{short_id(name)}#analysis")


@router.post("/{question}/delete")
def delete(site: Here, publication: Opened, name: Name) -> Response:
    """One that the brief answers goes with the next analysis, which starts now."""
    if name in asked_in(publication.sound_run):
        options = run_options(publication)
        del options["concepts"][name]
        options["features"] = [feature for feature in options.get("features", ()) if feature != name]
        if not (options["concepts"] or options.get("meaning")):
            options |= {"encoder": None, "labeller": None}
        site.jobs.start(publication.id, repeated(publication, options))
    questions.remove_question(publication, name)
    return site.go(publication, "/ask")
