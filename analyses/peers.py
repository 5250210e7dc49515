"""What we compare with: the raw difference, DoubleML on the same covariates and rows, and CausalNLP."""

import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from doubleml import DoubleMLData, DoubleMLIRM, DoubleMLPLR
from lightgbm import LGBMRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from statsmodels.stats.multitest import multipletests
from threadpoolctl import threadpool_limits

from causaltext.base.arrays import Vector
from causaltext.base.parallel import in_parallel
from causaltext.effects.groups import count_distinct, demean
from causaltext.effects.inference.scores import raw_difference
from causaltext.effects.inference.standard_errors import infer
from causaltext.effects.observations import Observations
from causaltext.run.design import Design

COLUMNS = ["run", "feature", "estimate", "ci_low", "ci_high", "p_value"]


def ridge() -> RidgeCV:
    return RidgeCV(np.geomspace(0.1, 1e5, 13))


def trees() -> LGBMRegressor:
    return LGBMRegressor(
        n_estimators=100, learning_rate=0.07, num_leaves=12, max_bin=63, n_jobs=1, verbose=-1
    )


def ridge_and_trees() -> VotingRegressor:
    return VotingRegressor([("ridge", ridge()), ("trees", trees())])


def logistic() -> LogisticRegressionCV:
    return LogisticRegressionCV(Cs=np.geomspace(1e-3, 10, 5), cv=3, scoring="neg_log_loss", max_iter=500)


def double_ml(sample: Observations, outcomes: Sequence[Vector], regressor: Any) -> list[tuple[float, ...]]:
    """(estimate, ci_low, ci_high, p) per outcome. Groups get the partially linear model, demeaned."""
    clustered = count_distinct(sample.clusters) < 0.9 * len(sample.clusters)
    clusters = sample.clusters if clustered else None
    results, reused = [], None
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for outcome in outcomes:
            arrays = [sample.covariates, outcome, sample.treated * 1.0]
            arrays = arrays if sample.groups is None else [demean(each, sample.groups) for each in arrays]
            data = DoubleMLData.from_arrays(*arrays, cluster_vars=clusters)
            np.random.seed(0)  # DoubleML draws its folds from the global state; reuse needs the same folds
            if sample.groups is None:
                model = DoubleMLIRM(data, regressor, logistic(), normalize_ipw=True)
            else:
                model = DoubleMLPLR(data, regressor, ridge())
            model.fit(external_predictions=reused)
            reused = {data.d_cols[0]: {"ml_m": model.predictions["ml_m"][:, :, 0]}}
            results.append((model.coef[0], *model.confint().iloc[0], model.pval[0]))
    return results


def double_ml_table(
    design: Design, features: Sequence[str], outcomes: Sequence[Vector], regressor: Any
) -> pd.DataFrame:
    tasks = (
        (design.sample(name), [each[design.compared(name)] for each in outcomes], regressor)
        for name in features
    )
    results = zip(features, in_parallel(double_ml, tasks), strict=True)
    return _with_holm([(run, name, *found) for name, runs in results for run, found in enumerate(runs)])


def causal_nlp(texts: list[str], covariates: pd.DataFrame, treated: pd.Series, outcome: Vector) -> float:
    """Its default, a T-learner of boosted trees on common words. It calls a method that pandas 3 lacks."""
    from causalnlp import CausalInferenceModel

    table = covariates.assign(text=texts, treatment=treated.to_numpy(int), outcome=outcome)
    with (
        patch.object(pd.DataFrame, "applymap", pd.DataFrame.map, create=True),
        warnings.catch_warnings(action="ignore"),
        redirect_stdout(StringIO()),
        threadpool_limits(1),
    ):
        model = CausalInferenceModel(table, text_col="text", include_cols=list(covariates), verbose=0)
        return float(model.fit().estimate_ate()["ate"])


def raw_table(design: Design, features: Sequence[str], outcomes: Sequence[Vector]) -> pd.DataFrame:
    rows = []
    for name in features:
        pooled = design.pooled(name)
        for run, outcome in enumerate(outcomes):
            found = infer(raw_difference(outcome[design.known(name)], pooled.treated), pooled)
            rows.append((run, name, found.estimate, found.ci_low, found.ci_high, found.p_value))
    return _with_holm(rows)


def _with_holm(rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=COLUMNS)
    adjusted = table.groupby("run").p_value.transform(lambda p: multipletests(p, method="holm")[1])
    return table.assign(p_adjusted=adjusted).drop(columns="p_value")
