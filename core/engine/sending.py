"""Packs plugins for another process, which cannot import a class from a notebook or a script."""

from collections.abc import Sequence

import cloudpickle

from freight.core.contract.errors import InputError
from freight.core.contract.registry import is_unpackaged, plugins_in
from freight.core.contract.stages import Plugin
from freight.core.spec.keys import Model


def packed_class(plugin: Plugin) -> bytes:
    """With the functions and variables that it uses. The bytes go to a process of ours, and are never saved."""
    try:
        return bytes(cloudpickle.dumps(type(plugin)))
    except Exception as error:
        raise InputError(
            f'The {plugin.kind} "{plugin.use}" cannot be sent to another process, because of something that it uses '
            f"({type(error).__name__}: {error}). Make that inside its methods, or put the plugin in a package with "
            "`freight plugins new`."
        ) from error


def check_sendable(model: Model | Sequence[Model]) -> None:
    for plugin in filter(is_unpackaged, plugins_in(model)):
        packed_class(plugin)
