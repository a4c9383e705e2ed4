"""The error that users are meant to read."""

import difflib
from collections.abc import Iterable


class LutbenchError(Exception):
    """A fault in the input, the config or the setup. Commands print its message with no traceback."""


def unknown(what: str, name: object, choices: Iterable[str]) -> LutbenchError:
    """The error for a name that is not one of `choices`; it lists them and suggests the nearest."""
    by_lower_case = {choice.lower(): choice for choice in sorted(choices)}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.5)
    hint = f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
    listed = ", ".join(by_lower_case.values()) or "(none)"
    return LutbenchError(f"unknown {what} '{name}'.{hint} Choose from: {listed}")
