"""A snapshot as an input."""

import logs
import pytest
from conftest import contents
from model import Column, Model, exactly

RANKS = pytest.mark.parametrize("ranks", [1, 3])
COLUMNS = [
    Column("time", "timestamp", "max"),
    Column("price", "decimal(2)", "sum"),
    Column("word", "string", "min"),
    Column("x", "float32", "first"),
    Column("code", "int16"),
    Column("times", "int64", "count"),
]


def site(ep, name, text, *options, **settings):
    return ep.ingest(ep.write(text, f"{name}.csv"), *options, out=name, **settings)


@RANKS
@pytest.mark.parametrize("strings, undirected", [(False, False), (True, True)])
def test_two_halves_merged_give_the_whole(ep, ranks, strings, undirected):
    events = [(True, *event[1:]) for event in logs.random_events(3, 600, COLUMNS, vertices=40, strings=strings)]
    rules = logs.flags(COLUMNS) + ["--undirected"] * undirected
    site(ep, "a", logs.as_text(events[:300], COLUMNS), *rules, "--dictionary", "code")
    site(ep, "b", logs.as_text(events[300:], COLUMNS), *rules, "--codec", "smallest", ranks=2)
    model = Model(COLUMNS, undirected).apply(events)
    for arguments in (["b", "--from", "a"], ["a", "b"]):
        both = ep.ingest(*arguments, ranks=ranks, slice_bytes=2048)
        assert exactly(both.edges) == exactly(model.edges) and set(both.ids) == set(model.numbers)
        assert both.types == {column.name: column.type for column in COLUMNS} and both.directed != undirected


def test_merging_gives_the_same_however_it_is_divided(ep):
    site(ep, "a", "src,dst,n\n1,2,5\n2,3,1\n", "--combine", "sum", "--count", "k")
    rows = "".join(f"{k % 7},x{k % 5},0.5\n" for k in range(70))
    site(ep, "b", "src,dst,n\n1,2,0.25\n" + rows, "--combine", "sum", "--count", "k", ranks=2)
    both = ep.agree("a", "b", ep.write("src,dst,n\n1,2,1\n"))
    assert both.edges["1", "2"] == (6.25, 3) and both.edges["3", "x4"] == (1.0, 2) and len(both.edges) == 37


@RANKS
def test_parallel_edges_stay_apart_or_are_merged_as_asked(ep, ranks):
    site(ep, "a", "src,dst,n\n1,2,5\n1,2,6\n", "--parallel")
    site(ep, "b", "src,dst,n\n1,2,7\n", "--parallel")
    assert ep.ingest("b", "--from", "a", ranks=ranks).edges == {(1, 2, 0): (5,), (1, 2, 1): (6,), (1, 2, 2): (7,)}
    assert ep.ingest("a", "b", "--combine", "n=sum", "--count", "k", ranks=ranks).edges == {(1, 2): (18, 3)}


def test_nothing_adds_up_twice(ep):
    first = site(ep, "a", "src,dst,n\n1,2,5\n", "--combine", "sum")
    site(ep, "b", "src,dst,n\n1,2,7\n", "--combine", "sum")
    ep.ingest("b", "--from", "a", out="both")
    before = contents(ep.folder)
    for again in ("b", "b.csv", "a"):
        assert "--reapply" in ep.error("ingest", again, "--from", "both", "-o", "both")
    assert contents(ep.folder) == before
    assert ep.ingest("a", "--from", first.folder, "--reapply").edges == {(1, 2): (10,)}


@pytest.mark.parametrize(
    "log, options, cause",
    [
        ("src,dst,n\n1,2,3\n", ["--combine", "sum", "--count", "k", "--undirected"], "b is undirected"),
        ("src,dst,n,m\n1,2,3,4\n", ["--combine", "sum", "--count", "k"], "'m'"),
        ("src,dst,n\n1,2,3\n1,2,4\n", ["--combine", "max", "--count", "k"], "by the rule max"),
        ("src,dst,n\n1,2,3\n1,2,4\n", ["--combine", "sum"], "'k'"),
        ("src,dst,n\n1,2,7\n1,2,7\n", ["--count", "k"], "by the rule last"),
        ("src,dst,n\n1,2,3\n", ["--parallel"], "parallel edges"),
    ],
)
def test_snapshots_that_disagree(ep, log, options, cause):
    site(ep, "a", "src,dst,n\n1,2,5\n", "--combine", "sum", "--count", "k")
    site(ep, "b", log, *options)
    before = contents(ep.folder)
    assert cause in ep.error("ingest", "b", "--from", "a", "-o", "a", status=2, ranks=2 if "'m'" in cause else 1)
    assert contents(ep.folder) == before


def test_flags_that_a_snapshot_cannot_honour(ep):
    site(ep, "a", "src,dst,n\n1,2,5\n1,2,6\n", "--combine", "sum")
    for options, cause in [(["--combine", "big=max(n)"], "can't be told"), (["--src", "dst"], "--src is for a log")]:
        assert cause in ep.error("ingest", "a", *options, "-o", "b", status=2)


def test_a_private_snapshot_stays_private(ep):
    site(ep, "open", "src,dst\n1,2\n")
    (site(ep, "closed", "src,dst\n2,3\n").folder / "graph.h5").chmod(0o600)
    for options in (["closed", "--from", "open"], ["open.csv", "--vertices", "closed"]):
        folder = ep.ingest(*options, ranks=2).folder
        assert {path.stat().st_mode & 0o077 for path in [folder, *folder.iterdir()]} == {0}


def test_a_matrix_keeps_its_size(ep):
    ep.ingest(ep.write("%%MatrixMarket matrix coordinate real general\n2 5 1\n1 3 1.5\n", "m.mtx"), out="m")
    assert b"\n2 5 1\n" in ep.run("export", ep.ingest("m").folder, "--format", "mtx").stdout


def test_a_damaged_snapshot_is_not_merged(ep):
    site(ep, "b", "src,dst\n" + "".join(f"{k},{k + 1}\n" for k in range(99)), ranks=2)
    shard = max((ep.folder / "b").glob("shard*.h5"))
    shard.write_bytes(shard.read_bytes()[:999])
    assert shard.name in ep.error("ingest", "b", "-o", "merged") and not (ep.folder / "merged").exists()


@pytest.mark.parametrize("flag", [[], ["--vertices"]])
def test_twin_ids_from_a_snapshot(ep, flag):
    whole, real = (ep.ingest_text(f"src,dst\n{id},a\n").folder for id in ("7", "7.0"))
    assert "'7' and '7.0'" in ep.error("ingest", *flag, real, "--from", whole, "-o", "both", status=2)
