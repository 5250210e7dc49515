"""The default encoders and labeller on ONNX Runtime, which is faster than torch on a CPU and starts at once.

Each graph is built from the model's own safetensors, so it needs no second download, and gives the numbers
that transformers gives. Texts of one length run together, so there is no padding and no mask.
"""

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import constants as hub_settings
from joblib import cpu_count
from safetensors.numpy import load_file
from tokenizers import Tokenizer, normalizers

from causaltext.base.arrays import Codes, Matrix
from causaltext.base.errors import InputError
from causaltext.base.folders import write_file

BATCH_TOKENS = 768

# The parts of a layer, in ONNX's text format. Each @ becomes its number, and `x@` is (texts, tokens, width).
PROJECTIONS = """
    {name}0@ = MatMul({source}, {name}_weight@)
    {name}@ = Add({name}0@, {name}_bias@)
"""
HEADS = """
    q1@ = Reshape(query@, by_head)  q@ = Transpose<perm=[0,2,1,3]>(q1@)
    k1@ = Reshape(key@, by_head)  k@ = Transpose<perm=[0,2,1,3]>(k1@)  kt@ = Transpose<perm=[0,2,3,1]>(k1@)
    v1@ = Reshape(value@, by_head)  v@ = Transpose<perm=[0,2,1,3]>(v1@)
    content@ = MatMul(q@, kt@)
"""
PLAIN_SCORES = "raw@ = Identity(content@)"
# Only the `distances` that occur are multiplied, where transformers takes all 512.
RELATIVE_SCORES = """
    kd@ = Gather<axis=2>(key_by_distance@, distances)  qd@ = Gather<axis=2>(query_by_distance@, distances)
    a0@ = MatMul(q@, kd@)  a1@ = Reshape(a0@, flat)  a@ = Gather<axis=2>(a1@, of_query)
    b0@ = MatMul(k@, qd@)  b1@ = Reshape(b0@, flat)  b@ = Gather<axis=2>(b1@, of_key)
    raw@ = Sum(content@, a@, b@)
"""
ATTENTION = """
    scaled@ = Mul(raw@, scale)  shares@ = Softmax(scaled@)
    c0@ = MatMul(shares@, v@)  c1@ = Transpose<perm=[0,2,1,3]>(c0@)  context@ = Reshape(c1@, flat)
"""
NORM = """
    {name}_sum@ = Add({name}@, {source})
    {result} = LayerNormalization<epsilon={epsilon:e}>({name}_sum@, {name}_norm_weight@, {name}_norm_bias@)
"""
PARTS = {
    "attention.self.query": "query", "attention.self.key": "key", "attention.self.value": "value",
    "attention.output.dense": "mixed", "attention.output.LayerNorm": "mixed_norm",
    "intermediate.dense": "wide", "output.dense": "narrow", "output.LayerNorm": "narrow_norm",
}  # fmt: skip


