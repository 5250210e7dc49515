"""`analyze`: from a table of texts to effects, a report and a spec."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
import pyarrow

from causaltext.assembly import assemble_run
from causaltext.corpus.conditions import Condition
from causaltext.corpus.outcome import Scale
from causaltext.corpus.roles import Columns, as_names
from causaltext.corpus.table import Source, build_corpus, read_source
from causaltext.effects.overlap import Population
from causaltext.effects.paper import PAPER_SEED
from causaltext.errors import InputError, check_choice, check_seed
from causaltext.features.wordlists import WordSource, read_word_list
from causaltext.folders import check_destination, check_shared_destination, save_outcomes
from causaltext.preparation import prepare, with_discovered
from causaltext.result import Analysis
from causaltext.work import working_on


@overload
def analyze(data: Source, *, text: str, outcome: str, **options: Any) -> Analysis: ...
@overload
def analyze(
    data: Source, *, text: str, outcome: list[str] | tuple[str, ...], **options: Any
) -> dict[str, Analysis]: ...
def analyze(  # type: ignore[misc]
    data: Source,
    *,
    text: str,
    outcome: str | Sequence[str],
    per: str | None = None,
    scale: Scale = "raw",
    within: str | Sequence[str] = (),
    cluster: str | None = None,
    adjust: str | Sequence[str] = (),
    adjust_patterns: Mapping[str, str] | None = None,
    context_text: str | None = None,
    where: str | Sequence[str] = (),
    strip: str | Sequence[str] = (),
    by: str | None = None,
    features: str | Sequence[str] = (),
    patterns: Mapping[str, str] | None = None,
    feature_columns: str | Sequence[str] = (),
    functions: Mapping[str, Callable[[str], float]] | None = None,
    word_lists: Mapping[str, WordSource] | None = None,
    discover: bool = False,
    population: Population | None = None,
    topic_model: str | None = None,
    preset: Literal["paper"] | None = None,
    min_effect: float | None = None,
    seed: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    scheduler: str | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = False,
) -> Analysis | dict[str, Analysis]:
    """Estimate each feature's average effect on the outcome, assuming that no confounder is unmeasured.

    `data` is a DataFrame, a path or several paths. The options are those of `causaltext analyze`, and
    `functions` adds features that map a cleaned text to a number. A list of outcomes gives a dictionary of
    analyses. Raises InputError on bad input.
    """
    if not (outcomes := as_names(outcome)):
        raise InputError("Name at least one outcome.")
    columns = Columns(
        text=text,
        outcome=outcomes[0],
        per=per,
        within=as_names(within),
        cluster=cluster,
        adjust=as_names(adjust),
        features=as_names(feature_columns),
    )
    population = population or ("overlap" if columns.within else "all")
    seed = seed if seed is not None else PAPER_SEED if preset else 0
    check_seed(seed)
    check_choice("scale", scale, ("raw", "log"))
    check_choice("population", population, ("all", "overlap"))
    check_choice("decimal", decimal or ".", (".", ","))
    _check_preset(preset, min_effect, columns, by)
    if preset and discover:
        raise InputError("The paper's procedure has no discovery. Leave out --discover or --preset paper.")
    lists = {name: read_word_list(name, source) for name, source in (word_lists or {}).items()}
    conditions = [Condition.parse(each) for each in as_names(where)]
    if out is not None and outcomes[1:]:
        check_shared_destination(Path(out), outcomes)
    elif out is not None:
        check_destination(Path(out))

    tables = read_source(data, encoding=encoding, sheet=sheet)
    corpora = {  # all of them first, so that a bad outcome is refused before any fit
        name: build_corpus(
            tables, columns.model_copy(update={"outcome": name}), scale=scale, decimal=decimal,
            where=conditions, strip=as_names(strip), adjust_patterns=adjust_patterns,
            context_text=context_text, by=by,
        )
        for name in outcomes
    }  # fmt: skip
    spelled = {corpus.columns.outcome for corpus in corpora.values()}
    if len(spelled) < len(outcomes):
        raise InputError("Two --outcome options name the same column. Give each once.")
    own_patterns = [*(patterns or {}).values(), *(adjust_patterns or {}).values()]
    analyses = {}
    with working_on(scheduler):
        for name, corpus in corpora.items():
            prepared = prepare(
                replace(corpus, unused=[each for each in corpus.unused if each not in spelled]),
                features=as_names(features), patterns=patterns, functions=functions, word_lists=lists,
                raw_counts=preset is not None, topic_model=topic_model, seed=seed, progress=progress,
            )  # fmt: skip
            if discover:
                prepared = with_discovered(prepared, seed=seed, progress=progress)
            prepared = replace(prepared, words=[])  # frees them
            pyarrow.default_memory_pool().release_unused()  # and what reading the table left behind
            run = assemble_run(
                prepared, scale, population, preset, min_effect, own_patterns, seed=seed, progress=progress
            )
            analyses[name] = Analysis(run, prepared.design)
    if out is not None and outcomes[1:]:
        save_outcomes(Path(out), {name: (each._run, each._design) for name, each in analyses.items()})
    elif out is not None:
        analyses[outcomes[0]].save(out)
    return analyses[outcome] if isinstance(outcome, str) else analyses


def _check_preset(preset: str | None, min_effect: float | None, columns: Columns, by: str | None) -> None:
    if preset is None:
        if min_effect is not None:
            raise InputError("--min-effect belongs to --preset paper. Add the preset, or leave it out.")
        return
    check_choice("preset", preset, ("paper",))
    if columns.within or by:
        option = "--within" if columns.within else "--by"
        raise InputError(f"The paper's procedure has no groups. Leave out {option} or --preset paper.")
    if min_effect is not None and not 0 <= min_effect < np.inf:
        raise InputError(f"--min-effect is a size in standard deviations, such as 0.1, not {min_effect}.")
