"""Folders and globs, their partitions, and inputs whose columns differ."""

import os

import h5py
import pytest
from tables import pa, pq, write_parquet


def write(ep, name, text):
    return ep.write(text, name)


def applied(graph):
    with h5py.File(graph.folder / "graph.h5") as f:
        return [name.decode() for name in f["state/inputs/name"][:]]


def test_files_come_in_natural_order(ep):
    names = ["1/b", "1/c/9", "1/c/10", "1.csv", "part-2", "part-09", "part-9", "part-10", f"part-{10**30}", "part-a"]
    for k, name in reversed(list(enumerate(names))):
        write(ep, f"logs/{name}", f"src,dst\n{k},{k}\n")
    for name in ["_SUCCESS", ".part-2.crc", "_temporary/part-1", "1/.hidden/part"]:
        write(ep, f"logs/{name}", "no log")
    graph = ep.ingest("logs", ranks=3)
    assert applied(graph) == [f"logs/{name}" for name in names] and graph.ids == list(range(10))
    assert graph.log.count("src is") == 1
    for pattern, matches in [
        ("logs/part-*9", ["part-09", "part-9"]),
        ("logs/[0-9]/*", ["1/b", "1/c/9", "1/c/10"]),
        ("logs/**/*0", ["1/c/10", "part-10", names[-2]]),
        ("./lo?s/**/**/b", ["1/b"]),
    ]:
        assert [name.split("logs/")[1] for name in applied(ep.ingest(pattern))] == matches


def test_a_name_that_exists_is_no_pattern(ep):
    write(ep, "a[1]/x*", "src,dst\n1,2\n")
    write(ep, "a1/xy", "src,dst\n3,4\n")
    assert ep.ingest("a[1]").ids == ep.ingest("a[1]/x*").ids == [1, 2]


def test_what_a_folder_must_not_hold(ep):
    write(ep, "logs/_SUCCESS", "")
    assert "logs holds no file" in ep.error("ingest", "logs", "-o", "graph", ranks=2)
    assert "logs/*.csv matches no file" in ep.error("ingest", "logs/*.csv", "-o", "graph")
    write(ep, "logs/a.csv", "src,dst\n1,2\n")
    for target in ["gone", "."]:
        (ep.folder / "logs/link").symlink_to(target)
        assert "cannot open logs/link" in ep.error("ingest", "logs", "-o", "graph")
        (ep.folder / "logs/link").unlink()
    os.mkfifo(ep.folder / "logs/pipe")
    assert "neither a file nor a folder" in ep.error("ingest", "logs", "-o", "graph")
    (ep.folder / "logs/pipe").unlink()
    first = ep.ingest("logs", out="logs/graph")
    assert ep.ingest("logs", "--force", out="logs/graph").digest == first.digest
    assert "logs/graph is the folder of a snapshot" in ep.error("ingest", "logs", "-o", "graph")
    assert "would overwrite" in ep.error("ingest", "logs/*.csv", "-o", "graph", "--report", "logs/a.csv", status=2)


FORMATS = {
    "csv": lambda ep, name, k: write(ep, name, f"src,dst\n{k},0\n"),
    "headerless": lambda ep, name, k: write(ep, name, f"{k} 0\n"),
    "json": lambda ep, name, k: write(ep, name, f'{{"src":{k},"dst":0}}\n'),
    "parquet": lambda ep, name, k: write_parquet(ep, {"src": [k], "dst": [0]}, name),
}


@pytest.mark.parametrize("form", FORMATS)
def test_partitions_are_columns(ep, form):
    folders = ["day=2024-01-31/hour=9/city=New%20York%2F1", "day=2024-01-31/hour=10/city=NA"]
    folders.append("day=2024-02-01/hour=__HIVE_DEFAULT_PARTITION__/city=100%")
    for k, folder in enumerate(folders, 1):
        FORMATS[form](ep, f"job=1/logs/{folder}/part", k)
    graph = ep.agree("job=1/logs")
    assert graph.types == {"day": "date", "hour": "int64", "city": "string"}
    assert list(graph.edges.values()) == [(19753, 9, "New York/1"), (19753, 10, "NA"), (19754, None, "100%")]
    night = ep.ingest("job=1/logs/day=2024-01-31/*/city=Ne*")
    night = ep.ingest(f"job=1/logs/{folders[1]}/", f"job=1/logs/{folders[2]}/part", "--from", night.folder)
    assert night.digest == graph.digest
    assert ep.ingest(f"job=1/logs/{folders[0]}/part").types == {}
    assert ep.ingest(f"job=1/logs/{folders[0]}/part", "--keep", "job").column("job") == [1]


def test_what_pyarrow_and_duckdb_partition(ep):
    table = pa.table({"src": [1, 2, 3], "dst": [4, 5, 6], "kind": ["a b", "c=d/e", "f"], "n": [7, None, 7]})
    pq.write_to_dataset(table, ep.folder / "arrow", partition_cols=["kind", "n"])
    expected = {(1, 4): ("a b", 7), (2, 5): ("c=d/e", None), (3, 6): ("f", 7)}
    assert ep.ingest("arrow").edges == expected
    connection = pytest.importorskip("duckdb").connect()
    connection.register("t", table)
    connection.execute(f"COPY t TO '{ep.folder}/duck' (FORMAT parquet, PARTITION_BY (kind, n))")
    assert ep.ingest("duck").edges == expected


