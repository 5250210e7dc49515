"""From a table to a run: prepare, estimate, then build its findings and its spec."""
