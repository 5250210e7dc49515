"""Texts as a generator meets them: their split, prompts, words and facts."""
