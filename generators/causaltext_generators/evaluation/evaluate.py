"""`evaluate`: a comparison of one model, under the keys of evaluation.json."""

from os import PathLike
from pathlib import Path
from typing import Any

from causaltext.base.folders import Output
from causaltext.corpus.read import Source
from causaltext_generators.evaluation.compare import compare, write_report
from causaltext_generators.evaluation.measures import ROUGES
from causaltext_generators.evaluation.report import Comparison
from causaltext_generators.model.trained import Model

FILES = ("evaluation.json", "evaluation.html")
EVALUATION = Output.marked("evaluation", FILES[0], "control", FILES)

SHARED = "format_version source columns prompts temperature seed targets judges warnings".split()
CARD = "adapter base base_revision recipe features_left_out".split()
OWN = "features index perplexity perplexity_is_bound context_effect diversity texts_cut samples_unfinished"


def evaluate(
    model: Model | str | PathLike[str],
    source: Source,
    *,
    out: str | PathLike[str] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Measure one model, with the options of `compare`. Returns what evaluation.json holds."""
    return _as_evaluation(compare_one(model, source, out=out, **options))


def compare_one(
    model: Model | str | PathLike[str], source: Source, *, out: str | PathLike[str] | None, **options: Any
) -> Comparison:
    if out is not None:
        EVALUATION.check(Path(out), FILES)
    found = compare([model], source, **options)
    if out is not None:
        write_report(EVALUATION, Path(out), FILES, _as_evaluation(found), found)
    return found


def _as_evaluation(found: Comparison) -> dict[str, Any]:
    ((name, model),) = found["models"].items()
    values, rater, bleurt = model["measures"], found["language_model"], found["bleurt"]

    def both(key: str) -> dict[str, Any]:
        return {"samples": values.get(key), "real": found["real"][key]}

    return {
        **{key: found[key] for key in SHARED},
        "model": {key: model[key] for key in CARD},
        "control": {
            judge: {key: values[f"{judge}_{key}"] for key in ("matched", "crossed", "prefers_high")}
            | {"confusion": counts}
            for judge, counts in model["confusion"].items()
        },
        "spec_crossed": values.get("spec_crossed"),
        **{key: model[key] for key in OWN.split()},
        "on_topic": both("on_topic"),
        "fluency": {"language_model": rater, **both("fluency")} if rater else None,
        "rouge": {key: values[key] for key in ROUGES},
        "bleurt": {"checkpoint": bleurt, **values["bleurt"]} if bleurt else None,
        "keywords": {"uses_any": values.get("uses_keyword"), "coverage": values.get("keyword_coverage")},
        "repetition": {key: both(key) for key in ("repeats_a_word", "repeated_share")},
        "words": both("words"),
        "copying": {"whole": both("copies_whole"), "run": both("copies_run")},
        "samples": [sample | {"written": sample["written"][name]} for sample in found["samples"]],
    }
