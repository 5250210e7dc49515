"""A run's first spec: what was analysed, the outcome's classes and the rule that selects features."""

import numpy as np

from causaltext import __version__
from causaltext.analysis.prepare import Prepared
from causaltext.base.arrays import Vector
from causaltext.corpus.build import Corpus
from causaltext.corpus.roles import Better
from causaltext.effects.inference.significance import ALPHA
from causaltext.effects.paper_procedure import PAPER_MIN_EFFECT
from causaltext.features.profile import Profile
from causaltext.run.design import Design
from causaltext.run.findings import Finding
from causaltext.run.index import fit_index
from causaltext.run.selection import with_features
from causaltext.spec import FORMAT_VERSION, Outcome, Provenance, Selection, Spec


def full_profile(prepared: Prepared) -> Profile:
    texts, is_english = [prose.text for prose in prepared.corpus.prose], prepared.language.code == "en"
    return prepared.profile.with_models(texts, is_english=is_english, seed=prepared.options.chosen_seed)


def build_spec(prepared: Prepared, findings: list[Finding], profile: Profile) -> Spec:
    options, corpus, seed = prepared.options, prepared.corpus, prepared.options.chosen_seed
    outcome = describe_outcome(corpus, prepared.design, options.scale, prepared.better)
    size = PAPER_MIN_EFFECT if options.min_effect is None else options.min_effect
    detectable = (each.diagnostics.smallest_detectable for each in findings if each.diagnostics)
    selection = Selection(
        rule="effect_size" if options.preset else "significance",
        threshold=size if options.preset else ALPHA,
        smallest_detectable_effect=min(detectable, default=None),
    )
    spec = Spec(
        format_version=FORMAT_VERSION,
        columns=corpus.columns,
        row_filters=tuple(corpus.rows.filters),
        strip=corpus.strip,
        language=prepared.language.code,
        language_shares=dict(prepared.language.shares) or None,
        outcome=outcome,
        population=options.chosen_population,
        weights=options.weights,
        selection=selection,
        features=(),
        index=fit_index(prepared.design, (), seed=seed),
        profile=profile,
        provenance=Provenance(
            data_hash=corpus.data_hash, rows=len(corpus.outcome), seed=seed, package_version=__version__
        ),
    )
    return with_features(spec, findings, prepared.design)


def describe_outcome(corpus: Corpus, design: Design, scale: str, better: Better) -> Outcome:
    return Outcome.model_validate(
        {
            "scale": scale,
            "mean": design.outcome.mean(),
            "std": design.outcome.std(),
            "binary": set(np.unique(design.outcome)) == {0, 1},
            "demeaned": design.groups is not None,
            "class_cuts": class_cuts(design.against_rivals(design.outcome)),
            "better": better,
            "elasticity": design.elasticity() if scale == "log" else None,
            "percent": corpus.is_percent,
        }
    )


def class_cuts(values: Vector) -> tuple[float, float]:
    """Cuts between observed values, as near to thirds as ties allow. Two values leave medium empty."""
    distinct, counts = np.unique(values, return_counts=True)
    midpoints, below = (distinct[1:] + distinct[:-1]) / 2, np.cumsum(counts)[:-1] / len(values)
    low, high = (int(np.abs(below - share).argmin()) for share in (1 / 3, 2 / 3))
    if low == high:  # one value holds a large part of the rows: halve the larger remainder
        if (below[low] < 0.5 or low == 0) and high + 1 < len(below):
            high += 1 + int(np.abs(below[high + 1 :] - (1 + below[low]) / 2).argmin())
        elif low > 0:
            low = int(np.abs(below[:low] - below[high] / 2).argmin())
    return float(midpoints[low]), float(midpoints[high])
