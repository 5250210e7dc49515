"""Any causal language model of transformers that has a chat template."""
