"""Reasons to trust or doubt an estimate."""
