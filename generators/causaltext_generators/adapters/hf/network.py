"""A causal language model over many texts at once, which reads a beginning that they share only once.

The texts are packed into one sequence as a tree, and a mask lets each token see only its ancestors. Nothing
is padded, and the cache holds one copy of a prompt however many texts continue it.
"""

from collections.abc import Container, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from inspect import signature
from itertools import takewhile
from operator import eq
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import DynamicCache

from causaltext.base.quantize import ByteDense
from causaltext_generators.nn.guidance import Guide
from causaltext_generators.nn.sampling import draw, likely

PACKED_TOKENS, ROOT = 1500, -1
MIN_P = 0.08


@dataclass(frozen=True)
class Request:
    prompt: tuple[int, ...]
    steer: int  # a row of the steering vectors


class Network(nn.Module):
    """`steering` holds one vector for each class, which is added to the state that chooses the next token."""

    def __init__(self, host: Any, classes: int, min_p: float = MIN_P) -> None:
        super().__init__()
        self.host, self.min_p, head = host, min_p, host.get_output_embeddings()
        self.steering = nn.Parameter(torch.zeros(classes, head.in_features))
        self._wanted: tuple[Tensor, Tensor] | None = None
        self._known: tuple[tuple[int, ...], Any] = (), None
        head.register_forward_pre_hook(self._steered)
        self.packs = self._can_pack()

    def log_probs(self, requests: Sequence[Request], texts: Sequence[Sequence[int]]) -> list[Tensor]:
        """For each text, (tokens,)."""
        found: dict[int, Tensor] = {}
        for rows in self._batches(requests, list(map(len, texts))):
            tree, places = _Tree(), []
            for row in rows:
                places += tree.grow(ROOT, [*requests[row].prompt, *texts[row][:-1]])[-len(texts[row]) :]
            steers = [requests[row].steer for row in rows for _ in texts[row]]
            logits, _ = self._read(tree, places, steers, None, use_cache=False)
            wanted = self._ids([token for row in rows for token in texts[row]])
            each = -nn.functional.cross_entropy(logits, wanted, reduction="none")
            found.update(zip(rows, each.split([len(texts[row]) for row in rows]), strict=True))
        return [found[row] for row in range(len(texts))]

    @torch.no_grad()
    def sample(
        self,
        requests: Sequence[Request],
        *,
        limit: int,
        ends: Container[int],
        temperature: float,
        guide: Guide | None = None,
        preamble: tuple[int, ...] = (),
    ) -> list[list[int]]:
        """Tokens up to and including one of the `ends`, or `limit` of them, or until the guide gives up.

        What was read of a `preamble` is kept for the next call, so it suits only weights that stay fixed.
        """
        if not self.packs or any(each.prompt[: len(preamble)] != preamble for each in requests):
            preamble = ()
        texts: list[list[int]] = [[] for _ in requests]
        for rows in self._batches(requests, [limit // 3] * len(requests)):
            tree, start, cache = self._after(preamble)
            tips = {row: tree.grow(start, requests[row].prompt[len(preamble) :])[-1] for row in rows}
            while tips:
                logits, cache = self._read(
                    tree, [*tips.values()], [requests[row].steer for row in tips], cache
                )
                logits = likely(logits, temperature, self.min_p)
                if guide:
                    tokens = guide.draw(logits, temperature, {row: texts[row] for row in tips}, ends)
                else:
                    tokens = draw(logits, temperature).tolist()
                for row, token in zip(list(tips), tokens, strict=True):
                    texts[row].append(token)
                    if token in ends or len(texts[row]) == limit or (guide and guide.has_given_up(row)):
                        del tips[row]
                    else:
                        (tips[row],) = tree.grow(tips[row], [token])
        return texts

    def _after(self, preamble: tuple[int, ...]) -> tuple["_Tree", int, Any]:
        """A tree that holds it, the place of its last token, and the cache of having read it."""
        tree = _Tree()
        if not preamble:
            return tree, ROOT, DynamicCache() if self.packs else None
        last = tree.grow(ROOT, preamble)[-1]
        if self._known[0] == preamble:
            tree.take_new()
        else:
            self._known = preamble, self._read(tree, [last], [0], DynamicCache())[1]
        return tree, last, deepcopy(self._known[1])

    def _batches(self, requests: Sequence[Request], lengths: Sequence[int]) -> Iterator[list[int]]:
        rows, size = list[int](), 0
        for row in sorted(range(len(requests)), key=lambda row: requests[row].prompt):
            own, last = requests[row].prompt, requests[rows[-1]].prompt if rows else ()
            shared = sum(1 for _ in takewhile(bool, map(eq, own, last)))
            size += len(own) - shared + lengths[row]
            if rows and (size > PACKED_TOKENS or not self.packs):
                yield rows
                rows, size = [], len(own) + lengths[row]
            rows.append(row)
        if rows:
            yield rows

    def _read(
        self, tree: "_Tree", places: list[int], steers: list[int], cache: Any, *, use_cache: bool = True
    ) -> tuple[Tensor, Any]:
        """(places, vocabulary) logits, after reading the tree's new tokens."""
        first, sees = tree.take_new()
        inputs = {"input_ids": self._ids([tree.tokens[first:]]), "use_cache": use_cache}
        if self.packs:
            visible = torch.from_numpy(sees).to(self.steering.device)[None]
            inputs["attention_mask"] = torch.where(visible, 0, torch.finfo(torch.float32).min)[None]
            inputs["position_ids"] = visible.sum(dim=2) - 1
        self._wanted = self._ids(places) - first, self._ids(steers)
        found = self.host(**inputs, cache=cache)
        return found.logits[0], found.get("cache")

    def _ids(self, values: Sequence[Any]) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.steering.device)

    def _steered(self, _: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        """The output layer gets only the places whose next token is wanted."""
        assert self._wanted is not None
        places, steers = self._wanted
        return (inputs[0][:, places] + self.steering[steers],)

    @torch.no_grad()
    def _can_pack(self) -> bool:
        """A model with recurrent layers, or positions of its own making, must take one text at a time."""
        own, text = Request((1, 2, 9), 0), [7, 8]
        self.packs = False
        (alone,) = self.log_probs([own], [text])
        self.packs = True
        try:
            first, second = (
                self.log_probs([Request((1, 2, each), 0), own], [[each + 2, 6], text])[1] for each in (3, 4)
            )
        except (ValueError, TypeError, RuntimeError, IndexError):
            return False
        agrees = partial(torch.allclose, first, atol=1e-3, rtol=0)
        if isinstance(self.host.get_output_embeddings(), ByteDense):  # it rounds a text alone otherwise
            return agrees(second) and "position_ids" in signature(self.host.forward).parameters
        return agrees(second) and agrees(alone)


class _Tree:
    def __init__(self) -> None:
        self.tokens: list[int] = []
        self._paths: dict[int, int] = {ROOT: 0}  # by place, a bit for itself and for each ancestor
        self._new: dict[tuple[int, int], int] = {}  # the place of each parent's token, until it is read

    def grow(self, place: int, tokens: Sequence[int]) -> list[int]:
        """The places of `tokens`, which follow the one at `place`."""
        places = []
        for token in tokens:
            parent, place = place, self._new.setdefault((place, token), len(self.tokens))
            if place == len(self.tokens):
                self.tokens.append(token)
                self._paths[place] = self._paths[parent] | 1 << place
            places.append(place)
        return places

    def take_new(self) -> tuple[int, np.ndarray]:
        """The place of the first new token, and (new tokens, tokens): which each one sees."""
        places, count, self._new = list(self._new.values()), len(self.tokens), {}
        bits = b"".join(self._paths[place].to_bytes(count // 8 + 1, "little") for place in places)
        rows = np.frombuffer(bits, np.uint8).reshape(len(places), -1)
        return places[0], np.unpackbits(rows, axis=1, count=count, bitorder="little").astype(bool)