class _Transformer:
    """A BERT, or a DeBERTa-v3, whose attention also depends on the distance between tokens."""

    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_bytes())
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self._weights = {
            name.removeprefix("deberta.").replace("_proj", ""): values
            for name, values in load_file(folder / "model.safetensors").items()
        }
        self._is_relative = self.config.get("relative_attention", False)
        self._session = _session(self._graph(), self._constants, folder.name)
        self._weights = {name: own for name, own in self._weights.items() if ".layer." not in name}

    def _read(self, texts: Sequence[str | tuple[str, str]], pool: Callable[[np.ndarray], Matrix]) -> Matrix:
        """`pool` makes one row for each text from its tokens' last states."""
        tokens = [found.ids for found in self.tokenizer.encode_batch(list(texts))]
        lengths, batches = np.array(list(map(len, tokens))), []
        for length in np.unique(lengths)[::-1]:
            rows = np.flatnonzero(lengths == length)
            batches += np.array_split(rows, min(len(rows) * length // BATCH_TOKENS + 1, len(rows)))
        with ThreadPoolExecutor(cpu_count()) as threads:
            found = threads.map(lambda rows: pool(self._states([tokens[row] for row in rows])), batches)
            return np.vstack(list(found))[np.argsort(np.concatenate(batches))]

    def _states(self, tokens: list[list[int]]) -> np.ndarray:
        length, inputs = len(tokens[0]), {}
        states = self._weights["embeddings.word_embeddings.weight"][tokens].astype(np.float32)
        if self._is_relative:
            places = np.arange(length)
            distances, codes = np.unique(self._buckets(places[:, None] - places), return_inverse=True)
            starts = places * len(distances)
            inputs = {"distances": distances, "of_query": starts[:, None] + codes, "of_key": starts + codes}
        else:
            states += self._weights["embeddings.token_type_embeddings.weight"][0]
            states += self._weights["embeddings.position_embeddings.weight"][:length]
        return self._session.run(None, {"x_0": self._normed(states, "embeddings")} | inputs)[0]

    def _buckets(self, gaps: Codes) -> Codes:
        """Rows of the table of distances: one for each near distance, and fewer for the far ones."""
        span, longest = self.config["position_buckets"], self.config["max_position_embeddings"]
        near = span // 2
        far = np.log(np.maximum(np.abs(gaps), near) / near) / np.log((longest - 1) / near) * (near - 1)
        buckets = np.sign(gaps) * (np.minimum(np.abs(gaps), near) + np.ceil(far).astype(np.int64))
        return np.clip(buckets + span, 0, 2 * span - 1)

    def _normed(self, values: np.ndarray, name: str) -> np.ndarray:
        centred = values - values.mean(axis=-1, keepdims=True)
        centred /= np.sqrt(centred.var(axis=-1, keepdims=True) + self.config["layer_norm_eps"])
        return centred * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]

    def _dense(self, values: np.ndarray, name: str) -> np.ndarray:
        return values @ self._weights[f"{name}.weight"].T.astype(np.float32) + self._weights[f"{name}.bias"]

    def _graph(self) -> str:
        epsilon, layers = self.config["layer_norm_eps"], self.config["num_hidden_layers"]
        layer = "".join(
            [
                *(PROJECTIONS.format(name=name, source="x@") for name in ("query", "key", "value")),
                HEADS,
                RELATIVE_SCORES if self._is_relative else PLAIN_SCORES,
                ATTENTION,
                PROJECTIONS.format(name="mixed", source="context@"),
                NORM.format(name="mixed", source="x@", result="y@", epsilon=epsilon),
                PROJECTIONS.format(name="wide", source="y@"),
                "active@ = Gelu(wide@)",
                PROJECTIONS.format(name="narrow", source="active@"),
                NORM.format(name="narrow", source="y@", result="NEXT", epsilon=epsilon),
            ]
        )
        body = "".join(
            layer.replace("@", f"_{number}").replace("NEXT", f"x_{number + 1}") for number in range(layers)
        )
        relative = ", int64[D] distances, int64[L,L] of_query, int64[L,L] of_key" if self._is_relative else ""
        return (
            f'<ir_version: 9, opset_import: ["": 20]> layers (float[N,L,W] x_0{relative}) '
            f"=> (float[N,L,W] x_{layers}) {{{body}}}"
        )

    def _constants(self) -> dict[str, np.ndarray]:
        heads = self.config["num_attention_heads"]
        size = self.config["hidden_size"] // heads
        found: dict[str, np.ndarray] = {
            "by_head": np.array([0, 0, heads, size], np.int64),
            "flat": np.array([0, 0, -1], np.int64),
            "scale": np.array((size * (3 if self._is_relative else 1)) ** -0.5, np.float32),
        }
        layers = range(self.config["num_hidden_layers"])
        if self._is_relative:
            table = self._normed(self._weights["encoder.rel_embeddings.weight"].astype(np.float32), "encoder")
            for layer, name in product(layers, ("query", "key")):
                projected = self._dense(table, f"encoder.layer.{layer}.attention.self.{name}")
                found[f"{name}_by_distance_{layer}"] = projected.reshape(-1, heads, size).transpose(1, 2, 0)
        for layer in layers:
            for part, name in PARTS.items():
                for kind in ("weight", "bias"):
                    values = self._weights[f"encoder.layer.{layer}.{part}.{kind}"]
                    found[f"{name}_{kind}_{layer}"] = values.T.astype(np.float32, copy=False)
        return found


class MeanEncoder(_Transformer):
    """A sentence encoder that takes the mean of its tokens."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.most_tokens = json.loads((folder / "sentence_bert_config.json").read_bytes())["max_seq_length"]
        self._whole = Tokenizer.from_str(self.tokenizer.to_str())
        self._whole.no_truncation()
        self.tokenizer.enable_truncation(self.most_tokens)

    def token_starts(self, text: str) -> list[int]:
        return [start for start, _ in self._whole.encode(text, add_special_tokens=False).offsets]

    def vectors(self, texts: Sequence[str]) -> Matrix:
        means = self._read(texts, lambda states: states.mean(axis=1))
        return means / np.linalg.norm(means, axis=1, keepdims=True)


class PairClassifier(_Transformer):
    def __init__(self, folder: Path, most_tokens: int) -> None:
        super().__init__(folder)
        self.tokenizer.enable_truncation(most_tokens)
        self.tokenizer.encode_special_tokens = True  # a text that spells one out stays text
        self.tokenizer.normalizer = normalizers.Sequence([self.tokenizer.normalizer, normalizers.Strip()])

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        from scipy.special import ndtr

        pooled = self._dense(self._read(pairs, lambda states: states[:, 0].copy()), "pooler.dense")
        return self._dense(pooled * ndtr(pooled), "classifier")


def _session(graph: str, constants: Callable[[], Mapping[str, np.ndarray]], commit: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at its start; it would report to its makers
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # batches run side by side, with the same numbers on any number of cores
    return onnxruntime.InferenceSession(_model(graph, constants, commit), options, ["CPUExecutionProvider"])


def _model(graph: str, constants: Callable[[], Mapping[str, np.ndarray]], commit: str) -> Path | bytes:
    """It is kept on disk, as making it takes longer than ranking a few drafts."""
    digest = hashlib.sha256((commit + graph).encode()).hexdigest()[:16]
    if (kept := Path(hub_settings.HF_ASSETS_CACHE, "causaltext", f"{digest}.onnx")).is_file():
        return kept
    import onnx

    model = onnx.parser.parse_model(graph)
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(own, name) for name, own in constants().items()
    )
    serialized = model.SerializeToString()
    with suppress(OSError, InputError):  # on a full disk, only the next start is slower
        write_file(kept, serialized)
    return serialized
