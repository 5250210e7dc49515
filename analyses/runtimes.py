"""The speed of our 8-bit layers beside maintained runtimes, at the writer's size. Use an idle machine.

It needs `pip install onnx onnxruntime openvino gguf`, and llama.cpp's `llama-bench` on the path. Only
speed is measured, so the weights are random."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from analyses.study import cached, publish
from causaltext.base.quantize import ByteDense, rounded
from causaltext_generators.adapters.hf.language_model import DEFAULT_MODEL, load_untuned

WIDTH, HIDDEN, LAYERS, VOCABULARY, WEIGHTS = 2048, 11008, 36, 128_256, 3.07e9
TOKENS = {"Reading 400 tokens": 400, "A step of 16 texts": 16}
MATRICES, REPEATS, GROUP, THREADS = 10, 5, 128, 2  # more matrices than a processor's cache holds

Layer = Callable[[torch.Tensor], object]


def seconds(work: Callable[[], object]) -> float:
    taken = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    return float(np.median(taken))


def dense(make: Callable[[torch.Tensor], Layer]) -> list[float]:
    """Scaled to all the model's weights."""
    layers = [make(0.02 * torch.randn(HIDDEN, WIDTH)) for _ in range(MATRICES)]

    def through(inputs: torch.Tensor) -> object:
        return [layer(inputs) for layer in layers]

    share = MATRICES * HIDDEN * WIDTH / WEIGHTS
    return [seconds(partial(through, torch.randn(count, WIDTH))) / share for count in TOKENS.values()]


def onnx_layer(bits: int, weights: torch.Tensor) -> Layer:
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    blocks = weights.view(HIDDEN, -1, GROUP)
    scales = blocks.abs().amax(dim=2) / (2 ** (bits - 1) - 1)
    steps = ((blocks / scales[..., None]).round() + 2 ** (bits - 1)).to(torch.uint8)
    steps = steps if bits == 8 else steps[..., ::2] | steps[..., 1::2] << 4
    shape: dict[str, Any] = {"K": WIDTH, "N": HIDDEN, "bits": bits, "block_size": GROUP, "accuracy_level": 4}
    graph = helper.make_graph(
        [helper.make_node("MatMulNBits", ["x", "w", "s"], ["y"], domain="com.microsoft", **shape)],
        "dense",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["rows", WIDTH])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["rows", HIDDEN])],
        [numpy_helper.from_array(steps.numpy(), "w"), numpy_helper.from_array(scales.numpy().ravel(), "s")],
    )
    versions = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.add_session_config_entry("session.force_spinning_stop", "1")
    model = helper.make_model(graph, ir_version=10, opset_imports=versions)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda inputs: session.run(None, {"x": inputs.numpy()})


def openvino_layer(weights: torch.Tensor) -> Layer:
    import openvino
    from openvino import opset13 as ops

    scales, inputs = weights.abs().amax(dim=1, keepdim=True) / 127, ops.parameter([-1, WIDTH], np.float32)
    steps, middle = (
        ops.convert(ops.constant(each.to(torch.uint8).numpy()), np.float32)
        for each in ((weights / scales).round() + 128, torch.full((HIDDEN, 1), 128))
    )
    product = ops.matmul(inputs, ops.multiply(ops.subtract(steps, middle), scales.numpy()), False, True)
    settings = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": str(GROUP)}
    request = openvino.compile_model(
        openvino.Model([product], [inputs]), "CPU", settings
    ).create_infer_request()
    return lambda rows: request.infer([rows.numpy()], share_inputs=True, share_outputs=True)


def whole_model() -> list[float]:
    model = load_untuned(DEFAULT_MODEL)
    requests = ([model.continuation(" a" * count, room=1)] for count in TOKENS.values())
    return [seconds(partial(model.sample, own, limit=1, one_line=False, temperature=0)) for own in requests]


def llama_cpp(kind: str) -> list[float]:
    import gguf

    square, narrow, wide = (WIDTH, WIDTH), (WIDTH // 4, WIDTH), (HIDDEN, WIDTH)
    block = {"attn_q": square, "attn_k": narrow, "attn_v": narrow, "attn_output": square}
    block |= {"ffn_gate": wide, "ffn_up": wide, "ffn_down": wide[::-1]}
    shapes = {f"blk.{layer}.{name}": shape for layer in range(LAYERS) for name, shape in block.items()}
    shapes["token_embd"] = VOCABULARY, WIDTH
    stored = gguf.GGMLQuantizationType[kind]
    made = {shape: gguf.quantize(0.02 * torch.randn(shape).numpy(), stored) for shape in set(shapes.values())}
    with tempfile.TemporaryDirectory() as folder:
        file = gguf.GGUFWriter(path := Path(folder) / "model.gguf", "llama")
        sizes = {"context_length": 2048, "embedding_length": WIDTH, "feed_forward_length": HIDDEN}
        sizes |= {"block_count": LAYERS, "head_count": 16, "head_count_kv": 4, "vocab_size": VOCABULARY}
        for name, size in sizes.items():
            getattr(file, f"add_{name}")(size)
        file.add_layer_norm_rms_eps(1e-6)
        file.add_tokenizer_model("none")
        for name, shape in shapes.items():
            file.add_tensor(f"{name}.weight", made[shape], raw_dtype=stored)
        norms = (f"blk.{layer}.{name}_norm" for layer in range(LAYERS) for name in ("attn", "ffn"))
        for name in (*norms, "output_norm"):
            file.add_tensor(f"{name}.weight", np.ones(WIDTH, dtype=np.float32))
        file.write_header_to_file()
        file.write_kv_data_to_file()
        file.write_tensors_to_file()
        file.close()
        counts = ",".join(map(str, TOKENS.values()))
        command = ["llama-bench", "-m", str(path), *f"-p {counts} -n 0 -r 2 -t {THREADS} -o json".split()]
        return [run["avg_ns"] / 1e9 for run in json.loads(subprocess.check_output(command))]


def main() -> None:
    # Both report their use to their makers unless they are stopped.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    torch.set_num_threads(THREADS)
    runtimes: dict[tuple[str, str], Callable[[], list[float]]] = {
        ("Ours, 8 bits", "Dense layers"): partial(dense, lambda own: ByteDense(**rounded(own), bias=None)),
        ("OpenVINO, 8 bits", "Dense layers"): partial(dense, openvino_layer),
        ("ONNX Runtime, 8 bits", "Dense layers"): partial(dense, partial(onnx_layer, 8)),
        ("ONNX Runtime, 4 bits", "Dense layers"): partial(dense, partial(onnx_layer, 4)),
        ("Ours, 8 bits", "The whole model"): whole_model,
        ("llama.cpp, Q8_0", "The whole model"): partial(llama_cpp, "Q8_0"),
        ("llama.cpp, Q4_0", "The whole model"): partial(llama_cpp, "Q4_0"),
    }

    def timed(measure: Callable[[], list[float]]) -> pd.DataFrame:
        return pd.DataFrame([measure()], columns=list(TOKENS))

    rows = []
    for (name, part), measure in runtimes.items():
        found = cached(f"runtime {name} {part}", partial(timed, measure)).iloc[0]
        rows.append({"Runtime": name, "Timed": part, **{task: f"{found[task]:.2f} s" for task in TOKENS}})
    publish("runtimes", rows, "writing.md")


if __name__ == "__main__":
    main()
