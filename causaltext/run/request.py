"""What a run was asked, so that it can be asked again."""

from pathlib import Path

from pydantic import JsonValue

from causaltext.base.records import Record, added


class Request(Record):
    files: tuple[str, ...]  # as `shown_path` gives them; none for a DataFrame
    options: dict[str, JsonValue]  # the keywords of `analyze` that differ from their defaults
    paths: tuple[str, ...] = added(())  # the options that hold a path, which is absolute and never shown
    had_endpoint: bool = added(False)  # its address may hold a secret, and is not stored
    is_of_tests: bool = added(False)  # whether the test log stood in for an export


def shown_path(path: Path) -> str:
    """From the working folder. Of one that lies elsewhere, only the name, since reports get passed on."""
    here = Path.cwd()
    if path.is_absolute():
        path = path.relative_to(here) if path.is_relative_to(here) and here.name else Path(path.name)
    return f"./{path.as_posix()}" if str(path).startswith("-") else path.as_posix()
