"""Draws updates.png, cuckoo.png and codecs.png from the tables of jobs/benchmark. It needs matplotlib and pandas.

Usage: python3 jobs/plot_benchmarks.py FOLDER docs [--shrink K]
The peers are only in the tables of a GPU.
"""

import argparse
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

CODECS = ("portable", "bp:128", "vbyte:128", "smallest")


def curve(
    axes: Axes, table: pd.DataFrame, case: str, variant: str, label: str, column: str = "median", **style: str
) -> None:
    """One variant over the cases that match, where {} in the case stands for the number along the x axis."""
    pattern = "([0-9.e+]+)".join(re.escape(part) for part in case.split("{}"))
    rows = table[table["variant"] == variant]
    rows = rows.assign(x=rows["case"].str.extract(f"^{pattern}$", expand=False).astype(float)).dropna(subset="x")
    if rows.empty:
        raise SystemExit(f"the table has no {variant!r} for {case!r}")
    axes.plot(rows["x"], rows[column], marker="o", markersize=3, label=label, **style)


def has_peers(table: pd.DataFrame) -> bool:
    return bool((table["backend"] == "cuda").all())


def draw_updates(table: pd.DataFrame, shrink: int) -> Figure:
    figure, panels = plt.subplots(1, 2, figsize=(10, 3.8), sharey=True)
    loads = [f"uniform {work}" for work in ("inserts", "deletes", "mixed", "sliding")]
    for axes, size in zip(panels, (f"2^{26 - shrink}", f"2^{30 - shrink}"), strict=True):
        for load in (*loads, "R-MAT inserts", "ascending inserts"):
            curve(axes, table, f"{size} {load} batch {{}}", "edgepack", load, "mean")
        if has_peers(table):
            peer = "CUB sort + merge"
            curve(axes, table, f"{size} uniform inserts batch {{}}", peer, peer, color="black", linestyle="--")
        axes.set(title=f"{size} edges", xlabel="events a batch", xscale="log", yscale="log")
    panels[0].set(ylabel="M events/s")
    panels[0].legend(fontsize=8)
    return figure


def draw_cuckoo(table: pd.DataFrame, shrink: int) -> Figure:
    figure, panels = plt.subplots(2, 2, figsize=(10, 6.4))
    device = "GPU" if has_peers(table) else "CPU"
    slots, found, crowded = (f"2^{scale - shrink}" for scale in (25, 24, 22))
    experiments = {
        f"insert 2^{{}} keys in {slots} slots": (f"Inserts into {slots} slots", "log2 of the keys"),
        f"find {found} keys with {{}}% hits": (f"{found} look-ups", "hits, %"),
        f"size {{}}x for {crowded} keys": ("Inserts by table size", "slots a key"),
        f"bound {{}} log n for {crowded} keys": ("Inserts by eviction bound", "multiples of log2 n"),
    }
    for axes, (case, (title, across)) in zip(panels.flat, experiments.items(), strict=True):
        for functions in (2, 3, 4):
            variant, color = f"{functions} functions", f"C{functions - 2}"
            curve(axes, table, f"device {case}", variant, f"{device}, {variant}", color=color)
            if has_peers(table):
                curve(axes, table, f"serial {case}", variant, f"one core, {variant}", color=color, linestyle="--")
        axes.set(title=title, xlabel=across, ylabel="G keys/s", yscale="log")
    panels[0, 1].legend(fontsize=8, ncol=2)
    return figure


def draw_codecs(table: pd.DataFrame) -> Figure:
    figure, panels = plt.subplots(1, 3, figsize=(10, 3.4))
    measures = {"size": "bits a value", "encode": "G values/s encoded", "decode 32": "G values/s decoded to 32 bits"}
    for axes, (measure, title) in zip(panels, measures.items(), strict=True):
        for number, codec in enumerate(CODECS):
            variant, color = f"{codec} {measure}", f"C{number}"
            curve(axes, table, "uniform 2^{}", variant, codec, color=color)
            curve(axes, table, "clustered 2^{}", variant, "", color=color, linestyle=":")
        axes.set(title=title, xlabel="log2 of the values (dotted: clustered)")
    curve(panels[2], table, "uniform 2^{}", "copy 32", "plain copy", color="black", linestyle="--")
    panels[2].legend(fontsize=8)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("--shrink", type=int, default=0, help="as `edgepack bench` was given it")
    options = parser.parse_args()
    updates, cuckoo, codecs = (
        pd.read_csv(options.tables / f"{suite}.csv") for suite in ("updates", "cuckoo", "codecs")
    )
    figures = {
        "updates": draw_updates(updates, options.shrink),
        "cuckoo": draw_cuckoo(cuckoo, options.shrink),
        "codecs": draw_codecs(codecs),
    }
    for suite, figure in figures.items():
        figure.tight_layout()
        figure.savefig(options.pictures / f"{suite}.png", dpi=90)


if __name__ == "__main__":
    main()
