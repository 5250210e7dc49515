"""The run as tables for other programs."""

import numpy as np
import pandas as pd

from causaltext.base.errors import InputError
from causaltext.report.brief_lines import is_dropped
from causaltext.report.sentences import interaction_label, verdict_words
from causaltext.report.units import Units
from causaltext.run.design import EXPORTED
from causaltext.run.findings import Diagnostics, Effect, Finding, Interaction, Interval, Point, Refutation
from causaltext.run.run import Run

CHECKS = (
    "effective_treated",
    "effective_untreated",
    "largest_imbalance",
    "smallest_detectable",
    "robustness_value",
    "robustness_value_ci",
    "strongest_covariate",
    "strongest_strength",
)
CORRECTED = ("naive", "combined", "uncorrected")  # the estimators of a feature with checked labels
LABELS = ("checked", "precision", "recall", "kappa", "labels_to_halve")
ERRORS = ("outcome_mae", "outcome_r2", "propensity_accuracy", "propensity_log_loss")


def effects_table(run: Run) -> pd.DataFrame:
    rows = []
    for finding in run.findings:
        for estimator in CORRECTED if finding.label_check else run.estimators:
            effect = finding.effects.get(estimator)
            rows.append(
                {
                    "feature": finding.definition.name,
                    "estimator": estimator,
                    **(effect.model_dump() if effect else {"n": finding.rows, "verdict": "not_estimable"}),
                    **({"verdict": finding.verdict} if estimator == "combined" else {}),
                    "role": run.role(finding),
                    "label": finding.definition.label,
                    "cut": finding.definition.cut,
                    "prevalence": finding.prevalence,
                    "reason": finding.reason or _withheld(finding) or np.nan,
                    **(_checks(finding.diagnostics, estimator) if finding.diagnostics else {}),
                    **(dict(finding.label_check or ()) if estimator == "combined" else {}),
                }
            )
    rows += [_interaction_row(run, pair) for pair in run.interactions]
    described = ("label", "cut", "prevalence", "reason")
    labels = LABELS if any(finding.label_check for finding in run.findings) else ()
    roles = ("role",) if run.primary else ()
    columns = ["feature", "estimator", *Effect.model_fields, *described, *CHECKS, *ERRORS, *labels, *roles]
    return pd.DataFrame(rows, columns=columns).assign(unit=Units(run).of_tables)


def _interaction_row(run: Run, pair: Interaction) -> dict[str, object]:
    withheld = "no verdict: one of its features is in doubt" if run.withholds(pair) else np.nan
    return {
        "feature": pair.name,
        "estimator": "combined",
        **(pair.effect.model_dump() if pair.effect else {"n": run.finding(pair.feature).rows}),
        "verdict": run.verdict_on(pair),
        "role": run.role(pair),
        "label": interaction_label(run, pair),
        "reason": pair.reason or withheld,
    }


def rows_table(run: Run) -> pd.DataFrame:
    design = run.design
    if not (exported := design.exported):
        raise InputError("This run kept no texts or scores. Analyze again with --export-rows.")
    columns = {name: exported[name] for name in ("file", "row", "position", "text")}
    labels = {"cluster": design.clusters, "group": design.groups, "period": design.periods}
    columns |= {"outcome": design.outcome} | {name: own for name, own in labels.items() if own is not None}
    for name in (finding.definition.name for finding in run.findings):
        columns[f"has_{name}"] = design.treatments[name]
        columns |= {
            f"{kind}_{name}": exported[key] for kind in EXPORTED if (key := f"{kind}/{name}") in exported
        }
    return pd.DataFrame(columns)


def _withheld(finding: Finding) -> str | None:
    return f"no verdict: {verdict_words(finding).removeprefix('withheld: ')}" if finding.is_withheld else None


