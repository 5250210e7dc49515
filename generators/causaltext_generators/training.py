"""From a table and a spec to a saved model. Bad input is refused before the first step."""

import hashlib
import math
import time
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from causaltext import __version__
from causaltext.corpus.roles import as_names
from causaltext.corpus.table import Source
from causaltext.errors import InputError, check_seed
from causaltext.records import check_writable
from causaltext.spec import Spec, spec_path
from causaltext_generators import checkpoint, destination, judging, plan, storage
from causaltext_generators.adapter import Setup, can_rewrite, find_adapter
from causaltext_generators.causal import unwritable_features, without_features
from causaltext_generators.data import (
    classed,
    possible_targets,
    read_data,
    split,
    split_warnings,
    subsample,
    without_idle_copies,
)
from causaltext_generators.losses import feedback_losses
from causaltext_generators.model import Model, seeded
from causaltext_generators.objectives import Examples, perplexity
from causaltext_generators.progress import Display
from causaltext_generators.prompts import Prompter, with_varied_keywords
from causaltext_generators.rewriting.pairs import with_sources
from causaltext_generators.seen import Seen
from causaltext_generators.settings import Settings, resolve
from causaltext_generators.trainer import Trainer, new_accelerator

RESERVE_SECONDS = 30  # of the time budget, or a fifth of a small one, for imports, a last step and saving


