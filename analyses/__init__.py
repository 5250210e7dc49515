"""Reproducible studies. Run one with `python -m analyses.NAME`; nothing imports them."""
