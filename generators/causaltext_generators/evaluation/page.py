"""The evaluation as one HTML file, in the style of the analysis report."""

from causaltext.report.figures import Axis
from causaltext.report.page import templates
from causaltext_generators.evaluation import summary
from causaltext_generators.judging import TITLES

SAMPLE_CHARACTERS, FEWEST_SAMPLES, MOST_SAMPLES = 30_000, 3, 20


def render_page(found: summary.Evaluation) -> str:
    first = found["samples"][:MOST_SAMPLES]
    characters = sum(len(text) for sample in first for text in (sample["real"], *sample["written"].values()))
    count = max(SAMPLE_CHARACTERS * len(first) // characters, FEWEST_SAMPLES)
    rates = Axis(0, 1, [(percent / 100, f"{percent}%") for percent in range(0, 101, 25)])
    page = templates("causaltext_generators.evaluation").get_template("evaluation.html")
    return page.render(found=found, say=summary, titles=TITLES, axis=rates, samples=first[:count])
