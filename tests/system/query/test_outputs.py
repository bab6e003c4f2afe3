"""What a command writes replaces no input, shows nothing that was hidden, and counts each edge rightly."""

import contextlib
import csv
import os
import signal
import stat
import time
from decimal import Decimal

import edgepack
import h5py
import numpy as np
import pytest
import scipy.io
from conftest import contents
from test_formats import write_lists
from test_released import unpack

RANKS = pytest.mark.parametrize("ranks", [1, 3])


@RANKS
def test_no_output_replaces_an_input(ep, ranks):
    (ep.folder / "logs").mkdir()
    ep.write("src,dst\n0,1\n", "logs/monday.csv")
    ep.run("ingest", "logs/monday.csv", "--vertices", ep.write("0\n", "list"), "-o", "g", "--on-error", "skip", ranks=2)
    write_lists(ep.folder / "c.docs", [[2], [1]])
    write_lists(ep.folder / "c.freqs", [[7]])
    with h5py.File(ep.folder / "t.h5", "w") as f:
        f["log/src"], f["log/dst"] = [1], [2]
    ep.run("ingest", "c", "-o", "c-graph")
    ep.write("1\n", "ids")
    ep.write("src,dst\n1,2\n")
    (ep.folder / "link").symlink_to("logs/monday.csv")
    (ep.folder / "index").symlink_to("g/graph.h5")
    before = contents(ep.folder)
    for command in [
        "export g -o logs/monday.csv",
        "export ../g -o monday.csv",
        "export g -o link --format mtx",
        "export g -o list",
        "export g -o index",
        "export g -o g/rejected.csv",
        "export g --only-src ids -o ids",
        "export c-graph --format ds2i -o c",
        "ingest log.csv --from g -o g --report logs/monday.csv",
        "ingest log.csv -o g --force --report logs/monday.csv",
        "ingest t.h5:/log -o new --report t.h5",
        "ingest c.docs -o new --report c.freqs",
        "ingest g/rejected.csv --src 1 --dst 2 -o g --force",
        "analyze g --run wcc --report link",
    ][:: 1 if ranks == 1 else 3]:
        top = ep.folder
        ep.folder = top / "logs" if ".." in command else top
        message = ep.error(*command.split(), status=2, ranks=ranks)
        ep.folder = top
        assert "would overwrite" in message or "a snapshot's own file" in message
        assert contents(top) == before
    ep.write("an old export\n", "monday.csv")
    assert not ep.run("export", "g", "-o", "monday.csv", ranks=ranks).stdout


def test_the_list_of_bad_rows_replaces_no_other_file(ep):
    ep.ingest_text("src,dst\n1,2\n", out="g")
    ep.write("my own notes\n", "g/rejected.csv")
    assert "move it away" in ep.stop("log.csv", "--force", "--on-error", "skip", out="g")


def test_no_output_replaces_an_input_of_format_1(ep):
    unpack(ep, "table")
    assert "would overwrite" in ep.error("export", "graph", "--format", "binsparse", "-o", "log.h5", status=2)


def access(path):
    return stat.S_IMODE(path.stat().st_mode), path.stat().st_gid


@RANKS
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o440])
def test_what_replaces_a_file_keeps_its_mode_and_group(ep, ranks, mode):
    group = 12345 if os.geteuid() == 0 else [os.getgid(), *os.getgroups()][-1]
    folder = ep.ingest_text("src,dst\n1,2\nbad\n", "--on-error", "skip", ranks=2).folder
    outputs = [ep.folder / ep.write("old", name) for name in ("edges.csv", "matrix.h5", "report.json")]
    for path in [*folder.iterdir(), *outputs]:
        os.chown(path, -1, group)
        path.chmod(mode)
    ep.run("analyze", folder, "--run", "wcc", "--report", "report.json", ranks=ranks)
    ep.run("export", folder, "-o", "edges.csv", ranks=ranks)
    ep.run("export", folder, "--format", "binsparse", "-o", "matrix.h5", ranks=ranks)
    more = ["ingest", ep.write("src,dst\n" + "3,4\n" * 200 + "bad\n" * 2), "--from", folder, "-o", folder]
    ep.error(*more, "--max-errors", 1, "--checkpoint-every", "0s", ranks=ranks, slice_bytes=128)
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert folder / "checkpoint/graph.h5" in files
    assert {access(path) for path in files + outputs} == {(mode, group)}


def test_a_copy_of_a_private_snapshot_is_private(ep):
    (ep.ingest_text("src,dst\n1,2\nbad\n", "--on-error", "skip", out="g").folder / "graph.h5").chmod(0o600)
    ep.run("analyze", "g", "--run", "wcc", "-o", "copy", ranks=3)
    assert [access(path)[0] for path in (ep.folder / "copy").iterdir()] == [0o600] * 2


