"""From a table and a spec to a saved model. Bad input is refused before the first step."""

import hashlib
import math
import time
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from pydantic import BaseModel

from causaltext import __version__
from causaltext.base.arguments import as_names, keywords_of
from causaltext.base.errors import InputError, check_seed
from causaltext.base.folders import check_writable, locked
from causaltext.base.matmul import half_precision
from causaltext.corpus.options import ReadOptions
from causaltext.corpus.read import Source
from causaltext.spec import HasSpec, Spec, as_spec, spec_path
from causaltext_generators.adapter import Adapter, Rewriter, Setup, Writer, find_adapter
from causaltext_generators.data import splits
from causaltext_generators.data.fingerprints import Seen
from causaltext_generators.data.index_classes import with_index_classes
from causaltext_generators.data.prompter import Prompter, with_sources, with_varied_keywords
from causaltext_generators.data.prompts import Examples
from causaltext_generators.data.writable_features import unwritable_features, without_features
from causaltext_generators.judges import (
    Judges,
    describe_accuracy,
    fit_judges,
    judge_accuracies,
    judge_warnings,
    judges_without_skill,
)
from causaltext_generators.model import storage
from causaltext_generators.model.perplexity import perplexity
from causaltext_generators.model.trained import Model, as_model, check_remote
from causaltext_generators.nn.sampling import seeded
from causaltext_generators.training.checkpoint import (
    METHOD,
    Checkpoint,
    earlier_settings,
    is_finished,
    open_checkpoint,
)
from causaltext_generators.training.feedback_losses import feedback_losses
from causaltext_generators.training.loop import Trainer, new_accelerator
from causaltext_generators.training.progress import Display
from causaltext_generators.training.self_training import self_trained
from causaltext_generators.training.settings import Settings, resolve
from causaltext_generators.training.stages import plan_stages, training_warnings, validation_size

RESERVE_SECONDS = 30  # of the time budget, or a fifth of a small one, for imports, a last step and saving


@keywords_of(ReadOptions)
def train(
    adapter: str,
    source: Source,
    *,
    spec: Spec | HasSpec | str | PathLike[str],
    out: str | PathLike[str],
    base: str | PathLike[str] | None = None,
    minutes: float | None = None,
    presets: str | Iterable[str] = (),
    settings: Mapping[str, Any] | None = None,
    topic_column: str | None = None,
    keywords_column: str | None = None,
    pairs: str | None = None,
    story: str | None = None,
    endpoint: str | None = None,
    seed: int = 0,
    progress: bool = False,
    **reading: Any,
) -> Model:
    """Train a generator and save it in `out`. The same call resumes a training that was interrupted."""
    started, folder = time.monotonic(), Path(out)
    check_seed(seed)
    if minutes is not None and not 0 < minutes < math.inf:
        raise InputError(f"minutes must be a number above 0, not {minutes}.")
    spec, spec_file = _read_spec(spec)
    check_writable(folder)
    kind = find_adapter(adapter)
    if pairs and not issubclass(kind, Rewriter):
        raise InputError(f"Adapter {adapter!r} cannot rewrite, so it has no use for --pairs. Leave that out.")
    if story and not kind.reads_stories:
        raise InputError(f"Adapter {adapter!r} writes from keywords alone. Leave --story out, or train hf.")
    if endpoint is not None:
        check_remote(kind)
    earlier = earlier_settings(folder)
    chosen, options = resolve(kind, as_names(presets), settings or {}, earlier)
    columns = {
        "topic_column": topic_column,
        "keywords_column": keywords_column,
        "pairs": pairs,
        "story_column": story,
    }
    data = splits.read_data(source, spec, ReadOptions(**reading), **columns, join_near_copies=earlier is None)
    job = _Job(
        name=adapter, kind=kind, spec=spec, data=data, columns=columns, settings=chosen, options=options,
        base=None if base is None else str(base), seed=int(seed), minutes=minutes, started=started,
        folder=folder,
    )  # fmt: skip
    accelerator = new_accelerator()
    recipe = job.recipe(accelerator.num_processes, METHOD if earlier is None else 1)
    is_main = accelerator.is_main_process
    with (
        locked(folder) if is_main else nullcontext(),
        Display(show=progress and is_main) as display,
        seeded(seed),
    ):
        if is_finished(folder, recipe, minutes):
            display.say(f"{folder} holds this model already.")
            return Model.load(folder, endpoint=endpoint)
        contents = job.run(recipe, open_checkpoint(folder, recipe, spec_file), accelerator, display)
        model = as_model(Model(contents), endpoint)
        if is_main:
            storage.save_model(contents, folder, spec_file)
            (folder / storage.CHECKPOINT).unlink(missing_ok=True)
    accelerator.wait_for_everyone()
    return model


