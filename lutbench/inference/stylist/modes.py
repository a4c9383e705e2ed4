"""What `stylize` can take from a style."""

from typing import Literal, get_args

from lutbench.errors import unknown

Mode = Literal["auto", "look", "palette", "match"]
MODES: tuple[Mode, ...] = get_args(Mode)


def check_mode(mode: str | None) -> None:
    if mode not in (None, *MODES):
        raise unknown("mode", mode, MODES)
