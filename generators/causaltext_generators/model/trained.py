"""A trained generator, ready to write."""

import math
import warnings
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd
import torch

from causaltext.base.errors import InputError, check_choice, check_count, did_you_mean
from causaltext.base.parallel import tracked
from causaltext.spec import Spec
from causaltext_generators.adapter import Sample, Writer
from causaltext_generators.data.index_classes import with_index_classes
from causaltext_generators.data.prompts import Examples, Prompt
from causaltext_generators.data.splits import possible_targets
from causaltext_generators.data.words import keywords_used, split_keywords
from causaltext_generators.data.writable_features import without_features
from causaltext_generators.model.storage import CARD, CHECKPOINT, Contents, load_model
from causaltext_generators.nn.sampling import seeded
from causaltext_generators.nn.weights import without_dropout

TEMPERATURE = 0.7
BATCH_CHARACTERS, MAX_BATCH = 20_000, 128


def check_temperature(temperature: float) -> None:
    if not (temperature == 0 or 0.01 <= temperature < math.inf):
        raise InputError(
            f"temperature must be 0, for the likeliest words, or 0.01 or more, not {temperature}."
        )


class Model:
    """Made by `train` or `Model.load`."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._steering = without_features(contents.spec, contents.card.features_left_out)

    @classmethod
    def load(cls, folder: str | PathLike[str], *, endpoint: str | None = None) -> "Model":
        if (Path(folder) / CHECKPOINT).exists() and not (Path(folder) / CARD).exists():
            raise InputError(f"Training in {folder} has not finished. Repeat the train command to resume it.")
        contents = load_model(Path(folder))
        if torch.cuda.is_available() and isinstance(contents.adapter, torch.nn.Module):
            contents.adapter.cuda()
        return as_model(cls(contents), endpoint)

    @property
    def spec(self) -> Spec:
        return self._contents.spec

    @property
    def warnings(self) -> list[str]:
        return list(self._contents.card.warnings)

    def generate(
        self,
        *,
        target: str,
        keywords: str | Iterable[str],
        topic: str | int | None = None,
        n: int = 5,
        temperature: float = TEMPERATURE,
        seed: int = 0,
        tries: int = 1,
    ) -> pd.DataFrame:
        """`n` texts in the order drawn: text, score (the spec's index), target and topic.

        `keywords` is a list, or one string with commas. The topic is inferred from them unless given.
        A text that misses a keyword is drawn up to `tries` times; the draw with the most is kept.
        """
        check_choice("target", target, possible_targets(self.spec))
        check_temperature(temperature)
        check_count("n", n)
        check_count("tries", tries)
        given = split_keywords(
            keywords if isinstance(keywords, str) else "".join(f"{each};" for each in keywords)
        )
        if not given:
            raise InputError("Give at least one keyword, such as --keywords 'teacher, homework'.")
        prompter = self._contents.prompter
        prompt = Prompt(target=target, topic=self._topic(topic, given), keywords=prompter.spell(given))
        if unknown := prompter.unknown(given):
            warnings.warn(
                f"The training texts hardly have {', '.join(map(repr, unknown))}, so the model may ignore "
                "such a keyword or misuse it.",
                stacklevel=2,
            )
        samples = self._write([prompt] * n, temperature=temperature, seed=seed, tries=tries)
        if unfinished := sum(not sample.finished for sample in samples):
            warnings.warn(
                f"{unfinished} of the {n} texts reached the length limit and stop short.", stacklevel=2
            )
        texts = [sample.text for sample in samples]
        return pd.DataFrame(
            {
                "text": texts,
                "score": self._steering.score(texts),
                "target": target,
                "topic": prompter.about.topics[prompt.topic],
            }
        )

    def _write(
        self,
        prompts: Sequence[Prompt],
        *,
        temperature: float,
        seed: int,
        tries: int = 1,
        progress: bool = False,
    ) -> list[Sample]:
        def missed(row: int, sample: Sample) -> int:
            return keywords_used(sample.text, prompts[row].keywords).count(False)

        with seeded(seed), torch.no_grad():
            samples = self._draw(prompts, temperature, progress)
            for _ in range(tries - 1):
                if not (rows := [row for row, sample in enumerate(samples) if missed(row, sample)]):
                    break
                for row, again in zip(
                    rows, self._draw([prompts[row] for row in rows], temperature, progress), strict=True
                ):
                    if again.finished and missed(row, again) < missed(row, samples[row]):
                        samples[row] = again
        return samples

    def _draw(self, prompts: Sequence[Prompt], temperature: float, progress: bool) -> list[Sample]:
        size = min(max(int(BATCH_CHARACTERS / self._contents.card.mean_characters), 1), MAX_BATCH)
        starts, adapter = range(0, len(prompts), size), without_dropout(self._contents.adapter)
        return [
            sample
            for start in tracked(starts, "Writing", total=len(starts), show=progress)
            for sample in adapter.sample(prompts[start : start + size], temperature=temperature)
        ]

    def _as_taught(self, real: Examples) -> Examples:
        """With the classes that training would have given them."""
        return with_index_classes(real, self._steering) if self._contents.card.classes == "index" else real

    def _topic(self, topic: str | int | None, keywords: Sequence[str]) -> int:
        prompter = self._contents.prompter
        names, own = prompter.about.topics, prompter.about.topic_column
        if topic is None:
            infer = self._contents.judges.topic.predict if own else prompter.lda_topics
            return int(infer([" ".join(keywords)])[0])
        if str(topic) in names:
            return names.index(str(topic))
        listing = "; ".join(map(prompter.describe_topic, range(len(names))))
        advice = did_you_mean(str(topic), names) if own else f"Give its number: {listing}."
        raise InputError(f"This model has no topic {str(topic)!r}. {advice}")


def as_model(model: Model | str | PathLike[str], endpoint: str | None = None) -> Model:
    """Loaded, and connected to the endpoint if one is named."""
    loaded = model if isinstance(model, Model) else Model.load(model)
    if endpoint is not None:
        check_remote(type(loaded._contents.adapter))
        loaded._contents.adapter.connect(endpoint)
    return loaded


def check_remote(kind: type[Writer]) -> None:
    if not kind.is_remote:
        raise InputError(
            "This kind of model runs on your machine, so it has no use for --endpoint. Leave that out."
        )
