"""Themes, the concepts that nobody named: finding them, and giving those that matter a plain description."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from causaltext.analysis.meaning import Reading, coinciding, concept_check
from causaltext.analysis.prepare import Prepared
from causaltext.base.arrays import Mask
from causaltext.base.parallel import tracked
from causaltext.checks.subjects import share_stories
from causaltext.effects.groups import group_means, group_sizes
from causaltext.features import found_concepts
from causaltext.features.concept import Concept
from causaltext.features.definition import AUTOMATIC_NAME, Definition, Ramp
from causaltext.features.labellers.labelling import Labeller
from causaltext.features.measure import Measured
from causaltext.features.tagging import tag_of
from causaltext.features.theme_descriptions import describe_theme
from causaltext.run.design import Design
from causaltext.run.findings import Finding


def with_themes(prepared: Prepared, reading: Reading) -> Prepared:
    """No outcome has any part in it."""
    themes, design = _find_themes(prepared, reading), prepared.design
    measured = {**prepared.measured, **themes}
    blocks = ((name, theme.definition.degree(theme.values)[:, None]) for name, theme in themes.items())
    related = {name: coinciding(name, measured) for name in themes}
    near_cut = {"just_above": (), "just_below": ()}  # those texts only lean, so they would not illustrate it
    checks = {
        name: concept_check(theme, reading).model_copy(update=near_cut) for name, theme in themes.items()
    }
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
    with threadpool_limits(1):
        directions = found_concepts.find_directions(varying, vectors, seed=prepared.options.chosen_seed)
    identity = reading.encoder.identity()
    concepts = [
        Concept(description=None, encoder=identity, weights=way.round(5).tolist()) for way in directions.T
    ]
    if not concepts:
        return {}
    values = np.column_stack([concept.values(vectors, reading.texts) for concept in concepts])
    cuts = np.array([found_concepts.cut_leaving(found_concepts.LEANING, own) for own in values.T])
    found: dict[str, Measured] = {}
    for concept, own, cut, words in zip(
        concepts, values.T, cuts, reading.names(values > cuts, directions), strict=True
    ):
        low, high = np.quantile(own, [0.01, 0.99])
        name = "_".join(["about", *words[:2]])
        name += "_" * sum(taken.rstrip("_") == name for taken in (*prepared.measured, *found))
        if cut < own.max() and low < high and not _repeats_named(own > cut, prepared.design):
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


def _repeats_named(has: Mask, design: Design) -> bool:
    """Whether nearly all of a theme's texts have a concept that the user named."""
    named = (design.treatments[name] == 1 for name in design.concepts)
    return any(np.mean(~concept[has]) < (1 - found_concepts.SAME) * np.mean(~concept) for concept in named)


def with_descriptions(findings: Sequence[Finding], prepared: Prepared, reading: Reading) -> list[Finding]:
    """Of the themes that stand out. One that no description fits keeps its automatic name."""
    standing = [
        found for found in findings if found.definition.is_automatic_concept and not found.is_background
    ]
    if not standing or (labeller := reading.labeller) is None:
        return list(findings)
    steps = tracked(standing, "Describing themes", total=len(standing), show=prepared.options.progress)
    described = {theme.definition.name: _described(theme, prepared, reading, labeller) for theme in steps}
    return [described.get(finding.definition.name, finding) for finding in findings]


def _described(theme: Finding, prepared: Prepared, reading: Reading, labeller: Labeller) -> Finding:
    definition, values = theme.definition, prepared.measured[theme.definition.name].values
    assert definition.concept is not None and theme.concept_check is not None
    has = values > found_concepts.cut_leaving(found_concepts.MARKED, values)
    rows = reading.firsts[(has | (values <= definition.cut))[reading.firsts]]
    [words] = reading.names(has[:, None], np.array(definition.concept.weights)[:, None])
    nouns = [word for word in words if prepared.language.is_english and tag_of(word) in ("NN", "NNS")]
    texts = [reading.texts[row] for row in rows]
    said, picked = describe_theme(texts, reading.vectors[rows], has[rows], reading.encoder, labeller, nouns)
    if said:
        definition = definition.model_copy(
            update={"label": f"an angle that {said}".replace("that is about", "about")}
        )
    check = theme.concept_check.model_copy(update={"picked": picked})
    return theme.model_copy(update={"definition": definition, "concept_check": check})
