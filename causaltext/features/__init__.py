"""Named features of a text, and topic vectors. Knows nothing about estimation."""
