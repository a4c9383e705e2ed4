"""A picture of a LUT."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lutbench.colour.codes import lattice
from lutbench.colour.lookup import ColourMap
from lutbench.errors import LutbenchError, unknown
from lutbench.files import StrPath, atomic_output

_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".svg", ".pdf")
_CHANNELS = {"red": "#d62728", "green": "#2ca02c", "blue": "#1f5fd0"}


def plot_lut(lut: ColourMap, path: StrPath) -> None:
    """Draw the colour cube before and after the LUT, and each output channel against its own input."""
    figure = Figure(figsize=(11, 8.5), dpi=110, layout="constrained")
    grid = figure.add_gridspec(2, 1, height_ratios=[3, 2])
    top, bottom = map(figure.add_subfigure, (grid[0], grid[1]))
    cubes = top.subplots(1, 2, subplot_kw={"projection": "3d"})
    _draw_cube(cubes[0], lattice(13), "Input colours")
    _draw_cube(cubes[1], lut.sample(13), "Where the LUT puts them")
    for channel, axes in enumerate(bottom.subplots(1, 3, sharey=True)):
        _draw_curves(axes, lut, channel)
    save_figure(figure, path)


def save_figure(figure: Figure, path: StrPath) -> None:
    """In the format that the suffix names."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise LutbenchError(f"{path}: {unknown('picture type', Path(path).suffix, _SUFFIXES)}")
    with atomic_output(path) as partial:
        figure.savefig(partial)


def _draw_cube(axes: Any, colours: np.ndarray, title: str) -> None:
    points = np.clip(colours.reshape(-1, 3), 0, 1)
    axes.scatter(*points.T, c=points, s=22, depthshade=False, linewidths=0)
    axes.set(xlim=(0, 1), ylim=(0, 1), zlim=(0, 1), xlabel="red", ylabel="green", zlabel="blue", title=title)
    axes.set(xticks=(0, 0.5, 1), yticks=(0.5, 1), zticks=(0.5, 1))
    axes.set_box_aspect((1, 1, 1), zoom=0.92)
    axes.view_init(elev=22, azim=-62)


def _draw_curves(axes: Any, lut: ColourMap, channel: int) -> None:
    name, colour = list(_CHANNELS.items())[channel]
    ramp = np.linspace(0, 1, 129, dtype=np.float32)
    others = lattice(5)[0].reshape(-1, 3)[:, :2]
    lines = np.insert(np.repeat(others[:, None], len(ramp), axis=1), channel, 0, axis=2)
    lines[..., channel] = ramp
    thin = axes.plot(ramp, lut.apply(lines)[..., channel].T, color=colour, alpha=0.25, linewidth=0.8)
    thin[0].set_label("other two channels fixed")
    axes.plot(ramp, ramp, color="0.5", linestyle=":", label="no change")
    greys = lut.apply(np.repeat(ramp[:, None], 3, axis=1))
    axes.plot(ramp, greys[:, channel], color=colour, linewidth=2.5, label="greys")
    axes.set(xlim=(0, 1), xlabel=f"{name} in", ylabel=f"{name} out")
    if channel == 0:
        axes.legend(frameon=False, fontsize="small")
