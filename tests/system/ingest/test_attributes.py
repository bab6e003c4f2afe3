"""Vertex tables against a model: attributes, and erasing."""

import random
from decimal import Decimal

import edgepack
import logs
import pandas as pd
import pytest
from conftest import contents
from model import Column, Model, exactly, xxh64

RANKS = pytest.mark.parametrize("ranks", [1, 3])
COLUMNS = [
    Column("age", "int16"),
    Column("score", "float64"),
    Column("name", "string"),
    Column("balance", "decimal(2)"),
    Column("opened", "date"),
    Column("closed", "bool"),
]
TYPES = [f"--type={column.name}={column.type}" for column in COLUMNS]


class Accounts(Model):
    def __init__(self):
        super().__init__([])
        self.ids, self.rows = [], {}

    def take(self, rows):
        for inserts, name, values in rows:
            if inserts:
                self.ids += [name] * (name not in self.ids)
                self.rows[name] = values
            elif name in self.ids:
                self.ids[self.ids.index(name)] = None
                self.rows.pop(name, None)
                self.edges = {ends: values for ends, values in self.edges.items() if name not in ends}

    def apply(self, events):
        self.ids += dict.fromkeys(name for event in events if event[0] for name in event[1:3] if name not in self.ids)
        super().apply(events)

    def check(self, graph):
        assert graph.ids == self.ids and graph.edges == self.edges
        assert graph.attribute_types == {column.name: column.type for column in COLUMNS}
        table = Model(COLUMNS)
        table.edges = {k: self.rows.get(name, (None,) * len(COLUMNS)) for k, name in enumerate(self.ids)}
        assert exactly(dict(enumerate(zip(*graph.attributes.values())))) == exactly(table.edges)
        for position, column in enumerate(COLUMNS):
            found, expected = graph.attribute_statistics[column.name], table.statistics(position)
            exact = [key for key in expected if key != "sum" or column.type != "float64"]
            assert exactly({key: found[key] for key in exact}) == exactly({key: expected[key] for key in exact})
        assert graph.digest == self.digest()

    def digest(self):
        self.numbers = {name: number for number, name in enumerate(self.ids) if name is not None}
        total = int(super().digest(), 16)
        for name, values in self.rows.items():
            for column, value in zip(COLUMNS, values):
                seed = xxh64(xxh64(column.name, xxh64(column.type, 0)), 4)
                total += 0 if value is None else xxh64(value, xxh64(self.numbers[name], seed))
        return f"{total % 2**64:016x}"


def random_rows(rng, names, count, deletes):
    return [
        (rng.random() >= deletes, rng.choice(names), tuple(logs.random_value(rng, column) for column in COLUMNS))
        for _ in range(count)
    ]


def as_table(rows):
    lines = [["op", "id", *(column.name for column in COLUMNS)]]
    for inserts, name, values in rows:
        spelled = logs.spell("string", name) if isinstance(name, str) else str(name)
        lines.append(["upsert" if inserts else "delete", spelled, *map(logs.spell, (c.type for c in COLUMNS), values)])
    return "".join(",".join(line) + "\n" for line in lines)


@pytest.mark.parametrize("strings", [False, True])
@pytest.mark.parametrize("rank_counts", [(1, 1, 1), (3, 2, 3)])
def test_nights_of_tables_and_logs(ep, strings, rank_counts):
    rng, model, earlier = random.Random(6), Accounts(), [*TYPES, "--dictionary", "opened"]
    events = logs.random_events(2, 450, [], vertices=50, strings=strings)
    names = list(dict.fromkeys(name for event in events for name in event[1:3]))
    for night, ranks in enumerate(rank_counts):
        rows, log = random_rows(rng, names, 60, 0.1 + night / 10), events[night * 150 :][:150]
        model.take(rows)
        model.apply(log)
        inputs = [ep.write(logs.as_text(log, []), f"{night}.csv"), "--vertices", ep.write(as_table(rows), "table.csv")]
        graph = ep.ingest(*inputs, *earlier, ranks=ranks, slice_bytes=1024 if night else 2**20)
        model.check(graph)
        earlier = ["--from", graph.folder]
    assert None in graph.ids and ep.run("verify", graph.folder, ranks=2).stdout
    assert ep.info(graph.folder)["erased"] == graph.ids.count(None)
    assert ep.ingest(*earlier, "--single-file", "--codec", "smallest").digest == graph.digest


def test_a_table_gives_the_same_however_it_is_divided(ep):
    rows = random_rows(random.Random(1), [f"v{k}" for k in range(9)], 80, 0.3)
    model = Accounts()
    model.take(rows)
    model.check(ep.agree(ep.write("src,dst\n", "quiet.csv"), "--vertices", ep.write(as_table(rows)), *TYPES))


@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
def test_an_exported_table_reads_back(ep, name):
    rows = random_rows(random.Random(3), logs.AWKWARD_IDS, 40, 0)
    graph = ep.ingest("--vertices", ep.write(as_table(rows)), *TYPES)
    is_text = name.endswith("csv")
    ep.run("export", graph.folder, "--table", "vertices", "-o", name, *["--raw"] * is_text, ranks=3)
    assert ep.ingest("--vertices", name, *TYPES * is_text, ranks=2).digest == graph.digest


