"""A test's plan and its result as matplotlib figures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from causaltext.report.plot import COLOURS, LABEL, TITLE, WIDTH, fitted, with_fonts

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def intervals_figure(title: str, rows: Sequence[Sequence[Any]], *, are_shares: bool = True) -> "Figure":
    """Each row has a label, the low end, the estimate, the high end, and "helps", "hurts" or "unclear"."""
    from matplotlib.ticker import PercentFormatter

    figure, panel = _panel(title, 1.6 + 0.35 * len(rows))
    for place, (_, low, middle, high, tone) in enumerate(rows):
        colour = COLOURS[tone]
        panel.plot([low, high], [place, place], color=colour)
        panel.plot(middle, place, "o", color=colour, mfc="white" if tone == "unclear" else colour)
    panel.axvline(0, color=COLOURS["unclear"], linewidth=0.8)
    panel.set_yticks(range(len(rows)), [fitted(each[0], LABEL) for each in rows], parse_math=False)
    panel.set(ylim=(len(rows) - 0.4, -0.6), xlabel="With 95% intervals. A filled mark is settled.")
    if are_shares:
        panel.xaxis.set_major_formatter(PercentFormatter(1))
    return with_fonts(figure)


def reach_figure(per: str, lifts: dict[float, float], marks: dict[str, tuple[float, float]]) -> "Figure":
    """`lifts` holds the smallest that each audience can show, and `marks` names points on that curve."""
    figure, panel = _panel("The smallest lift that a test can show", 4.5)
    panel.loglog(list(lifts), list(lifts.values()), color=COLOURS["unclear"])
    for label, point in marks.items():
        panel.plot(*point, "o", label=label)
    panel.legend(frameon=False)
    panel.set_xlabel(fitted(f"{per.capitalize()}, over all variants", TITLE), parse_math=False)
    ticks = [step * 10.0**power for power in range(-4, 3) for step in (1, 2, 5)]
    ticks = [each for each in ticks if min(lifts.values()) <= each <= max(lifts.values())]
    panel.set_yticks(ticks, [f"{100 * each:g}%" for each in ticks])
    panel.xaxis.set_major_formatter("{x:,.0f}")
    panel.minorticks_off()
    return with_fonts(figure)


def _panel(title: str, height: float) -> tuple["Figure", "Axes"]:
    from matplotlib.figure import Figure

    figure = Figure((WIDTH, height), dpi=150, layout="constrained")
    figure.suptitle(fitted(title, TITLE), x=0.02, ha="left", weight="bold", parse_math=False)
    panel = figure.add_subplot()
    panel.grid(color="#dde2e6")
    panel.spines[["right", "top"]].set_visible(False)
    return figure, panel
