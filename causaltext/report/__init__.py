"""An analysis in words and pictures."""
