"""GPT-2, conditioned on the target class."""
