"""Topic vectors from a pretrained sentence encoder, which knows synonyms that a small corpus cannot teach."""

from collections.abc import Sequence

from sklearn.decomposition import PCA

from causaltext.errors import InputError
from causaltext.features.topics import ROWS_PER_DIMENSION
from causaltext.vectors import Matrix

MAX_DIMENSIONS = 100


def encoded_topics(words: Sequence[Sequence[str]], model: str, *, progress: bool) -> Matrix:
    """(texts, dimensions). It encodes only content words: the whole text would give the features away."""
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise InputError(
            '--topic-model needs the encoder extra. In the checkout: pip install ".[encoder]"'
        ) from error
    try:
        encoder = SentenceTransformer(model)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the sentence encoder {model!r}: {str(error).splitlines()[0]} Name a folder or a "
            "model on huggingface.co, such as sentence-transformers/all-MiniLM-L6-v2."
        ) from error
    texts = [" ".join(each) for each in words]
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    vectors = encoder.encode(list(rows), normalize_embeddings=True, show_progress_bar=progress).astype(float)
    dimensions = min(MAX_DIMENSIONS, max(len(rows) // ROWS_PER_DIMENSION, 5), *vectors.shape)
    return PCA(dimensions, svd_solver="full").fit_transform(vectors)[[rows[text] for text in texts]]
