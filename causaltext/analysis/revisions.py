"""Changes to a finished run. Each gives a whole run, whose spec and brief follow."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from causaltext.analysis.concepts import named_label
from causaltext.analysis.gate import ruled_again
from causaltext.base.errors import InputError, check_among
from causaltext.checks.calibration import calibration_doubt
from causaltext.checks.refutations import refutation_doubt
from causaltext.run.findings import Refutation
from causaltext.run.run import Run
from causaltext.run.selection import revised


def with_refutations(run: Run, tests: Sequence[Refutation]) -> Run:
    """They replace any earlier tests of the same features."""
    tested = {test.feature for test in tests}
    tests = (*(test for test in run.refutations or () if test.feature not in tested), *tests)
    return ruled_again(run.model_copy(update={"refutations": tests}), refutation_doubt(tests))


def with_calibration(run: Run, results: pd.DataFrame) -> Run:
    return ruled_again(run, calibration_doubt(results, run.findings))


def without(run: Run, features: Sequence[str]) -> Run:
    """A withheld feature may be dropped too, and then stays out if its check passes later."""
    withheld = [finding.definition.name for finding in run.findings if finding.is_withheld]
    check_among(
        features,
        [*(feature.name for feature in run.spec.term_features), *withheld],
        "The spec has no feature",
    )
    return revised(run, drop=features)


def lasting_features(run: Run) -> set[str]:
    """Those that another run would mean the same by. Themes and discovered words are found anew."""
    definitions = (finding.definition for finding in run.findings)
    return {own.name for own in definitions if not (own.discovered or own.is_automatic_concept)}


def dropped_as_in(earlier: Run, run: Run) -> Run:
    """What the user took out of the earlier spec stays out."""
    lasting = lasting_features(run)
    dropped = [name for name in earlier.spec.selection.dropped if name in lasting]
    return revised(run, drop=dropped) if dropped else run


def renamed(run: Run, concept: str, name: str) -> Run:
    design = run.design
    check_among([concept], design.concepts, "This run has no concept")
    if not re.fullmatch(r"\w[\w -]*", name) or name in design.treatments or name in design.blocks:
        raise InputError(f"{name!r} cannot name a concept. Use letters, digits and spaces, and a new name.")
    stored, spec = run.model_dump(), run.spec.model_dump()
    for definition in (*(finding["definition"] for finding in stored["findings"]), *spec["features"]):
        if definition["name"] == concept:
            definition.update(name=name, label=named_label(name, is_checked=concept in design.gold))
    checks = [finding["diagnostics"] for finding in stored["findings"] if finding["diagnostics"]]
    mentions: list[tuple[dict[str, Any], str]] = [(test, "feature") for test in stored["refutations"] or ()]
    mentions += [(check["sensitivity"], "strongest_covariate") for check in checks]
    mentions += [(row, "covariate") for check in checks for row in check["balance"]]
    for pair in stored.get("interactions", ()):
        pair["name"] = _renamed_in(pair["name"], concept, name)
        mentions += [(pair, "feature"), (pair, "beside")]
    for holder, key in mentions:
        if holder[key] == concept:
            holder[key] = name
    design = design.renamed(concept, name)
    spec["selection"]["dropped"] = [name if old == concept else old for old in run.spec.selection.dropped]
    stored["comparison"]["related"] = design.related
    stored["warnings"] = [warning.replace(repr(concept), repr(name)) for warning in run.warnings]
    if run.request:
        stored["request"]["options"] = _with_name(stored["request"]["options"], concept, name)
    return Run.model_validate(stored | {"spec": spec}).holding(design, run.ranker)


def _with_name(options: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    """So that a run like this one has the new name too."""
    for option in options.keys() & {"concepts", "gold"}:
        options[option] = {new if name == old else name: value for name, value in options[option].items()}
    for option in options.keys() & {"features", "primary", "interact"}:
        options[option] = [_renamed_in(name, old, new) for name in options[option]]
    return options


def _renamed_in(name: str, old: str, new: str) -> str:
    """`name` is a feature's or an interaction's."""
    return ":".join(new if part == old else part for part in name.split(":"))
