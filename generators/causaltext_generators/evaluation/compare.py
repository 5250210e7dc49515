"""`compare`: one saved model or several, on the same prompts and the same judges."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic_core import to_jsonable_python

from causaltext.base.arguments import keywords_of
from causaltext.base.errors import InputError
from causaltext.base.folders import Output
from causaltext.corpus.options import ReadOptions
from causaltext.corpus.read import Source
from causaltext_generators.evaluation import details, measures
from causaltext_generators.evaluation.comparable import check_comparable
from causaltext_generators.evaluation.findings import findings_to_warn_of
from causaltext_generators.evaluation.raters import Bleurt, untouched_model
from causaltext_generators.evaluation.report import Comparison, render_page
from causaltext_generators.evaluation.trial import Trial, check_request, held_out_rows, run_trial
from causaltext_generators.judges import judge_accuracies, judge_warnings
from causaltext_generators.model.trained import TEMPERATURE, Model, as_model

FORMAT_VERSION = 1

FILES = ("comparison.json", "comparison.html")
COMPARISON = Output.marked("comparison", FILES[0], "models", FILES)


@keywords_of(ReadOptions)
def compare(
    models: Sequence[Model | str | PathLike[str]],
    source: Source,
    *,
    out: str | PathLike[str] | None = None,
    prompts: int | None = None,
    temperature: float = TEMPERATURE,
    language_model: str | PathLike[str] | None = None,
    bleurt: str | PathLike[str] | None = None,
    endpoint: str | None = None,
    seed: int = 0,
    progress: bool = False,
    **reading: Any,
) -> Comparison:
    """Measure each model on the texts of `source` that it has not met, and against those named before it.

    Returns what comparison.json holds."""
    check_request(prompts, temperature, seed)
    if out is not None:
        COMPARISON.check(Path(out), FILES)
    loaded = _opened([models] if isinstance(models, Model | str | PathLike) else models, endpoint)
    first = next(iter(loaded.values()))
    judges, options = first._contents.judges, ReadOptions(**reading)
    source_name, rows, notes = held_out_rows(first, source, options)
    bases = (model._contents.adapter.base for model in loaded.values())
    untouched = untouched_model(language_model, next(filter(None, bases), None), notes)
    rater = Bleurt(str(bleurt)) if bleurt else None

    trials, paired, described = {}, dict[str, measures.Measures](), {}
    for name, model in loaded.items():
        own = (
            held_out_rows(model, source, options)[1] if model._contents.card.prompting.story_column else rows
        )
        trials[name] = trial = run_trial(
            model, own, prompts=prompts, temperature=temperature, seed=seed, progress=progress
        )
        likelihoods, values = details.likelihoods(trial, model, seed=seed)
        values |= measures.control(trial, judges, model._steering) | measures.keywords(trial)
        values |= measures.quality(trial, model._contents, untouched, progress=progress) | measures.rouge(
            trial
        )
        if rater:
            values["bleurt"] = measures.PerPrompt("mean", rater.rate(trial))
        described[name] = _described(model, trial, rows) | likelihoods
        described[name] |= {
            "confusion": details.confusion(trial, judges),
            "measures": {key: value.value(trial.units) for key, value in values.items()},
            "against": {rival: measures.against(values, paired[rival], trial.units) for rival in paired},
        }
        paired[name] = values

    trial, accuracies = next(iter(trials.values())), judge_accuracies(judges, first._contents.prompter, rows)
    real = measures.quality(trial.of_real_texts(), first._contents, untouched, progress=progress)
    found: Comparison = to_jsonable_python(
        {
            "format_version": FORMAT_VERSION,
            "source": source_name,
            "columns": first.spec.columns,
            "prompts": len(trial.real),
            "temperature": float(temperature),
            "seed": int(seed),
            "targets": trial.targets,
            "judges": accuracies,
            "language_model": untouched.name if untouched else None,
            "bleurt": rater.name if rater else None,
            "models": described,
            "real": {key: value.value(trial.units) for key, value in real.items()},
            "samples": _samples(trials, first._contents.prompter.about.topics),
        }
    )
    found["warnings"] = [*notes, *judge_warnings(accuracies), *findings_to_warn_of(found)]
    if out is not None:
        write_report(COMPARISON, Path(out), FILES, found, found)
    return found


def write_report(output: Output, out: Path, files: Sequence[str], stored: object, shown: Comparison) -> None:
    """`files` are a JSON file and a page."""
    text = json.dumps(stored, indent=2, ensure_ascii=False, allow_nan=False)
    output.write(out, dict(zip(files, (f"{text}\n".encode(), render_page(shown).encode()), strict=True)))


def _opened(models: Sequence[Model | str | PathLike[str]], endpoint: str | None) -> dict[str, Model]:
    """By the folders' last names, or as given when two of those are alike."""
    paths = [
        Path(f"Model {place + 1}" if isinstance(model, Model) else model)
        for place, model in enumerate(models)
    ]
    if len({path.resolve() for path in paths}) < max(len(paths), 1):
        raise InputError("Name one model or more, each once.")
    names = [path.resolve().name for path in paths]
    distinct = names if len(set(names)) == len(names) else map(str, paths)
    loaded = dict(zip(distinct, map(as_model, models), strict=True))
    check_comparable({name: model._contents for name, model in loaded.items()})
    for model in [model for model in loaded.values() if model._contents.adapter.is_remote] or loaded.values():
        as_model(model, endpoint)
    return loaded


def _described(model: Model, trial: Trial, rows: pd.DataFrame) -> dict[str, Any]:
    card = model._contents.card
    return {
        **card.model_dump(include={"adapter", "base", "base_revision", "recipe", "features_left_out"}),
        "training_minutes": max((validation.seconds for validation in card.history), default=0) / 60,
        "features": details.features(trial, model._steering, rows),
        "index": details.index(trial, model._steering),
        "diversity": details.diversity(trial),
        "texts_cut": model._contents.adapter.count_cut(trial.real.prompts, trial.real.texts),
        "samples_unfinished": trial.unfinished,
    }


def _samples(trials: Mapping[str, Trial], topics: Sequence[str]) -> list[dict[str, Any]]:
    """A model that writes from stories may have no keywords, and the others have no story."""
    first, found = next(iter(trials.values())), []
    for row, prompts in enumerate(zip(*(trial.real.prompts for trial in trials.values()), strict=True)):
        story = max(prompt.story for prompt in prompts)
        found.append(
            {
                "keywords": max(prompt.keywords for prompt in prompts),
                **({"story": story} if story else {}),
                "topic": topics[prompts[0].topic],
                "unit": int(first.units[row]),
                "real": first.real.texts[row],
                "real_class": prompts[0].target,
                "written": {
                    name: dict(zip(trial.targets, trial.written[:, row], strict=True))
                    for name, trial in trials.items()
                },
            }
        )
    return found
