"""A bad row gives one message, with its place and a cure, or is skipped and listed."""

import csv

import pytest

GOOD = "op,src,dst,n,s\r\n" + 'i,1,2,3,"two\r\nlines"\r\n\r\n' * 20  # the next row is on line 62
TYPED = ["--type", "n=int8"]


@pytest.mark.parametrize(
    "row, expected",
    [
        (b"i,1,2", "line 62: 'i,1,2' has 3 field(s), not 5"),
        (b"i,1,2,3,a,b", "line 62: 'i,1,2,3,a,b' has 6 field(s), not 5"),
        (b"i,1,2,300,a", "line 62, column 4 (n): '300' is not a value of type int8; pass --type n=int64"),
        (b"i,1,2,1\x1b[2J,a", "line 62, column 4 (n): '1\\x1B[2J' is not a value"),
        (b"i,,2,3,a", "line 62, column 2 (src): the id is empty"),
        (b"i,1,\\N,3,a", "line 62, column 3 (dst): the id is \\N"),
        (b"put,1,2,3,a", "line 62, column 1 (op): 'put' is not an op"),
        (b"i,1,2,3,caf\xe9", "line 62, column 5 (s): 'caf\\xE9' is not UTF-8 text; name the file's encoding"),
        (b"i,1,2,3,a\0\0", "line 62, column 5 (s): 'a\\x00\\x00' is not UTF-8"),
        (b'i,1,2,3,"a"b', "line 62: text follows a closing quote"),
        (b'i,1,2,3,"open', "line 62: a quote in"),
        (b"op,src,dst,n,s", "line 62: 'op,src,dst,n,s' looks like the start of another file"),
        (b"# the end", "line 62: '# the end' looks like a comment"),
    ],
    ids=range(13),
)
def test_the_message_gives_place_and_cause(ep, row, expected):
    message = ep.refuse_text(GOOD.encode() + row + b"\r\ni,1\r\n", *TYPED, slice_bytes=192)
    assert message.startswith("log.csv, " + expected)


MANY = GOOD + "".join(f"i,{k},0,{k},s\n" if k % 10 else f'=bad,x{k},0,1,"a""\nb"\n' for k in range(1, 120))


@pytest.mark.parametrize("options, line", [([], 71), (["--max-errors", 4], 115)])
def test_the_message_is_the_same_at_any_rank_count(ep, options, line):
    splits = [(1, 4096), (2, 4096), (3, 64), (5, 320)]
    messages = {ep.refuse_text(MANY, *options, ranks=ranks, slice_bytes=size) for ranks, size in splits}
    assert len(messages) == 1 and messages.pop().startswith(f"log.csv, line {line}, column 1 (op): '=bad'")


@pytest.mark.parametrize("ranks, slice_bytes", [(1, 4096), (3, 128)])
def test_skipped_rows_are_listed_and_leave_no_trace(ep, ranks, slice_bytes):
    graph = ep.ingest_text(
        MANY + "i,0,0,0.5,s\n", "--on-error", "skip", "--max-errors", 11, ranks=ranks, slice_bytes=slice_bytes
    )
    assert graph.ids == [1, 2, 0, *(k for k in range(3, 120) if k % 10)]
    assert ep.info(graph.folder)["rejected"] == 11 and "skipped 11 bad row(s)" in graph.log
    with open(graph.folder / "rejected.csv", newline="") as listing:
        rows = list(csv.DictReader(listing))
    assert [int(row["line"]) for row in rows] == list(range(71, 190, 11))
    first = {
        "file": "log.csv",
        "line": "71",
        "column": "op",
        "cause": "'=bad' is not an op",
        "row": '\'=bad,x10,0,1,"a""\nb"',
    }
    assert rows[0] == first
    ep.ingest_text(GOOD, "--force", out=graph.folder)
    assert not (graph.folder / "rejected.csv").exists()


def test_the_list_goes_with_its_snapshot_until_an_input_is_read(ep):
    listed = (ep.ingest_text(MANY, "--on-error", "skip", out="graph").folder / "rejected.csv").read_bytes()
    ep.run("analyze", "graph", "--run", "wcc", "-o", "analyzed")
    ep.ingest("--from", "graph", out="resharded", ranks=2)
    ep.ingest("--from", "graph", "--on-error", "skip", out="graph")
    assert {(ep.folder / name / "rejected.csv").read_bytes() for name in ("analyzed", "resharded", "graph")} == {listed}

    ep.ingest_text(GOOD, out="clean")
    ep.write("my own notes\n", "clean/rejected.csv")
    assert not (ep.ingest("--from", "clean", "--force", out="graph").folder / "rejected.csv").exists()
    assert (ep.ingest("--from", "clean", out="clean").folder / "rejected.csv").read_text() == "my own notes\n"


def test_an_open_quote_is_never_skipped(ep):
    assert "not closed" in ep.refuse_text(GOOD + 'i,1,2,3,"open\ni,4,5,6,s\n', "--on-error", "skip")


def test_rows_up_to_the_limit_are_taken(ep):
    longest = "1,2," + "x" * (4 * 2**20 - 4)
    assert ep.ingest_text(f"src,dst,s\n3,4,y\n{longest}\n", ranks=2).edges[1, 2] == (longest[4:],)
    assert "line 3: the row '1,2,xx" in ep.refuse_text(f"src,dst,s\n3,4,y\n{longest}x\n", "--on-error", "skip")
    assert "longer than 4 MiB" in ep.refuse_text("x" * 9_000_000)


def test_columns_up_to_the_limit_are_taken(ep):
    assert ep.ingest_text(",".join(map(str, range(4096))), "--keep", "c4096").edges == {(0, 1): (4095,)}
    assert "limit of 4096" in ep.refuse_text(",".join(map(str, range(4097))))


def test_ids_that_are_no_index(ep):
    assert "'-1' is not an index from 0 to 4294967294" in ep.refuse_text("1,2\n-1,2\n", "--ids", "index")
    assert "--ids string" in ep.refuse_text("1,2\n01,2\n", "--ids", "int")
