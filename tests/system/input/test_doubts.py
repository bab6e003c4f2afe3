"""What could be read in two ways, or would lose something, stops the job and names the flag that settles it."""

import gzip

import h5py
import numpy as np
import pytest

FILLER = range(100, 250)  # more rows than are sampled


@pytest.mark.parametrize(
    "words, options",
    [(["insert", "delete"], []), (["I", "d"], ["--keep", ""]), (["ADD", "Remove"], ["--combine", "last"])],
)
def test_a_column_of_ops_is_not_taken_for_data(ep, words, options):
    log = ep.write("src,dst,action\na,b,{0}\nc,d,{0}\na,b,{1}\n".format(*words))
    message = ep.stop(log, *options)
    assert "column 3 (action)" in message and "--op action, or --op none" in message
    assert list(ep.agree(log, "--op", "action", *options).edges) == [("c", "d")]
    graph = ep.ingest(log, "--op", "none", *options or ["--combine", "last"])
    assert len(ep.ingest_text(f"src,dst,action\ne,f,{words[1]}\n", "--from", graph.folder).edges) == 3


def test_each_file_s_columns_are_judged_whole_and_first(ep):
    ops = "src,dst,action\n" + "".join(f"{k},0,update\n" for k in FILLER)
    assert ep.agree(ep.write(ops + "1,1,transfer\n")).types == {"action": "string"}
    base = ep.ingest("log.csv").folder
    assert "--op action" in ep.stop(ep.write(ops.replace("101,", "bad\n101,"), "ops.csv"), "log.csv")
    assert "--op action" not in ep.stop("ops.csv", "--from", base)
    for values in (["+", "-"], ["1", "-1"], ["D", ""], ["I", "X"]):
        assert len(ep.ingest_text("src,dst,c\n1,2,{}\n2,3,{}\n".format(*values)).edges) == 2
    assert len(ep.ingest_text("1 2 +\n2 3 -\n", "--op", "none").edges) == 2


@pytest.mark.parametrize(
    "usual, value, kind, rounded",
    [
        ("1", "12345678901234567890123", "float64", 1.2345678901234568e22),
        ("0.5", "9007199254740993", "float64", 2.0**53),
        ("1", "12e345", "float64", float("inf")),
        ("1", "1e-400", "float64", 0.0),
        ("1970-01-01", "1970-01-01T00:00:00.000001999", "timestamp", 1),
    ],
)
def test_an_inferred_type_loses_no_digit(ep, usual, value, kind, rounded):
    rows = [f"{k},0,{usual}\n" for k in FILLER]
    text = "src,dst,x\n" + "".join([*rows[:50], f"1,1,{value}\n", *rows[50:]])
    message = ep.stop(ep.write(text), "--on-error", "skip")
    assert f"line 52, column 3 (x): {kind} cannot hold all of '{value}'" in message
    assert ep.error("ingest", "-", "-o", "g", stdin=text.encode(), status=2) == message.replace("log.csv", "stdin")
    for cure, expected in [("--type x=string", value), (f"--type x={kind}", rounded)]:
        assert cure in message and ep.ingest("log.csv", *cure.split()).edges[1, 1] == (expected,)
    assert ep.agree(ep.write(text + "2,2,007\n")).edges[1, 1] == (value,)


def test_digits_that_are_held_need_no_flag_in_this_run_or_the_next(ep):
    values = ["100000000000000000000", "9007199254740992", "0.1234567890123456789012", "1e308", "inf", "0e999"]
    rows = "".join(f"{k},0,{value},2024-01-01 10:00:00.123456000\n" for k, value in enumerate(values))
    graph = ep.ingest_text("src,dst,x,at\n" + rows)
    assert graph.column("x") == list(map(float, values)) and graph.types["at"] == "timestamp"
    assert "--type x=float64" in ep.refuse_text(
        "src,dst,x,at\n7,7,9007199254740993,\n", "--from", graph.folder, status=2
    )
    assert "=string" not in ep.refuse_text("src,dst,x\n7,7,1e999\n", "--combine", "x=sum", status=2)


def test_points_among_semicolons_may_part_thousands(ep):
    text = "src;dst;amount\n" + "".join(f"{k};0;750\n" for k in FILLER) + "a;b;1.234\nb;c;2.500\n"
    assert "line 152, column 3 (amount)" in ep.stop(ep.write(text))
    assert "--decimal-mark" in ep.stop(ep.write("src;dst;n\na;b;2.000\n", "whole.csv"), "--type", "n=int64")
    for mark, amount in [(".", 1.234), (",", 1234)]:
        assert ep.ingest("log.csv", "--decimal-mark", mark).edges["a", "b"] == (amount,)
    for row, amount in [("c;d;0.125", 1.234), ("c;d;2.5", 1.234), ("c;d;007", "1.234")]:
        assert ep.agree(ep.write(text + row)).edges["a", "b"] == (amount,)


@pytest.mark.parametrize("first, second, mark, amount", [("2.5", "2,50", ",", 1234), ("2,5", "2.50", ".", 1.234)])
def test_a_later_file_with_the_other_decimal_mark(ep, first, second, mark, amount):
    days = [ep.write(f"src;dst;x\n{k};1;1.234\n{k};2;{value}\n", f"{k}.csv") for k, value in enumerate([first, second])]
    base = ep.ingest(days[0])
    assert f"--decimal-mark {mark}" in ep.stop(*days) == ep.stop(days[1], "--from", base.folder)
    assert ep.ingest(days[1], "--from", base.folder, "--decimal-mark", mark).edges[1, 1] == (amount,)
    assert ep.ingest_text("src;dst;x\n7;7;1.234\n", "--from", base.folder).edges[7, 7] == base.edges[0, 1]


