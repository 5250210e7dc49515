"""A corpus and language models small enough to train in seconds."""

import numpy as np
import pandas as pd
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import GPT2Config, GPT2LMHeadModel, LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from causaltext.simulate.posts import TOPICS, expected_comments
from causaltext_generators import Prompt, Setup
from causaltext_generators.adapters.gpt2.adapter import ConditionedGPT2
from causaltext_generators.data.simulated_spec import true_spec

END = "<|endoftext|>"
# A random base knows nothing that low-rank tuning could build on.
FROM_SCRATCH = {
    "rank": 0,
    "learning_rate": 0.01,
    "feedback_learning_rate": 0.001,
    "control_learning_rate": 0.01,
}
BRIEF = {**FROM_SCRATCH, "epochs": 0.5, "feedback_steps": 8, "feedback_prompts": 3}
SMALL_CVAE = {"word_size": 24, "encoder_size": 32, "context_size": 32, "decoder_size": 48, "latent_size": 8}


def one_liners(rows, seed=0):
    rng = np.random.default_rng(seed)
    topics, texts = rng.choice(list(TOPICS), rows), []
    for topic in map(TOPICS.get, topics):
        thing, goal = rng.choice(topic.things), rng.choice([*topic.goals, *topic.things[:2]])
        claim = (
            f"{rng.choice(['not', 'very'])} {rng.choice(['ideal', 'useful'])} for {rng.choice(['3', 'some'])}"
        )
        texts.append(f"The {thing} is {claim} {goal}{rng.choice(['?', '.'])}")
    return pd.DataFrame({"text": texts, "topic": topics, "comments": rng.poisson(expected_comments(texts))})


def save_gpt2(folder, width=32, positions=64):
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator(
        (f" {text}" for text in one_liners(500).text), 600, special_tokens=[END], show_progress=False
    )
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, eos_token=END, bos_token=END)
    config = GPT2Config(
        vocab_size=len(tokenizer),
        n_positions=positions,
        n_embd=width,
        n_layer=2,
        n_head=2,
        bos_token_id=0,
        eos_token_id=0,
    )
    torch.manual_seed(0)
    GPT2LMHeadModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_instruction_model(folder):
    tokenizer = PreTrainedTokenizerFast.from_pretrained(save_gpt2(folder))
    tokenizer.chat_template = "{% for each in messages %}{{ each.content }}" + END + "{% endfor %}"
    config = LlamaConfig(
        vocab_size=len(tokenizer), hidden_size=32, intermediate_size=64, num_hidden_layers=2,
        num_attention_heads=2, max_position_embeddings=1024, bos_token_id=0, eos_token_id=0,
        initializer_range=0.2,
    )  # fmt: skip
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def prompt(target="high", keywords=("wok",), **more):
    return Prompt(target=target, topic=0, keywords=keywords, **more)


def build_gpt2(base, texts=None, **options):
    texts = texts or list(one_liners(50).text)
    setup = Setup(
        prompts=[prompt()] * len(texts), texts=texts, topics=2, spec=true_spec(), base=str(base),
        options=ConditionedGPT2.Options(**options),
    )  # fmt: skip
    torch.manual_seed(0)
    return ConditionedGPT2.build(setup)
