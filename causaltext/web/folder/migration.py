"""Carries over a served folder of format 1, which kept uploads and jobs apart from the runs."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from causaltext.base.folders import stored, write_file
from causaltext.features.named_concepts import Described
from causaltext.web.folder import questions
from causaltext.web.folder.drafts import keep_suggestions
from causaltext.web.folder.exports import export_path
from causaltext.web.folder.publication import Publication
from causaltext.web.folder.state import Choices
from causaltext.web.folder.workspace import Workspace


def migrate(workspace: Workspace) -> None:
    """An upload goes to each run that was made from it, or else becomes a publication with no run.

    While a job of that release is still at work, everything waits for the next start.
    """
    jobs = sorted(path.parent for path in workspace.hidden.glob("jobs/*/order.json"))
    if any(map(_is_running, jobs)):
        return
    uploads = {path.parent.name: path for path in workspace.hidden.glob("uploads/*/[!.]*")}
    runs, homes = {own.name: own for own in workspace.publications()}, dict[str, Publication]()
    orders = [(job, order) for job in jobs if (order := stored(job / "order.json"))]
    for job, order in sorted(orders, key=lambda pair: not _is_done(pair[0])):
        made = runs.get(order["run"]) if _is_done(job) else None
        if (upload := uploads.get(order["upload"])) is None:
            if made and not order["upload"]:
                keep_suggestions(made, (job / "out").read_bytes())
            continue
        if made and stored(made.folder / "run.json", up_to=4).get("source") == upload.name:
            homes.setdefault(order["upload"], _with_upload(made, upload, order))
        elif order["upload"] not in homes:
            made = homes[order["upload"]] = _with_upload(workspace.create(order["run"]), upload, order)
        else:
            made = homes[order["upload"]]
        for name, given in order["concepts"].items():
            concept = Described.model_validate(given)
            name = questions.add_question(made, name, concept.description)
            questions.mark(made, name, questions.marks_of(concept))
    for id in uploads.keys() - homes.keys():
        _with_upload(workspace.create(uploads[id].name.partition(".")[0]), uploads[id], {"arguments": []})
    for name in ("uploads", "jobs"):
        shutil.rmtree(workspace.hidden / name, ignore_errors=True)


def _is_done(job: Path) -> bool:
    return stored(job / "ended.json").get("status") == 0


def _is_running(job: Path) -> bool:
    try:
        with FileLock(job / "alive.lock", timeout=0):
            return False
    except Timeout:
        return True


def _with_upload(publication: Publication, upload: Path, order: Mapping[str, Any]) -> Publication:
    flags = dict(word.removeprefix("--").partition("=")[::2] for word in order["arguments"][2:])
    named = {
        name: flags[name] for name in ("encoding", "sheet", "decimal", "text", "outcome") if name in flags
    }
    if flags:
        named |= {"per": flags.get("per", ""), "meaning": "meaning" in flags}
    with publication.editing():
        write_file(export_path(publication, upload.name), upload.read_bytes())
        publication.save(choices=Choices(exports=(upload.name,), **named), upload=upload.parent.name)
    return publication
