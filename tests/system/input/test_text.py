"""Text as people save it gives the clean file's graph, or a message that names the cause."""

import contextlib
import gzip
import os
import subprocess
import threading

import pytest
from conftest import IS_MPICH

CLEAN = "src,dst,amount,day,note\n1,2,1.5,2024-01-31,a b\n2,3,1200,2024-02-01,\n3,1,,2024-12-25,café\n"
EDGES = {(1, 2): (1.5, 19753, "a b"), (2, 3): (1200.0, 19754, None), (3, 1): (None, 20082, "café")}
NAMES = ["--columns", "src,dst,amount,day,note"]
QUOTED = (
    '"src","dst","amount","day","note"\n"1","2","1.5","2024-01-31","a b"\n'
    '"2","3","1200","2024-02-01",\n3,1,,"2024-12-25","café"'
)


def zstd(data):
    """A frame of one stored block."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def with_days(*days):
    return CLEAN.replace("2024-01-31", days[0]).replace("2024-02-01", days[1]).replace("2024-12-25", days[2])


SAME = {
    "crlf": (CLEAN.replace("\n", "\r\n"), []),
    "cr, no last line end": (CLEAN.replace("\n", "\r")[:-1], []),
    "bom": ("\ufeff" + CLEAN, []),
    "bom and quotes": ("\ufeff" + QUOTED, []),
    "tabs": (CLEAN.replace(",", "\t"), []),
    "pipes": (CLEAN.replace(",", "|"), []),
    "decimal commas": (CLEAN.replace(",", ";").replace("1.5", "1,5").replace("1200", "1.200,00"), []),
    "thousands": (CLEAN.replace("1200", '"1,200.00"'), ["--decimal-mark", "."]),
    "trailing delimiter": (CLEAN.replace("\n", ",\n"), []),
    "stray blanks": (CLEAN.replace(",", " ,  ").replace("\n", " \t\n "), []),
    "aligned": (
        'SOURCE  To amount day note\n 1\t2  1.5 2024-01-31 "a b" \n2 3 1200 2024-02-01 \\N\n3 1 NA 2024-12-25 café\n',
        [],
    ),
    "empty rows": ("\n,,,,\n" + CLEAN.replace("\n", "\n\n,,,,\n  \n"), []),
    "comments": ('# a "title\n% more\n' + CLEAN.replace("note\n", "note\n# units\n"), []),
    "title": ("Payments\n\n" + CLEAN, ["--skip-lines", 1]),
    "title unasked": ("Payments, 2024\n\n" + CLEAN, []),
    "padded title": ("Payments,,,,\n" + CLEAN, []),
    "no header": (CLEAN.partition("\n")[2], NAMES),
    "renamed": (CLEAN.replace("src,dst,amount", "a,b,c"), NAMES),
    "null word": (CLEAN.replace(",,", ",n.a.,"), ["--null", "n.a."]),
    "month names": (with_days("31 Jan 2024", '"February 1, 2024"', "25-DEC-2024"), []),
    "slashes": (with_days("2024/1/31", "2024/02/01", "2024.12.25"), []),
    "day first": (with_days("31/01/2024", "1/2/2024", "25/12/2024"), ["--time-format", "%d/%m/%Y"]),
    "utf-16": (CLEAN.encode("utf-16"), ["--encoding", "utf-16"]),
    "windows-1252": (CLEAN.encode("cp1252"), ["--encoding", "windows-1252"]),
    "gzip members": (gzip.compress(CLEAN.encode()[:30]) + gzip.compress(b"") + gzip.compress(CLEAN.encode()[30:]), []),
    "zstd frames": (zstd(CLEAN.encode()[:30]) + zstd(CLEAN.encode()[30:]), []),
}


@pytest.mark.parametrize("name", SAME)
def test_the_clean_result(ep, name):
    content, options = SAME[name]
    graph = ep.ingest_text(content, *options)
    assert graph.edges == EDGES
    assert graph.types == {"amount": "float64", "day": "date", "note": "string"}


UNCLEAR = {
    "title or row": ("Payments, 2024\n\nsrc,dst\n1,2\n", "--skip-lines 2"),
    "title, no header": ("Payments\n1,2\n3,4\n", "--skip-lines 1"),
    "header or edge": ("ann,bob\nbob,cy\n", "--header or --no-header"),
    "text over a number": ("ann,7\n5,8\n", "--header or --no-header"),
    "which columns": ("a,b,c\n1,2,3\n", "--src and --dst"),
    "two sources": ("source,from,to\n1,2,3\n", "--src"),
    "two delimiters": ("1;2,5\n3;4,5\n", "--delimiter"),
    "blanks or pipes": ("1 2 x|y\n3 4 z|w\n", "--delimiter"),
    "unnamed op": ("+ 1 2\n- 1 2\n", "--op 1"),
    "day or month": (with_days("01/02/2024", "02/02/2024", "03/02/2024"), "--time-format"),
    "thousands or decimals": ('src,dst,x\n1,2,"1,234"\n', "--decimal-mark"),
    "same name twice": ("src,dst,x,x\n1,2,3,4\n", "--columns"),
    "utf-16": (CLEAN.encode("utf-16"), "--encoding utf-16"),
}


@pytest.mark.parametrize("name", UNCLEAR)
def test_what_is_ambiguous_names_its_flag(ep, name):
    content, flag = UNCLEAR[name]
    assert flag in ep.refuse_text(content, status=2)


@pytest.mark.parametrize(
    "text, options, edges",
    [
        ("ann,bob\nbob,cy\n", ["--header"], {("bob", "cy"): ()}),
        ("ann,bob\nbob,cy\n", ["--no-header"], {("ann", "bob"): (), ("bob", "cy"): ()}),
        ("u,v\n1,2\n", [], {(1, 2): ()}),
        ("a,b,c\n1,2,3\n", ["--src", "c", "--dst", 1], {(3, 1): (2,)}),
        ("a,b,c\nx,y,z\n", ["--src", "a", "--dst", "b"], {("x", "y"): ("z",)}),
        ("+ 1 2\n+ 2 3\n- 1 2\n", ["--op", 1], {(2, 3): ()}),
        ("src,dst,time\n1,2,19700103\n", ["--time-format", "%Y%m%d"], {(1, 2): (2,)}),
        ("src,dst,Time,timestamp\n1,2,3,4\n", [], {(1, 2): (3, 4)}),
        ('src,dst\n"src",dst\n', [], {("src", "dst"): ()}),
        ("9 1 2\n", ["--time", 1], {(1, 2): (9,)}),
        ("1 2\t5\n3 4\t6\n", [], {(1, 2): (5,), (3, 4): (6,)}),
        ("1\t2\t3\n" * 200 + "4 5 6\n7\t8\t\n", [], {(1, 2): (3,), (4, 5): (6,), (7, 8): (None,)}),
        ('"src","dst","x","s"\n"1","2","",""\n"2","1","1.5","a"\n', [], {(1, 2): (None, ""), (2, 1): (1.5, "a")}),
        ("src,dst,\n1,2,3\n", [], {(1, 2): (3,)}),
        ("1;2;3,5\n", [], {(1, 2): (3.5,)}),
        ("1:2\n", ["--delimiter", ":"], {(1, 2): ()}),
        ("1,2,3,4,5\n", ["--columns", "a,b,-,c,-"], {(1, 2): (4,)}),
        ("to,x,y,from\n1,2,3,4\n", ["--keep", "y"], {(4, 1): (3,)}),
        ('src,dst,size\n1,2,5" disk\n2,3,3"\n', [], {(1, 2): ('5" disk',), (2, 3): ('3"',)}),
        ("a,b\n#c,%d\n", ["--no-header"], {("a", "b"): (), ("#c", "%d"): ()}),
        ("op,src,dst,time\nd,1,2,5\ni,1,2,5\ni,3,4,5\nd,3,4,5\ni,1,2,1\n", ["--order=given"], {(1, 2): (1,)}),
    ],
)
def test_columns_and_roles(ep, text, options, edges):
    assert ep.ingest_text(text, *options).edges == edges


def test_files_are_matched_by_column_name(ep):
    first, second = ep.write("From,To,x,y\n1,2,3,a\n", "1.csv"), ep.write("y;op;target;x;src\nb;i;3;4.5;2\n", "2.csv")
    graph = ep.ingest(first, second, ep.write("", "3.csv"), ep.write("3 4 5 c\n", "4.txt"), ranks=2)
    assert graph.edges == {(1, 2): (3.0, "a"), (2, 3): (4.5, "b"), (3, 4): (5.0, "c")}
    assert "src is 'From' (column 1), dst is 'To' (column 2)" in graph.log
    assert "lacks the graph's column 'y'" in ep.refuse_text("src,dst,x\n1,2,3\n", "--from", graph.folder, status=2)
    assert "column 'z'" in ep.refuse_text("src,dst,x,y,z\n1,2,3,4,5\n", "--from", graph.folder, status=2)


def test_any_column_name_is_kept(ep):
    names = ["a/b", "100%", ".hidden", "..", 'say "hi", twice', "größe", "%b"]
    header = ",".join('"' + name.replace('"', '""') + '"' for name in names)
    graph = ep.ingest_text(f"src,dst,{header}\n1,2,1,2,3,4,5,six,7\n2,1,1,2,3,4,5,six,7\n", ranks=2)
    assert list(graph.types) == names and graph.edges[1, 2] == (1, 2, 3, 4, 5, "six", 7)
    ep.run("verify", graph.folder)


@pytest.mark.parametrize("ranks", [1, 3])
def test_streams_longer_than_their_buffers(ep, ranks):
    text = ("src,dst,n,s\n" + "".join(f'{k % 50},{k % 7},{k},"{"x" * 400}\n"\n' for k in range(35_000))).encode()
    options = {"ranks": ranks, "slice_bytes": 3_000_000}
    plain = ep.ingest_text(text, "--combine", "n=sum", **options)
    assert sum(plain.column("n")) == sum(range(35_000))
    packed = gzip.compress(text, 1)
    if IS_MPICH:  # its mpiexec can't pass on so much
        os.mkfifo(ep.folder / "pipe")
        threading.Thread(target=(ep.folder / "pipe").write_bytes, args=[packed], daemon=True).start()
    name, stdin = ("pipe", b"") if IS_MPICH else ("-", packed)
    assert ep.ingest(name, "--combine", "n=sum", stdin=stdin, **options).digest == plain.digest
    again = ep.write(packed, "again.gz")
    assert "--reapply" in ep.error("ingest", again, "--from", plain.folder, "-o", "twice")


def test_a_failure_does_not_wait_for_a_stalled_pipe(ep):
    command = ep.command(["ingest", "-", "-o", "graph"])
    with subprocess.Popen(command, bufsize=0, cwd=ep.folder, stdin=subprocess.PIPE) as process:
        with contextlib.suppress(BrokenPipeError):  # it may fail before the last bytes are written
            process.stdin.write(b"src,dst\n1,2\n3\n" + (b"4,5" + b" " * 1000 + b"\n") * 39_000)
        assert process.wait(timeout=120) == 1


@pytest.mark.parametrize(
    "content, cause",
    [
        (gzip.compress(CLEAN.encode())[:-4], "cut off"),
        (gzip.compress(CLEAN.encode()) + gzip.compress(CLEAN.encode())[:20], "cut off"),
        (gzip.compress(CLEAN.encode())[:-8] + bytes(8), "damaged gzip"),
        (zstd(CLEAN.encode())[:-1], "cut off"),
        (b"PAR1\x15\x04\x15", "starts as a Parquet file, but has no footer"),
        (b"\xfd7zXZ\x00\x00", "xzcat"),
    ],
    ids=range(6),
)
def test_files_that_are_not_whole_text(ep, content, cause):
    assert cause in ep.refuse_text(content)


@pytest.mark.parametrize(
    "first, options, second, flag",
    [
        ("src,dst,kind,w\n1,2,i,5\n", ["--op", "kind", "--keep", "w"], "src,dst,Kind,w\n1,2,d,6\n", "--op"),
        ("1 2\n3 4\n", [], "guest admin\n5 6\n", "--header or --no-header"),
        ("parent,child\n1,2\n", [], "Child,Parent\n4,3\n", "--src and --dst"),
        ("100,1,2\n", ["--src", 2, "--dst", 3, "--keep", ""], "10,20\n", "--src and --dst"),
    ],
    ids=range(4),
)
def test_a_later_input_is_not_guessed_at(ep, first, options, second, flag):
    assert flag in ep.refuse_text(second, "--from", ep.ingest_text(first, *options).folder, status=2)


def test_spelling_carries_over(ep):
    folder = ep.ingest_text("src;dst;w\n1;2;1,5\n2;1;-\n", "--null", "-").folder
    ep.ingest_text("src;dst;w\n7;8;1.500\n8;7;-\n8;8;?\n", "--from", folder, "--null", "?", out=folder)
    graph = ep.ingest_text("src,dst,w\n9,9,1.500\n", "--from", folder)
    assert graph.column("w") == [1.5, None, 1500.0, None, None, 1.5]


@pytest.mark.parametrize("text", ["# From\tTo\n1\t2\n# From\tTo\n3\t4\n", "1 2\n\n  # foo\n"])
def test_a_late_comment_is_no_edge(ep, text):
    assert "line 3" in ep.refuse_text(text, "--no-header")


def test_a_late_value_after_a_trailing_delimiter_is_not_dropped(ep):
    assert "line 202, column 3" in ep.refuse_text("u,v,\n" + "1,2,\n" * 200 + "1,2,3\n")
