"""The tables in docs/evidence: writing one, and marking those that are older than the code.

A table ends with a comment that names the code that it describes, and a digest of that code as it was
measured. `python -m analyses.tables` brings the marks up to date.
"""

import hashlib
import re
import sys
from pathlib import Path

from causaltext.base.folders import write_file

ROOT = Path(__file__).parent.parent
PAGES = ROOT / "docs" / "evidence"
GENERATORS = "generators/causaltext_generators"
ESTIMATOR = tuple(f"causaltext/effects/{part}" for part in ("estimators.py", "learners", "inference"))
SUBJECTS = {
    "estimator": ESTIMATOR,
    "differences": (
        *ESTIMATOR,
        "causaltext/effects/modification.py",
        "causaltext/features/topic_words.py",
        *(f"causaltext/analysis/{name}.py" for name in ("differences", "interactions", "segments")),
    ),
    "analysis": ("causaltext/analysis", "causaltext/checks", "causaltext/effects", "causaltext/features"),
    "features": ("causaltext/features",),
    "ranker": ("causaltext/drafts/fit_ranker.py", "causaltext/run/ranker.py"),
    "experiments": ("causaltext/experiments/numerics",),
    "training": (f"{GENERATORS}/training", f"{GENERATORS}/adapters"),
    "writing": (f"{GENERATORS}/writing",),
    "context": (f"{GENERATORS}/context",),
}
OUTDATED = "\n*Measured on earlier code.*\n"
ENDING = re.compile(rf"(?:{re.escape(OUTDATED)})?<!-- end: (?P<subject>\w+) (?P<digest>\w+) -->")


def digests(root: Path = ROOT) -> dict[str, str]:
    """Of each subject's source, however its lines end."""
    found = {}
    for subject, parts in SUBJECTS.items():
        files = (file for part in parts for file in (root / part, *(root / part).rglob("*.py")))
        sources = sorted(file.read_text(encoding="utf-8") for file in files if file.is_file())
        found[subject] = hashlib.sha256("".join(sources).encode()).hexdigest()[:8]
    return found


def marked(page: str, current: dict[str, str]) -> str:
    """With a notice under just those tables that were measured on other code."""
    return ENDING.sub(lambda ending: _ending(ending["subject"], ending["digest"], current), page)


def _ending(subject: str, digest: str, current: dict[str, str]) -> str:
    return f"{'' if digest == current[subject] else OUTDATED}<!-- end: {subject} {digest} -->"


def write_table(name: str, table: str, page: str, measured: dict[str, str]) -> None:
    """Between the page's markers for `name`. `measured` holds the digests of the code that gave it."""
    before, start, rest = (PAGES / page).read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    if not (old := ENDING.search(rest)):
        sys.exit(f"{PAGES / page} has no markers for {name}.")
    ending = _ending(old["subject"], measured[old["subject"]], digests())
    write_file(PAGES / page, (before + start + table + ending + rest[old.end() :]).encode())


if __name__ == "__main__":
    for path in PAGES.glob("*.md"):
        write_file(path, marked(path.read_text(encoding="utf-8"), digests()).encode())
