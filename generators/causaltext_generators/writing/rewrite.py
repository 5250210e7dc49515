"""`rewrite`: a trained model proposes light edits of a draft, for the checks and the ranking of `write`."""

import re
from collections import Counter
from os import PathLike

from causaltext.base.encoder import DEFAULT_ENCODER
from causaltext.base.errors import InputError, check_count
from causaltext.drafts.reading import Reader
from causaltext.drafts.reasons import gaps
from causaltext_generators.adapter import Rewriter, Sample
from causaltext_generators.data.prompts import Prompt, best_target
from causaltext_generators.data.words import document
from causaltext_generators.model.trained import Model
from causaltext_generators.nn.sampling import seeded
from causaltext_generators.nn.weights import without_dropout
from causaltext_generators.writing.checks import Checks
from causaltext_generators.writing.favoured_words import Meanings, favour_for, load_meanings
from causaltext_generators.writing.pipeline import Pipeline
from causaltext_generators.writing.stories import Story
from causaltext_generators.writing.suggestions import StoryResult, Suggestions
from causaltext_generators.writing.support import DEFAULT_CHECKER

MIN_SIMILARITY = 0.9
COLUMNS = ("text", "score", "change", "ci_low", "ci_high", "similarity")


def rewrite(
    model: Model | str | PathLike[str],
    draft: str,
    *,
    n: int = 3,
    min_similarity: float = MIN_SIMILARITY,
    encoder: str | PathLike[str] = DEFAULT_ENCODER,
    checker: str | PathLike[str] = DEFAULT_CHECKER,
    seed: int = 0,
) -> Suggestions:
    """Up to `n` versions that keep the draft's meaning and facts and score better, the best first."""
    check_count("n", n)
    if not 0 <= min_similarity <= 1:
        raise InputError(f"--min-similarity must be from 0 to 1, not {min_similarity}.")
    if not isinstance(draft, str) or not document(draft).tokens:
        raise InputError("The draft is empty: it has no words. Give the text to rewrite, in quotes.")
    model = model if isinstance(model, Model) else Model.load(model)
    spec, read = model._steering, document(draft)
    text = read.text.replace("\n", "\n\n")
    story = Story(text, text, had_links=bool(read.links or read.images))
    reader, meanings = Reader(None, spec), load_meanings(str(encoder))
    with seeded(seed):
        versions = _proposed(model, text, meanings)

    similarity = dict(zip(versions, meanings.similarities(text, versions).tolist(), strict=True))
    least, refused, samples = reader.merits([text])[0], Counter[str](), []
    for version, merit in zip(versions, reader.merits(versions), strict=True):
        if merit <= least:
            refused["scored no better"] += 1
        elif similarity[version] < min_similarity:
            refused["strayed in meaning"] += 1
        else:
            samples.append(Sample(version, None, True))
    checks = Checks(spec, [model._contents.seen], checker=str(checker), encoder=str(encoder), keeps_all=True)
    pipeline = Pipeline(reader, checks, varies=False)
    found = pipeline.choose(story, samples, n + 1, refused)
    records = [record for record in found if record["standing"] != "draft"][:n]
    for record in records:
        (gap,) = gaps(spec, reader.steps(text, [record["text"]]))
        record |= {**gap, "similarity": similarity[record["text"]]}
    outcome = StoryResult(suggestions=records, refused=dict(refused.most_common()))
    return Suggestions(reader, [story], [outcome], COLUMNS)


def _proposed(model: Model, draft: str, meanings: Meanings) -> list[str]:
    adapter, prompter = without_dropout(model._contents.adapter), model._contents.prompter
    if not isinstance(adapter, Rewriter):
        raise InputError(
            f"This model's adapter, {model._contents.card.adapter!r}, cannot rewrite. Train a gpt2 model for "
            "that."
        )
    prompt = Prompt(
        target=best_target(model._steering),
        topic=model._topic(None, [draft]),
        keywords=prompter.spell(prompter.keywords(draft)),
        source=draft if model._contents.card.recipe.get("pairs") else "",
    )
    favour = favour_for(model._steering, document(draft), prompter.words.index, meanings)
    # With a full stop, the model knows that the draft is whole.
    stop = "" if re.search(r"[.!?][\"')\]]*$", draft) else "."
    versions = (
        version if version.startswith(draft + stop) else version.removesuffix(stop)
        for version in adapter.propose_rewrites(prompt, draft + stop, favour=favour)
    )
    return list(dict.fromkeys(version for version in versions if version and version != draft))
