"""IHDP, ACIC 2016 and LaLonde, through `average_effect`."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analyses import peers
from analyses.study import cached, data_folder, publish
from causaltext import average_effect
from causaltext.base.parallel import in_parallel
from causaltext.effects.observations import Observations, standardize

NSW_EFFECT, REDRAWS = 1794, 100


def redrawn(treatment: Any, covariates: Any, draw: int) -> tuple[Any, ...]:
    """Surface B of "Bayesian Nonparametric Modeling for Causal Inference" (Hill), which made the files."""
    rng = np.random.default_rng(draw)
    slopes = rng.choice([0, 0.1, 0.2, 0.3, 0.4], covariates.shape[1], p=[0.6, 0.1, 0.1, 0.1, 0.1])
    without, having = np.exp((covariates + 0.5) @ slopes), covariates @ slopes
    having += 4 - (having - without)[treatment == 1].mean()
    return (
        rng.normal(np.where(treatment == 1, having, without)),
        treatment,
        covariates,
        np.mean(having - without),
    )


def data_sets() -> Iterator[tuple[Any, ...]]:
    """(name, outcome, treatment, covariates, truth, population)."""
    folder = data_folder()
    for file in sorted((folder / "ihdp").glob("*.csv")):
        table = pd.read_csv(file, header=None).to_numpy()
        yield "IHDP", table[:, 1], table[:, 0], table[:, 5:], np.mean(table[:, 4] - table[:, 3]), "all"
    for draw in range(REDRAWS):
        yield "IHDP's design, with new outcomes", *redrawn(table[:, 0], table[:, 5:], draw), "all"
    covariates = pd.get_dummies(pd.read_csv(folder / "acic2016" / "x.csv")).to_numpy(dtype=float)
    for file in sorted((folder / "acic2016").glob("zymu_*.csv")):
        table = pd.read_csv(file)
        outcome = np.where(table.z == 1, table.y1, table.y0)
        yield "ACIC 2016", outcome, table.z.to_numpy(), covariates, np.mean(table.mu1 - table.mu0), "all"
    nsw, cps = (pd.read_stata(folder / "lalonde" / f"{name}_mixtape.dta") for name in ("nsw", "cps"))
    table = pd.concat([nsw[nsw.treat == 1], cps]).drop(columns="data_id").astype(float)
    arrays = table.re78.to_numpy(), table.treat.to_numpy(), table.drop(columns=["treat", "re78"]).to_numpy()
    for population in ("all", "overlap"):
        yield "LaLonde", *arrays, NSW_EFFECT, population


def compare(
    name: str, outcome: Any, treatment: Any, covariates: Any, truth: float, population: Any
) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):  # they stay on the result
        ours = average_effect(outcome, treatment, covariates, population=population)
    rows, treated = np.arange(len(outcome)), treatment == 1
    sample = Observations(outcome, treated, standardize(covariates), rows, rows)
    peer, peer_low, peer_high, _ = peers.double_ml(sample, [outcome], peers.trees())[0]
    return {
        "name": name,
        "population": population,
        "truth": truth,
        **{field: getattr(ours, field) for field in ("estimate", "ci_low", "ci_high")},
        "warned": bool(ours.warnings),
        "peer": peer,
        "peer_low": peer_low,
        "peer_high": peer_high,
        "raw": outcome[treated].mean() - outcome[~treated].mean(),
    }


def main() -> None:
    results = cached("benchmarks", lambda: pd.DataFrame(in_parallel(compare, data_sets())))
    rows = []
    for name, files in results[results.name != "LaLonde"].groupby("name", sort=False):
        errors = {"causaltext": files.estimate, "DoubleML": files.peer, "Raw difference": files.raw}
        covered = (files.ci_low <= files.truth) & (files.truth <= files.ci_high)
        rows.append(
            {
                "Data": f"{name}, {len(files)} tables",
                **{method: f"{(found - files.truth).abs().mean():.3f}" for method, found in errors.items()},
                "Our intervals that cover": str(covered.sum()),
                "Misses that warned of overlap": f"{(files.warned & ~covered).sum()} of {(~covered).sum()}",
            }
        )
    publish("benchmarks", rows)
    lalonde = results[results.name == "LaLonde"]
    rows = [
        {
            "Method": f"causaltext, `{row.population}`",
            "Effect, $": "not estimable"
            if np.isnan(row.estimate)
            else f"{row.estimate:,.0f} ({row.ci_low:,.0f} to {row.ci_high:,.0f})",
            "Warns of overlap": "yes" if row.warned else "no",
        }
        for row in lalonde.itertuples()
    ]
    first = lalonde.iloc[0]
    for method, effect in (
        ("DoubleML, all rows", f"{first.peer:,.0f} ({first.peer_low:,.0f} to {first.peer_high:,.0f})"),
        ("Raw difference", f"{first.raw:,.0f}"),
    ):
        rows.append({"Method": method, "Effect, $": effect, "Warns of overlap": ""})
    publish("lalonde", rows)


if __name__ == "__main__":
    main()
