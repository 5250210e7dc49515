"""From a story to a few faithful texts for it, ordered by the forecast."""
