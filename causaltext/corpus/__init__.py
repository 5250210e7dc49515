"""Read a table, check it, clean its markup and define the outcome."""
