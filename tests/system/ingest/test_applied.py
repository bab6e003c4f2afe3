"""No row is applied twice unasked, and no day is lost."""

import gzip
import shutil

import pytest
from test_released import unpack

HEADER = "src,dst,amount,memo\n"
ROWS = [f'{k % 7},{k % 11},{k},"two\nlines ""{k}"" long"\n' for k in range(130)]
SUM = ["--combine", "amount=sum"]
COPIES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr, no last line end": lambda text: text.replace("\n", "\r")[:-1],
    "bom, gzip": lambda text: gzip.compress(("\ufeff" + text).encode()),
    "comment, blank rows": lambda text: "# exported again\n" + text.replace('long"\n', 'long"\n\n,,,\n'),
    "tabs": lambda text: text.replace(",", "\t"),
}


@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_is_known_however_it_was_saved(ep, copy):
    text = HEADER + "".join(ROWS[:20])
    base = ep.ingest_text(text, "--combine", "last").folder
    assert "copy has been applied already, as log.csv" in ep.stop(
        ep.write(COPIES[copy](text), "copy"), "--from", base, status=1
    )


@pytest.mark.parametrize(
    "first, second, words",
    [
        (ROWS[:2], ROWS[:3], "begins with all the rows of log.csv"),
        (ROWS[:99], ROWS, "begins with all the rows of"),
        (ROWS[:100], ROWS, "begins with the same 100 rows as"),
        (ROWS, [*ROWS[:100], "1,1,1,corrected\n", *ROWS[101:]], "begins with the same 100 rows as"),
        (ROWS, [*ROWS[:5], *ROWS[6:]], "ends with the same 100 rows as"),
    ],
    ids=range(5),
)
def test_a_grown_or_corrected_log_would_add_up_twice(ep, first, second, words):
    base = ep.ingest_text(HEADER + "".join(first), *SUM, ranks=3).folder
    again = ep.write((HEADER + "".join(second)).replace("\n", "\r\n"), "again.csv")
    assert words in ep.stop(again, "--from", base, status=1)
    assert "in this run" in ep.error("ingest", "log.csv", again, "--count", "n", "-o", "both")
    total = sum(int(row.split(",")[2]) for row in first + second)
    assert sum(ep.ingest(again, "--from", base, "--reapply").column("amount")) == total


def test_logs_that_only_look_alike_are_applied(ep):
    base = ep.ingest_text(HEADER + "".join(ROWS), *SUM).folder
    for rows in (ROWS[:99] + ["9,9,1,x\n"] * 5, ROWS[::-1]):
        assert ep.ingest_text(HEADER + "".join(rows), "--from", base).statistics["amount"]["sum"] > sum(range(130))
    latest = ep.ingest_text(HEADER + "".join(ROWS[:110]), "--combine", "last").folder
    whole = ep.ingest_text(HEADER + "".join(ROWS), "--combine", "last")
    assert ep.ingest("log.csv", "--from", latest).digest == whole.digest
    days = [ep.write(f"src,dst,day\na,b,{day}\n", f"{day}.csv") for day in (1, 2)]
    assert ep.ingest(*days, "--keep", "", "--count", "n").edges == {("a", "b"): (2,)}


def test_an_applied_log_is_named_before_its_rows_and_the_cure_works(ep):
    base = ep.ingest_text("op,src,dst,time,s\ni,a,b,1,x\ni,a,b,2,y\n").folder
    assert "pass --reapply --order given" in ep.stop("log.csv", "--from", base, status=1)
    assert ep.ingest("log.csv", "--from", base, "--reapply", "--order", "given").edges == {("a", "b"): (2, "y")}


def test_a_log_that_format_1_lists_is_known_when_it_has_grown(ep):
    unpack(ep, "sums")
    grown = ep.write((ep.folder / "log.csv").read_text() + "1,2,3,card\n", "grown.csv")
    for base in ("graph", ep.ingest("--from", "graph").folder):
        assert "begins with all the rows of log.csv" in ep.stop(grown, "--from", base, status=1)
    assert ep.ingest_text((ep.folder / grown).read_text().replace("0,0,0,", "0,0,1,"), "--from", "graph").edges


def test_a_day_that_is_older_than_a_snapshot_of_format_1(ep):
    time = min(edge[2] for edge in unpack(ep, "live")["edges"]) - 1
    log = ep.write(f"src,dst,time,length\n7,8,{time},1\n")
    assert "older than all of the input before it" in ep.stop(log, "--from", "graph")


def fail_at_a_checkpoint(ep, *arguments, ranks=1):
    ep.error("ingest", *arguments, "--checkpoint-every", "0s", "-o", "graph", ranks=ranks, slice_bytes=256)
    assert (ep.folder / "graph/checkpoint/graph.h5").exists()


