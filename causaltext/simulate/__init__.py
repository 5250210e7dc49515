"""Corpora and outcomes with known effects."""
