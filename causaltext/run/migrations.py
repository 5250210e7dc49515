"""A `run.json` of formats 1 to 4 as one of today's. No estimate changes, and neither does its spec."""

from typing import Any

from causaltext.run.run import FORMAT_VERSION

# What was a warning beside a verdict, and now withholds it.
WARNED = {
    "estimators": "estimators disagree about",
    "curve": "The curve of",
    "regression": "the other way for",
}


def migrated(run: dict[str, Any]) -> dict[str, Any]:
    failed = {test["feature"] for test in run.get("refutations") or () if not test["passed"]}
    for finding in run["findings"]:
        name = finding["definition"]["name"]
        causes = [
            cause for cause, words in WARNED.items() if f"{words} {name!r}" in " ".join(run["warnings"])
        ]
        if name in failed:
            causes.append("refutation")
        finding["rulings"] = [{"cause": cause, "withholds": True} for cause in causes]
        if dependence := finding.pop("depends_on", None):
            finding["rulings"].append(_exposure_ruling(dependence, finding["effects"]["combined"]))
        if guess := finding.pop("guess", None):
            finding["shrunk"] = guess | {"probability_hurts": 1 - guess["probability_helps"]}
    return run | {"format_version": FORMAT_VERSION, "data_hash": run["spec"]["provenance"]["data_hash"]}


def with_lists_by(run: dict[str, Any]) -> dict[str, Any]:
    """For a run from when there was only one --by column."""
    if not isinstance(column := run.get("by"), str):
        return run
    for finding in run["findings"]:
        if breakdown := finding.pop("breakdown", None):
            finding["breakdowns"] = [breakdown | {"column": column}]
    if "by" in (options := run.get("request", {}).get("options", {})):
        options["by"] = [options["by"]]
    return run | {"by": [column]}


def _exposure_ruling(dependence: dict[str, Any], effect: dict[str, Any]) -> dict[str, Any]:
    return {
        "cause": "exposure",
        "columns": [dependence["column"]],
        "withholds": dependence["verdict"] != dependence["held_verdict"],
        "as_asked": {key: effect[key] for key in ("estimate", "std_error", "ci_low", "ci_high")},
        "other_way": dependence["held"],
        "if_yes": ["--per-is-result"],
        "if_no": ["--adjust", dependence["column"]],
    }
