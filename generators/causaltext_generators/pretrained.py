"""Loading a pretrained model from the hub or a folder, with one clear error when that fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError
from transformers.utils import logging

from causaltext.errors import InputError


@contextmanager
def quietly() -> Iterator[None]:
    """Without the progress bars and load reports of transformers."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def loading(name: str | Path, option: str) -> Iterator[None]:
    """Goes around `from_pretrained`. `option` is the flag that names the model."""
    try:
        with quietly():
            yield
    except InputError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"Cannot load the pretrained model {str(name)!r}: {cause}. Check the name and the connection to "
            f"huggingface.co, or pass a folder that holds the model to {option}."
        ) from error
