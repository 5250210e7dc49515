"""The forecast: how texts like this one did. It is a prediction, kept apart from the spec's causal index."""
