"""T5 with or without the previous sentence: per-token log probabilities, and greedy translations."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from causaltext_generators.nn.matmul import speed_up

MAX_TOKENS, BATCH, POOL = 160, 64, 3


class Translator(nn.Module):
    def __init__(self, base: str, task: str, *, sees_context: bool) -> None:
        super().__init__()
        self.task, self.sees_context = task, sees_context
        self.tokenizer = AutoTokenizer.from_pretrained(base)
        self.model = AutoModelForSeq2SeqLM.from_pretrained(base)
        for layer in (self.model.get_input_embeddings(), self.model.get_output_embeddings()):
            layer.requires_grad_(False)  # a quarter of the weights, of which a short run meets few
        speed_up(self.model)
        self.eval()  # no dropout, which would differ between the two contexts

    def token_log_probs(
        self, contexts: Sequence[str], sources: Sequence[str], targets: Sequence[str]
    ) -> list[Tensor]:
        wanted = self._tokens(targets)
        labels = wanted.input_ids.masked_fill(wanted.attention_mask == 0, -100)
        before = self.model.prepare_decoder_input_ids_from_labels(labels)
        logits = self.model(
            **self._inputs(contexts, sources), decoder_input_ids=before, use_cache=False
        ).logits
        losses = nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="none")
        return list((-losses[labels.flatten() != -100]).split(wanted.attention_mask.sum(dim=1).tolist()))

    def translate(self, contexts: Sequence[str], sources: Sequence[str]) -> list[str]:
        """Greedy. Unlike `generate`, it spends nothing on a sentence that has ended."""
        limit, inputs = 2 * self._tokens(sources).input_ids.shape[1] + 10, self._inputs(contexts, sources)
        states, mask, cache = self.model.encoder(**inputs).last_hidden_state, inputs.attention_mask, None
        ids = torch.full((len(sources), limit + 1), self.tokenizer.pad_token_id)  # T5 starts with it too
        live = torch.arange(len(sources))
        for step in range(limit):
            last = ids[live, step, None]
            found = self.model(
                encoder_outputs=(states,), attention_mask=mask, decoder_input_ids=last, cache=cache
            )
            ids[live, step + 1], cache = found.logits[:, 0].argmax(dim=1), found.cache
            if not (going := ids[live, step + 1] != self.tokenizer.eos_token_id).any():
                break
            if not going.all():
                live, states, mask = live[going], states[going], mask[going]
                cache.batch_select_indices(going.nonzero()[:, 0])
        return self.tokenizer.batch_decode(ids, skip_special_tokens=True)

    def _inputs(self, contexts: Sequence[str], sources: Sequence[str]) -> Any:
        """The context comes last, so that an input that is too long loses that and not its sentence."""
        pairs = zip(contexts, sources, strict=True)
        return self._tokens(
            [
                f"{self.task}: {source}" + (f"</s> context: {context}" if self.sees_context else "")
                for context, source in pairs
            ]
        )

    def _tokens(self, texts: Sequence[str]) -> Any:
        return self.tokenizer(
            list(texts), padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        )


@torch.no_grad()
def in_batches(
    function: Callable[..., list], contexts: Sequence[str], sources: Sequence[str], *more: Sequence[str]
) -> list:
    """One result per row, in order, from batches of about equally long sentences."""
    order, found = np.argsort([len(each) for each in sources], kind="stable"), dict[int, Any]()
    order = order[
        np.lexsort((np.array([len(contexts[row]) for row in order]), np.arange(len(order)) // (POOL * BATCH)))
    ]
    for rows in np.split(order, range(BATCH, len(order), BATCH)):
        columns = ([column[row] for row in rows] for column in (contexts, sources, *more))
        found |= dict(zip(rows, function(*columns), strict=True))
    return [found[row] for row in range(len(sources))]