@pytest.mark.parametrize(
    "rows, options, words",
    [
        (
            ["op,src,dst,time\ni,1,2,5\ni,1,2,3\n", "i,3,4,6\n" * 99, "bad\n", "d,3,4,7\n"],
            [],
            "line 3: 'i,1,2,3' is older",
        ),
        (["src;dst;n\n0;0;1.500\n", "3;4;6\n" * 200, "bad\n"], [], "line 2, column 3 (n): among semicolons"),
        ([HEADER, *ROWS[:110], "bad\n"], [*SUM, "--from", "base"], "begins with the same 100"),
    ],
    ids=range(3),
)
def test_what_an_input_has_shown_outlasts_a_checkpoint(ep, rows, options, words):
    ep.ingest_text(HEADER + "".join(ROWS), *SUM, out="base")
    log = ep.write("".join(rows))
    ep.run("ingest", log, *options, "--checkpoint-every", "0s", "-o", "graph", ranks=3, slice_bytes=64, status=None)
    result = ep.run("ingest", log, *options, "--on-error", "skip", "--resume", "-o", "graph", status=None)
    assert result.returncode in (1, 2) and "resuming after" in result.stderr and words in result.stderr


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_next_day_does_not_drop_a_stopped_one(ep, ranks):
    ep.ingest_text("src,dst\n1,2\n", out="graph")
    monday, tuesday = (ep.write("src,dst\n" + f"{k},4\n" * 300 + "bad\n", f"day{k}.csv") for k in (5, 6))
    options = ["--from", "graph", "--on-error", "skip"]
    fail_at_a_checkpoint(ep, monday, "--from", "graph", ranks=ranks)
    assert "day5.csv; finish it first" in ep.stop(tuesday, *options, out="graph")
    assert "--force" in ep.stop(tuesday, *options, "--resume", out="graph", status=1)
    assert "--force" in ep.error("ingest", "--from", "graph", "--ids", "string", "-o", "graph", status=2)
    assert b"checkpoint of an unfinished run" in ep.run("info", "graph").stdout
    assert ep.info("graph")["checkpoint"]["inputs"] == [str(ep.folder.resolve() / monday)]
    ep.run("analyze", "graph", "--run", "wcc")

    for name, arguments, edge in [
        ("a", [monday], 5),
        ("b", [tuesday, "--force"], 6),
        ("c", [tuesday, "--force", "--resume"], 6),
    ]:
        shutil.copytree(ep.folder / "graph", ep.folder / name)
        graph = ep.ingest(*arguments, "--from", name, *options[2:], out=name, ranks=ranks)
        assert list(graph.edges) == [(1, 2), (edge, 4)] and ep.info(name)["checkpoint"] is None

    shutil.copytree(ep.folder / "graph/checkpoint", ep.folder / "kept")
    assert "resuming" in ep.ingest(monday, *options, "--resume", out="graph").log
    (ep.folder / "kept").rename(ep.folder / "graph/checkpoint")  # as if the job had died before removing it
    assert len(ep.ingest(tuesday, *options, "--resume", out="graph").edges) == 3


def test_a_checkpoint_of_format_1_opens_and_is_not_dropped(ep):
    unpack(ep, "sums")
    assert b": ok" in ep.run("verify", "graph/checkpoint").stdout and ep.info("graph")["checkpoint"]["events"] == 337
    again = ["next.csv", "--from", "graph", "--on-error", "skip", "--resume"]
    assert "--force" in ep.error("ingest", *again, "-o", "graph")
    assert ep.info(ep.ingest(*again, "--force", out="graph").folder)["inserts"] == 350


def test_a_day_with_the_last_one_s_text_is_not_taken_for_finished(ep):
    def night(name, text, **options):
        return ep.run("ingest", ep.write(text, name), "--from", "graph", "-o", "graph", "--resume", **options)

    ep.ingest_text("src,dst\n1,2\n", out="graph")
    for name in ("quiet1", "quiet2"):
        night(name, "src,dst\n")
    night("day1", "src,dst\n3,4\n")
    assert "applied already" in night("day2", "src,dst\n3,4\n", status=1).stderr
    assert [applied["name"] for applied in ep.info("graph")["inputs"]] == ["log.csv", "quiet1", "quiet2", "day1"]


@pytest.mark.parametrize("content", [b"", gzip.compress(b""), b"\xef\xbb\xbf\r\n"], ids=range(3))
def test_an_empty_input_replaces_no_graph(ep, content):
    graph = ep.ingest_text("src,dst\n1,2\n")
    empty = ep.write(content, "empty")
    assert "would replace the graph" in ep.stop(empty, "--force", out=graph.folder, status=1)
    assert ep.ingest(empty, "--from", graph.folder, out=graph.folder).digest == graph.digest
    assert not ep.ingest(empty, "--force", out=ep.ingest(empty).folder).edges
