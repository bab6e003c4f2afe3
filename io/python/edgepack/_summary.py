"""What a notebook shows of a graph. It reads only the index."""

from collections.abc import Iterable
from html import escape

import numpy as np

from edgepack._columns import TIME_DTYPES
from edgepack._snapshot import Snapshot

_LONGEST = 40


def _row(cells: Iterable[object], tag: str = "td") -> str:
    texts = (text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…" for text in map(str, cells))
    return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"


def _bound(value: object, kind: str) -> object:
    return np.array(value).astype(TIME_DTYPES[kind]) if kind in TIME_DTYPES else value


def as_html(snapshot: Snapshot, heading: str) -> str:
    rows = [_row(["column", "of", "type", "nulls", "min", "max"], "th")]
    for name, column in snapshot.columns.items():
        figures = snapshot.statistics[name]
        bounds = (_bound(figures[key], column.type) if key in figures else "" for key in ("min", "max"))
        rows.append(_row([name, "edges", column.type, f"{figures['nulls']:,}", *bounds]))
    for name, column in ({"id": snapshot.id_column} | snapshot.vertex_columns).items():
        rows.append(_row([name, "vertices", column.type, "", "", ""]))
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(heading)}</p><table>{"".join(rows)}</table></div>'
