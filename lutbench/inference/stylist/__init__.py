"""A look for a whole video: keyframes, masks and saved looks."""

from typing import TYPE_CHECKING, Any

from lutbench.inference.stylist.job import stylize

if TYPE_CHECKING:
    from lutbench.inference.stylist.stylist import Stylist

__all__ = ["Stylist", "stylize"]


def __getattr__(name: str) -> Any:
    # `stylize` checks its paths before it waits for torch.
    if name == "Stylist":
        from lutbench.inference.stylist.stylist import Stylist

        return Stylist
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
