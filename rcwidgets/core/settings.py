"""The base of every study's settings.

A setting is declared once, as a field with a docstring. Command-line options, widget controls, template
parameters and the reference page are all derived from `Settings.describe()`.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cache
from types import UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, Union, get_args, get_origin

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator
from pydantic.fields import FieldInfo

from rcwidgets.core.errors import InputError, suggestion


class Role(Enum):
    """Marks on a field, as in `Annotated[str | None, Role.COLUMN, Role.MAIN]`."""

    MAIN = "in view in the explorer, where other settings are folded away"
    LIVE = "changes only how a result is read, so it applies without a refit"
    COLUMN = "names one or more columns of the table"
    FILE = "is the path of a further input file"
    READING = "changes how the table is loaded"
    EFFORT = "counts repeats, so a run can be resumed with a larger value"
    COMPUTE = "changes where the work runs, never its result"


@dataclass(frozen=True)
class Setting:
    """One field, in the terms that a form or a command line needs."""

    name: str
    kind: type
    """`str`, `int`, `float` or `bool`: of the value, or of each item when `many`."""
    many: bool
    optional: bool
    choices: tuple[Any, ...]
    default: Any
    low: float | None
    high: float | None
    help: str
    roles: frozenset[Role]


class SettingsError(InputError):
    """Invalid settings. `problems` maps each setting at fault ("" for a combination) to its message."""

    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__("\n".join(problems.values()))
        self.problems = problems


class Settings(BaseModel):
    """What every study accepts."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    template: ClassVar[str]
    """The name under which the catalog knows these settings."""

    exclude: Annotated[tuple[str, ...], Role.COLUMN] = ()
    """Columns to keep out of the inputs."""
    where: Annotated[tuple[str, ...], Role.READING] = ()
    """Study only the rows that meet these conditions, each written like product=A7 or met > 30."""
    seed: int = Field(0, ge=0)
    """Seed of every random choice. The same seed gives the same result."""
    n_jobs: Annotated[int | None, Role.COMPUTE] = Field(None, ge=1)
    """Cores to use. By default, all."""
    scheduler: Annotated[str | None, Role.COMPUTE] = None
    """Address of a Dask scheduler to send the work to."""
    encoding: Annotated[str | None, Role.READING] = None
    """Encoding of a text file that is neither Unicode nor Windows-1252, such as cp1251 or shift_jis."""
    sheet: Annotated[str | None, Role.READING] = None
    """Name or number (from 1) of the workbook's sheet or the ROOT file's tree. By default it is found."""
    header_row: Annotated[int | None, Role.READING] = Field(None, ge=0)
    """Row of the file (from 1) that holds the column names, or 0 if none does. By default it is found."""
    na_values: Annotated[tuple[str, ...], Role.READING] = ()
    """Further values that mean an empty cell, such as 9999."""
    decimal: Annotated[Literal["point", "comma"] | None, Role.READING] = None
    """The decimal mark, for a file that does not show how to read a number such as 1,234."""
    date_order: Annotated[Literal["day-first", "month-first", "year-first"] | None, Role.READING] = None
    """The order of a date's parts, for a file that does not show how to read one such as 01/02/2024."""

    @field_validator("*", mode="before")
    @classmethod
    def _as_declared(cls, value: Any, info: ValidationInfo) -> Any:
        """Accept the forms in which papermill, YAML and NumPy hand values over."""
        setting = _describe(str(info.field_name), cls.model_fields[str(info.field_name)])
        if hasattr(value, "tolist"):
            value = value.tolist()
        if not setting.many or value is None:
            return _scalar(value, setting)
        if isinstance(value, str):
            value = _split_list(value, setting)
        items = value if isinstance(value, list | tuple | set | range) else [value]
        return [_scalar(item, setting) for item in items]

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Checked settings, or a `SettingsError` that says what to change."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            problems = {}
            for problem in error.errors():
                name = str(problem["loc"][0]) if problem["loc"] else ""
                problems[name] = cls._explain(name, problem)
            raise SettingsError(problems) from None

    @classmethod
    def _explain(cls, name: str, problem: Mapping[str, Any]) -> str:
        if problem["type"] == "extra_forbidden":
            return f"There is no setting {name!r}. {suggestion(name, cls.model_fields)}"
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "It should").rstrip(".")
        return f"`{name}` cannot be {problem['input']!r}. {reason}." if name else f"{reason}."

    @classmethod
    def describe(cls) -> list[Setting]:
        """Every setting: the study's own first, then the shared ones."""
        names = sorted(
            cls.model_fields,
            key=lambda name: sum(name in getattr(base, "model_fields", ()) for base in cls.__mro__),
        )
        return [_describe(name, cls.model_fields[name]) for name in names]

    @classmethod
    def names(cls, role: Role) -> set[str]:
        return {setting.name for setting in cls.describe() if role in setting.roles}

    def plain(self) -> dict[str, Any]:
        """The values as JSON, YAML and papermill take them."""
        values = self.model_dump(mode="json")
        return {setting.name: values[setting.name] for setting in self.describe()}

    def changed(self) -> dict[str, Any]:
        """The plain values that differ from their defaults."""
        fields = type(self).model_fields
        return {name: v for name, v in self.plain().items() if getattr(self, name) != fields[name].default}

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """These settings, with a table's own defaults wherever the user chose nothing."""
        return self.parse(dict(defaults) | self.changed())

    def replace(self, **changes: Any) -> Self:
        return self.parse(self.plain() | changes)

    def needs_refit(self, other: "Settings") -> list[str]:
        """The settings in which `other` differs so that it would fit something else."""
        free = self.names(Role.LIVE) | self.names(Role.COMPUTE)
        theirs = other.plain()
        return [name for name, v in self.plain().items() if name not in free and theirs.get(name) != v]


def _scalar(value: Any, setting: Setting) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "item"):
        value = value.item()
    return str(value) if setting.kind is str and isinstance(value, bool) else value


def _split_list(text: str, setting: Setting) -> list[str]:
    """`papermill -p` leaves a list as text. A bare comma splits only where it cannot be part of a name."""
    if text.startswith("[") and text.endswith("]"):
        try:
            return list(yaml.load(text, yaml.BaseLoader))
        except yaml.YAMLError:
            return [text]
    if setting.choices or setting.kind is not str:
        return [part.strip() for part in text.split(",")]
    return [text]


@cache  # the explorer asks for every setting at each move of a slider
def _describe(name: str, field: FieldInfo) -> Setting:
    kind: Any = field.annotation
    optional = get_origin(kind) in (Union, UnionType) and type(None) in get_args(kind)
    if optional:
        kind = next(part for part in get_args(kind) if part is not type(None))
    many = get_origin(kind) is tuple
    if many:
        kind = get_args(kind)[0]
    if get_origin(kind) is Annotated:
        kind = get_args(kind)[0]
    choices = get_args(kind) if get_origin(kind) is Literal else ()

    def bound(*keys: str) -> float | None:
        return next((getattr(m, key) for m in field.metadata for key in keys if hasattr(m, key)), None)

    return Setting(
        name=name,
        kind=type(choices[0]) if choices else kind,
        many=many,
        optional=optional,
        choices=choices,
        default=field.default,
        low=bound("ge", "gt"),
        high=bound("le", "lt"),
        help=" ".join((field.description or "").split()),
        roles=frozenset(mark for mark in field.metadata if isinstance(mark, Role)),
    )
