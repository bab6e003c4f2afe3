"""Writes the archive that test_released.py opens: `python3 write_released.py PROGRAM ARCHIVE`, once for each release.

Each folder has a snapshot, its inputs, and expected.json. The edges there are the model's; the vertex table,
the history, the trace and the list of inputs are what the release itself printed.
"""

import json
import os
import random
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import h5py
import logs
import numpy as np
from conftest import MPI_SETTINGS
from model import Column, ExpiringModel, Model, Multigraph
from test_attributes import COLUMNS, Accounts
from test_replay import TYPES

RULES = ["last", "first", "min", "max", "sum", "max", "sum", "last", "min", "max", "sum", "last"]
EVERY_TYPE = [
    *(Column(f"{kind.partition('(')[0]}_value", kind, rule) for kind, rule in zip(TYPES, RULES, strict=True)),
    Column("coded", "int64"),
    Column("times", "int64", "count"),
]


def every_type(folder, codec):
    events = logs.random_events(len(codec), 120, EVERY_TYPE, vertices=16, strings=codec != "bp")
    (folder / "log.csv").write_text(logs.as_text(events, EVERY_TYPE))
    undirected = codec == "smallest"
    options = [*logs.flags(EVERY_TYPE), "--dictionary", "coded", "--codec", codec, *["--undirected"] * undirected]
    return Model(EVERY_TYPE, undirected).apply(events), "log.csv", options + ["--single-file"] * (codec == "vbyte")


def live(folder):
    columns = [Column("time", "int64", "max"), Column("length", "int64", "min"), Column("times", "int64", "count")]
    events = logs.with_times(logs.random_events(1, 300, columns, vertices=12))
    events = [(inserts, src, dst, (values[0], k % 7, 0)) for k, (inserts, src, dst, values) in enumerate(events)]
    events.append((False, 1, 2, (max(event[3][0] or 0 for event in events) + 3, 0, 0)))  # a watermark past all edges
    (folder / "log.csv").write_text(logs.as_text(events, columns) + "insert,1\nput,1,2,3,4\n")
    model = ExpiringModel(columns, 15).apply(events)
    algorithms = ["--run", "degree,wcc,pagerank,bfs,sssp", f"--root={events[0][1]}", "--weight", "length"]
    options = [*logs.flags(columns), "--expire", "15", "--late", "drop", "--on-error", "skip", "--every", "50"]
    return model, "log.csv", options + algorithms


def table(folder):
    rows = [(k % 5, k % 7, k / 4, f"word {k % 3}") for k in range(30)]
    with h5py.File(folder / "log.h5", "w", track_order=True) as f:
        for name, values in zip(["src", "dst", "x", "word"], zip(*rows), strict=True):
            f[name] = np.array(values, h5py.string_dtype() if name == "word" else None)
    model = Model([Column("x", "float64"), Column("word", "string")])
    return model.apply((True, *row[:2], row[2:]) for row in rows), "log.h5", ["--combine", "last"]


def collection(folder):
    np.array([1, 3, 2, 0, 1, 1, 2, 0], "<u4").tofile(folder / "log.docs")
    np.array([2, 5, 6, 1, 7, 0], "<u4").tofile(folder / "log.freqs")
    events = [(True, 0, 0, (5,)), (True, 0, 1, (6,)), (True, 1, 2, (7,))]
    return Model([Column("freq", "int64")]).apply(events), "log.docs", []


