"""Pictures of a snapshot. matplotlib is imported only when one is asked for."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.figure import Figure

USUAL_COLUMNS = ["edges", "wcc_components", "wcc_largest", "bfs_reached", "sssp_reached", "pagerank_top1_rank"]


def _panels(count: int, height: float) -> tuple["Figure", Any]:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plots need matplotlib: pip install matplotlib") from error
    figure, axes = pyplot.subplots(count, sharex=True, squeeze=False, figsize=(8, height), constrained_layout=True)
    for panel in axes[:, 0]:
        panel.grid(alpha=0.3)
    return figure, axes[:, 0]


def plot_history(history: pd.DataFrame, columns: list[str] | None) -> "Figure":
    if history.empty:
        raise ValueError("the snapshot has no history; `edgepack ingest --every N` records one")
    columns = columns or [name for name in USUAL_COLUMNS if name in history]
    if missing := [name for name in columns if name not in history]:
        raise KeyError(f"no column {missing[0]!r}; the history has {list(history)}")
    along = next(
        name for name in ("step_time", "watermark", "events") if name in history and history[name].notna().all()
    )
    x = history[along] if history[along].dtype.kind == "M" else history[along].astype(float)
    figure, panels = _panels(len(columns), 0.6 + 1.5 * len(columns))
    for panel, name in zip(panels, columns):
        panel.plot(x, history[name].astype(float), marker=".", markersize=4)
        panel.set_ylabel(name)
    panels[-1].set_xlabel(along)
    figure.align_ylabels()
    return figure


def plot_degrees(degrees: dict[str, NDArray[Any]]) -> "Figure":
    figure, (panel,) = _panels(1, 4.5)
    for label, values in degrees.items():
        panel.plot(*np.unique(values[values > 0], return_counts=True), ".", label=label)
    if any(values.any() for values in degrees.values()):
        panel.set(xscale="log", yscale="log")
    panel.set(xlabel="degree", ylabel="vertices")
    panel.legend()
    return figure
