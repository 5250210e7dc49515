"""From what people type or export to the counts of their tests."""
