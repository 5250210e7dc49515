"""`causaltext generate` and `rewrite`."""

import warnings
from typing import Annotated

import typer
from rich.console import Console

import causaltext_generators
from causaltext.base.output import print_json, say, warn
from causaltext.cli import options
from causaltext_generators.cli.options import Endpoint, ModelFolder, Temperature, given


def rewrite(
    model: ModelFolder,
    draft: Annotated[str, typer.Argument(metavar="DRAFT", help="The text to improve, in quotes.")],
    n: Annotated[int, options.option("N", "At most this many versions. Default: 3.", "-n")] = 3,
    min_similarity: Annotated[
        float | None, options.option("X", "How close in meaning, from 0 to 1. Default: 0.9.")
    ] = None,
    encoder: Annotated[
        str | None, options.option("CHECKPOINT", "Default: sentence-transformers/all-MiniLM-L6-v2.")
    ] = None,
    checker: Annotated[str | None, options.option("NAME", "The entailment model that checks facts.")] = None,
    seed: options.Seed = None,
    as_json: options.Json = False,
) -> None:
    """Propose versions of a draft that mean the same and score better."""

    found = causaltext_generators.rewrite(
        model, draft, n=n, **given(min_similarity=min_similarity, encoder=encoder, checker=checker, seed=seed)
    )
    if as_json:
        print_json(found.records)
    if not (as_json and found.records):
        say(Console(stderr=as_json), repr(found))


def generate(
    model: ModelFolder,
    target: Annotated[str, options.option("low|medium|high", "The level of the outcome to write for.")],
    keywords: Annotated[str, options.option("TEXT", "What to write about, separated by commas.")],
    n: Annotated[int, options.option("N", "How many texts. Default: 5.", "-n")] = 5,
    topic: Annotated[str | None, options.option("NAME", "Default: inferred from the keywords.")] = None,
    tries: Annotated[
        int, options.option("N", "Draws allowed for a text that misses a keyword. Default: 1.")
    ] = 1,
    temperature: Temperature = None,
    endpoint: Endpoint = None,
    seed: options.Seed = None,
    as_json: options.Json = False,
) -> None:
    """Write texts with a trained generator."""

    loaded = causaltext_generators.Model.load(model, endpoint=endpoint)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        written = loaded.generate(
            target=target,
            keywords=keywords,
            topic=topic,
            n=n,
            tries=tries,
            **given(temperature=temperature, seed=seed),
        )
    warn(Console(stderr=True), (str(each.message) for each in caught))
    if as_json:
        return print_json(written.to_dict("records"))
    gap = "\n" if written.text.str.contains("\n").any() else ""
    for text in written.text:
        say(Console(), text + gap)
