"""`settings.yaml`: the template, the data's path and the settings that reproduce a report."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from rcwidgets.core.errors import InputError

FORMAT = 1
_EMPTY = ("", "~", "null", "Null", "NULL")


class _TextLoader(yaml.SafeLoader):
    """Keeps `007` and `no` as typed: each setting knows its own type, and YAML's guesses lose text."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """YAML would let the second of two equal keys win without a word."""
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        """Aliases within aliases let a few lines stand for more values than memory holds."""
        is_alias = self.check_event(yaml.AliasEvent)
        node = super().compose_node(parent, index)
        is_nested = isinstance(node, yaml.MappingNode) or (
            isinstance(node, yaml.SequenceNode)
            and not all(isinstance(n, yaml.ScalarNode) for n in node.value)
        )
        if is_alias and is_nested:
            raise yaml.MarkedYAMLError(problem="an alias may stand only for a value or a list of values")
        if isinstance(index, yaml.ScalarNode) and index.value == "na_values":
            _keep_null_as_a_word(node)
        return node


def _keep_null_as_a_word(node: Any) -> None:
    """Among the values that mean an empty cell, NULL is what a database wrote. A lone `null` sets none."""
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        if item.tag.endswith(":null") and (item is not node or item.value == "NULL"):
            item.tag = "tag:yaml.org,2002:str"


_TextLoader.yaml_implicit_resolvers = {
    text[:1]: [rule for rule in yaml.SafeLoader.yaml_implicit_resolvers[text[:1]] if rule[0].endswith("null")]
    for text in _EMPTY
}


@dataclass(frozen=True)
class SettingsFile:
    values: dict[str, Any]
    template: str | None = None
    data: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    """Those that a user added to a copy of the template."""

    def text(self) -> str:
        header = {"format": FORMAT, "template": self.template, "data": self.data}
        own = {"parameters": self.parameters} if self.parameters else {}
        return yaml.safe_dump(header | self.values | own, sort_keys=False, allow_unicode=True)


def read_yaml(path: str | Path) -> dict[str, Any]:
    """A YAML mapping whose scalars stay text."""
    try:
        content = yaml.load(Path(path).expanduser().read_bytes(), _TextLoader)
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{str(path)!r} is not valid YAML in UTF-8. Correct it and run again.\n{error}"
        ) from None
    if not isinstance(content, dict | None):
        raise InputError(f"{str(path)!r} should hold lines of the form `name: value`.")
    return {str(name): value for name, value in (content or {}).items()}


def read_settings_file(path: str | Path) -> SettingsFile:
    values = read_yaml(path)
    version = str(values.pop("format", FORMAT))
    if version != str(FORMAT):
        raise InputError(
            f"{str(path)!r} has format {version}, and this rcwidgets reads {FORMAT}. Upgrade rcwidgets."
        )
    template, data = values.pop("template", None), values.pop("data", None)
    if not isinstance(template, str | None) or not isinstance(data, str | None):
        raise InputError(f"In {str(path)!r}, `template` and `data` take one value each. Put it in quotes.")
    if not isinstance(own := values.pop("parameters", None) or {}, dict):
        raise InputError(
            f"In {str(path)!r}, `parameters` should hold indented lines of the form `name: value`."
        )
    # No setting declares these, so YAML's own types are all that there is to go by.
    typed = yaml.safe_load(Path(path).expanduser().read_bytes())["parameters"] if own else {}
    return SettingsFile(values, template, data, typed)
