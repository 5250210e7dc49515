"""A publication's drafts, its story, and the latest suggestions for that."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from causaltext.base.folders import rewrite_file
from causaltext.base.output import to_csv
from causaltext.experiments.reading.own_files import as_typed
from causaltext.web.folder.publication import Publication
from causaltext.web.folder.state import check_unchanged, lines_of, unseen_lines

DRAFTS, STORY, SUGGESTIONS = "drafts.csv", "story.csv", "suggestions.jsonl"


def drafts_of(publication: Publication) -> list[str]:
    return _read(publication.own / DRAFTS)


def save_drafts(publication: Publication, typed: str, *, seen: str) -> list[str]:
    """Keeps, and returns, any that were added since the typist last saw them."""
    with publication.editing():
        others = unseen_lines(drafts_of(publication), seen, typed)
        _write(publication.own / DRAFTS, "text", [*lines_of(typed), *others])
    return others


def add_drafts(publication: Publication, lines: list[str]) -> None:
    with publication.editing():
        _write(publication.own / DRAFTS, "text", lines_of("\n".join([*drafts_of(publication), *lines])))


def story_of(publication: Publication) -> str:
    return "\n\n".join(_read(publication.own / STORY))


def save_story(publication: Publication, typed: str, *, seen: str) -> None:
    with publication.editing():
        check_unchanged(story_of(publication), seen, typed)
        _write(publication.own / STORY, "story", [typed] if typed.strip() else [])


def suggestions_of(publication: Publication) -> list[dict[str, Any]]:
    path = publication.own / SUGGESTIONS
    return list(map(json.loads, path.read_text("utf-8").splitlines())) if path.exists() else []


def keep_suggestions(publication: Publication, printed: bytes) -> None:
    """As `write --json` prints them. None leaves the earlier ones."""
    if printed.strip():
        with publication.editing():
            rewrite_file(publication.own / SUGGESTIONS, printed)


def _read(path: Path) -> list[str]:
    if not path.exists():
        return []
    return as_typed(pd.read_csv(path, dtype=str, keep_default_na=False).iloc[:, 0]).tolist()


def _write(path: Path, column: str, texts: list[str]) -> None:
    rewrite_file(path, to_csv(pd.DataFrame({column: texts}), for_excel=True))
