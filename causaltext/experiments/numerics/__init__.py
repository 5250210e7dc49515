"""From counts to figures. Nothing here reads a file or writes a sentence."""