def _checks(diagnostics: Diagnostics, estimator: str) -> dict[str, object]:
    if estimator in diagnostics.nuisance_errors:
        return diagnostics.nuisance_errors[estimator].model_dump()
    if estimator != "combined":
        return {}
    return {
        **diagnostics.model_dump(include=set(CHECKS)),
        **diagnostics.sensitivity.model_dump(),
        "largest_imbalance": max((each.after for each in diagnostics.balance), default=0.0),
    }


def refutations_table(run: Run) -> pd.DataFrame:
    return pd.DataFrame(
        [each.model_dump() for each in run.refutations or ()], columns=list(Refutation.model_fields)
    )


def bets_table(run: Run) -> pd.DataFrame:
    """A feature whose verdict is withheld has no numbers, and only a finding or a bet has advice."""
    rows, units = [], Units(run)
    for finding in run.findings:
        if not (shrunk := finding.shrunk):
            continue
        row = {
            "feature": finding.definition.name,
            "is_bet": finding.is_bet,
            "verdict": verdict_words(finding),
            "as_read": finding.is_as_read,
        }
        if not finding.is_withheld:
            row |= dict(shrunk)
        if finding.is_bet or (finding.is_clear and not is_dropped(run, finding)):
            share = units.advised_share(shrunk.estimate, finding)
            row |= {
                "advice": "use" if shrunk.helps else "avoid",
                "gain": abs(units.change(shrunk.estimate, finding)) / units.factor,
                "relative_gain": None if share is None else abs(share),
            }
        rows.append(row)
    first = [
        "feature",
        "estimate",
        "probability_helps",
        "more_texts",
        "is_bet",
        "verdict",
        "probability_hurts",
    ]
    sizes = ["gain", "relative_gain", "std_error", "ci_low", "ci_high"]
    table = pd.DataFrame(rows, columns=[*first, "advice", *sizes, "as_read"])
    return table.astype({"more_texts": "Int64"} | dict.fromkeys(sizes, "float64")).assign(
        unit=units.of_tables
    )


def curves_table(run: Run) -> pd.DataFrame:
    rows = [
        {
            "feature": each.definition.name,
            **dict(point),
            "reference": each.curve.reference,
            "shape": each.curve.shape,
        }
        for each in run.findings
        if each.curve
        for point in each.curve.points
    ]
    return pd.DataFrame(rows, columns=["feature", *Point.model_fields, "reference", "shape"]).assign(
        unit=Units(run).of_tables
    )


def subgroups_table(run: Run) -> pd.DataFrame:
    rows = [
        {
            "feature": each.definition.name,
            "by": breakdown.column,
            "level": subgroup.level,
            **(dict(subgroup.effect) if subgroup.effect else {"reason": subgroup.reason}),
            "n": subgroup.rows,
            "p_difference": breakdown.p_value,
            "p_difference_adjusted": breakdown.p_adjusted,
        }
        for each in run.findings
        for breakdown in each.breakdowns
        for subgroup in breakdown.subgroups
    ]
    last = ("n", "p_difference", "p_difference_adjusted", "reason")
    return pd.DataFrame(rows, columns=["feature", "by", "level", *Interval.model_fields, *last]).assign(
        unit=Units(run).of_tables
    )


def differences_table(run: Run) -> pd.DataFrame:
    rows = [
        {
            "feature": finding.definition.name,
            "texts": texts,
            **dict(side),
            "p_difference_adjusted": found.p_adjusted,
        }
        for finding in run.findings
        if (found := finding.difference) and not finding.is_doubted
        for texts, side in found.sides
    ]
    columns = ["feature", "texts", *Interval.model_fields, "p_difference_adjusted"]
    return pd.DataFrame(rows, columns=columns).assign(unit=Units(run).of_tables)


def topics_table(run: Run) -> pd.DataFrame:
    rows = [
        {"topic": ", ".join(each.words), **dict(each.outcome), "n": each.rows, "example": each.examples[0]}
        for each in run.topics
    ]
    return pd.DataFrame(rows, columns=["topic", *Interval.model_fields, "n", "example"]).assign(
        unit=Units(run).of_tables
    )
