import ast
from pathlib import Path

import numpy as np
import pytest
from page_use import JARGON

import causaltext
from causaltext.web.plain_words import plainly


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("--rate 1,3 needs a percent sign.", "The usual rate 1,3 needs a percent sign."),
        ("Give a --lift below 100%.", "Give the lift below 100%."),
        ("It is wide. Use --scale raw. Or wait.", "It is wide. Or wait."),
        ("news.csv is empty. `causaltext decide` reads any number.", "news.csv is empty."),
        ("The spec holds no feature.", ""),
    ],
)
def test_a_flag_becomes_its_field_or_goes_with_its_sentence(message, shown):
    assert plainly(message) == shown


def test_the_users_own_words_are_never_changed():
    rng, pieces = (
        np.random.default_rng(0),
        ["--rate", "--scale", "spec", "`", ". ", "wok", " ", "'", '"', "\n"],
    )
    for words in ("".join(rng.choice(pieces, rng.integers(12))) for _ in range(300)):
        assert plainly(f"Pick “{words}”: it leads. Add --by-post.") == f"Pick “{words}”: it leads."


def test_no_error_of_the_product_names_a_flag_on_the_page():
    messages = [
        "".join(
            part.value if isinstance(part, ast.Constant) else "it" for part in getattr(said, "values", [said])
        )
        for path in Path(causaltext.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "InputError"
        for said in node.args
    ]
    assert sum(bool(JARGON.search(message)) for message in messages) > 50
    assert [message for message in map(plainly, messages) if JARGON.search(message)] == []
