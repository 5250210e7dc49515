"""The generators' commands on this machine's GPU, and on its cores alone.

The bases have the layers of distilgpt2 and SmolLM2-360M, with random weights and a small vocabulary.
"""

import os
import shlex
import subprocess
import tempfile
from contextlib import chdir
from unittest.mock import patch

from tokenizers import ByteLevelBPETokenizer
from transformers import AutoModelForCausalLM, GPT2Config, LlamaConfig, PreTrainedTokenizerFast

from analyses.performance import measure
from analyses.study import publish
from causaltext.simulate.posts import simulate_posts
from causaltext_generators.data.simulated_spec import true_spec

END, WORDS = "<|endoftext|>", 1000
BASES = {
    "gpt2": GPT2Config(n_layer=6, bos_token_id=0, eos_token_id=0),
    "llama": LlamaConfig(
        vocab_size=WORDS, hidden_size=960, intermediate_size=2560, num_hidden_layers=32,
        num_attention_heads=15, num_key_value_heads=5, bos_token_id=0, eos_token_id=0,
    ),
}  # fmt: skip
TRAIN = "posts.csv --spec spec.json --set epochs=1 --set feedback_steps=5"
COMMANDS = {
    "`train gpt2`": f"train gpt2 {TRAIN} --base gpt2 --out OUT-gpt2",
    "`train cvae`": f"train cvae {TRAIN} --out OUT-cvae",
    "`train hf`": f"train hf {TRAIN} --base llama --out OUT-hf",
    "`generate` 100 texts": "generate OUT-gpt2 --target high -n 100",
    "`evaluate` 20 prompts": "evaluate OUT-gpt2 posts.csv --prompts 20 --language-model gpt2 --out OUT",
    "`analyze --preset paper`": "analyze posts.csv --text text --outcome comments --preset paper --out OUT-a",
}


def save_inputs() -> None:
    posts, pieces = simulate_posts(600, seed=0), ByteLevelBPETokenizer()
    posts.to_csv("posts.csv", index=False)
    true_spec().save("spec.json")
    pieces.train_from_iterator(posts.text, WORDS, special_tokens=[END], show_progress=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, eos_token=END, bos_token=END)
    tokenizer.chat_template = "{% for turn in messages %}{{ turn.content }}" + END + "{% endfor %}"
    for folder, config in BASES.items():
        config.vocab_size = len(tokenizer)
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)


def main() -> None:
    rows = {name: {"Command": name} for name in COMMANDS}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        save_inputs()
        for device, variables in (("GPU", {}), ("Cores", {"CUDA_VISIBLE_DEVICES": ""})):
            for name, command in COMMANDS.items():
                with patch.dict(os.environ, variables):
                    seconds, _ = measure(shlex.split(command.replace("OUT", device)), subprocess.DEVNULL)
                rows[name][f"{device}, seconds"] = f"{seconds:.0f}"
                print(rows[name], flush=True)
    publish("gpu_times", list(rows.values()), "performance.md", is_fresh=True)


if __name__ == "__main__":
    main()
