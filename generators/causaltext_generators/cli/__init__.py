"""Thin commands. They import their work when called, which keeps --help quick."""