def test_an_access_list_is_kept(ep):
    entries = [(1, 6, 2**32 - 1), (2, 4, 4321), (4, 0, 2**32 - 1), (16, 4, 2**32 - 1), (32, 0, 2**32 - 1)]
    listed = b"\2\0\0\0" + np.array(entries, "<u2,<u2,<u4").tobytes()
    folder = ep.ingest_text("1,2\n").folder
    try:
        os.setxattr(folder / "graph.h5", "system.posix_acl_access", listed)
    except OSError:
        pytest.skip("the file system has no access lists")
    ep.run("analyze", folder, "--run", "wcc")
    assert os.getxattr(folder / "graph.h5", "system.posix_acl_access") == listed


@pytest.mark.parametrize("options", [["--keep", "n"], ["--columns", "src,dst,-,n"]])
def test_rejected_rows_hold_nothing_that_was_dropped(ep, options):
    rows = [
        "1,2,secret,3",
        '1,2,"a, secret",x',
        ",2,secret,3",
        "1,2,secret",
        "1,2,s,secret,3",
        '1,2,"a"secret,3',
        "# secret",
    ]
    graph = ep.agree(ep.write("src,dst,ssn,n\n" + "\n".join(rows)), "--type", "n=int8", "--on-error", "skip", *options)
    listing = (graph.folder / "rejected.csv").read_text()
    assert "secret" not in listing + ep.stop("log.csv", "--type", "n=int8", *options, status=1)
    assert [row["row"] for row in csv.DictReader(listing.splitlines())] == ["1,2,*,x", ",2,*,3", "", "", "", ""]


@RANKS
def test_a_formula_is_not_exported_unasked(ep, ranks):
    harmless = ["-5 or so", "+44 20 7946", "@ann", "a=b(c)"]
    graph = ep.ingest_text("src,dst,memo\n" + "".join(f"0,{k},{memo}\n" for k, memo in enumerate(harmless)))
    assert [row.split(",")[2] for row in ep.run("export", graph.folder).stdout.decode().splitlines()[1:]] == harmless
    for formula in ["=HYPERLINK(x)", "=1", "+cmd|x", "-A!B1", "@SUM(A1)"][:: 1 if ranks == 1 else 5]:
        folder = ep.ingest_text(f"src,dst,memo\n{formula},b,{formula}\n").folder
        for command in (["export"], ["export", "--table", "vertices"], ["aggregate", "--by", "memo"]):
            result = ep.run(*command, folder, status=2, ranks=ranks)
            assert f"would run '{formula}'" in result.stderr and not result.stdout
            assert f"\n{formula}".encode() in ep.run(*command, folder, "--raw").stdout
            assert f'\n"\'{formula}"'.encode() in ep.run(*command, folder, "--spreadsheet").stdout
    assert "--raw" in ep.error("export", folder, "-o", "out.csv", status=2) and not list(ep.folder.glob("out*"))
    assert "header" in ep.error("export", ep.ingest_text("src,dst,=x\n1,2,3\n").folder, status=2)


@RANKS
def test_an_undirected_edge_is_once_in_tables_and_twice_in_adjacency_lists(ep, ranks):
    text = "src,dst,n,x,kind\n0,1,-10,0.5,a\n2,1,5,,b\n2,2,-3,1.5,b\n0,0,,nan,\n"
    folder = ep.ingest_text(text, "--undirected", "--ids", "index", ranks=ranks).folder
    info = ep.info(folder)
    assert (info["edges"], info["stored_edges"]) == (4, 6) and b"sum -8\n" in ep.run("info", folder).stdout
    assert info["statistics"]["n"] == {"count": 3, "nulls": 1, "nans": 0, "min": -10, "max": 5, "sum": -8}
    assert info["statistics"]["x"] == {"count": 3, "nulls": 1, "nans": 1, "min": 0.5, "max": 1.5, "sum": 2}
    assert info["dictionaries"]["kind"]["commonest"] == [["b", 2], ["a", 1]]
    g = edgepack.open(folder)
    assert (g.to_pandas().n.sum(), g.to_pandas(both_directions=True).n.sum(), g.to_scipy().nnz) == (-8, -13, 6)
    assert sum(len(g.shard(k).to_pandas()) for k in range(g.shards)) == 4

    listed = ["export", folder, "--only-src", ep.write("1\n", "ids")]
    assert ep.run(*listed, ranks=ranks).stdout == b"src,dst,n,x,kind\n1,0,-10,0.5,a\n1,2,5,,b\n"
    ep.run(*listed, "--format", "mtx", "--value", "n", "-o", "row.mtx", ranks=ranks)
    assert scipy.io.mmread(ep.folder / "row.mtx").toarray().tolist() == [[0, 0, 0], [-10, 0, 5], [0, 0, 0]]
    ep.run("export", folder, "--format", "ds2i", "-o", "lists", ranks=ranks)
    assert np.fromfile(ep.folder / "lists.docs", "<u4").tolist() == [1, 3, 2, 0, 1, 2, 0, 2, 2, 1, 2]


