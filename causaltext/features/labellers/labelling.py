"""Choosing a labeller, and having it read texts of any length."""

import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from causaltext.base.arrays import Vector
from causaltext.base.endpoint.failures import Unanswered
from causaltext.base.errors import InputError, Notice
from causaltext.base.pretrained import Pretrained
from causaltext.base.text_cache import TextCache
from causaltext.features.labellers.entailment import entailment_column, load_entailment

ENCODER_ALONE = "encoder"  # as a labeller's name
MOST_UNANSWERED, FEW_UNANSWERED = 0.1, 10  # a share of the texts, and a number that is always borne


class Labeller(Protocol):
    name: str
    identity: str  # differs whenever its labels might
    batch: int  # texts to give it at once
    window: int  # characters that it reads at once

    def log_odds(self, statement: str, texts: Sequence[str]) -> list[float]:
        """That the statement is true of each text. It may raise `Unanswered`."""


def load_labeller(name: str, endpoint: str | None = None) -> Labeller:
    from causaltext.features.labellers.codebook import LocalLabeller, RemoteLabeller

    if endpoint is not None:
        return RemoteLabeller(name, endpoint)
    source = Pretrained(name, "--labeller")
    return LocalLabeller(source) if entailment_column(source) is None else load_entailment(source)


def label_texts(
    labeller: Labeller, statement: str, texts: Sequence[str], *, keep: bool = False, progress: bool = False
) -> Vector:
    """Log-odds, or NaN without an answer. A long text has those of its part that fits best.

    With `keep`, each label is stored as it comes, and none is asked for twice.
    """
    from causaltext.base.parallel import tracked  # a spec has no other use for joblib

    parts = {text: _parts(text, labeller.window) for text in texts}
    wanted = {part for some in parts.values() for part in some}
    with TextCache("labels", f"{labeller.identity}\0{statement}", on_disk=keep) as cache:
        known, unanswered, failures = cache.recall(wanted), 0, list[str]()
        new = sorted(wanted - known.keys(), key=lambda part: (len(part), part))
        batches = [new[start : start + labeller.batch] for start in range(0, len(new), labeller.batch)]
        for batch in tracked(batches, "Labelling", total=len(batches), show=progress and bool(new)):
            try:
                found = dict(zip(batch, labeller.log_odds(statement, batch), strict=True))
            except Unanswered as failure:
                found = dict.fromkeys(batch, math.nan)
                failures += [str(failure)] * len(batch)
            cache.store({part: value for part, value in found.items() if not math.isnan(value)})
            known |= found
            unanswered += sum(map(math.isnan, found.values()))
            if unanswered > max(MOST_UNANSWERED * len(wanted), FEW_UNANSWERED):
                if 2 * len(failures) > unanswered:
                    raise InputError(f"{unanswered} texts got no label. {failures[-1]}")
                raise InputError(
                    f"{labeller.name!r} answered neither yes nor no for {unanswered} texts. Pass --labeller "
                    "a model that follows instructions."
                )
    if failures:
        message = f"{len(failures):,} of {len(wanted):,} texts got no label. {failures[-1]}"
        warnings.warn(message, Notice, stacklevel=2)
    return np.array([np.fmax.reduce([known[part] for part in parts[text]]) for text in texts])


def _parts(text: str, window: int) -> list[str]:
    return [text] if len(text) <= window else textwrap.wrap(text, window) or [""]
