"""GPT-2 with its control and marker tokens: token ids in, log probabilities or sampled ids out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint
from transformers import DynamicCache, GPT2LMHeadModel

from causaltext_generators.adapters.gpt2 import loops
from causaltext_generators.adapters.gpt2.control import Control
from causaltext_generators.adapters.gpt2.editing import Editing
from causaltext_generators.adapters.gpt2.head import Head
from causaltext_generators.adapters.gpt2.logit_bias import TopicBias
from causaltext_generators.adapters.keyword_coverage import Coverage
from causaltext_generators.nn.sampling import draw, like_lengths, likely

CHUNK = 256  # positions whose logits are computed at once
KEPT_TOKENS = 1300  # a larger batch recomputes its activations in the backward pass, which bounds memory


@dataclass(frozen=True)
class Prefix:
    ids: list[int]  # those from the vocabulary's size upward are markers; the first is the class's
    keywords: list[int]  # the first token of each word
    topic: int


class Network(nn.Module):
    def __init__(
        self,
        host: GPT2LMHeadModel,
        control: Control,
        coverage: Coverage,
        leaning: TopicBias | None,
        markers: Tensor,
    ) -> None:
        super().__init__()
        self.host, self.control, self.coverage, self.markers = host, control, coverage, nn.Parameter(markers)
        self.leaning, self.vocabulary = leaning, host.config.vocab_size

    def log_probs(
        self, prefixes: Sequence[Prefix], texts: Sequence[list[int]], head: Head, *, sampled: bool = False
    ) -> list[Tensor]:
        """For each text, (tokens,). Only a text that was `sampled` had to avoid loops."""
        inputs = [self._ids(prefix.ids + text[:-1]) for prefix, text in zip(prefixes, texts, strict=True)]
        recompute = torch.is_grad_enabled() and sum(map(len, inputs)) > KEPT_TOKENS

        def run(function: Callable[..., Tensor], *arguments: Tensor | int) -> Tensor:
            return (
                checkpoint(function, *arguments, use_reentrant=False) if recompute else function(*arguments)
            )

        hidden: dict[int, Tensor] = {}
        for rows in like_lengths([len(each) for each in inputs]):
            states = run(self._states, pad_sequence([inputs[row] for row in rows], batch_first=True))
            for row, state in zip(rows, states.unbind(), strict=True):
                hidden[row] = state[len(prefixes[row].ids) - 1 : len(inputs[row])]

        written = self.coverage.record([prefix.keywords for prefix in prefixes], texts)
        classes, topics = self._asked(prefixes)
        before = [(text, place) for text in texts for place in range(len(text))]
        repeating = [some for text in texts for some in loops.repeating_at(text)] if sampled else []

        def chunk(states: Tensor, start: int) -> Tensor:
            positions = slice(start, start + CHUNK)
            logits = head.logits(states, owners := written.owners[positions])
            if self.leaning:
                logits = logits + self.leaning(
                    head.tokens, classes[owners], topics[owners], before[positions]
                )
                logits = loops.without(logits, head.tokens, repeating[positions])
            logits = logits.index_add(
                1, head.columns(written.watched), self.coverage.biases_at(written, positions)
            )
            return -nn.functional.cross_entropy(
                logits, head.columns(written.tokens[positions]), reduction="none"
            )

        chunks = torch.cat([hidden[row] for row in range(len(texts))]).split(CHUNK)
        found = torch.cat([run(chunk, states, CHUNK * number) for number, states in enumerate(chunks)])
        return list(found.split([len(text) for text in texts]))

    def distributions(self, prefix: Prefix, text: list[int], head: Head) -> Tensor:
        """(text's tokens, columns): the log probability of each token in each one's place."""
        states = self._states(self._ids(prefix.ids + text[:-1])[None])[0, len(prefix.ids) - 1 :]
        return head.logits(states, self._ids([0] * len(text))).log_softmax(dim=1)

    @torch.no_grad()
    def sample(
        self,
        prefixes: Sequence[Prefix],
        limits: Sequence[int],
        head: Head,
        *,
        temperature: float,
        min_p: float = 0,
        guide: Editing | None = None,
    ) -> list[list[int]]:
        """Tokens up to and including the end, or up to each text's limit. Finished texts leave the batch.

        With a `guide`, all the prefixes are the same.
        """
        ids = pad_sequence([self._ids(each.ids) for each in prefixes], True, -1, "left")
        seen = ids >= 0
        positions = (seen.cumsum(dim=1) - 1).clamp(min=0)
        classes, topics = self._asked(prefixes)
        runs = [loops.Runs() for _ in prefixes]
        rows, left = self._ids(range(len(prefixes))), self._ids(limits)
        wanted = self.coverage.wanted([prefix.keywords for prefix in prefixes], head.tokens)
        written, cache = torch.zeros_like(wanted), DynamicCache(config=self.host.config)
        texts: list[list[int]] = [[] for _ in prefixes]
        while len(rows):
            read = slice(1 if guide and not texts[0] else None)  # one copy of a shared prefix is enough
            with self.control.toward(classes[rows][read]):
                states = self.host.transformer(
                    inputs_embeds=self._embed(ids[read].clamp(min=0)),
                    attention_mask=seen[read],
                    position_ids=positions[read],
                    cache=cache,
                    use_cache=True,
                )[0][:, -1]
            if read.stop:
                cache.batch_repeat_interleave(len(rows))
            logits = head.logits(states.expand(len(rows), -1), rows)
            logits = logits + self.coverage(head.tokens, wanted[rows], written[rows])
            if self.leaning:
                before = [(texts[row], len(texts[row])) for row in rows.tolist()]
                logits += self.leaning(head.tokens, classes[rows], topics[rows], before)
                if not guide:  # a draft may repeat itself
                    logits = loops.without(
                        logits, head.tokens, [runs[row].repeating for row in rows.tolist()]
                    )
            columns = (
                guide.draw(logits, rows) if guide else draw(likely(logits, temperature, min_p), temperature)
            )
            tokens, written[rows, columns] = head.tokens[columns], True
            for row, token in zip(rows.tolist(), tokens.tolist(), strict=True):
                texts[row].append(token)
                runs[row].add(token)
            going = ((tokens != self.coverage.end) & (left > 1)).nonzero()[:, 0]
            if len(going) < len(rows):
                cache.batch_select_indices(going)
            rows, left, ids = rows[going], left[going] - 1, tokens[going, None]
            seen = nn.functional.pad(seen[going], (0, 1), value=True)
            positions = positions[going, -1:] + 1
        return texts

    def _asked(self, prefixes: Sequence[Prefix]) -> tuple[Tensor, Tensor]:
        """Each one's class and topic."""
        classes = self._ids([each.ids[0] - self.vocabulary for each in prefixes])
        return classes, self._ids([each.topic for each in prefixes])

    def _states(self, ids: Tensor) -> Tensor:
        """Padding is on the right, where no real token looks."""
        with self.control.toward(ids[:, 0] - self.vocabulary):
            return self.host.transformer(inputs_embeds=self._embed(ids), use_cache=False)[0]

    def _ids(self, ids: Sequence[int]) -> Tensor:
        return torch.tensor(ids, dtype=torch.long, device=self.markers.device)

    def _embed(self, ids: Tensor) -> Tensor:
        words = self.host.transformer.wte(ids.clamp(max=self.vocabulary - 1))
        markers = nn.functional.embedding((ids - self.vocabulary).clamp(min=0), self.markers)
        return torch.where((ids < self.vocabulary)[..., None], words, markers)
