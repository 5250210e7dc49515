"""A yes or no to a withheld verdict's question, as options for the next analysis."""

from collections.abc import Mapping
from typing import Any

from causaltext.base.errors import InputError
from causaltext.corpus.conditions import Condition
from causaltext.run.findings import Ruling

SWITCHES = {"--complete": "complete", "--per-is-result": "per_is_result"}
LISTS = {"--result": "results"} | {f"--{name}": name for name in ("settled", "within", "adjust", "where")}
HELD = ("adjust", "within", "settled", "by")


def can_answer_no(ruling: Ruling) -> bool:
    """A list of top texts takes another export."""
    return ruling.cause != "top_list"


def answered(options: Mapping[str, Any], ruling: Ruling, *, yes: bool) -> dict[str, Any]:
    """`options` are keywords of `analyze`."""
    found, words = dict(options), iter(ruling.if_yes if yes else ruling.if_no)
    for flag in words:
        if flag in SWITCHES:
            found[SWITCHES[flag]] = True
        elif flag in LISTS:
            found[LISTS[flag]] = list(dict.fromkeys([*found.get(LISTS[flag], ()), next(words)]))
        else:
            found[flag.removeprefix("--")] = next(words)
    if yes or ruling.if_no:
        return found
    if not can_answer_no(ruling):
        raise InputError("Then export all the texts of a period, and analyse those.")
    if ruling.cause == "selected":
        kept = [rule for rule in found.get("where", ()) if Condition.parse(rule).column not in ruling.columns]
        return found | {"where": kept}
    found |= {role: [name for name in found.get(role, ()) if name not in ruling.columns] for role in HELD}
    return found | {"results": [*found.get("results", ()), *ruling.columns]}
