"""The public surface as plain data. `python tests/surface.py` prints it, to pin a release."""

import inspect
import json
from importlib.metadata import entry_points

import typer

import causaltext
import causaltext_generators
from causaltext.cli.main import app
from causaltext_generators import contract


def parameters(function):
    return [
        {
            "name": each.name,
            "kind": each.kind.name,
            "default": None if each.default is each.empty else repr(each.default),
        }
        for each in inspect.signature(function).parameters.values()
    ]


def members(kind):
    """What causaltext's own classes define, and not what they inherit from torch or pydantic."""
    ours = [each for each in kind.__mro__ if each.__module__.startswith("causaltext")]
    names = {name for each in ours for name in (*vars(each), *inspect.get_annotations(each))}
    return sorted(name for name in names if not name.startswith(("_", "model_")))


def python_names():
    """Each name with its parameters, or with None if it is no function."""
    exported = {
        f"{package.__name__}.{name}": getattr(package, name)
        for package in (causaltext, causaltext_generators)
        for name in package.__all__
    }
    exported["causaltext_generators.contract.AdapterContract"] = contract.AdapterContract
    found = {f"{contract.__name__}.{name}": None for name in vars(contract) if name.isupper()}
    for path, value in exported.items():
        is_built = inspect.isfunction(value) or hasattr(value, "__dataclass_fields__")
        found[path] = parameters(value) if is_built else None
        for name in members(value) if inspect.isclass(value) else ():
            member = getattr(value, name, None)
            found[f"{path}.{name}"] = parameters(member) if inspect.isroutine(member) else None
    return found


def commands():
    group = typer.main.get_command(app)
    return {
        name: [
            {
                "flags": each.opts if each.param_type_name == "option" else [],
                "required": each.required,
                "repeats": each.multiple or each.nargs == -1,
                "default": repr(each.default),
            }
            for each in command.params
        ]
        for name, command in {"": group, **group.commands}.items()
    }


def surface():
    adapters = {each.name: each.load() for each in entry_points(group="causaltext.generators")}
    return {
        "python": python_names(),
        "abstract": sorted(causaltext_generators.Adapter.__abstractmethods__),
        "commands": commands(),
        "adapters": {
            name: sorted([*adapter.Options.model_fields, *(f"preset {each}" for each in adapter.presets)])
            for name, adapter in adapters.items()
        },
    }


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1))
