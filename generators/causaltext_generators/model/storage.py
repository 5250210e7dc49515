"""A model's folder. `model.json` is written last, so a folder that has it is whole."""

import os
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from safetensors import SafetensorError, numpy, torch

from causaltext.base.errors import InputError
from causaltext.base.folders import check_self_contained, staging_in
from causaltext.base.records import Record, added, load_record
from causaltext.spec import Spec
from causaltext_generators.adapter import Writer, find_adapter
from causaltext_generators.data.fingerprints import Seen
from causaltext_generators.data.prompter import Prompter, Prompting
from causaltext_generators.intervals import Accuracy
from causaltext_generators.judges import FastTextJudge, IndependentJudge, Judges
from causaltext_generators.nn.weights import Weights, without_dropout

FORMAT_VERSION = 1
CARD, REFERENCE, CHECKPOINT = "model.json", "likelihood_only.safetensors", "checkpoint.safetensors"
TABLES = ("words", "metric_judge", "topic_judge", "independent_judge")
OUTPUTS = ("spec.json", "adapter", REFERENCE, "seen.safetensors", *(f"{name}.parquet" for name in TABLES))


class Validation(Record):
    stage: str
    step: int
    seconds: float
    perplexity: float
    losses: dict[str, float]  # means over the steps since the last validation
    kept: bool  # whether these weights replaced the best so far


class Card(Record):
    format_version: Literal[1]
    package_version: str
    adapter: str
    base: str | None
    base_revision: str | None
    recipe: dict[str, Any]  # what training was asked for: data, spec, settings and seed
    minutes: float | None
    source: str
    rows: dict[str, int]  # by part of the split
    mean_characters: float
    texts_cut: int
    features_left_out: tuple[str, ...]
    classes: Literal["index", "outcome"] = added("outcome")  # by which real texts were taught
    prompting: Prompting
    metric_priors: tuple[float, ...]
    independent_cuts: tuple[float, float]
    judges: dict[str, Accuracy]  # on the test part
    history: tuple[Validation, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Contents:
    card: Card
    spec: Spec
    adapter: Writer
    reference: Weights  # the adapter's weights after the likelihood stage; none if it does not learn
    prompter: Prompter
    judges: Judges
    seen: Seen


def save_model(contents: Contents, folder: Path, spec_file: bytes) -> None:
    judges = contents.judges
    tables = contents.prompter.words, judges.metric.table, judges.topic.table, judges.independent.table
    with staging_in(folder) as staging:
        (staging / "spec.json").write_bytes(spec_file)
        (staging / CARD).write_bytes(contents.card.to_json())
        (staging / "adapter").mkdir()
        try:
            contents.adapter.save(staging / "adapter")
            torch.save_file(dict(contents.reference), staging / REFERENCE)
            numpy.save_file(asdict(contents.seen), staging / "seen.safetensors")
        except SafetensorError as error:  # how safetensors reports a full disk
            raise OSError(f"Cannot write to {folder}: {error}. Repeat the command to finish.") from error
        for weights in staging.rglob("*.safetensors"):  # that library lets only their owner read them
            shutil.copymode(staging / CARD, weights)
        for title, table in zip(TABLES, tables, strict=True):
            table.to_parquet(staging / f"{title}.parquet")
        shutil.rmtree(folder / "adapter", ignore_errors=True)  # left by a run that was killed just here
        for output in (*OUTPUTS, CARD):
            os.replace(staging / output, folder / output)


def load_card(folder: Path) -> Card:
    return load_record(Card, folder / CARD, kind="model", version=FORMAT_VERSION, made_by="train")


def load_model(folder: Path) -> Contents:
    check_self_contained(folder, (*OUTPUTS, CARD))
    card, spec = load_card(folder), Spec.load(folder / "spec.json")
    try:
        words, metric, topic, independent = (pd.read_parquet(folder / f"{name}.parquet") for name in TABLES)
        seen = Seen(**numpy.load_file(folder / "seen.safetensors"))
        reference = torch.load_file(folder / REFERENCE)
        adapter = find_adapter(card.adapter).load(folder / "adapter")
    except InputError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"The model in {folder} is damaged: {error}. Restore it, or train again.") from error
    judges = Judges(
        FastTextJudge(metric),
        FastTextJudge(topic),
        IndependentJudge(independent, card.independent_cuts),
        card.metric_priors,
    )
    return Contents(
        card, spec, without_dropout(adapter), reference, Prompter(card.prompting, words), judges, seen
    )