def test_a_partition_is_part_of_what_an_input_is_known_by(ep):
    for day in (1, 2):
        write(ep, f"logs/day={day}/part", "src,dst,n\n1,2,5\n")
    graph = ep.ingest("logs", "--combine", "n=sum")
    assert graph.edges == {(1, 2): (10, 2)}
    assert "applied already" in ep.error("ingest", "logs/day=2", "--from", graph.folder, "-o", "again")
    write(ep, "logs/day=x/part", "src,dst,n\n1,2,5\n")
    message = ep.stop("logs", "--combine", "n=sum", "--type", "day=int8", status=1)
    assert "logs/day=x/part, line 2, column 4 (day): 'x'" in message


def test_a_partition_may_have_a_role(ep):
    write(ep, "logs/1/op=insert/src=ann/part", "dst,n\nbo,1\ncy,2\n")
    write(ep, "logs/2/op=delete/src=ann/part", '{"dst": "bo"}\n')
    assert ep.agree("logs", "--header").edges == {("ann", "cy"): (2,)}
    assert "pass --op change" in ep.stop("logs", "--header", "--rename", "op=change")


def test_a_folder_is_an_end_only_by_that_name(ep):
    write(ep, "logs/source=web/part", "1,2\n2,3\n")
    assert ep.ingest("logs").edges == {(1, 2): ("web",), (2, 3): ("web",)}
    write(ep, "other/src=web/part", "1,2\n2,3\n")
    assert "--src and --dst" in ep.error("ingest", "other", "-o", "graph", status=2)


def test_files_that_the_shell_has_named(ep):
    files = [write(ep, "op=insert/part", "src,dst\n1,2\n2,3\n"), write(ep, "op=remove/part", "src,dst\n1,2\n")]
    assert ep.ingest(*files).edges == {(2, 3): ()}
    part = write(ep, "year=1/month=2/part", "src,dst\n1,2\n")
    ep.ingest("year=1/month=2", "--keep", "month", "--count", "n", out="graph")
    assert "applied already" in ep.error("ingest", ep.folder / part, "--from", "graph", "-o", "graph")


DAYS = ["src,dst,a\n1,2,x\n3,4,y\n", "b,dst,src,a\n5,2,1,z\n", "src,dst,b\n1,2,0.5\n7,8,\n", "src,dst,c\n7,8,word\n"]


def test_union_columns(ep):
    days = [write(ep, f"day{k}", text) for k, text in enumerate(DAYS)]
    assert "day1 has a column 'b'" in ep.stop(*days, "--combine", "last")
    assert "--union-columns" in ep.stop(days[1], days[0], "--combine", "last")
    flags = ["--union-columns", "--combine", "a=max"]
    graph = ep.agree(*days, *flags, "--combine", "b=sum")
    assert graph.types == {"a": "string", "b": "float64", "c": "string"}
    assert graph.edges == {(1, 2): ("z", 5.5, None), (3, 4): ("y", None, None), (7, 8): (None, None, "word")}
    first = ep.ingest(days[0], *flags)
    assert ep.agree(*days[1:], "--from", first.folder, *flags, "--combine", "b=sum").digest == graph.digest
    assert ep.ingest(*days, "--union-columns", "--keep", "c", "--order", "given").column("c") == [None, None, "word"]
    assert "no attribute column 'd'" in ep.stop(*days, *flags, "--type", "d=int8")


def test_a_new_column_is_no_renamed_op(ep):
    days = [write(ep, "a", "op,src,dst\ni,1,2\n"), write(ep, "b", "change,src,dst\n-1,1,2\n")]
    assert "lacks the op column 'op'" in ep.stop(*days, "--union-columns")
    assert ep.ingest(*days, "--rename", "change=op").edges == {}


def test_rename(ep):
    days = [
        write(ep, "a", "payer,payee,sum\nann,bo,x\n"),
        write_parquet(ep, {"src": ["bo"], "dst": ["cy"], "n": ["y"]}),
    ]
    flags = ["--rename", "payer=src", "--rename", "payee=dst", "--rename", "sum=n"]
    graph = ep.agree(*days, *flags)
    assert graph.types == {"n": "string"} and graph.edges == {("ann", "bo"): ("x",), ("bo", "cy"): ("y",)}
    assert "two columns named 'dst'" in ep.stop(days[1], "--rename", "n=dst")
    assert "FROM=TO" in ep.stop(days[1], "--rename", "n")


def test_deletes_need_no_attributes(ep):
    inserts = write(ep, "inserts", "op,src,dst,time,n\ni,1,2,5,6\ni,3,4,6,7\n")
    deletes, mixed = write(ep, "deletes", "op,src,dst\nd,1,2\n"), write(ep, "mixed", "op,src,dst\nd,1,2\ni,5,6\n")
    assert ep.agree(inserts, deletes, "--expire", 9, "--time", "time").edges == {(3, 4): (6, 7)}
    assert ep.agree(deletes, inserts, "--combine", "n=sum").digest == ep.ingest(inserts).digest
    message = ep.stop(inserts, mixed, "--on-error", "skip")
    assert "mixed, line 3: this is an insert, and the input lacks the graph's column 'time'" in message


def test_a_folder_keeps_its_point_above_decimal_commas(ep):
    ep.write("src;dst;w\n1;2;0,5\n", "logs/rate=1.500/a.csv")
    assert ep.ingest("logs").edges == {(1, 2): (0.5, 1.5)}


def test_only_the_entries_of_a_skew_matrix_are_negated(ep):
    ep.write("%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 7\n", "logs/day=5/site=a/m.mtx")
    graph = ep.ingest("logs", "--combine", "least=min(value)")
    assert graph.edges == {(1, 0): (7, 5, "a", 7), (0, 1): (-7, 5, "a", -7)}
