"""`methods.md`: what this run did, in words for a paper's methods section."""

from collections.abc import Iterator, Mapping, Sequence

from causaltext.base.output import listing
from causaltext.effects.inference.significance import ALPHA, uses_bootstrap
from causaltext.report.memo import as_markdown
from causaltext.report.paper_table import held_fixed
from causaltext.report.sentences import REFUTERS, rows_sentence, verdict_words
from causaltext.run.findings import Finding
from causaltext.run.run import Run

TITLES = {
    "Ahrens et al.": "Model Averaging and Double Machine Learning",
    "Battocchi et al.": "EconML: A Python Package for ML-Based Heterogeneous Treatment Effects Estimation",
    "Chernozhukov et al.": "Double/Debiased Machine Learning for Treatment and Structural Parameters",
    "Egami et al.": "Using Imperfect Surrogates for Downstream Inference",
    "Friedman": "Greedy Function Approximation: A Gradient Boosting Machine",
    "Goyal et al.": "CaM-Gen: Causally-aware Metric-guided Text Generation",
    "Holm": "A Simple Sequentially Rejective Multiple Test Procedure",
    "Li, Morgan and Zaslavsky": "Balancing Covariates via Propensity Score Weighting",
    "Nie and Wager": "Quasi-Oracle Estimation of Heterogeneous Treatment Effects",
    "Robins, Rotnitzky and Zhao": (
        "Estimation of Regression Coefficients When Some Regressors Are Not Always Observed"
    ),
    "Romano and Wolf": "Stepwise Multiple Testing as Formalized Data Snooping",
    "Sharma and Kiciman": "DoWhy: An End-to-End Library for Causal Inference",
    "Zhao, Small and Rosenbaum": "Cross-Screening in Observational Studies That Test Many Hypotheses",
}


def render_methods(run: Run) -> str:
    """For a run that has an estimate, and has stored its versions."""
    estimated = [finding for finding in run.findings if finding.effect]
    parts = (
        _data(run),
        _estimand(run, estimated),
        _estimators(run, estimated),
        _inference(run, estimated),
        _checks(run, estimated),
    )
    paragraphs = [" ".join(sentences) for sentences in parts]
    text = " ".join(paragraphs)
    cited = [f"- {authors}, “{title}”" for authors, title in TITLES.items() if f"({authors})" in text]
    return "\n\n".join(["# Methods", *map(as_markdown, paragraphs), "## References", "\n".join(cited)]) + "\n"


def _data(run: Run) -> Iterator[str]:
    columns, is_log = run.spec.columns, run.spec.outcome.scale == "log"
    yield rows_sentence(run).replace("Analysed", "We analysed", 1)
    if columns.per:
        outcome = (
            f"({columns.outcome} + 0.5) / {columns.per}" if is_log else f"{columns.outcome} / {columns.per}"
        )
    else:
        outcome = f"1 + {columns.outcome}" if is_log else columns.outcome
    outcome = f"log({outcome})" if is_log else outcome
    yield f"The text was the column {columns.text}, and the outcome was {outcome}."
    if is_log:
        yield (
            "Effects were divided by that transformation's elasticity, to give changes in the plain "
            "logarithm."
        )
    yield from (remedy.said for remedy in run.remedies)


def _estimand(run: Run, estimated: Sequence[Finding]) -> Iterator[str]:
    comparison, within = run.comparison, listing(run.spec.columns.within)
    yield (
        f"We estimated the average effect of each of {len(estimated)} binary features of the text; a count "
        "or a score was cut in two."
    )
    if impossible := len(run.findings) - len(estimated):
        yield f"For {impossible} more the data held no fair comparison."
    if run.spec.population == "overlap":
        yield (
            "The estimand is the average effect in the overlap population: each text is weighted by p(1 − "
            "p), where p is its propensity to have the feature (Li, Morgan and Zaslavsky). No text was "
            "trimmed."
        )
    else:
        trimmed = _span([finding.rows - finding.effects["combined"].n for finding in estimated])
        yield (
            "The estimand is the average treatment effect among texts with a propensity between 5% and "
            f"95%, with a wider bound for a rare or a common feature. That trimmed {trimmed} rows for each "
            "feature."
        )
    if run.spec.weights == "precision":
        yield "Texts were also weighted by the estimated precision of their rates."
    parts = "" if run.preset else " A feature's own parts and wholes were not held fixed."
    yield f"We adjusted for {held_fixed(run)}.{parts}"
    if comparison.topic_dimensions:
        source = (
            f"the encoder {comparison.topic_model}" if comparison.topic_model else "latent semantic analysis"
        )
        yield f"Topic was represented by {comparison.topic_dimensions} dimensions from {source}."
    if run.has_rivals:
        yield f"Texts were compared only within {comparison.groups:,} groups of the same {within}."
    if comparison.periods:
        yield (
            f"Texts were compared only with their neighbours in time, within {comparison.periods:,} periods."
        )
    yield "A causal reading assumes that no other factor affects both a feature and the outcome."


