"""The served folder, and the publications in it."""

import itertools
from contextlib import suppress
from pathlib import Path

import regex

from causaltext.base.errors import InputError
from causaltext.base.folders import check_self_contained, check_writable
from causaltext.run.opening import INDEX
from causaltext.web.folder.publication import OWN, STATE, Publication

HIDDEN = ".causaltext"  # the page's own folder, for work in progress


class Workspace:
    def __init__(self, folder: Path) -> None:
        check_writable(folder)
        self.folder = folder.resolve()
        self.hidden = self.folder / HIDDEN
        self.hidden.mkdir(mode=0o700, parents=True, exist_ok=True)
        check_self_contained(self.folder, [HIDDEN])

    def publications(self) -> list[Publication]:
        """The folder itself, those in it, and those of several outcomes."""
        several = (inner for index in self.folder.glob(f"*/{INDEX}") for inner in index.parent.iterdir())
        return [
            Publication(self.folder, folder.relative_to(self.folder).as_posix())
            for folder in (self.folder, *self.folder.iterdir(), *several)
            if _is_publication(folder)
        ]

    def get(self, id: str) -> Publication:
        for publication in self.publications():
            if publication.id == id:
                check_self_contained(publication.folder, [OWN])
                return publication
        raise InputError("That publication is no longer in the folder. Choose another on the start page.")

    def create(self, title: str) -> Publication:
        stem = regex.sub(r"[^\w-]+", "-", title)[:50].strip("-_")
        stem = stem if stem.casefold() not in ("", OWN) else "my-publication"
        for number in itertools.count(1):
            publication = Publication(self.folder, stem + (f"-{number}" if number > 1 else ""))
            with suppress(FileExistsError):
                publication.folder.mkdir(mode=0o700)  # it will hold exports
                break
        with publication.editing():
            publication.save(title=title if number == 1 else f"{title} {number}")
        return publication


def _is_publication(folder: Path) -> bool:
    with suppress(OSError):  # such as another user's folder
        return any(
            mark.is_file() and mark.resolve() == mark for mark in (folder / "run.json", folder / OWN / STATE)
        )
    return False
