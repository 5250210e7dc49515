"""A schedule by post, in words. `own` is the plan's record."""

from collections.abc import Iterator, Mapping
from typing import Any

from causaltext.base.output import command_line
from causaltext.experiments.reading.pairs import WITH
from causaltext.experiments.wording import change
from causaltext.report.units import rounded

MOST_LISTED = 50


def schedule_paragraphs(own: Mapping[str, Any]) -> Iterator[str]:
    habit = own["next_habit"]["label"] if own["next_habit"] else "your idea"
    having = [str(post["post"]) for post in own["schedule"] if post["version"] == WITH]
    rest = " and the others in the file" if having[MOST_LISTED:] else ""
    yield (
        f"Let chance decide, post by post. Of your next {len(own['schedule']):,} posts, write these with "
        f"{habit}, and the others without: {', '.join(having[:MOST_LISTED])}{rest}."
    )
    yield (
        "Settle each post's story before you look up its number, and keep to the order even where the "
        "other version seems better. Note each result at the same age, such as after a week."
    )
    said = f"To prove {change(own['lift'])} four times in five takes about {rounded(own['posts'])} posts."
    if own["posts"] > len(own["schedule"]):
        said += " Long before that, the results give the odds that the habit helps. Go by those."
    yield said


def schedule_closing(out: str | None) -> list[str]:
    if out:
        first = (
            f"Fill in the column “result” as you go, and run: {command_line(['causaltext', 'decide', out])}"
        )
    else:
        first = "Add --out schedule.csv for a sheet to note the results in, which `causaltext decide` reads."
    return [
        first,
        "If you can show different readers different texts, give --audience and --rate: that learns "
        "far faster.",
    ]
