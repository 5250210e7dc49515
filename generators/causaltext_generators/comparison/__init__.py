"""Several models on the same prompts: by the same judges, and by people who do not know which is which."""