def _estimators(run: Run, estimated: Sequence[Finding]) -> Iterator[str]:
    if run.preset:
        yield (
            "We followed the CaM-Gen procedure (Goyal et al.): doubly robust scores from three networks of "
            "five layers, trained on 90% of the rows and averaged over all of them. Without cross-fitting, "
            "its intervals are not validated."
        )
        return
    folds = _span([finding.diagnostics.folds or 0 for finding in estimated if finding.diagnostics])
    yield (
        "We used doubly robust scores (Robins, Rotnitzky and Zhao) with cross-fitting (Chernozhukov et "
        f"al.) over {folds} folds, which kept groups and repeated texts whole. The propensity and outcome "
        "models began as penalized regressions, and were completed in two ways: by a neural network with a "
        "shared representation (Goyal et al.), and by screened nonlinear terms and gradient-boosted trees "
        "(Friedman), for which EconML gave the estimate (Battocchi et al.). The reported estimate stacks "
        "the two sets of predictions by their held-out errors (Ahrens et al.)."
    )
    if corrected := _names([finding for finding in estimated if finding.label_check]):
        yield (
            f"The effect of {corrected} comes instead from a regression that corrects for measurement error "
            "with checked labels for a random sample (Egami et al.)."
        )
    if read := _names([finding for finding in estimated if finding.is_as_read]):
        yield f"A model measured {read}, and its errors were not corrected."
    if run.discovery_rows is not None:
        yield (
            f"Words and phrases were proposed on part of the data, and estimated on the other "
            f"{run.discovery_rows:,} rows."
        )


def _inference(run: Run, estimated: Sequence[Finding]) -> Iterator[str]:
    comparison = run.comparison
    unit = comparison.clustered_by or ("period" if comparison.periods else "distinct text")
    yield (
        f"Standard errors are from the jackknife over {comparison.clusters:,} clusters (by {unit}), two-way "
        "where groups or periods cut across them, and no less than a pooled error where residuals were "
        "skewed or groups few. The 95% intervals use a t distribution with effective degrees of freedom, "
        "and are not adjusted for multiplicity."
    )
    degrees = {
        own.definition.name: own.diagnostics.degrees_of_freedom or 0 for own in estimated if own.diagnostics
    }
    degrees |= {pair.name: degrees[pair.feature] for pair in run.interactions if pair.effect}
    if primary := {name: degrees[name] for name in run.primary if name in degrees}:
        yield (
            f"We named {listing(list(primary))} as primary, with {_adjustment(primary)}. The other results "
            f"are exploratory, with {_adjustment(degrees)}."
        )
    else:
        yield f"No feature was named as primary, and we report {_adjustment(degrees)}."
    yield f"An effect counts as shown when that p-value is under {ALPHA}."
    if pairs := [pair.name for pair in run.interactions if pair.effect]:
        yield (
            f"We estimated the interaction {listing(pairs)} by regressing residuals on residuals (Nie and "
            "Wager), under overlap weights, and let the effect vary linearly with the covariates."
        )
    if run.by:
        yield (
            f"We also compared the effects across values of {listing(run.by)}, by Wald tests that were "
            "adjusted for their number (Holm)."
        )
    if run.divisions:
        found = _names([finding for finding in estimated if finding.difference]) or "no feature"
        yield (
            f"Among {run.divisions} divisions of the texts by topic, length and the adjusted columns, a "
            "causal tree chose one for each feature on each half of the data, and the other half tested it "
            f"(Zhao, Small and Rosenbaum). That confirmed a difference for {found}."
        )


def _adjustment(degrees: Mapping[str, float]) -> str:
    """Of a family, from each test's degrees of freedom."""
    if len(degrees) == 1:
        return "an unadjusted p-value"
    is_bootstrap = uses_bootstrap(list(degrees.values()))
    method = "a step-down bootstrap (Romano and Wolf)" if is_bootstrap else "step-down bounds (Holm)"
    return f"p-values that control the familywise error over {len(degrees)} tests by {method}"


def _checks(run: Run, estimated: Sequence[Finding]) -> Iterator[str]:
    for finding in estimated:
        if finding.is_withheld and not finding.is_background:
            yield f"We draw no conclusion on {finding.definition.name} ({verdict_words(finding)})."
    if twice := _names([own for own in estimated if own.spans_both_ways]):
        yield (
            f"Two defensible designs gave different answers for {twice}. There we report the estimate nearer "
            "zero, an interval that spans both, and the larger p-value."
        )
    if tests := run.refutations:
        kinds = listing([REFUTERS[kind][0].lower() for kind in dict.fromkeys(test.refuter for test in tests)])
        yield (
            f"Of {len(tests)} refutation tests ({kinds}) in DoWhy (Sharma and Kiciman), "
            f"{sum(test.passed for test in tests)} passed."
        )
    versions = listing([f"{name} {version}" for name, version in (run.versions or {}).items()])
    yield f"We ran {versions}, with seed {run.spec.provenance.seed}."


def _names(findings: Sequence[Finding]) -> str:
    return listing([finding.definition.name for finding in findings])


def _span(counts: Sequence[int]) -> str:
    return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
