"""What a model made of texts before, kept beside the downloaded models. Of a text only its hash is stored."""

import hashlib
import sqlite3
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

from causaltext.base.errors import InputError

WAIT_SECONDS = 60
MOST_KEPT = {"labels": 10_000_000, "vectors": 200_000}  # the oldest go first


class TextCache:
    def __init__(self, kind: Literal["labels", "vectors"], question: str, *, on_disk: bool) -> None:
        """`question` tells apart the models, and what they were asked."""
        self._kind, self._question, self._on_disk = kind, question, on_disk

    def __enter__(self) -> Self:
        from huggingface_hub import cached_assets_path, constants

        try:
            path = ":memory:"
            if self._on_disk:
                file = (
                    cached_assets_path("causaltext", assets_dir=constants.HF_ASSETS_CACHE)
                    / f"{self._kind}.sqlite"
                )
                file.touch(0o600)  # a vector tells much of its text
                path = str(file)
            self._table = sqlite3.connect(path, timeout=WAIT_SECONDS)
            self._table.execute(f"CREATE TABLE IF NOT EXISTS {self._kind} (key BLOB PRIMARY KEY, value)")
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"Cannot keep {self._kind} under {constants.HF_ASSETS_CACHE}: {error}. Delete the causaltext "
                "folder there, or set HF_ASSETS_CACHE to a folder that can be written to."
            ) from error
        return self

    def __exit__(self, *_: object) -> None:
        self._table.close()

    def recall(self, texts: Iterable[str]) -> dict[str, Any]:
        query = f"SELECT * FROM {self._kind} WHERE key = ?"
        return {text: row[1] for text in texts for row in self._table.execute(query, [self._key(text)])}

    def store(self, values: Mapping[str, float | bytes]) -> None:
        with self._table:
            rows = [(self._key(text), value) for text, value in values.items()]
            self._table.executemany(f"INSERT OR REPLACE INTO {self._kind} VALUES (?, ?)", rows)
            self._table.execute(
                f"DELETE FROM {self._kind} WHERE rowid <= (SELECT max(rowid) FROM {self._kind}) - ?",
                [MOST_KEPT[self._kind]],
            )

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(f"{self._question}\0{text}".encode(errors="replace")).digest()