@dataclass(kw_only=True)
class _Job:
    """One training. Making it splits the data, and refuses a spec that the losses cannot use."""

    name: str
    kind: type[Writer]
    spec: Spec
    data: splits.Data
    columns: dict[str, str | None]  # the user's own, by option
    settings: Settings
    options: BaseModel
    base: str | None
    seed: int
    minutes: float | None
    started: float
    folder: Path

    def __post_init__(self) -> None:
        self.parts = splits.split(self.data, self.spec)
        self.rows = splits.without_idle_copies(splits.without_held_out_stories(self.parts))
        self.left_out = unwritable_features(self.spec, list(self.rows.text))
        self.steering = without_features(self.spec, self.left_out)
        if self.settings.has_causal_loss and issubclass(self.kind, Adapter) and not self.steering.features:
            finding = "has no feature that a generator can write" if self.left_out else "is empty"
            raise InputError(
                f"The spec {finding}, so the causal loss has nothing to aim at. Analyze more texts, or train "
                "without that loss: --set causal_target_weight=0 --set causal_reference_weight=0"
            )
        wanted = self.settings.classes or ("index" if self.settings.causal_target_weight else "outcome")
        self.classes = wanted if issubclass(self.kind, Adapter) and self.steering.features else "outcome"

    def recipe(self, processes: int, method: int) -> dict[str, Any]:
        return {
            "method": method,
            "adapter": self.name,
            "base": None if self.base is None else _base_label(self.base),
            "data": self.data.data_hash,
            "spec": hashlib.sha256(self.spec.to_json()).hexdigest(),
            "seed": self.seed,
            "processes": processes,
            **self.columns,
            "stories": hashlib.sha256("\0".join(self.data.rows.get("story", ())).encode()).hexdigest(),
            "settings": self.settings.model_dump(mode="json"),
            "options": self.options.model_dump(mode="json"),
        }

    def run(
        self, recipe: dict[str, Any], state: Checkpoint, accelerator: Accelerator, display: Display
    ) -> storage.Contents:
        prompter, examples = self._prompt(display)
        generator, cut = self._build(examples, len(prompter.about.topics), state, display)
        judges = fit_judges(self.parts, prompter)
        accuracies = judge_accuracies(judges, prompter, splits.classed(self.parts["test"]))
        for name, accuracy in accuracies.items():
            display.say(describe_accuracy(name, accuracy))
        display.warn(judge_warnings(accuracies))
        if isinstance(generator, Adapter):
            self._learn(generator, examples, prompter, judges, state, accelerator, display)
        card = storage.Card(
            format_version=1,
            package_version=__version__,
            adapter=self.name,
            base=generator.base.name if generator.base else None,
            base_revision=state.recipe["base_revision"],
            recipe=recipe,
            minutes=self.minutes,
            source=self.data.source,
            rows={name: len(part) for name, part in self.parts.items()},
            mean_characters=examples.lengths.mean(),
            texts_cut=cut,
            features_left_out=tuple(self.left_out),
            classes=self.classes,
            prompting=prompter.about,
            metric_priors=judges.metric_priors,
            independent_cuts=judges.independent.cuts,
            judges=accuracies,
            history=state.position.history,
            warnings=tuple(display.warnings),
        )
        reference = state.tensors.get("reference", {})
        return storage.Contents(card, self.spec, generator, reference, prompter, judges, Seen.of(self.parts))

    def _prompt(self, display: Display) -> tuple[Prompter, Examples]:
        sizes = ", ".join(f"{len(part):,} {name}" for name, part in self.parts.items())
        display.say(f"Rows of {self.data.source}: {sizes}. Preparing prompts and judges.")
        display.warn([*self.data.notes, *splits.split_warnings(self.parts)])
        for name, why in self.left_out.items():
            display.warn([f"The generator leaves out the feature {name!r}: {why}."])
        rows, (topic, keywords, pairs, story) = self.rows, self.columns.values()
        prompter = Prompter.fit(rows, topic_column=topic, keywords_column=keywords, story_column=story)
        display.warn(prompter.warnings(rows))
        prompts = with_varied_keywords(self._taught(prompter.examples(rows)).prompts)
        return prompter, Examples(with_sources(prompts, rows, pairs) if pairs else prompts, list(rows.text))

    def _taught(self, real: Examples) -> Examples:
        return with_index_classes(real, self.steering) if self.classes == "index" else real

    def _build(
        self, examples: Examples, topics: int, state: Checkpoint, display: Display
    ) -> tuple[Writer, int]:
        """The generator, and the number of texts that it cannot read whole."""
        prompts, texts, spec = examples.prompts, examples.texts, self.steering
        generator = self.kind.build(
            Setup(
                prompts=prompts, texts=texts, topics=topics, spec=spec, base=self.base, options=self.options
            )
        )
        revision = generator.base.revision if generator.base else None
        if state.recipe.setdefault("base_revision", revision) != revision:
            raise InputError(f"The base has changed since training in {self.folder} began. Use a new folder.")
        if cut := generator.count_cut(prompts, texts):
            longer = f"{cut:,} of the {len(examples):,} training texts are longer than the model's context"
            display.warn([f"{longer}, so only their beginnings are learned."])
        return generator, cut

    def _learn(
        self, adapter: Adapter, examples: Examples, prompter: Prompter, judges: Judges, state: Checkpoint,
        accelerator: Accelerator, display: Display,
    ) -> None:  # fmt: skip
        held_out, settings = splits.classed(self.parts["validation"]), self.settings
        losses = feedback_losses(self.steering, judges, list(held_out.text))
        for name in judges_without_skill(judges, prompter, held_out):
            if name in settings.feedback_weights():
                display.warn([f"The {name} loss is off: its judge is not clearly better than chance."])
                settings = settings.model_copy(update={f"{name}_weight": 0})
        # A resumed run may have another budget, but its perplexities must be of the same texts.
        size = state.recipe.setdefault("validation", validation_size(examples, self.minutes))
        validation = self._taught(prompter.examples(splits.subsample(held_out, size)))
        seconds, processes = 60 * (self.minutes or math.inf), accelerator.num_processes
        if settings.min_grounding:
            with half_precision(adapter.to(accelerator.device)):
                parts = self_trained(adapter, [examples, validation], settings, seconds, state, display)
            examples, validation = map(self._taught, parts)
        stages = plan_stages(examples, settings, losses, self.steering, seed=self.seed, processes=processes)
        trainer = Trainer(
            accelerator=accelerator,
            adapter=adapter,
            validate=lambda each: perplexity(each, validation),
            checkpoint=state,
            folder=self.folder,
            display=display,
            seed=self.seed,
            max_rise=settings.max_perplexity_rise,
            started=self.started,
            seconds=seconds - min(RESERVE_SECONDS, seconds / 5),
        )
        with half_precision(adapter.to(accelerator.device)):
            trainer.run(stages)
        display.warn(training_warnings(stages, state.position, settings))


def _read_spec(spec: Spec | HasSpec | str | PathLike[str]) -> tuple[Spec, bytes]:
    loaded = as_spec(spec)
    return loaded, spec_path(spec).read_bytes() if isinstance(spec, str | PathLike) else loaded.to_json()


def _base_label(base: str) -> str:
    """Tells folders apart without putting the user's path into a model that may be shared."""
    if not Path(base).is_dir():
        return base
    folder = Path(base).resolve()
    return f"{folder.name} ({hashlib.sha256(bytes(folder)).hexdigest()[:8]})"
