"""Carries over what the page of format 1 kept in the browser, under an analysis's or an upload's id."""

from collections.abc import Mapping
from contextlib import suppress

from causaltext.base.errors import InputError
from causaltext.experiments.reading.typed import read_share
from causaltext.web.folder import questions
from causaltext.web.folder.ab_tests import PERCENTAGES, AbTests
from causaltext.web.folder.drafts import add_drafts, save_story, story_of
from causaltext.web.folder.publication import Publication
from causaltext.web.folder.state import lines_of
from causaltext.web.folder.workspace import Workspace

PLAIN = ("drafts", "story", "draft", "name", "description", "tested", "audience", "rate", "lift", "split")


def take_in(workspace: Workspace, entries: Mapping[str, str]) -> list[str]:
    """Returns the keys that were stored. The others may belong to another folder."""
    taken = []
    for publication in workspace.publications():
        with suppress(InputError):
            run = publication.sound_run
            of_run = f"{publication.id}{run.spec.provenance.data_hash[:8]}/" if run else None
            of_upload = f"{upload}/" if (upload := publication.state.upload) else None
            for start, store in ((of_run, _store_typed), (of_upload, _store_choices)):
                if start and (keys := [key for key in entries if key.startswith(start)]):
                    store(publication, {key.removeprefix(start): entries[key] for key in keys})
                    taken += keys
    return taken


def _store_typed(publication: Publication, typed: Mapping[str, str]) -> None:
    add_drafts(publication, lines_of(typed.get("drafts", "")))
    if story := typed.get("story"):
        save_story(publication, f"{(kept := story_of(publication))}\n\n{story}", seen=kept)
    with publication.editing() as state:
        publication.save(own_line=state.own_line or typed.get("draft", ""))
    _store_marks(publication, typed)

    # Counts may have passed from one line to another, so they stay out of the log until they are called.
    fields = {name: own for name, own in typed.items() if name.startswith(("clicks:", "shown:"))}
    fields |= {name: typed[name] for name in ("audience", "split", *PERCENTAGES) if typed.get(name)}
    for name in fields.keys() & set(PERCENTAGES):
        with suppress(InputError):
            fields[name] = f"{100 * read_share(fields[name], name, most=100):g}"
    if fields or typed.get("tested"):
        AbTests(publication).add("", fields | {"lines": typed.get("tested", "")})


def _store_marks(publication: Publication, typed: Mapping[str, str]) -> None:
    """A mark's key is the description, a colon and the text."""
    current = typed.get("description", "")
    marks: dict[str, dict[str, str]] = {current: {}}
    for key, answer in typed.items():
        if key not in PLAIN and answer in ("yes", "no"):
            description = current if key.startswith(f"{current}:") else key.partition(":")[0]
            marks.setdefault(description, {})[key.removeprefix(f"{description}:")] = answer
    for description, own in marks.items():
        if any(map(str.isalpha, description)):
            title = typed.get("name", "") if description == current else ""
            questions.mark(publication, questions.add_question(publication, title, description), own)


def _store_choices(publication: Publication, typed: Mapping[str, str]) -> None:
    """For an upload that was never analysed. Ticks were kept by their place, which says nothing now."""
    with publication.editing() as state:
        if state.choices and not publication.has_run:
            picks: dict[str, object] = {
                name: typed[name] for name in ("text", "outcome", "per") if name in typed
            }
            choices = state.choices.model_copy(
                update=picks | {"meaning": typed.get("meaning/yes") != "false"}
            )
            publication.save(choices=choices, title=typed.get("name") or state.title)
