"""T5 as the trainer needs it. A prompt's story is the sentence, and its one keyword the sentence before."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from causaltext.base.matmul import speed_up
from causaltext_generators.adapter import LikelihoodModel, StageName
from causaltext_generators.data.prompts import Examples, Prompt
from causaltext_generators.nn.sampling import like_lengths

MAX_TOKENS, BATCH = 160, 64
SMALLER_BATCHES = 2  # than `like_lengths` makes, since both sides are padded
LATER_RATE = 0.6  # of the first stage's


def as_examples(table: pd.DataFrame) -> Examples:
    pairs = zip(table.previous_source, table.source, strict=True)
    prompts = [Prompt(target=None, topic=0, keywords=(before,), story=source) for before, source in pairs]
    return Examples(prompts, list(table.target))


class Translator(nn.Module, LikelihoodModel):
    def __init__(self, base: str, task: str, *, rate: float, pretrained: bool) -> None:
        super().__init__()
        self.task, self.rate = task, rate
        self.tokenizer = AutoTokenizer.from_pretrained(base)
        self.model = AutoModelForSeq2SeqLM.from_pretrained(base)
        self.scored: tuple[object, list[Tensor]] = None, []
        if pretrained:
            for layer in (self.model.get_input_embeddings(), self.model.get_output_embeddings()):
                layer.requires_grad_(False)  # a quarter of the weights, of which a short run meets few
            speed_up(self.model)
        self.eval()

    def train(self, mode: bool = True) -> "Translator":
        """No dropout, which would differ between the two contexts."""
        return super().train(False)

    def optimizer(self, stage: StageName) -> torch.optim.Optimizer:
        rate = self.rate * (1 if stage == "likelihood" else LATER_RATE)
        return torch.optim.AdamW([each for each in self.parameters() if each.requires_grad], rate, fused=True)

    def likelihood_loss(self, prompts: Sequence[Prompt], texts: Sequence[str], _: int) -> dict[str, Tensor]:
        self.scored = (prompts, texts), self._log_probs(prompts, texts)[0]
        return {"likelihood": -torch.cat(self.scored[1]).mean()}

    def token_log_probs(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> list[Tensor]:
        """The regularizer asks for the very batch that the likelihood has just scored."""
        (asked, found), self.scored = self.scored, (None, [])
        return (
            found
            if torch.is_grad_enabled() and asked == (prompts, texts)
            else self._log_probs(prompts, texts)[0]
        )

    @torch.no_grad()
    def translate(self, prompts: Sequence[Prompt]) -> list[str]:
        order = sorted(range(len(prompts)), key=lambda row: len(self._request(prompts[row])))
        found: dict[int, str] = {}
        for rows in (order[start : start + BATCH] for start in range(0, len(order), BATCH)):
            found |= dict(zip(rows, self._greedy([prompts[row] for row in rows]), strict=True))
        return [found[row] for row in range(len(prompts))]

    @torch.no_grad()
    def totals(self, prompts: Sequence[Prompt], *versions: Sequence[str]) -> list[list[float]]:
        """For each version of the translations, each one's log probability."""
        return [[each.sum().item() for each in some] for some in self._log_probs(prompts, *versions)]

    def _log_probs(self, prompts: Sequence[Prompt], *versions: Sequence[str]) -> list[list[Tensor]]:
        """By version and row. A sentence is encoded once for all its versions."""
        requests, found = list(map(self._request, prompts)), [dict[int, Tensor]() for _ in versions]
        lengths = self._tokens(requests).attention_mask.sum(dim=1)
        for rows in like_lengths((SMALLER_BATCHES * lengths).tolist()):
            inputs = self._tokens([requests[row] for row in rows])
            states = self.model.encoder(**inputs).last_hidden_state
            for texts, scores in zip(versions, found, strict=True):
                wanted = self._tokens([texts[row] for row in rows])
                real = wanted.attention_mask == 1
                logits = self.model(
                    encoder_outputs=(states,),
                    attention_mask=inputs.attention_mask,
                    decoder_input_ids=self.model.prepare_decoder_input_ids_from_labels(wanted.input_ids),
                    use_cache=False,
                ).logits
                losses = nn.functional.cross_entropy(logits[real], wanted.input_ids[real], reduction="none")
                scores |= dict(zip(rows, (-losses).split(real.sum(dim=1).tolist()), strict=True))
        return [[scores[row] for row in range(len(prompts))] for scores in found]

    def _greedy(self, prompts: Sequence[Prompt]) -> list[str]:
        """Unlike `generate`, it spends nothing on a sentence that has ended."""
        limit = 2 * self._tokens([each.story for each in prompts]).input_ids.shape[1] + 10
        inputs = self._tokens(list(map(self._request, prompts)))
        states, mask, cache = self.model.encoder(**inputs).last_hidden_state, inputs.attention_mask, None
        ids = torch.full((len(prompts), limit + 1), self.tokenizer.pad_token_id)  # T5 starts with it too
        live = torch.arange(len(prompts))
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

    def _request(self, prompt: Prompt) -> str:
        """The context comes last, so that an input that is too long loses that and not its sentence."""
        return f"{self.task}: {prompt.story}</s> context: {prompt.keywords[0]}"

    def _tokens(self, texts: Sequence[str]) -> Any:
        return self.tokenizer(
            list(texts), padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        )
