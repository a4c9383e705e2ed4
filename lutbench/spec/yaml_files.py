"""Read YAML as version 1.2 has it, within limits, and write it."""

from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from lutbench.errors import LutbenchError

MOST_BYTES = 256 * 1024
MOST_VALUES = 10_000
"""Keys and values, with every alias written out. Each further 100 characters of a text count as one more."""
DEEPEST = 32


class PastLimit(LutbenchError):
    """The text may be good YAML, but it is more than any config needs."""


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML or JSON file. Keys are text as typed, and `str` of a number is too."""
    with path.open("rb") as file:
        content = parse_yaml(file.read(MOST_BYTES + 1), str(path))
    if not isinstance(content, dict | None):
        raise LutbenchError(f"{path} must hold `key: value` settings")
    return content or {}


def parse_yaml(text: str | bytes, source: str) -> Any:
    """The value in `text`; `source` names it in messages."""
    if len(text) > MOST_BYTES:
        raise PastLimit(f"{source} is over the limit of {MOST_BYTES // 1024} kB")
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _Constructor
    try:
        _check_limits(text, source)
        return reader.load(text)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise LutbenchError(f"{source}, line {line}: {error.problem}") from error
    except YAMLError as error:
        raise LutbenchError(f"{source} is not UTF-8 or UTF-16 text") from error
    except (ValueError, LookupError, TypeError, AssertionError) as error:
        raise LutbenchError(f"{source} holds a value that cannot be read: {str(error)[:100]}") from error


def yaml_text(config: dict[str, Any]) -> str:
    """Plain data as text that YAML 1.1 and 1.2 read alike."""
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


def is_true(value: Any) -> bool:
    """Whether a setting says yes. `yes` and `on` arrive as text."""
    return value is True or (isinstance(value, str) and value.lower() in ("true", "yes", "on"))


def plain_numbers(value: Any, as_text: bool = False) -> Any:
    """Nested data with ordinary numbers in place of those that were read, or with the text that was typed."""
    if isinstance(value, dict):
        return {key: plain_numbers(item, as_text) for key, item in value.items()}
    if isinstance(value, list):
        return [plain_numbers(item, as_text) for item in value]
    if isinstance(value, _Spelt) or type(value) in (int, float):
        return str(value) if as_text else int(value) if isinstance(value, int) else float(value)
    return value


class _Spelt:
    """A number that Python would print otherwise, such as 1.10 or 007. It may turn out to be a name."""

    text: str

    def __str__(self) -> str:
        return self.text


class _Int(_Spelt, int):
    pass


class _Float(_Spelt, float):
    pass


class _Constructor(SafeConstructor):
    def construct_number(self, node: nodes.ScalarNode) -> Any:
        whole = str(node.tag).endswith(":int")
        number = self.construct_yaml_int(node) if whole else self.construct_yaml_float(node)
        if str(number) != node.value:
            number = (_Int if whole else _Float)(number)
            number.text = node.value
        return number

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        if not isinstance(node, nodes.MappingNode):
            return super().construct_mapping(node, deep)
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, nodes.ScalarNode):
                raise MarkedYAMLError(None, None, "a key must be a name", key.start_mark)
            if key.value in own:
                raise MarkedYAMLError(None, None, f"'{key.value}' is set twice", key.start_mark)
            if str(key.tag).endswith(":merge"):
                for other in value.value if isinstance(value, nodes.SequenceNode) else [value]:
                    merged = self.construct_mapping(other, deep) | merged
            else:
                own[key.value] = self.construct_object(value, deep)
        return merged | own


for _tag in ("int", "float"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_tag}", _Constructor.construct_number)
for _tag in ("timestamp", "value", "merge"):  # YAML 1.1's types, which the library still resolves
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_tag}", _Constructor.construct_scalar)
for _tag in ("binary", "set", "omap", "pairs"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_tag}", _Constructor.construct_undefined)


def _represent(dumper: yaml.SafeDumper, number: _Spelt) -> yaml.ScalarNode:
    return dumper.represent_scalar(f"tag:yaml.org,2002:{'int' if isinstance(number, int) else 'float'}", number.text)


yaml.SafeDumper.add_representer(_Int, _represent)
yaml.SafeDumper.add_representer(_Float, _represent)


def _check_limits(text: str | bytes, source: str) -> None:
    """Measure the document from the parser's events, before anything is built."""
    count = 0
    anchors: dict[str, tuple[int, int]] = {}  # the values and the levels that each stands for
    opened: list[tuple[str, int]] = []  # each open collection's anchor, and the count before it
    levels = [0]  # how deep each open collection's items go
    for event in YAML(typ="safe", pure=True).parse(text):
        where = f"{source}, line {event.start_mark.line + 1}"
        size = depth = 0
        if isinstance(event, events.AliasEvent):
            if any(event.anchor == anchor for anchor, _ in opened):
                raise PastLimit(f"{where}: *{event.anchor} is inside the value that it stands for")
            size, depth = anchors.get(event.anchor, (1, 0))
        elif isinstance(event, events.ScalarEvent):
            size, depth = anchors[event.anchor] = 1 + len(event.value) // 100, 0
        elif isinstance(event, events.CollectionStartEvent):
            opened.append((event.anchor, count))
            levels.append(0)
            size = 1
        elif isinstance(event, events.CollectionEndEvent):
            (anchor, before), depth = opened.pop(), levels.pop() + 1
            anchors[anchor] = count - before, depth
        count += size
        levels[-1] = max(levels[-1], depth)
        if count > MOST_VALUES:
            raise PastLimit(f"{where}: over the limit of {MOST_VALUES:,} keys and values, with aliases written out")
        if len(opened) + depth > DEEPEST:
            raise PastLimit(f"{where}: nested past the limit of {DEEPEST} levels")
