import pytest

from causaltext import InputError
from causaltext.analysis.answers import answered
from causaltext.analysis.options import AnalysisOptions
from causaltext.run.findings import Ruling

OPTIONS = {
    "text": "t",
    "outcome": "y",
    "per": "n",
    "adjust": ["date", "saves"],
    "where": ["y > 5", "kind == a"],
}


@pytest.mark.parametrize(
    ("cause", "column", "flags", "yes", "expected"),
    [
        ("left_out", "desk", ("--settled", "desk"), True, {"adjust": ("date", "saves", "desk")}),
        ("left_out", "desk", ("--result", "desk"), False, {"results": ("desk",)}),
        ("exposure", "n", ("--per-is-result",), True, {"results": ("n",)}),
        ("scale", "y", ("--aim", "typical"), False, {"scale": "log"}),
        ("selected", "y", ("--complete",), True, {"complete": True}),
        ("selected", "y", (), False, {"where": ("kind == a",)}),
        ("result", "saves", (), False, {"adjust": ("date",), "results": ("saves",)}),
    ],
)
def test_an_answer_becomes_the_options_that_the_guide_gives(cause, column, flags, yes, expected):
    ruling = Ruling(cause=cause, columns=(column,), withholds=True, **{"if_yes" if yes else "if_no": flags})
    options = AnalysisOptions(**answered(OPTIONS, ruling, yes=yes))
    assert {name: getattr(options, name) for name in expected} == expected


def test_no_option_mends_a_top_list():
    with pytest.raises(InputError, match="export all"):
        answered(OPTIONS, Ruling(cause="top_list", withholds=True), yes=False)
