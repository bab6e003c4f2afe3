"""Small files share a block, and give what they would give one by one."""

import gzip
import json

import h5py
import logs
import numpy as np
import pytest
from conftest import only_error
from model import Column, ExpiringModel, Model

COLUMNS = [
    Column("n", "int64", "sum"),
    Column("x", "float64", "sum"),
    Column("s", "string"),
    Column("k", "int64", "count"),
]
ALONE = {"slice_bytes": 64}  # no file is small beside such a slice


def write_parts(ep, events, columns, size):
    parts = [logs.as_text(events[k : k + size], columns).encode() for k in range(0, len(events), size)]
    return [ep.write(gzip.compress(text) if k % 3 == 1 else text, f"part{k}") for k, text in enumerate(parts)]


def write_days(ep, count=12, **changed):
    days = {
        f"day{d}": "src,dst,time,n\n" + "".join(f"{d},{k},{10 * d + k},{k + 1}\n" for k in range(5))
        for d in range(count)
    }
    return [ep.write(changed.get(name, text), name) for name, text in days.items()]


def report(ep):
    return json.loads((ep.folder / "report.json").read_text())


@pytest.mark.parametrize("ranks, strings, undirected", [(1, False, False), (3, True, False), (2, True, True)])
def test_they_give_the_models_graph_in_a_few_batches(ep, ranks, strings, undirected):
    events = logs.random_events(ranks, 3000, COLUMNS, vertices=90, strings=strings)
    files = write_parts(ep, events, COLUMNS, 50)
    graph = ep.ingest(
        *files, *logs.flags(COLUMNS), *["--undirected"] * undirected, "--report", "report.json", ranks=ranks
    )
    Model(COLUMNS, undirected).apply(events).check(graph)
    assert report(ep)["batches"] < 10
    assert [line.split(": ")[1] for line in graph.log.splitlines() if "src is" in line] == files


def test_a_hundred_cost_about_as_many_collectives_as_three(ep):
    counts = []
    for files in (3, 100):
        ep.ingest(*write_days(ep, files), "--report", "report.json", ranks=3)
        counts.append(report(ep)["collectives"])
    assert counts[1] < 1.3 * counts[0]


@pytest.mark.parametrize("jitter, most_batches", [(5, 6), (45, 40)])
def test_edges_expire_across_them(ep, jitter, most_batches):
    columns = [Column("time", "int64", "max"), Column("n", "int64", "sum")]
    events = logs.with_times(logs.random_events(4, 1200, columns, vertices=30), jitter=jitter)
    flags = [*logs.flags(columns), "--expire", 40, "--late", "drop", "--report", "report.json"]
    graph = ep.ingest(*write_parts(ep, events, columns, 30), *flags, ranks=3)
    model = ExpiringModel(columns, 40).apply(events)
    model.check(graph)
    assert report(ep)["late"] == model.late and bool(model.late) == (jitter > 40)
    assert report(ep)["batches"] <= most_batches


HEADER = "src,dst,time,n\n"
SURPRISES = {
    "a bad row": ({"day7": HEADER + "7,1,70,1\n7,2\n"}, [], "day7, line 3"),
    "a skipped row": ({"day7": HEADER + "7,1,70,1\n7,2\n"}, ["--on-error", "skip"], None),
    "a wider type": ({"day7": HEADER + "7,1,70,1.5\n"}, [], None),
    "wider ids": ({"day7": HEADER + "ann,1,70,1\n"}, [], None),
    "twin ids": ({"day0": HEADER + "ann,1,1,1\nbo,cy,1,1\n", "day7": HEADER + "3.0,1,70,1\n"}, [], "'3' and '3.0'"),
    "another order of columns": ({"day7": "n,time,dst,src\n1,70,2,7\n"}, [], None),
    "an empty file": ({"day7": "", "day8": HEADER}, [], None),
    "no last line end": ({"day7": HEADER + "7,1,70,1"}, [], None),
    "a copy": ({"day5": HEADER + "5,1,50,1\n", "day7": HEADER + "5,1,50,1\n"}, [], "applied already, as day5"),
    "an old day": ({"day7": HEADER + "7,1,5,1\n"}, [], "all events of day7 are older"),
    "an old event": ({"day7": HEADER + "7,1,70,1\n6,4,1,5\n"}, ["--combine", "last"], "day7, line 3"),
    "a repeat": ({"day7": HEADER + "7,1,70,1\n2,2,71,9\n", "day9": HEADER + "9\n"}, [], "day7, line 3"),
    "deletes": ({"day7": "op," + HEADER + "d,2,2,70,\n"}, ["--combine", "sum"], None),
    "deletes after an old event": (
        {"day7": "op," + HEADER + "d,2,2,70,\n", "day5": HEADER + "5,1,50,1\n4,4,1,5\n"},
        ["--combine", "sum"],
        None,
    ),
    "an overflow": ({"day7": HEADER + "2,2,70,127\n"}, ["--combine", "sum", "--type", "n=int8"], "int8"),
    "two overflows": (
        {"day7": HEADER + "2,2,40,127\n", "day4": HEADER + "4,1,70,1\n4,1,70,1\n"},
        ["--combine", "sum", "--combine", "time=sum", "--type", "n=int8", "--type", "time=int8", "--order", "given"],
        "'time' overflows",
    ),
    "a late event": ({"day7": HEADER + "7,1,70,1\n7,2,30,1\n"}, ["--expire", "30"], "day7, line 3"),
    "a leap": ({"day7": HEADER + "7,1,7000,1\n"}, ["--expire", "30"], "too far ahead"),
    "steps": ({}, ["--run", "wcc", "--every", "7"], None),
}


@pytest.mark.parametrize("surprise", SURPRISES)
def test_a_surprise_ends_as_it_would_alone(ep, surprise):
    changed, flags, stop = SURPRISES[surprise]
    files = write_days(ep, **changed)
    outcomes = []
    for out, options in [("alone", ALONE), ("together", {"ranks": 3})]:
        result = ep.run("ingest", *files, *flags, "-o", out, status=None, **options)
        if stop:
            assert stop in only_error(result) and not (ep.folder / out).exists()
            outcomes.append(only_error(result))
            continue
        assert result.returncode == 0, result.stderr
        info, rejected = ep.info(out), ep.folder / out / "rejected.csv"
        with h5py.File(ep.folder / out / "graph.h5") as f:
            known = [f["state/inputs"][name][:].tolist() for name in ("size", "fingerprint", "events", "rows")]
        outcomes.append([info["digest"], info["history_rows"], known, rejected.exists() and rejected.read_text()])
    assert outcomes[0] == outcomes[1]


def test_naming_a_conflict_keeps_the_last_checkpoint(ep):
    files = write_days(ep, day2="", day7=HEADER + "7,1,70,1\n1,2,71,9\n")
    lines = ep.run("ingest", *files, "-o", "graph", "--checkpoint-every", "0s", status=2).stderr.splitlines()
    restart = next(k for k, line in enumerate(lines) if "starting again" in line)
    assert "checkpoint after" in lines[restart - 1] and "day7, line 3" in lines[-1]
    assert not any("checkpoint" in line for line in lines[restart:])


def test_tables_share_a_block_with_text(ep):
    files = write_days(ep)
    digest = ep.ingest(*files).digest
    for day in (3, 4, 8):
        with h5py.File(ep.folder / files[day], "w") as f:
            f.update(src=[day] * 5, dst=np.arange(5), time=np.arange(5) + 10 * day, n=np.arange(5) + 1)
    assert ep.ingest(*files, "--report", "report.json", ranks=2).digest == digest
    assert report(ep)["batches"] == 2