@RANKS
def test_later_tables_add_and_widen_and_leave_what_they_lack(ep, ranks):
    ep.write("src,dst\n1,2\n2,3\n")
    first = ep.ingest("log.csv", "--vertices", ep.write("id,age,city\n2,30,Oslo\n1,40,Rome\n", "a.csv"))
    ep.write('{"key": 1, "age": 40.5, "vip": true}\n{"key": 2, "age": null}\n{"key": 1, "vip": false}\n', "b.jsonl")
    options = ["--vertex-id", "key", "--type", "age=float64", "--from", first.folder]
    second = ep.ingest("--vertices", "b.jsonl", *options, ranks=ranks)
    assert second.ids == [2, 1, 3] and second.edges == first.edges
    assert second.attributes == {"age": [None, 40.5, None], "city": ["Oslo", "Rome", None], "vip": [None, 0, None]}
    third = ep.ingest(ep.write("src,dst\nx,1\n", "next.csv"), "--ids=string", "--from", second.folder, ranks=ranks)
    assert third.ids == ["2", "1", "3", "x"] and third.attributes["city"] == ["Oslo", "Rome", None, None]


@RANKS
def test_a_snapshot_gives_its_numbers_and_attributes(ep, ranks):
    table = ep.write("op,id,age\ni,c,3\ni,gone,9\ni,a,1\nd,gone,\n", "table.csv")
    whole = ep.ingest_text("src,dst\na,b\n", "--vertices", table, ranks=2)
    part = ep.ingest_text("src,dst\nz,b\n", "--vertices", whole.folder, ranks=ranks)
    assert part.ids == ["c", None, "a", "b", "z"] and part.attributes == {"age": [3, None, 1, None, None]}
    assert part.edges == {("z", "b"): ()}
    assert ep.ingest("log.csv", "--vertices", whole.folder, "--vertex-keep", "").attributes == {}


@pytest.mark.parametrize(
    "table, status, cause",
    [
        ("id,age\n1,30\n2\n", 1, "line 3"),
        ("id,age\n1,30\n,40\n", 1, "line 3"),
        ("op,id,age\ni,1,30\nerase?,2,40\n", 1, "erase?"),
        ("key,age\n1,30\n", 2, "--vertex-id"),
    ],
)
def test_a_bad_table_changes_nothing(ep, table, status, cause):
    ep.ingest_text("src,dst\n1,2\n", out="graph")
    inputs = [ep.write("src,dst\n2,3\n", "next.csv"), "--vertices", ep.write(table, "table.csv")]
    assert cause in ep.stop(*inputs, "--from", "graph", out="graph", status=status)


def test_tables_show_attributes_before_results_and_no_erased_vertex(ep):
    table = "op,id,wcc,price\ni,7,x,1.50\ni,8,y,\ni,9,z,2.25\nd,8,,\n"
    options = ["--vertices", ep.write(table, "table.csv"), "--type", "price=decimal(2)", "--run", "wcc"]
    folder = ep.ingest_text("src,dst\n7,9\n9,5\n", *options, "--every", 1, "--trace", ranks=2).folder
    text = ep.run("export", folder, "--table", "vertices").stdout.decode()
    assert text == "id,wcc_attribute,price,wcc\n7,x,1.50,0\n9,z,2.25,0\n5,,,0\n"
    with edgepack.open(folder) as graph:
        frame = graph.vertex_table()
        assert graph.ids().tolist() == [7, None, 9, 5] and set(graph.trace().id) == {7, 9, 5}
        assert graph.to_pandas().dst.dtype == frame.id.dtype == "int64"
        assert list(frame.columns) == text.split()[0].split(",") and frame.index.tolist() == [0, 2, 3]
        assert frame.price.dropna().tolist() == [Decimal("1.50"), Decimal("2.25")] and pd.isna(frame.wcc_attribute[3])
    described = ep.info(folder)["attributes"]
    assert [(column["name"], column["statistics"]["count"]) for column in described] == [("wcc", 2), ("price", 2)]
    assert b"attribute price: decimal(2)" in ep.run("info", folder).stdout


@RANKS
def test_algorithms_leave_erased_vertices_out(ep, ranks):
    log = "src,dst\n" + "".join(f"{k},{k * k % 11}\n" for k in range(20) if k != 15)
    run = ["--run", "degree,wcc,pagerank", "--iterations", 5]
    plain = ep.ingest_text(log, *run).folder
    larger = ep.ingest_text(log + "77,77\n77,3\n4,77\n").folder
    erased = ep.ingest("--vertices", ep.write("op,id\nd,77\n"), "--from", larger, *run, ranks=ranks).folder
    assert len({ep.run("export", folder, "--table", "vertices").stdout for folder in (plain, erased)}) == 1


