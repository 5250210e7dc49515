"""A publication's next analysis: which options it gets, and how it follows the earlier ones."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import MISSING, asdict, fields
from pathlib import Path
from typing import Any

from causaltext.analysis.like import open_precedent
from causaltext.analysis.options import AnalysisOptions
from causaltext.analysis.request import request_of
from causaltext.analysis.revisions import dropped_as_in, lasting_features, with_refutations
from causaltext.analysis.storage import check_destination
from causaltext.analysis.tested import read_tests
from causaltext.base.arguments import as_names
from causaltext.base.errors import InputError
from causaltext.features.named_concepts import read_concepts
from causaltext.run.run import Run
from causaltext.web.folder.ab_tests import AbTests
from causaltext.web.folder.by_post import Schedule
from causaltext.web.folder.exports import adopt_tables, export_path, names_of, reading_of
from causaltext.web.folder.publication import Publication, made, read_whole
from causaltext.web.folder.questions import Sample, asked_in, questions_of
from causaltext.web.work.jobs import Order

# What a command may have added to a run, and no choice on the page stands for.
LASTING = (
    "features", "patterns", "word_lists", "discover", "concepts", "encoder", "labeller", "language",
    "word_classes", "topic_model", "gold", "tests", "seed", "interact", "primary",
)  # fmt: skip
# What it may have had besides, which the choices replace.
REPLACED = {
    "where": "kept only the rows where {}",
    "adjust": "allowed for “{}”",
    "settled": "allowed for “{}”",
    "within": "compared only texts with the same “{}”",
    "cluster": "treated texts with the same “{}” as related",
    "context_text": "allowed for the subject of “{}”",
    "by": "gave the effects for each “{}”",
    "feature_columns": "estimated the effect of “{}”",
    "strip": "ignored passages like “{}”",
}
NO_TABLE = "The export that this analysis was made from cannot be found. Add it under Exports, and try again."


def run_options(publication: Publication) -> dict[str, Any]:
    """Those that repeat its run."""
    options = open_precedent(publication.run, {}).inherited
    return options | asdict(reading_of(publication)) | {"outcome": options["outcome"][0]}


def chosen_options(publication: Publication, proposed: Mapping[str, Any]) -> dict[str, Any]:
    if not (run := publication.sound_run):
        return dict(proposed)
    earlier = request_of(run)
    lasting = {name: earlier.options[name] for name in LASTING if name in earlier.options}
    gone = ["features", "gold", "interact", "primary"] if run.spec.columns.features else []
    if not (proposed.get("meaning") or "concepts" in lasting):
        gone += ["encoder", "labeller"]
    if earlier.had_endpoint:
        gone += ["labeller"]
    return {name: value for name, value in lasting.items() if name not in gone} | dict(proposed)


def given_up(publication: Publication, proposed: Mapping[str, Any]) -> list[str]:
    """What the run did, and an analysis with the proposed options would not."""

    def described(options: Mapping[str, Any]) -> list[str]:
        return [
            said.format(value) for name, said in REPLACED.items() for value in as_names(options.get(name))
        ]

    earlier = described(request_of(run).options) if (run := publication.sound_run) else []
    return [said for said in dict.fromkeys(earlier) if said not in described(proposed)]


def repeated(publication: Publication, options: Mapping[str, Any] | None = None) -> Order:
    """On the run's own tables. With no export, the test log is analysed."""
    if not (run := publication.sound_run):
        return order_for(publication, [], {})
    tables = adopt_tables(publication)
    if not (tables or (run.request and run.request.is_of_tests)):
        raise InputError(NO_TABLE)
    return order_for(publication, tables, run_options(publication) if options is None else options)


def order_for(publication: Publication, exports: list[str], options: Mapping[str, Any]) -> Order:
    """With the publication's tests, and any sample that is still a random one of these texts."""
    check_destination(publication.folder)
    run, found = publication.sound_run, dict(options)
    if tests := _tests_file(publication):
        found["tests"] = str(tests)
    elif (named := Path(found.get("tests") or "")).parent == publication.own or not named.is_file():
        found["tests"] = None

    concepts = dict(found.get("concepts") or {})
    places = (found.get("gold") or {}).items()  # each a column or a file, which may be gone
    gold = {name: place for name, place in places if Path(place).is_file() or not Path(place).is_absolute()}
    for name, question in questions_of(publication).items():
        with suppress(InputError):  # while it has too few marks, the earlier ones hold
            concepts |= read_concepts({name: question}) if name in concepts else {}
    has_same_texts = run and names_of(run) == exports and run.spec.columns.text == found.get("text")
    for name in asked_in(run):
        sample = Sample(publication, name)
        if (
            name not in concepts
            or sample.path.exists()
            or (not has_same_texts and Path(gold.get(name, "")).is_file())
        ):
            gold.pop(name, None)
        if name in concepts and has_same_texts and sample.is_usable:
            with publication.editing():
                Sample(publication, name).save()
            gold[name] = str(sample.path)
    return Order(
        publication=publication.name,
        exports=tuple(exports),
        options=found | {"concepts": concepts, "gold": gold},
    )


def has_newer_tests(publication: Publication) -> bool:
    """Than its run."""
    with suppress(InputError):  # the tests' own screen says why they cannot be read
        if tests := _tests_file(publication):
            return tests.stat().st_mtime > made(publication.folder).timestamp()
    return Path(str(request_of(publication.run).options.get("tests"))).parent == publication.own


def _tests_file(publication: Publication) -> Path | None:
    """An analysis takes one, and tests that split the readers say more than those by post."""
    if (tests := AbTests(publication)).log.tests:
        return tests.path
    if not (schedule := Schedule(publication)).has_results:
        return None
    try:
        read_tests(schedule.path)
    except InputError as error:
        raise InputError(
            f"Your test by post cannot be read. Mend its results under Tests. {error}"
        ) from error
    return schedule.path


def analysed(publication: Publication, order: Order) -> Run:
    """It says what has changed since the last analysis of other exports, and keeps what was taken out."""
    from causaltext.analysis.analyze import analyze  # slow to import, and the server has no use for it

    unset = {field.name: field.default for field in fields(AnalysisOptions) if field.default is not MISSING}
    paths, options = [export_path(publication, name) for name in order.exports], unset | order.options
    like = _last_with_other_exports(publication, order) if paths else None
    run: Run = analyze(paths or None, like=like, **options | {"progress": True}).run
    if not (before := publication.sound_run):
        return run
    run = run.model_copy(update={"cautions": (*run.cautions, *_lost_files(publication, before))})
    if before.refutations and before.data_hash == run.data_hash:
        lasting = lasting_features(run)
        run = with_refutations(run, [test for test in before.refutations if test.feature in lasting])
    return dropped_as_in(before, run)


def _lost_files(publication: Publication, before: Run) -> Iterator[str]:
    """Of the test log and the checked labels that a command gave the earlier run."""
    options: Mapping[str, Any] = request_of(before).options
    for path in map(Path, filter(None, [options.get("tests"), *options.get("gold", {}).values()])):
        if path.is_absolute() and path.parent != publication.own and not path.is_file():
            yield f"The last analysis used “{path.name}”, which is gone, so this one does without it."


def _last_with_other_exports(publication: Publication, order: Order) -> Run | None:
    for folder in publication.predecessors():
        with suppress(InputError):
            if names_of(run := read_whole(folder)) not in ([], list(order.exports)):
                return run
    return None
