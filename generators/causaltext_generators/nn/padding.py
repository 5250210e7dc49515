"""Batches with little padding."""

from collections.abc import Sequence

MAX_TOKENS = 512  # with padding; a longer text goes alone


def like_lengths(lengths: Sequence[int]) -> list[list[int]]:
    """The rows, in batches of texts that are about equally long."""
    batches: list[list[int]] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[row] > MAX_TOKENS:
            batches.append([])
        batches[-1].append(row)
    return batches