def train(
    adapter: str,
    source: Source,
    *,
    spec: Spec | str | PathLike[str],
    out: str | PathLike[str],
    base: str | PathLike[str] | None = None,
    minutes: float | None = None,
    presets: str | Iterable[str] = (),
    settings: Mapping[str, Any] | None = None,
    topic_column: str | None = None,
    keywords_column: str | None = None,
    pairs: str | None = None,
    seed: int = 0,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    progress: bool = False,
) -> Model:
    """Train a generator and save it in `out`. The same call resumes a training that was interrupted."""
    started, folder = time.monotonic(), Path(out)
    check_seed(seed)
    if minutes is not None and not 0 < minutes < math.inf:
        raise InputError(f"minutes must be a number above 0, not {minutes}.")
    spec, spec_file = _read_spec(spec)
    check_writable(folder)
    kind = find_adapter(adapter)
    if pairs and not can_rewrite(kind):
        raise InputError(f"Adapter {adapter!r} cannot rewrite, so it has no use for --pairs. Leave that out.")
    chosen, options = resolve(kind, as_names(presets), settings or {})
    own_columns = {"topic_column": topic_column, "keywords_column": keywords_column}
    data = read_data(
        source, spec, **own_columns, encoding=encoding, sheet=sheet, decimal=decimal, pairs=pairs
    )
    parts = split(data, spec)
    rows, held_out = without_idle_copies(parts["generator"]), classed(parts["validation"])
    left_out = unwritable_features(spec, list(rows.text))
    steering = without_features(spec, left_out)
    _check_causal_loss(steering, chosen, bool(left_out))
    accelerator = new_accelerator()
    recipe = {
        "adapter": adapter,
        "base": None if base is None else _base_label(base),
        "data": data.data_hash,
        "spec": hashlib.sha256(spec.to_json()).hexdigest(),
        "seed": int(seed),
        "processes": accelerator.num_processes,
        **own_columns,
        "pairs": pairs,
        "settings": chosen.model_dump(mode="json"),
        "options": options.model_dump(mode="json"),
    }
    with Display(show=progress and accelerator.is_main_process) as display, seeded(seed):
        if destination.is_finished(folder, recipe, minutes):
            display.say(f"{folder} holds this model already.")
            return Model.load(folder)
        state = destination.open_checkpoint(folder, recipe, spec_file)
        sizes = ", ".join(f"{len(part):,} {name}" for name, part in parts.items())
        display.say(f"Rows of {data.source}: {sizes}. Preparing prompts and judges.")
        display.warn([*data.notes, *split_warnings(parts)])
        display.warn(
            f"The generator leaves out the feature {name!r}: {why}." for name, why in left_out.items()
        )

        prompter = Prompter.fit(rows, **own_columns)
        display.warn(prompter.warnings(rows))
        prompts = with_varied_keywords(prompter.prompts(rows))
        examples = Examples(with_sources(prompts, rows, pairs) if pairs else prompts, list(rows.text))
        generator = kind.build(
            Setup(
                prompts=examples.prompts,
                texts=examples.texts,
                topics=len(prompter.about.topics),
                spec=steering,
                base=None if base is None else str(base),
                options=options,
            )
        )
        revision = generator.base.revision if generator.base else None
        if state.recipe.setdefault("base_revision", revision) != revision:
            raise InputError(f"The base has changed since training in {folder} began. Use a new folder.")
        if cut := generator.count_cut(examples.prompts, examples.texts):
            longer = f"{cut:,} of the {len(examples):,} training texts are longer than the model's context"
            display.warn([f"{longer}, so only their beginnings are learned."])

        judges = judging.fit_judges(parts, prompter)
        accuracies = judging.accuracies(judges, prompter, classed(parts["test"]))
        for name, accuracy in accuracies.items():
            display.say(judging.describe_accuracy(name, accuracy))
        display.warn(judging.judge_warnings(accuracies))

        losses, targets = feedback_losses(steering, judges, list(held_out.text)), possible_targets(spec)
        stages = plan.plan_stages(
            examples, chosen, losses, targets, seed=seed, processes=accelerator.num_processes
        )
        # A resumed run may have another budget, but its perplexities must be of the same texts.
        checked = subsample(
            held_out, state.recipe.setdefault("validation", plan.validation_size(examples, minutes))
        )
        validation, seconds = (
            Examples(prompter.prompts(checked), list(checked.text)),
            60 * (minutes or math.inf),
        )
        Trainer(
            accelerator=accelerator,
            adapter=generator,
            validate=lambda each: perplexity(each, validation),
            checkpoint=state,
            folder=folder,
            display=display,
            seed=seed,
            max_rise=chosen.max_perplexity_rise,
            started=started,
            seconds=seconds - min(RESERVE_SECONDS, seconds / 5),
        ).run(stages)
        display.warn(plan.training_warnings(stages, state.position, chosen))

    card = storage.Card(
        format_version=1,
        package_version=__version__,
        adapter=adapter,
        base=generator.base.name if generator.base else None,
        base_revision=revision,
        recipe=recipe,
        minutes=minutes,
        source=data.source,
        rows={name: len(part) for name, part in parts.items()},
        mean_characters=examples.lengths.mean(),
        texts_cut=cut,
        features_left_out=tuple(left_out),
        prompting=prompter.about,
        metric_priors=judges.metric_priors,
        independent_cuts=judges.independent.cuts,
        judges=accuracies,
        history=state.position.history,
        warnings=tuple(display.warnings),
    )
    reference = state.tensors["reference"]
    contents = storage.Contents(card, spec, generator, reference, prompter, judges, Seen.of(parts))
    if accelerator.is_main_process:
        storage.save_model(contents, folder, spec_file)
        (folder / checkpoint.FILE).unlink()
    accelerator.wait_for_everyone()
    return Model(contents)


def _read_spec(spec: Spec | str | PathLike[str]) -> tuple[Spec, bytes]:
    if isinstance(spec, Spec):
        return spec, spec.to_json()
    return Spec.load(spec), spec_path(spec).read_bytes()


def _base_label(base: str | PathLike[str]) -> str:
    """Tells folders apart without putting the user's path into a model that may be shared."""
    if not Path(base).is_dir():
        return str(base)
    folder = Path(base).resolve()
    return f"{folder.name} ({hashlib.sha256(bytes(folder)).hexdigest()[:8]})"


def _check_causal_loss(spec: Spec, settings: Settings, some_left_out: bool) -> None:
    if not spec.features and {"causal_target", "causal_reference"} & settings.feedback_weights().keys():
        finding = "has no feature that a generator can write" if some_left_out else "is empty"
        raise InputError(
            f"The spec {finding}, so the causal loss has nothing to aim at. Analyze more texts, or train "
            "without that loss: --set causal_target_weight=0 --set causal_reference_weight=0"
        )
