"""What a comparison's figures give reason to warn of."""

from causaltext_generators.evaluation.report import Comparison

MAX_REPETITION_RATIO, MIN_KEYWORD_USE, MAX_COPIES, MAX_UNFINISHED = 2, 0.75, 0.05, 0.05


def findings_to_warn_of(found: Comparison) -> list[str]:
    names = found["models"]
    return [
        f"{name}: {text}" if len(names) > 1 else text for name in names for text in _findings(found, name)
    ]


def _findings(found: Comparison, name: str) -> list[str]:
    model = found["models"][name]
    values, left_out = model["measures"], model["features_left_out"]
    preference, usual_repeats = (
        values["independent_prefers_high"],
        found["real"]["repeated_share"]["estimate"],
    )
    opposite = [feature["name"] for feature in model["features"] if feature["direction"] == "opposite"]
    uses, copies = values.get("uses_keyword", {"estimate": 1})["estimate"], values["copies_whole"]["estimate"]
    empty = sum(not text for sample in found["samples"] for text in sample["written"][name].values())
    allowed = model["recipe"]["settings"]["max_perplexity_rise"]
    checks = [
        (
            (preference["ci_low"] or 0) <= 0.5,
            "The independent judge does not clearly prefer high samples to low ones, so there is no outside "
            "evidence that control works. Train for longer, or evaluate on more prompts.",
        ),
        (
            opposite,
            f"These features move against the spec: {', '.join(opposite)}. Raise causal_target_weight.",
        ),
        (
            model["perplexity"] and (model["perplexity"]["ratio"]["ci_low"] or 0) > 1 + allowed,
            f"Feedback raised held-out perplexity by more than the {allowed:.0%} that training allowed, so "
            "text may have suffered. Raise drift_weight.",
        ),
        (
            (values["repeated_share"]["ci_low"] or 0) > MAX_REPETITION_RATIO * usual_repeats,
            "Samples repeat words over twice as much as real texts. Raise the temperature.",
        ),
        (uses < MIN_KEYWORD_USE, f"Only {uses:.0%} of samples use a keyword. Raise keywords_weight."),
        (
            copies > MAX_COPIES,
            f"{copies:.0%} of samples are copies of training texts. Train for fewer epochs.",
        ),
        (empty, f"Empty samples, which count in every measure: {empty:,}. Train for longer."),
        (
            model["samples_unfinished"] > MAX_UNFINISHED * found["prompts"] * len(found["targets"]),
            f"{model['samples_unfinished']:,} samples reached the length limit and stop short. Train for "
            "longer, or raise the temperature.",
        ),
        (
            model["texts_cut"],
            f"{model['texts_cut']:,} texts are longer than the context, so perplexity omits their ends and "
            "is not given per word.",
        ),
        (
            model["recipe"].get("story_column"),
            "The model writes from the story, so keywords are measured only for texts that have none.",
        ),
        (
            not model["perplexity"],
            "This adapter gives no likelihoods, so perplexity and context effects are not measured.",
        ),
        (left_out, f"The generator cannot write these features of the spec: {', '.join(left_out)}."),
    ]
    return [warning for applies, warning in checks if applies]
