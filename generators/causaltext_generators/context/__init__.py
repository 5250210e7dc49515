"""Context-aware learning: a randomized trial on a model's input, as a measure and as a loss."""
