"""One function for each study, whose signature and help come from the study's settings."""

from collections.abc import Callable, Sequence
from inspect import Parameter, Signature
from os import PathLike
from typing import Any, Literal

from rcwidgets.catalog import find_template, run
from rcwidgets.core.settings import Role, Setting

_ALSO: dict[str, Any] = {
    **dict.fromkeys(["positive", "na_values"], float),
    **dict.fromkeys(["normalisations", "scales"], dict[str, Any]),
    "sheet": int,
    "background_sheet": int,
    "signal_model": Callable[..., Any],
}
"""What some settings take beside the type that they keep."""


def _annotation(setting: Setting) -> Any:
    """What a caller may give. One value does for a list of one."""
    kind: Any = Literal[setting.choices] if setting.choices else setting.kind
    kind = kind | PathLike[str] if Role.FILE in setting.roles else kind | _ALSO.get(setting.name, kind)
    kind = kind | Sequence[kind] if setting.many else kind
    return kind | None if setting.optional else kind


def _study_function(name: str) -> Callable[..., Any]:
    template = find_template(name)
    settings = template.settings.describe()

    def study(data: Any = None, **values: Any) -> Any:
        return run(name, data, **values)

    parameters = [Parameter("data", Parameter.POSITIONAL_OR_KEYWORD, default=None)]
    parameters += [
        Parameter(s.name, Parameter.KEYWORD_ONLY, default=s.default, annotation=_annotation(s))
        for s in settings
    ]
    lines = ["data: A DataFrame or the path of a file. By default, the built-in data."]
    lines += [f"{setting.name}: {setting.help}" for setting in settings]
    study.__doc__ = "\n    ".join([f"{template.question}\n\nArgs:", *lines])
    study.__name__ = study.__qualname__ = template.package
    vars(study)["__signature__"] = Signature(parameters, return_annotation=template.result)
    return study


root_cause, separation, signal_fit, pruning = map(
    _study_function, ["root-cause", "separation", "signal-fit", "pruning"]
)