def test_the_totals_of_format_1_count_each_edge_once_too(ep):
    once = [row for row in unpack(ep, "sums")["edges"] if row[0] <= row[1]]
    assert any(row[0] == row[1] for row in once)
    for folder in ("graph", ep.ingest("--from", "graph").folder):
        info = ep.info(folder)
        assert (info["edges"], info["statistics"]["amount"]["sum"]) == (len(once), sum(range(150)))
        assert dict(info["dictionaries"]["kind"]["commonest"])["card"] == sum(row[3] == "card" for row in once)


@RANKS
def test_a_listed_line_with_blanks_is_one_id_or_several_or_stops(ep, ranks):
    folder = ep.ingest_text("src,dst\nNew York,a\nYork,b\nOld Town,c\nOld,Town\n").folder

    def sources(text, status=0):
        result = ep.run("export", folder, "--only-src", ep.write(text, "ids"), ranks=ranks, status=status)
        return result.stderr if status else [row.split(",")[0] for row in result.stdout.decode().splitlines()[1:]]

    assert sources("New York\r\nNo Such Place\n") == ["New York"] and sources("York Old\n") == ["York", "Old"]
    assert "line 2: 'Old Town' could be one id or several" in sources("a\nOld Town\n", 2)
    assert "put quotes" in sources("North York\n", 2) and sources('"Old Town"\n"North" "York"') == ["York", "Old Town"]


@pytest.mark.parametrize(
    "number, form", [(signal.SIGTERM, "csv"), (signal.SIGINT, "binsparse"), (signal.SIGHUP, "ds2i")]
)
def test_an_interrupted_export_leaves_nothing(ep, number, form):
    ep.run("generate", "uniform", "--events", 1_000_000, "-o", "log.csv")
    ep.run("ingest", "log.csv", "-o", "g")
    (ep.folder / "out").mkdir()

    def is_writing(job):
        with contextlib.suppress(FileNotFoundError):  # a descriptor may close between the listing and the look
            links = [os.readlink(entry) for entry in os.scandir(f"/proc/{job.pid}/fd")]
            return any(link.startswith(str((ep.folder / "out").resolve())) for link in links)
        return False

    export = ["export", "g", "--format", form, "-o", "out/edges"]
    for _ in range(10):
        with ep.start(*export, before=lambda: signal.signal(number, signal.SIG_DFL)) as job:
            while job.poll() is None and not is_writing(job):
                time.sleep(0.001)
            job.send_signal(number)
            status = job.wait(60)
        if not (ep.folder / "out/edges").exists():
            break
        (ep.folder / "out/edges").unlink()  # the export was quicker than the signal
    else:
        pytest.fail("no signal came in time")
    assert status == -number and not list((ep.folder / "out").iterdir())


def test_the_python_reader_gives_values_and_shapes_as_they_were(ep):
    text = "src,dst,n,price\n1,2,100,1.25\n2,3,100,-0.50\n"
    folder = ep.ingest_text(text, "--type=n=int8", "--type=price=decimal(2)", ranks=3).folder
    with h5py.File(folder / "graph.h5") as f, edgepack.open(folder) as g:
        assert f["edges/indices"][:].tolist() == g.edge_index()[1].tolist()
        assert (g.to_scipy("n") @ g.to_scipy("n"))[0, 2] == 10_000
        assert [g.statistics["price"][key] for key in ("min", "max", "sum")] == list(
            map(Decimal, ["-0.5", "1.25", "0.75"])
        )
    with edgepack.open(folder), h5py.File(folder / "graph.h5") as f:
        assert f.attrs["edges"] == 2
    for shape, outgrown in [((2, 3), (3, 3)), ((4, 2), (4, 3))]:
        matrix = ep.ingest_text(
            "%%MatrixMarket matrix coordinate pattern general\n{} {} 1\n2 1\n".format(*shape)
        ).folder
        assert edgepack.open(matrix).to_scipy().shape == edgepack.open(matrix).rows(0, 1).to_scipy().shape == shape
        assert edgepack.open(ep.ingest_text("src,dst\n2,2\n", "--from", matrix).folder).to_scipy().shape == outgrown
