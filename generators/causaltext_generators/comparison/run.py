"""`compare`: any saved models on the same prompts and the same judges."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from causaltext.corpus.table import Source
from causaltext.records import write_files
from causaltext_generators import judging
from causaltext_generators.comparison.fairness import check_comparable, named
from causaltext_generators.comparison.measures import against, measure_prompts
from causaltext_generators.comparison.summary import render_page
from causaltext_generators.evaluation.raters import untouched_model
from causaltext_generators.evaluation.run import to_json
from causaltext_generators.evaluation.trial import check_request, held_out_rows, run_trial
from causaltext_generators.model import TEMPERATURE, Model

FORMAT_VERSION = 1


def compare(
    models: Sequence[str | PathLike[str]],
    source: Source,
    *,
    out: str | PathLike[str] | None = None,
    prompts: int | None = None,
    temperature: float = TEMPERATURE,
    language_model: str | PathLike[str] | None = None,
    seed: int = 0,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Measure each model against those named before it. Returns what comparison.json holds."""
    check_request(prompts, temperature, seed, out)
    folders = named([models] if isinstance(models, str | PathLike) else models)
    loaded = {name: Model.load(folder) for name, folder in folders.items()}
    contents = {name: model._contents for name, model in loaded.items()}
    check_comparable(contents)
    first_name, first = next(iter(contents.items()))
    source_name, rows, notes = held_out_rows(
        loaded[first_name], source, encoding=encoding, sheet=sheet, decimal=decimal
    )
    base = next((each.adapter.base for each in contents.values() if each.adapter.base), None)
    untouched = untouched_model(language_model, base, notes)

    trials, measures = {}, {}
    for name, model in loaded.items():
        trials[name] = trial = run_trial(
            model, rows, prompts=prompts, temperature=temperature, seed=seed, progress=progress
        )
        measures[name] = measure_prompts(model, trial, first.judges, untouched, seed=seed, progress=progress)
        if cut := contents[name].adapter.count_cut(trial.real.prompts, trial.real.texts):
            del measures[name]["word_perplexity"]
            notes.append(
                f"{name} has no perplexity per word, since texts are longer than its context: {cut:,}."
            )
    accuracies = judging.accuracies(first.judges, first.prompter, rows)
    del accuracies["topic"]
    found: dict[str, Any] = to_jsonable_python(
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
            "models": {
                name: {
                    **each.card.model_dump(include={"adapter", "base", "recipe"}),
                    "training_minutes": each.card.history[-1].seconds / 60,
                    "perplexity_is_bound": each.adapter.perplexity_is_bound,
                    "measures": {key: values.value(trial.units) for key, values in measures[name].items()},
                    "against": {
                        rival: against(measures[name], measures[rival], trial.units)
                        for rival in list(contents)[: list(contents).index(name)]
                    },
                }
                for name, each in contents.items()
            },
            "samples": [
                {
                    "keywords": prompt.keywords,
                    "unit": int(trial.units[row]),
                    "real": trial.real.texts[row],
                    "real_class": prompt.target,
                    "written": {
                        name: dict(zip(trial.targets, each.written[:, row], strict=True))
                        for name, each in trials.items()
                    },
                }
                for row, prompt in enumerate(trial.real.prompts)
            ],
            "warnings": [*notes, *judging.judge_warnings(accuracies)],
        }
    )
    if out is not None:
        write_files(
            Path(out), {"comparison.json": to_json(found), "comparison.html": render_page(found).encode()}
        )
    return found