def test_a_nightly_table_is_applied_when_it_has_changed(ep):
    night = ["logs", "--append", "--vertices", "table.csv"]
    ep.write("op,id,age\ni,a,1\nd,b,\n", "table.csv")
    ep.write("src,dst\na,b\n", "logs/1.csv")
    ep.ingest(*night, out="graph")
    assert b"nothing new" in ep.run("ingest", *night, "-o", "graph").stdout
    ep.write("src,dst\nb,c\n", "logs/2.csv")
    assert set(ep.ingest(*night, out="graph").edges) == {("a", "b"), ("b", "c")}
    ep.write("op,id,age\ni,a,2\nd,c,\n", "table.csv")
    graph = ep.ingest(*night, out="graph")
    assert graph.edges == {("a", "b"): ()} and graph.attributes == {"age": [2, None, None]}


@RANKS
def test_no_row_of_a_nightly_table_is_applied_twice(ep, ranks):
    def night(*options):
        return ep.ingest("logs", "--append", *options, out="graph", ranks=ranks)

    ep.write("src,dst\nada,bo\n12,123\n", "logs/1.csv")
    night()
    night("--vertices", ep.write("op,id\ndelete,ada\n", "closed.csv"))
    ep.write("src,dst\nada,cy\n", "logs/2.csv")
    night()
    ep.write("op,id\ndelete,ada\ndelete,bo\ndelete,12", "closed.csv")
    graph = night("--vertices", "closed.csv")
    assert graph.ids == [None, None, "12", "123", "ada", "cy"] and "waits for a later run" in graph.log
    ep.write("op,id\ndelete,ada\ndelete,bo\ndelete,123\n", "closed.csv")
    assert night("--vertices", "closed.csv").ids == [None, None, "12", None, "ada", "cy"]
    half = ["--vertices", ep.write("op,id\ndelete,12", "other.csv")]
    assert "middle of a line" in ep.error("ingest", "logs", "--append", *half, "-o", "graph", status=2)


def test_a_nightly_table_may_go_back_to_what_it_was(ep):
    ep.write("src,dst\na,b\n")
    for age in (1, 2, 1):
        graph = ep.ingest("log.csv", "--append", "--vertices", ep.write(f"id,age\na,{age}\n", "t.csv"), out="graph")
        assert graph.attributes == {"age": [age, None]}


@pytest.mark.parametrize(
    "table, attributes",
    [
        ("Closed accounts\n\nid,age\n7,1\n8,2\n", {"age": [1, 2]}),
        ("Accounts;\r\n;\r\nID;age\r\n7;1\r\n8;2\r\n", {"age": [1, 2]}),
        ("sep=;\nid;age;x\n7;1;\n8;2;a\n", {"age": [1, 2], "x": [None, "a"]}),
        ('"id"\n7\n8\n', {}),
        ('"id"\n"7"\n"8"\n', {}),
    ],
)
def test_tables_as_people_save_them(ep, table, attributes):
    graph = ep.ingest("--vertices", ep.write(table))
    assert (graph.ids, graph.attributes) == ([7, 8], attributes)


@pytest.mark.parametrize("table", ["delete,ada\n", "account,country\nq,NZ\nr\n", "Accounts\nkey,country\nq,NZ\n"])
def test_a_table_without_an_id_column_is_no_list(ep, table):
    assert "--vertex-id" in ep.error("ingest", "--vertices", ep.write(table), "-o", "graph", status=2)


def test_a_dry_run_tells_of_attributes_and_erasing(ep):
    options = ["--from", ep.ingest_text("src,dst,n\n1,2,3\n").folder, "--dry-run"]
    said = ep.run("ingest", "--vertices", ep.write("op,id,age\nd,1,\ni,2,30\n"), *options).stdout.decode()
    assert "column   n: int64, last\nvertex   age: int64\nerase    up to 1 vertices" in said


def test_a_checkpoint_holds_attributes_and_erased_vertices(ep):
    rows = random_rows(random.Random(2), range(40), 200, 0.3)
    events = [(True, k % 50, k % 17, ()) for k in range(600)]
    arguments = [ep.write(logs.as_text(events, []) + "i,1\n"), "--vertices", ep.write(as_table(rows), "t.csv"), *TYPES]
    ep.error("ingest", *arguments, "--checkpoint-every", "0s", "-o", "graph", slice_bytes=1024, ranks=2)
    graph = ep.ingest(*arguments, "--resume", "--on-error", "skip", out="graph", ranks=3, slice_bytes=1500)
    model = Accounts()
    model.take(rows)
    model.apply(events)
    model.check(graph)
    assert "resuming" in graph.log


def test_indices_take_attributes_but_cannot_be_erased(ep):
    graph = ep.ingest_text("0 1\n", "--ids", "index", "--vertices", ep.write("id,age\n3,30\n", "table.csv"), ranks=2)
    assert graph.attributes == {"age": [None, None, None, 30]}
    before = contents(graph.folder)
    erasing = ["--vertices", ep.write("op,id\nd,1\n"), "--from", graph.folder, "-o", graph.folder]
    assert "--ids int" in ep.error("ingest", *erasing, status=2) and contents(graph.folder) == before
