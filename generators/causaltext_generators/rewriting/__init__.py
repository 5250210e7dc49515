"""From a draft to versions of it that mean the same and score higher."""
