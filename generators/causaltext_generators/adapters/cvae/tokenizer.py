"""Texts as sentences of byte-pair tokens, learned from the training texts. The round trip loses nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

END_OF_SENTENCE, END_OF_TEXT = 0, 1
_ENDS = 2  # come before the tokenizer's ids, so that no text can spell one
_BOUNDARY = re.compile(r"(?<=[^\W\d_]{3}[.!?])(?=\s)|(?<=\S)(?=\n\n)")


@dataclass(frozen=True)
class Pieces:
    tokenizer: Tokenizer

    @classmethod
    def fit(cls, texts: Sequence[str], size: int) -> "Pieces":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            vocab_size=size, min_frequency=2, initial_alphabet=alphabet, show_progress=False
        )
        tokenizer.train_from_iterator((f" {text}" for text in texts), trainer)
        return cls(tokenizer)

    def __len__(self) -> int:
        return self.tokenizer.get_vocab_size() + _ENDS

    def encode(self, text: str) -> list[int]:
        return [token + _ENDS for token in self.tokenizer.encode(text).ids]

    def decode(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.decode([token - _ENDS for token in tokens if token >= _ENDS])

    def sentences(self, text: str, longest: int) -> list[list[int]]:
        """Each with the token that ends it. One of over `longest` tokens is taken as several."""
        parts = [self.encode(part) for part in _BOUNDARY.split(f" {text}")]
        bodies = [
            part[start : start + longest - 1] for part in parts for start in range(0, len(part), longest - 1)
        ]
        return [[*body, END_OF_SENTENCE] for body in bodies[:-1]] + [[*bodies[-1], END_OF_TEXT]]
