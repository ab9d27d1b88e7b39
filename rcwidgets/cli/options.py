"""An option that takes one value, and refuses a second where click would keep the last."""

from collections.abc import Sequence
from typing import Any

import click


class SingleOption(click.Option):
    def __init__(self, declarations: Sequence[str], default: Any = None, **more: Any) -> None:
        more |= {"multiple": True, "default": () if default is None else (default,), "callback": _only}
        super().__init__(declarations, **more)


def _only(ctx: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
    if len(distinct := list(dict.fromkeys(values))) > 1:
        given = " and ".join(repr(str(value)) for value in distinct)
        raise click.UsageError(f"{option.opts[0]} takes one value, but was given {given}. Keep one.", ctx)
    return values[0] if values else None
