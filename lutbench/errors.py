"""The error that users are meant to read."""

import difflib
import logging
from collections.abc import Callable, Iterable


class LutbenchError(Exception):
    """A fault in the input, the config or the setup. Commands print its message with no traceback."""


def unknown(what: str, name: object, choices: Iterable[str]) -> LutbenchError:
    """The error for a name that is not one of `choices`; it lists them and suggests the nearest."""
    by_lower_case = {choice.lower(): choice for choice in sorted(choices)}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.5)
    hint = f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
    listed = ", ".join(by_lower_case.values()) or "(none)"
    return LutbenchError(f"unknown {what} '{name}'.{hint} Choose from: {listed}")


def exit_status(command: Callable[[], object]) -> int:
    """Run a command with its log on stderr, and an error as one line. It may return a status of its own."""
    log = logging.getLogger("lutbench")
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        status = command()
        return status if isinstance(status, int) else 0
    except BrokenPipeError:  # Whoever was reading the output, such as `head`, has had enough.
        return 1
    except (LutbenchError, OSError) as error:
        log.error("lutbench: error: %s", error)
        return 1
    except KeyboardInterrupt:
        log.error("lutbench: interrupted")
        return 130
    finally:
        log.removeHandler(handler)
        log.propagate = True
