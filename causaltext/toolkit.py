"""What the generators use of the core, besides `base`, `spec` and `cli.options`. They import nothing else."""

from causaltext.corpus.build import build_corpus
from causaltext.corpus.columns import column_of
from causaltext.corpus.options import CorpusOptions, ReadOptions
from causaltext.corpus.read import Source, read_source
from causaltext.corpus.rows import Condition
from causaltext.effects.groups import demean, group_sizes, link, recode
from causaltext.effects.sparse_ridge import sparse_ridge
from causaltext.features.builtin import ANY_LANGUAGE, DEFAULTS, find_quotations
from causaltext.features.document import Document, write_out
from causaltext.features.feature import Feature, choose_cut
from causaltext.features.language import Language
from causaltext.features.lexicon import NEGATIONS, valences
from causaltext.features.tagging import is_known_word, may_be_name, tag_of
from causaltext.ranking.rank import HasRanker, forecast_in_words, open_run
from causaltext.ranking.ranker import Ranker
from causaltext.report.figures import Axis
from causaltext.report.page import templates
from causaltext.run.findings import Run
from causaltext.scoring.reasons import gaps
from causaltext.scoring.result import Wording, excerpt
from causaltext.scoring.score import read_text_table, score
from causaltext.simulate.posts import simulate_posts, true_spec

__all__ = [
    "ANY_LANGUAGE", "DEFAULTS", "NEGATIONS", "Axis", "Condition", "CorpusOptions", "Document", "Feature",
    "HasRanker", "Language", "Ranker", "ReadOptions", "Run", "Source", "Wording", "build_corpus",
    "choose_cut", "column_of", "demean", "excerpt", "find_quotations", "forecast_in_words", "gaps",
    "group_sizes", "is_known_word", "link", "may_be_name", "open_run", "read_source", "read_text_table",
    "recode", "score", "simulate_posts", "sparse_ridge", "tag_of", "templates", "true_spec", "valences",
    "write_out",
]  # fmt: skip
