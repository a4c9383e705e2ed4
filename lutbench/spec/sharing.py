"""Take the user's folders out of what will be shared: results, exported weights and logged configs."""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

_START = r"(?:/|~[\w.-]*[/\\]|\.\.[/\\]|[A-Za-z]:[/\\]|\\\\|file:/)"
_WHOLE = re.compile(rf"(--?[\w.+]+=|-c)?({_START}.*)", re.DOTALL)
# Within other text, a path's folders run up to its last slash before a quote, a bracket or a comma.
_FOLDERS_WITHIN = re.compile(rf"(?<![\w./\\~)\]-])(?!(?<=:)//){_START}(?=\S)(?:[^\n'\",\]}}]*[/\\])?")


def without_paths(value: Any) -> Any:
    """Plain data with each path outside the working folder cut to `.../name`, in keys and within text too."""
    if isinstance(value, dict):
        return {without_paths(key): without_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_paths(item) for item in value]
    if not isinstance(value, str | Path):
        return value
    if match := _WHOLE.fullmatch(str(value)):
        # This flavour of path splits at both kinds of slash.
        return f"{match[1] or ''}.../{PureWindowsPath(match[2]).name}"
    return _FOLDERS_WITHIN.sub(".../", str(value))
