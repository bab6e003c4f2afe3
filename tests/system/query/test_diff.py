"""diff against the model, and its log applied to the earlier snapshot."""

import json
import random
from collections import Counter

import logs
import pytest
from conftest import contents
from model import Column, Model, exactly

RANKS = pytest.mark.parametrize("ranks", [1, 3])
COLUMNS = [Column("n", "int16"), Column("x", "float64"), Column("word", "string"), Column("price", "decimal(2)")]


def counts(ep, *arguments, **options):
    return json.loads(ep.run("diff", *arguments, "--json", **options).stdout)


def tally(added=0, removed=0, changed=0, unchanged=0):
    return {"added": added, "removed": removed, "changed": changed, "unchanged": unchanged}


@RANKS
@pytest.mark.parametrize("strings, undirected, log", [(False, False, "d.csv"), (True, True, "d.parquet")])
def test_the_log_turns_one_into_the_other(ep, ranks, strings, undirected, log):
    """The two have other numbers, shards, codecs and encodings."""
    events = logs.random_events(4, 700, COLUMNS, vertices=60, strings=strings)
    old, new = Model(COLUMNS, undirected).apply(events[:450]), Model(COLUMNS, undirected).apply(events)
    shuffled = [(True, *ends, values) for ends, values in new.edges.items()]
    random.Random(1).shuffle(shuffled)
    rules = logs.flags(COLUMNS) + ["--undirected"] * undirected
    a = ep.ingest_text(logs.as_text(events[:450], COLUMNS), *rules, ranks=2).folder
    b = ep.ingest_text(logs.as_text(shuffled, COLUMNS), *rules, "--codec", "smallest", "--dictionary", "n").folder

    before, after = ({e: repr(v) for e, v in m.edges.items() if not undirected or e[0] <= e[1]} for m in (old, new))
    shared = before.keys() & after.keys()
    changed = sum(before[edge] != after[edge] for edge in shared)
    expected = tally(len(after) - len(shared), len(before) - len(shared), changed, len(shared) - changed)
    assert all(expected.values())
    assert counts(ep, a, b, "-o", log, *["--raw"] * log.endswith("csv"), ranks=ranks, slice_bytes=2048) == expected
    assert exactly(ep.ingest(log, "--from", a).edges) == exactly(new.edges)


@RANKS
def test_the_log_as_text(ep, ranks):
    a = ep.ingest_text("src,dst,n,s\n1,2,5,a\n2,3,6,\n3,4,7,c\n4,5,0,\n").folder
    b = ep.ingest_text('src,dst,s,n\n9,1,z,1\n3,4,c,7\n2,3,"",6\n4,5,,\n').folder
    result = ep.run("diff", a, b, "-o", "-", ranks=ranks)
    assert result.stdout == b'op,src,dst,s,n\ndelete,1,2,,\ninsert,9,1,z,1\nupdate,4,5,,\nupdate,2,3,"",6\n'
    assert "1 added, 1 removed, 2 changed, 1 unchanged" in result.stderr
    assert ep.run("diff", a, a, ranks=ranks).stdout == b"0 added, 0 removed, 0 changed, 4 unchanged\n"


@RANKS
def test_ids_that_became_strings_and_a_column_that_got_values(ep, ranks):
    a = ep.ingest_text("src,dst,n\n1,2,\n2,3,\n").folder
    b = ep.ingest_text("src,dst,n\nx,1,a\n2,3,\n1,2,b\n").folder
    assert counts(ep, a, b, ranks=ranks) == tally(added=1, changed=1, unchanged=1)
    assert counts(ep, b, a, ranks=ranks) == tally(removed=1, changed=1, unchanged=1)


@RANKS
def test_parallel_edges(ep, ranks):
    rng = random.Random(2)
    old = [(rng.randrange(7), rng.randrange(7), rng.randrange(3)) for _ in range(120)]
    new = [edge for edge in old if rng.random() < 0.8] + [(rng.randrange(9), 1, rng.randrange(4)) for _ in range(30)]
    a, b = (
        ep.ingest_text("op,src,dst,n\n" + "".join("i,{},{},{}\n".format(*edge) for edge in edges), "--parallel")
        for edges in (old, new)
    )
    added, removed = (Counter(new) - Counter(old)).total(), (Counter(old) - Counter(new)).total()
    assert counts(ep, a.folder, b.folder, "-o", "d.csv", ranks=ranks) == tally(added, removed, 0, len(new) - added)
    assert ep.ingest("d.csv", "--from", a.folder).edges == b.edges


@RANKS
def test_edges_with_ids(ep, ranks):
    a = ep.ingest_text("op,src,dst,id,n\ni,1,2,a,1\ni,1,2,b,2\ni,1,2,c,3\ni,2,3,d,4\n", "--edge-id", "id")
    b = ep.ingest_text("op,src,dst,id,n\ni,7,3,d,4\ni,1,2,c,3\ni,1,2,b,9\ni,1,2,e,1\n", "--edge-id", "id")
    assert counts(ep, a.folder, b.folder, "-o", "d.csv", ranks=ranks) == tally(1, 1, 2, 1)
    found, expected = (
        {v: ends[:2] for ends, v in g.edges.items()} for g in (ep.ingest("d.csv", "--from", a.folder), b)
    )
    assert found == expected


@pytest.mark.parametrize(
    "log, options, cause",
    [
        ("src,dst,n\n1,2,3\n", ["--undirected"], "undirected"),
        ("src,dst,n,m\n1,2,3,4\n", [], "'m'"),
        ("src,dst\n1,2\n", [], "'n'"),
        ("src,dst,n\n1,2,2025-01-01\n", [], "date"),
        ("src,dst,n\n1,2,3\n", ["--parallel"], "parallel"),
    ],
)
def test_snapshots_that_disagree(ep, log, options, cause):
    a, b = ep.ingest_text("src,dst,n\n1,2,3\n").folder, ep.ingest_text(log, *options).folder
    before = contents(ep.folder)
    assert cause in ep.error("diff", a, b, "-o", "d.csv", status=2, ranks=2 if options else 1)
    assert contents(ep.folder) == before


def test_the_log_applies_to_a_graph_whose_ends_were_swapped(ep):
    a, b = (
        ep.ingest_text("src,dst,w\n" + rows, "--src", "dst", "--dst", "src") for rows in ("x,y,1\np,q,1\n", "x,y,2\n")
    )
    ep.run("diff", a.folder, b.folder, "-o", "changes.csv")
    assert ep.ingest("changes.csv", "--from", a.folder).edges == b.edges == {("y", "x"): (2,)}
