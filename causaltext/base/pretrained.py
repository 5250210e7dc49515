"""The one way to load a pretrained model from the hub or a folder. transformers is imported on first use."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError

from causaltext.base.errors import InputError

T = TypeVar("T")

# Left unsaid, transformers or a model's config could download and run a kernel. None is torch's attention.
GUARDS = {"use_safetensors": True, "attn_implementation": None, "use_kernels": False, "dtype": "float32"}

# The default models, as they were measured. A later upload under one of these names changes nothing.
REVISIONS = {
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
    "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33": "262ae02f29173eec1c250f90804dc7edc677dcff",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "cross-encoder/nli-deberta-v3-base": "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}


@contextmanager
def quietly() -> Iterator[None]:
    """Without the progress bars and load reports of transformers."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@dataclass(frozen=True)
class Pretrained:
    """A model by name or folder. Loading it runs none of its code, and reads weights only as safetensors."""

    name: str | Path
    option: str  # the flag that names it, for messages
    revision: str | None = None  # on the hub, as something stored has pinned it

    def folder(self, *, weights: bool = True) -> Path:
        """With its files, downloaded if need be."""
        from causaltext.base.hub import PICKLES, SAFETENSORS, snapshot

        if Path(self.name).is_dir():
            return Path(self.name)
        # A stored model's base opens in whatever form it was trained on.
        kinds = (SAFETENSORS, PICKLES) if self.revision else (SAFETENSORS,)
        with self._failing_clearly():
            revision = self.revision or REVISIONS.get(str(self.name), "main")
            return snapshot(str(self.name), revision, weights=kinds if weights else ())

    @property
    def is_as_measured(self) -> bool:
        """Whether it is a default model, at the commit in REVISIONS."""
        pinned = None if Path(self.name).is_dir() else REVISIONS.get(str(self.name))
        return pinned is not None and self.revision in (None, pinned)

    def built(self, kind: Callable[[Path], T]) -> T:
        """By code of our own, from its files."""
        with self._failing_clearly():
            return kind(self.folder())

    def settings(self) -> dict[str, Any]:
        """Its config.json."""
        with self._failing_clearly():
            return dict(json.loads((self.folder(weights=False) / "config.json").read_bytes()))

    def config(self) -> Any:
        from transformers import AutoConfig

        return self._load(AutoConfig, self.folder(weights=False))

    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        return self._load(AutoTokenizer, self.folder(weights=False))

    def model(self, kind: Any, **options: Any) -> Any:
        """`kind` is a class of transformers."""
        guards = GUARDS | ({"use_safetensors": None} if self.revision else {})
        model, found = self._load(kind, self.folder(), output_loading_info=True, **guards | options)
        # transformers fills missing weights with random numbers. An encoder has no use for its pooler.
        unused = "pooler." if model.base_model is model else ()
        if missing := [key for key in found["missing_keys"] if not key.startswith(unused)]:
            raise InputError(
                f"{str(self.name)!r} is not the kind of model that {self.option} needs: it has no weights "
                f"for {min(missing)}. Name another checkpoint."
            )
        return model.eval()

    def classifier(self) -> Any:
        from transformers import AutoModelForSequenceClassification

        return self.model(AutoModelForSequenceClassification)

    def language_model(self, **options: Any) -> Any:
        from transformers import AutoModelForCausalLM

        return self.model(AutoModelForCausalLM, **options)

    def sentence_encoder(self) -> Any:
        """With the pooling that its makers trained it for, or else the mean of its tokens."""
        from sentence_transformers import SentenceTransformer

        folder = self.folder()
        with self._failing_clearly(), quietly():
            encoder = SentenceTransformer(
                str(folder), local_files_only=True, trust_remote_code=False, model_kwargs=dict(GUARDS)
            )
        if (inner := encoder.transformers_model) is not None:  # that library overlooks missing weights
            Pretrained(str(inner.name_or_path), self.option).model(type(inner))
        return encoder

    def commit(self) -> str:
        """Of a model on the hub."""
        return self.folder(weights=False).name

    def pinned(self) -> tuple[str, str | None]:
        """The name and the commit that will find it again from any folder."""
        if Path(self.name).is_dir():
            return str(Path(self.name).resolve()), None
        return str(self.name), self.revision or self.commit()

    def changed(self) -> float:
        """When a model in a folder last was."""
        return max(path.stat().st_mtime for path in Path(self.name).iterdir())

    def _load(self, kind: Any, folder: Path, **options: Any) -> Any:
        with self._failing_clearly(), quietly():
            return kind.from_pretrained(folder, local_files_only=True, trust_remote_code=False, **options)

    @contextmanager
    def _failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise InputError(
                f"Cannot load the pretrained model {str(self.name)!r}: {cause}. Check the connection to "
                f"huggingface.co. If that works, check the name, or pass {self.option} a folder that holds "
                "the model as safetensors."
            ) from error
