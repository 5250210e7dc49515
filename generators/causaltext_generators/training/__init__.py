"""From a table to a model: the settings, the stages, their losses and the loop."""
