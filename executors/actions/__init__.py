"""One module per action. A module that defines an `Action` is found by itself."""

import importlib
import pkgutil
from functools import cache

from executors.action import Action


@cache
def registry() -> dict[str, type[Action]]:
    """The actions by intent."""
    modules = {
        found.name: importlib.import_module(f"{__name__}.{found.name}")
        for found in pkgutil.iter_modules(__path__)
    }
    return {
        intent: value
        for intent, module in modules.items()
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Action)
        if value.__module__ == module.__name__
    }
