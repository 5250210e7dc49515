"""Asking an OpenAI-compatible server for replies."""