def sums(folder):
    rows = [(k % 9, k * k % 11, k, ["card", "wire"][k % 2]) for k in range(150)]
    (folder / "log.csv").write_text("src,dst,amount,kind\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    model = Model([Column("amount", "int64", "sum"), Column("kind", "string")], undirected=True)
    return model.apply((True, *row[:2], row[2:]) for row in rows), "log.csv", ["--undirected", "--combine=amount=sum"]


def parallel(folder):
    columns = [Column("time", "timestamp", "max"), Column("length", "int64")]
    events = [(k % 9 < 8, k % 5, k * k % 7, (k * 3 * 10**10, k % 4)) for k in range(120)]
    (folder / "log.csv").write_text(logs.as_text(events, columns))
    model = Multigraph(columns, undirected=True, span=14 * 86400 * 10**6).apply(events)
    algorithms = "degree,wcc,scc,core,triangles,lcc,cdlp,louvain,pagerank"
    options = ["--parallel", "--undirected", "--expire", "2w", "--every", "1w", "--active", "--trace"]
    return model, "log.csv", [*options, "--order", "given", "--run", algorithms, "--weight", "length"]


def keyed(folder):
    columns = [Column("id", "string"), Column("n", "int64", "sum")]
    events = [(k % 8 < 7, f"v{k % 3}", f"v{k % 5}", (f"e{k * k % 23}", k)) for k in range(90)]
    (folder / "log.csv").write_text(logs.as_text(events, columns))
    return Multigraph(columns, by_id=True).apply(events), "log.csv", ["--edge-id", "id", "--combine", "n=sum"]


def accounts(folder):
    """Three nights, of which the second erases a vertex and the third leaves it as a version."""
    model, rng, nights = Accounts(), random.Random(1), []
    for night, erased in enumerate([[], ["v1"], []]):
        rows = [(True, f"v{k + night}", tuple(logs.random_value(rng, c) for c in COLUMNS)) for k in range(1, 9)]
        rows += [(False, name, (None,) * len(COLUMNS)) for name in erased]
        lines = [["op", "id", *(column.name for column in COLUMNS)]]
        lines += [["di"[op], name, *map(logs.spell, (c.type for c in COLUMNS), row)] for op, name, row in rows]
        events = [(True, f"v{k % 6 + night}", f"v{k % 11 + 2 * night}", ()) for k in range(30)]
        events = [event for event in events if not night or "v1" not in event[1:3]]
        (folder / f"table{night}.csv").write_text("".join(",".join(line) + "\n" for line in lines))
        (folder / f"log{night}.csv").write_text(logs.as_text(events, []))
        model.take(rows)
        model.apply(events)
        nights.append(
            [
                f"log{night}.csv",
                "--append",
                "--vertices",
                f"table{night}.csv",
                *(f"--type={c.name}={c.type}" for c in COLUMNS),
            ]
        )
    return model, nights[-1][0], nights[-1][1:], nights[:-1]


def write_case(program, folder, model, log, options, earlier_nights=(), ranks=1):
    def run(*arguments, ranks=1, check=True):
        command = [*["mpirun", "-np", str(ranks)] * (ranks > 1), program, *arguments, "--backend", "cpu"]
        settings = {**MPI_SETTINGS, **os.environ, "EDGEPACK_SLICE_BYTES": "1024"}
        settings |= {"EDGEPACK_FILE_IDS": "3"} if earlier_nights else {}
        return subprocess.run(command, cwd=folder, env=settings, stdout=subprocess.PIPE, text=True, check=check).stdout

    for arguments in [*earlier_nights, [log, *options]]:
        run("ingest", *arguments, "-o", "graph", ranks=ranks)
    info = json.loads(run("info", "graph", "--json"))
    assert info["digest"] == model.digest()
    expected = {
        "log": log,
        "options": options,
        "digest": model.digest(),
        "ids": getattr(model, "ids", list(model.numbers)),
        "edges": [[*edge, *values] for edge, values in model.edges.items()],
        "info": {key: info[key] for key in ("columns", "inputs", "rejected", "expire", "late", "watermark", "results")},
        "tables": {name: run("export", "graph", "--raw", "--table", name) for name in ("vertices", "history", "trace")},
    }
    (folder / "expected.json").write_text(json.dumps(expected))
    if folder.name == "sums":  # the next day's run fails, and leaves a checkpoint
        (folder / "next.csv").write_text("src,dst,amount,kind\n" + "1,2,3,card\n" * 200 + "oops\n")
        run("ingest", "next.csv", "--from", "graph", "-o", "graph", "--checkpoint-every", "0s", check=False)


def write_archive(program, path):
    cases = {codec: (every_type, codec) for codec in ("portable", "smallest", "bp", "vbyte")}
    cases |= {case.__name__: (case,) for case in (live, table, collection, sums, parallel, keyed, accounts)}
    with tempfile.TemporaryDirectory() as top, tarfile.open(path, "x:xz") as archive:
        for position, (name, (case, *arguments)) in enumerate(cases.items()):
            folder = Path(top, name)
            folder.mkdir()
            write_case(program, folder, *case(folder, *arguments), ranks=2 - position % 2 * (name != "vbyte"))
            archive.add(folder, name)


if __name__ == "__main__":
    write_archive(os.path.abspath(sys.argv[1]), sys.argv[2])
