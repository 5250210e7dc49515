"""Labels that were worked out before, beside the downloaded models. Only a text's hash is stored."""

import hashlib
import sqlite3
from collections.abc import Iterable, Mapping
from typing import Self

from causaltext.base.errors import InputError

WAIT_SECONDS = 60


class LabelCache:
    def __init__(self, question: str, *, on_disk: bool) -> None:
        """`question` tells apart the labellers and the statements."""
        self._question, self._on_disk = question, on_disk

    def __enter__(self) -> Self:
        from huggingface_hub import cached_assets_path, constants

        try:
            path = (
                cached_assets_path("causaltext", assets_dir=constants.HF_ASSETS_CACHE) / "labels.sqlite"
                if self._on_disk
                else ":memory:"
            )
            self._table = sqlite3.connect(path, timeout=WAIT_SECONDS)
            self._table.execute("CREATE TABLE IF NOT EXISTS labels (key BLOB PRIMARY KEY, log_odds REAL)")
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"Cannot keep labels under {constants.HF_ASSETS_CACHE}: {error}. Delete the causaltext "
                "folder there, or set HF_ASSETS_CACHE to a folder that can be written to."
            ) from error
        return self

    def __exit__(self, *_: object) -> None:
        self._table.close()

    def recall(self, texts: Iterable[str]) -> dict[str, float]:
        query = "SELECT log_odds FROM labels WHERE key = ?"
        return {text: row[0] for text in texts for row in self._table.execute(query, [self._key(text)])}

    def store(self, labels: Mapping[str, float]) -> None:
        with self._table:
            rows = [(self._key(text), value) for text, value in labels.items()]
            self._table.executemany("INSERT OR REPLACE INTO labels VALUES (?, ?)", rows)

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(f"{self._question}\0{text}".encode(errors="replace")).digest()
