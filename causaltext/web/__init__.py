"""The page: a thin face over the same functions as the commands."""
