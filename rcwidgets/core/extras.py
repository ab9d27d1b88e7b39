"""Optional dependencies."""

from importlib import import_module
from types import ModuleType

from rcwidgets.core.errors import InputError


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """An optional dependency, or an error that names the extra that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module}, which is not installed. Install rcwidgets with its "
            f'`{extra}` extra: pip install ".[{extra}]" in a clone.'
        ) from error