@pytest.mark.parametrize(
    "text, line", [(b"src,dst,n\n" + b"1,2,3\n" * 50 + b"3,4,12", 52), (b"src,dst", 1)], ids=range(2)
)
def test_a_pipe_that_ends_in_the_middle_of_a_line(ep, text, line):
    message = ep.stop("-", "--on-error", "skip", stdin=text)
    assert f"line {line}: the input ends in the middle of a line" in message and "--no-final-newline" in message
    whole = ep.ingest_text(text).digest
    assert (
        ep.ingest("-", "--no-final-newline", stdin=text).digest
        == whole
        == ep.ingest("-", stdin=gzip.compress(text)).digest
    )


@pytest.mark.parametrize(
    "later, options", [("DE", []), ("7", []), ("DE", ["--null", "NA"]), ("7", ["--type=c=string"])]
)
def test_a_column_of_null_words_gives_the_same_in_two_runs(ep, later, options):
    first = ep.write("op,src,dst,c\ni,a,b,NA\ni,b,c,NA\nd,b,c,\ni,c,d,NA\n", "1.csv")
    second = ep.write(f"op,src,dst,c\ni,d,e,{later}\n", "2.csv")
    whole = ep.ingest(first, second, *options)
    assert whole.edges["a", "b"] == ("NA" if whole.types["c"] == "string" and "--null" not in options else None,)
    base = ep.ingest("--from", ep.ingest(first, ranks=2).folder).folder
    assert ep.agree(second, "--from", base, *options).digest == whole.digest
    assert ep.ingest("-", "--from", base, *options, stdin=(ep.folder / second).read_bytes()).digest == whole.digest


def test_null_words_among_other_nulls_cannot_come_back_as_text(ep):
    base = ep.ingest_text("src,dst,c\na,b,NA\nb,c,\n").folder
    assert "--type c=string" in ep.stop(ep.write("src,dst,c\nc,d,DE\n"), "--from", base)
    assert ep.ingest("log.csv", "--from", base, "--type", "c=string").column("c") == [None, None, "DE"]


def test_a_dataset_of_two_dimensions_is_not_dropped_unasked(ep):
    with h5py.File(ep.folder / "t.h5", "w") as f:
        f["src"], f["dst"], f["w"], f["features"] = [1, 2], [2, 3], [5, 6], np.ones((2, 4))
    assert "'features' has more than one dimension" in ep.stop("t.h5")
    assert ep.agree("t.h5", "--keep", "w").edges == {(1, 2): (5,), (2, 3): (6,)}


def test_options_wait_for_the_first_input_with_columns(ep):
    options = [
        "--src=b",
        "--dst=a",
        "--time=t",
        "--time-unit=s",
        "--keep=t,n",
        "--combine=n=sum",
        "--type=n=decimal(1)",
        "--count=k",
    ]
    base = ep.ingest_text("", "--from", ep.ingest_text("", *options).folder, "--dictionary", "n").folder
    graph = ep.agree(ep.write("a,b,t,n,other\n1,2,1,5,x\n1,2,3,7,y\n"), "--from", base)
    assert graph.edges == {(2, 1): (3_000_000, 120, 2)} and graph.encodings["n"] == "dictionary"
    assert ep.ingest("log.csv", "--from", base, "--combine", "n=min").edges == {(2, 1): (3_000_000, 50, 2)}


@pytest.mark.parametrize("ranks", [1, 3])
def test_an_option_that_would_be_ignored_is_wrong_usage(ep, ranks):
    ep.ingest_text("src,dst,w\n1,2,3\n", out="g")
    ep.write("src,dst,w\n2,3,4\n", "more.csv")
    ep.write("%%MatrixMarket matrix coordinate pattern general\n1 1 1\n1 1\n", "m.mtx")
    for command, words in [
        ("ingest more.csv --from g --from h", "--from is given twice"),
        ("analyze g --run bfs --root 1 --root 2", "--root is given twice"),
        ("ingest --from g --src dst", "--src is for a log"),
        ("ingest --from g --delimiter ;", "--delimiter is for a log"),
        ("ingest more.csv --from g --time w", "contradicts the snapshot"),
        ("ingest more.csv --run wcc --weight w", "--weight is only for pagerank, sssp and louvain"),
        ("analyze g --run wcc --root 1", "--root is only for"),
        ("analyze g --run wcc --damping 0.5", "--damping is only for"),
        ("analyze g --run pagerank --iterations 2 --tolerance 0.1", "give one of them"),
        ("ingest m.mtx --skip-lines 1", "--skip-lines is for a table in text"),
        ("ingest more.csv --no-final-newline", "is for a pipe"),
        ("ingest more.csv --max-leap 5", "needs --expire"),
        ("ingest more.csv --expire 5 --max-leap 5d", "doesn't suit"),
        ("ingest more.csv --combine sum --combine max", "given twice"),
        ("export g --raw --spreadsheet", "contradict"),
        ("export g --raw --format mtx", "doesn't go with"),
    ][:: 1 if ranks == 1 else 3]:
        assert words in ep.error(*command.split(), "-o", "out", status=2, ranks=ranks)
        assert not (ep.folder / "out").exists()
    assert ep.ingest("more.csv", "--from", "g", "--from", "g", ranks=ranks).edges == {(1, 2): (3,), (2, 3): (4,)}
