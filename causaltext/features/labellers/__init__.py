"""Models that read a text and a description, and say whether the text fits it."""
