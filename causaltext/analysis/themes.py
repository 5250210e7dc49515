"""Themes, the concepts that nobody named: finding them, and giving those that matter a plain description."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from causaltext.analysis.meaning import Reading, coinciding, concept_check
from causaltext.analysis.prepare import Prepared
from causaltext.checks.subjects import share_stories
from causaltext.effects.groups import group_means, group_sizes
from causaltext.features import found_concepts
from causaltext.features.concept import Concept
from causaltext.features.definition import AUTOMATIC_NAME, Definition, Ramp
from causaltext.features.labellers.labelling import DEFAULT_LABELLER, ENCODER_ALONE, load_labeller
from causaltext.features.measure import Measured
from causaltext.features.theme_descriptions import describe_theme
from causaltext.run.findings import Finding


def with_themes(prepared: Prepared, reading: Reading) -> Prepared:
    """No outcome has any part in it."""
    themes, design = _find_themes(prepared, reading), prepared.design
    measured = {**prepared.measured, **themes}
    blocks = ((name, theme.definition.degree(theme.values)[:, None]) for name, theme in themes.items())
    related = {name: coinciding(name, measured) for name in themes}
    checks = {name: concept_check(theme, reading) for name, theme in themes.items()}
    return replace(
        prepared,
        design=design.extended(themes, blocks, {**design.related, **related}),
        measured=measured,
        wanted=[*prepared.wanted, *themes],
        concept_checks={**prepared.concept_checks, **checks},
        mere_subjects=() if share_stories(reading.vectors, design.rivals) else tuple(themes),
    )


def _find_themes(prepared: Prepared, reading: Reading) -> dict[str, Measured]:
    vectors, groups = reading.vectors, prepared.design.rivals
    varying = vectors
    if groups is not None:  # only differences among rivals can be tested, so they count for more
        varying = (vectors - group_means(vectors, groups) / 2)[group_sizes(groups) > 1]
    named = [np.nan_to_num(prepared.measured[name].values) for name in prepared.design.concepts]
    with threadpool_limits(1):
        directions = found_concepts.find_directions(
            varying, vectors, named, seed=prepared.options.chosen_seed
        )
    identity = reading.encoder.identity()
    concepts = [
        Concept(description=None, encoder=identity, weights=way.round(5).tolist()) for way in directions.T
    ]
    if not concepts:
        return {}
    values = np.column_stack([concept.values(vectors, reading.texts) for concept in concepts])
    cuts = np.quantile(values, 1 - found_concepts.theme_share(len(values)), axis=0)
    found: dict[str, Measured] = {}
    for concept, own, cut, words in zip(
        concepts, values.T, cuts, reading.names(values > cuts, directions), strict=True
    ):
        low, high = np.quantile(own, [0.01, 0.99])
        name = "_".join(["about", *words[:2]])
        name += "_" * sum(taken.rstrip("_") == name for taken in (*prepared.measured, *found))
        if cut < own.max() and low < high:
            summary = ", ".join(words) or reading.quoted([int(own.argmax())])[0][:40]
            definition = Definition(
                name=name,
                label=f"the theme “{summary}”{AUTOMATIC_NAME}",
                source="concept",
                version=1,
                cut=(own[own <= cut].max() + own[own > cut].min()) / 2,  # clear of any text's last digits
                ramp=Ramp(low=low, high=high, mean=own.clip(low, high).mean()),
                concept=concept,
            )
            found[name] = Measured(definition, "presence", own)
    return found


def with_descriptions(findings: Sequence[Finding], prepared: Prepared, reading: Reading) -> list[Finding]:
    """Of the themes that stand out. One that no description fits keeps its automatic name."""
    options = prepared.options
    name = str(options.labeller or (DEFAULT_LABELLER if prepared.language.is_english else ENCODER_ALONE))
    described = []
    for finding in findings:
        if finding.definition.is_automatic_concept and not finding.is_background and name != ENCODER_ALONE:
            assert finding.concept_check is not None
            rows = reading.firsts
            description, picked = describe_theme(
                [reading.texts[row] for row in rows],
                reading.vectors[rows],
                prepared.measured[finding.definition.name].treatment[rows] == 1,
                reading.encoder,
                load_labeller(name, options.endpoint),
            )
            label = f"an angle that {description}".replace("that is about", "about")
            finding = finding.model_copy(
                update={
                    "definition": finding.definition.model_copy(
                        update={"label": label} if description else {}
                    ),
                    "concept_check": finding.concept_check.model_copy(update={"picked": picked}),
                }
            )
        described.append(finding)
    return described
