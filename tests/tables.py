"""A table as the layers below `analyze` see it."""

from causaltext.analysis.options import AnalysisOptions
from causaltext.analysis.prepare import prepare
from causaltext.corpus.build import build_corpus
from causaltext.corpus.read import read_source


def corpus_of(source, text="text", outcome="comments", **options):
    options = AnalysisOptions(text=text, outcome=outcome, **options)
    return build_corpus(read_source(source, options), options)


def prepared_of(source, text="text", outcome="comments", **options):
    options = AnalysisOptions(text=text, outcome=outcome, **options)
    return prepare(build_corpus(read_source(source, options), options), options)
