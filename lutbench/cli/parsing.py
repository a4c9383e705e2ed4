"""The argument parser that every command uses."""

import argparse
import re
from typing import Any


class Parser(argparse.ArgumentParser):
    """Refuses an option that is given two values and can use only one. argparse would drop the first in silence."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.given: dict[str, Any] = {}
        for name in (None, "store"):
            self.register("action", name, _StoreOnce)
        # Before Python 3.14, argparse takes -1e-3 for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def once(self, option: str, value: Any) -> None:
        if self.given.setdefault(option, value) != value:
            self.error(f"{option} is given twice, with different values: keep one")

    def declared(self) -> set[str]:
        return {option for action in self._actions for option in action.option_strings}

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        self.given = {}
        return super().parse_known_args(args, namespace)


class _StoreOnce(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option: str | None = None) -> None:
        if self.option_strings:
            parser.once(self.option_strings[-1], values)
        setattr(namespace, self.dest, values)
