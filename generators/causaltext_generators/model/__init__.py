"""A trained generator, and its folder."""
