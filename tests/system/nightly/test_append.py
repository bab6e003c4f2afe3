"""--append never passes over a new row, and never applies one twice."""

import gzip
import json
import os
import re
import shutil
import subprocess

import h5graph
import logs
import pytest
from conftest import contents
from model import Column, Model, exactly
from test_released import CASES, unpack

HEADER = "src,dst,n\n"
SUMS = ["--combine", "n=sum"]


def rows(*amounts):
    return "".join(f"1,2,{n}\n" for n in amounts)


def append(ep, *options, inputs=("logs",), **settings):
    return ep.ingest(*inputs, "--append", *SUMS, *options, out="graph", **settings)


def total(graph):
    return sum(graph.column("n"))


def refusal(ep, *options, inputs=("logs",), status=1):
    before = contents(ep.folder)
    message = ep.error("ingest", *inputs, "--append", *SUMS, *options, "-o", "graph", status=status)
    assert contents(ep.folder) == before
    return message


def check_idle(ep, *options, inputs=("logs",), **settings):
    before = contents(ep.folder / "graph")
    result = ep.run("ingest", *inputs, "--append", *options, "-o", "graph", **settings)
    assert b"nothing new" in result.stdout and contents(ep.folder / "graph") == before


def grow(ep, text, name="logs/a.csv"):
    with open(ep.folder / name, "a", newline="") as log:
        log.write(text)


@pytest.mark.parametrize("seed, ranks, newline", [(1, 1, "\n"), (2, 3, "\r\n")])
def test_a_log_that_grows_by_any_bytes(ep, seed, ranks, newline):
    columns = [Column("n", "int64", "sum"), Column("x", "float64", "last"), Column("seen", "int64", "count")]
    events = logs.random_events(seed, 300, columns)
    text, options = logs.as_text(events, columns, newline=newline, blank_lines=True), logs.flags(columns)
    for cut in (7, text.index(newline, 300) + 1, 320, 321, len(text) // 2, len(text) - 2, len(text)):
        ep.write(text[:cut], "logs/a.csv")
        ep.run("ingest", "logs", "--append", "--growing", *options, "-o", "graph", ranks=ranks, slice_bytes=448)
    assert exactly(h5graph.read(ep.folder / "graph").edges) == exactly(Model(columns).apply(events).edges)
    assert ep.info("graph")["digest"] == ep.ingest("logs", *options).digest


FORMS = {
    "no header": ("", lambda n: f"1 2 {n}\n", ["--columns", "src,dst,n"]),
    "quoted lines": ("# a title\nsrc,dst,n,note\n", lambda n: f'1,2,{n},"a\nb"\n', []),
    "json": ("", lambda n: json.dumps({"src": 1, "dst": 2, "n": n}) + "\n", []),
    "debezium": ("", lambda n: json.dumps({"op": "c", "after": {"src": 1, "dst": 2, "n": n}}) + "\n", ["--debezium"]),
    "utf-16": (HEADER, rows, ["--encoding", "utf-16le"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_of_each_form_grows_and_is_compressed(ep, form):
    header, row, options = FORMS[form]
    text = [
        (header + "".join(map(row, range(end)))).encode("utf-16le" if form == "utf-16" else "utf-8")
        for end in (1, 200, 300)
    ]
    for content, count in [(text[0], 1), (text[1], 200), (gzip.compress(text[2]), 300)]:
        ep.write(content, "logs/a")
        assert total(append(ep, *options, slice_bytes=512)) == sum(range(count))


def test_moved_and_compressed_files_are_passed_over(ep):
    tables = pytest.importorskip("tables")
    ep.write(HEADER + rows(1), "logs/a.csv")
    ep.write(HEADER + rows(*range(2000)), "logs/b.csv")
    tables.pq.write_table(tables.pa.table({"src": [1], "dst": [2], "n": [2]}), ep.folder / "logs/c.parquet")
    before = total(append(ep))
    check_idle(ep)
    shutil.copytree(ep.folder / "logs", ep.folder / "moved")
    ep.write(gzip.compress((ep.folder / "moved/b.csv").read_bytes()), "moved/b.csv.gz")
    (ep.folder / "moved/b.csv").unlink()
    check_idle(ep, inputs=["moved"], ranks=3, slice_bytes=1024)
    ep.write(HEADER + rows(4), "moved/d.csv")
    assert total(append(ep, inputs=["moved"])) == before + 4


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_an_untouched_file_is_not_read_again(ep):
    for k in range(3):
        ep.write(HEADER + rows(k), f"logs/{k}.csv")
    append(ep)
    os.rename(ep.folder / "logs/0.csv", ep.folder / "logs/00.csv")
    ep.write(HEADER + rows(3), "logs/3.csv")
    append(ep)
    ep.write(HEADER + rows(4), "logs/4.csv")
    tracing = ["strace", "-fqqy", "-otrace", "--trace=read"]
    assert not os.system(
        f"cd {ep.folder} && ASAN_OPTIONS=detect_leaks=0 "
        + " ".join(tracing + ep.command(["ingest", "logs", "--append", "-o", "graph"]))
    )
    assert {name for name in os.listdir(ep.folder / "logs") if f"logs/{name}" in (ep.folder / "trace").read_text()} == {
        "4.csv"
    }


@pytest.mark.parametrize("rotated, copies", [("app.log.{}", False), ("app.log-2025030{}.gz", True)])
def test_rotation(ep, rotated, copies):
    log, every = ep.folder / "logs/app.log", []

    def write(*amounts):
        every.extend(amounts)
        grow(ep, "".join(f"1,2,{n},{n}\n" for n in amounts), "logs/app.log")

    ep.write("src,dst,n,last\n", "logs/app.log")
    for night in (1, 2, 3):
        write(10 * night)
        assert append(ep).edges[1, 2] == (sum(every), every[-1])
        write(10 * night + 1)
        if copies:
            ep.write(gzip.compress(log.read_bytes()), "logs/" + rotated.format(night))
        else:
            for k in range(night, 0, -1):
                os.rename(log.with_name(rotated.format(k - 1)) if k > 1 else log, log.with_name(rotated.format(k)))
        log.write_text("src,dst,n,last\n")
        if night == 2:
            assert total(append(ep)) == sum(every)


def test_a_last_line_without_an_end(ep):
    ep.write(HEADER + rows(1) + "1,2,2", "logs/a.csv")
    assert "--growing" in refusal(ep, status=2)
    assert total(append(ep, "--growing")) == 1
    check_idle(ep)
    grow(ep, "0\n1,2,3")
    graph = append(ep)
    assert total(graph) == 21 and "waits for a later run" in graph.log
    ep.write(HEADER + "1,2,100", "logs/b.csv")
    ep.write(HEADER + rows(200), "logs/c.csv")
    assert "logs/a.csv ends in the middle of a line" in refusal(ep, status=2)
    assert total(append(ep, "--no-final-newline")) == 324


def test_a_row_that_was_taken_without_an_end(ep):
    ep.write(HEADER + "1,2,1", "logs/a.csv")
    append(ep, "--no-final-newline")
    grow(ep, "\n1,2,2")
    assert total(append(ep, "--no-final-newline")) == 3
    grow(ep, "0\n")
    assert "has changed since it was applied" in refusal(ep)


@pytest.mark.parametrize("text", [rows(1, 3), rows(1), rows(0, 1, 2), rows(7, 8), ""], ids=range(5))
def test_a_changed_file_stops(ep, text):
    ep.write(HEADER + rows(1, 2), "logs/a.csv")
    append(ep)
    ep.write(HEADER + text, "logs/a.csv")
    assert "has changed since it was applied" in refusal(ep)


def test_a_name_that_serves_every_night(ep):
    for n in (1, 2, 2, 4):
        graph = append(ep, "--on-change", "apply", inputs=[ep.write(HEADER + rows(n), "today.csv")])
    assert total(graph) == 7
    ep.write(HEADER + rows(1), "today.csv")
    assert "applied already" in refusal(ep, "--on-change", "apply", inputs=["today.csv"])


@pytest.mark.parametrize("name, keeps_old", [("a.csv", True), ("a.csv.gz", False), ("a.done.csv", False)])
def test_a_short_file_that_is_corrected_under_cover_stops(ep, name, keeps_old):
    old = ep.folder / ep.write(HEADER + rows(1, 2), "logs/a.csv")
    append(ep)
    old.rename(ep.folder / ("logs/a.csv.bak" if keeps_old else "gone"))
    ep.write(gzip.compress((HEADER + rows(1, 3)).encode()), f"logs/{name}")
    assert re.search("has changed since|the first or last row of", refusal(ep, "--order", "given"))


def test_a_short_start_in_common_is_no_growth(ep):
    old = ep.folder / ep.write(HEADER + rows(1), "logs/day1.csv")
    append(ep)
    old.rename(ep.folder / "gone")
    ep.write(HEADER + rows(1, 2), "logs/day2.csv")
    assert "begins with all the rows of" in refusal(ep)


@pytest.mark.parametrize(
    "names", [["app.log.3", "app.log.2.gz", "app.log.1"], ["app.log-08", "app.log-09", "app.log-10"]]
)
def test_several_rotations_between_runs(ep, names):
    texts = [f"src,dst,n,last\n1,{k},1,0\n1,2,1,{k}\n" for k in (3, 4, 5, 6)]
    ep.write(texts[0], "logs/app.log")
    append(ep)
    for name, text in zip([*names, "app.log"], texts):
        ep.write(text, f"logs/{name}")
    graph = append(ep)
    assert graph.edges[1, 2] == (4, 6) and graph.ids == [1, 3, 2, 4, 5, 6]


def test_a_compressed_log_that_is_growing_must_end_its_line(ep):
    ep.write(gzip.compress((HEADER + "1,2,12").encode()), "logs/a.csv.gz")
    assert "ends in the middle of a line" in refusal(ep, "--growing", status=2)


@pytest.mark.parametrize("copied", [rows(1), rows(1, 2), rows(1, 2, 3)], ids=range(3))
def test_a_second_copy_stops(ep, copied):
    ep.write(HEADER + rows(1), "logs/a.csv")
    append(ep)
    grow(ep, rows(2))
    append(ep)
    ep.write(gzip.compress((HEADER + copied).encode()), "logs/a.csv.gz")
    assert "applied already" in refusal(ep)
    ep.ingest("logs/a.csv.gz", "--from", "graph", "--reapply", out="graph")
    check_idle(ep)


@pytest.mark.parametrize("by_name", [False, True])
def test_the_same_rows_on_two_days(ep, by_name):
    first = ep.write(HEADER + rows(5), "logs/day=1/a.csv")
    append(ep, "--keep", "n,day", inputs=[first if by_name else "logs"])
    os.renames(ep.folder / first, ep.folder / "logs/day=2/a.csv")
    assert append(ep, inputs=["logs/day=2/a.csv" if by_name else "logs"]).edges[1, 2] == (10, 2)


def test_late_parts(ep):
    for part in (1, 3, 10):
        ep.write(HEADER + rows(part), f"logs/part-{part}.csv")
    append(ep)
    grow(ep, rows(100), "logs/part-3.csv")
    assert "has grown, but came before logs/part-10.csv" in refusal(ep, status=2)
    (ep.folder / "logs/part-3.csv").unlink()
    late = ep.write(HEADER + rows(2), "logs/part-2.csv")
    assert "comes before logs/part-10.csv" in refusal(ep, status=2)
    assert "sorts before logs/part-10.csv" in refusal(ep, inputs=[late], status=2)
    (ep.folder / "logs/part-10.csv").unlink()
    message = refusal(ep, status=2)
    assert "sorts before logs/part-10.csv" in message and "--order time" not in message
    assert total(append(ep, "--order", "given")) == 16


def test_files_that_are_named_may_have_any_names(ep):
    for n, day in enumerate(["wednesday", "thursday"]):
        assert total(append(ep, inputs=[ep.write(HEADER + rows(n), f"{day}.csv")])) == n


def test_rows_that_were_left_out_are_still_new(ep):
    ep.write("src,dst,n,time\n1,2,1,10\n1,2,2,20\n", "logs/a.csv")
    assert total(append(ep, "--until", 15)) == 1
    check_idle(ep, "--until", 15)
    assert "--since or --until" in refusal(ep)
    assert total(append(ep, "--since", 15)) == 3
    check_idle(ep)
    grow(ep, "1,2,4,30\n")
    assert total(append(ep)) == 7


def test_old_rows_are_neither_late_nor_rejected_again(ep):
    options = ["--expire", 5, "--on-error", "skip", "--report", "report.json"]
    ep.write("src,dst,n,time\n1,2,1,10\noops\n3,4,2,20\n", "logs/a.csv")
    append(ep, *options)
    grow(ep, "3,4,4,21\nagain\n")
    ep.write("op,src,dst,time\ndelete,1,2,22\n", "logs/b.csv")
    graph = append(ep, *options, ranks=2)
    assert graph.edges == {(3, 4): (6, 21)}
    for folder, line in [("graph", "logs/a.csv,6,"), ("graph/versions/1", "logs/a.csv,3,")]:
        [listed] = (ep.folder / folder / "rejected.csv").read_text().replace('"', "").splitlines()[1:]
        assert listed.startswith(line)
    report = json.loads((ep.folder / "report.json").read_text())
    counts = {"events": 1, "left_out": 0}
    assert report["inputs"] == [
        {"name": "logs/a.csv", "grown": True, "inserts": 1, "deletes": 0, "rejected": 1} | counts,
        {"name": "logs/b.csv", "grown": False, "inserts": 0, "deletes": 1, "rejected": 0} | counts,
    ]
    state = {"digest": graph.digest, "watermark": 22, "number": 2}
    assert report | state | {"published": True, "passed_over": 0} == report
    check_idle(ep, *options)
    report = json.loads((ep.folder / "report.json").read_text())
    assert report | state | {"published": False, "passed_over": 2, "inputs": [], "events": 0} == report


def test_keep_carries_over(ep):
    ep.write("src,dst,n,secret\n1,2,1,a\n", "logs/a.csv")
    append(ep, "--keep", "n")
    ep.write("src,dst,n,secret,more\n1,2,2,b,c\n", "logs/b.csv")
    assert append(ep, "--union-columns").edges == {(1, 2): (3,)}


def test_a_list_of_vertices_and_a_pipe(ep):
    options = ["--vertices", ep.write("9\n", "ids.txt")]
    ep.write(HEADER + rows(1), "logs/a.csv")
    append(ep, *options)
    check_idle(ep, *options)
    ep.write("9\n8\n", "ids.txt")
    assert append(ep, *options).ids == [9, 1, 2, 8]
    piped = {"inputs": ["-"], "stdin": (HEADER + rows(2)).encode()}
    assert total(append(ep, **piped)) == 3
    check_idle(ep, *SUMS, **piped)


@pytest.mark.parametrize("has_grown", [False, True])
def test_a_failed_night_goes_on_from_its_checkpoint(ep, has_grown):
    ep.write(HEADER + rows(*range(300)), "logs/a.csv")
    append(ep)
    grow(ep, rows(*range(300)) + "oops\n")
    options = ["--resume", "--checkpoint-every", "0s"]
    ep.error("ingest", "logs", "--append", *SUMS, *options, "-o", "graph", slice_bytes=512)
    if has_grown:
        grow(ep, rows(0))
    graph = append(ep, *options, "--on-error", "skip", ranks=2)
    assert total(graph) == 2 * sum(range(300)) and ("resuming" in graph.log) != has_grown
    assert not (ep.folder / "graph/checkpoint").exists()


@pytest.mark.parametrize("case", sorted(set(CASES) - {"smallest", "bp", "vbyte"}))
def test_what_format_1_applied_is_passed_over(ep, case):
    expected = unpack(ep, case)
    check_idle(ep, inputs=[expected["log"]])


def test_a_log_of_format_1_grows(ep):
    expected = unpack(ep, "sums")
    shutil.rmtree(ep.folder / "graph/checkpoint")
    grow(ep, "1,2,3,card\n", "log.csv")
    assert ep.ingest("log.csv", "--append", out="graph").digest == ep.ingest("log.csv", *expected["options"]).digest


@pytest.mark.parametrize(
    "options, words",
    [
        (["--append", "--from", "graph"], "leave out --from"),
        (["--append", "--reapply"], "in place of --append"),
        (["--growing"], "needs --append"),
        (["--max-shrink", "5"], "needs --append, --from or --force"),
        (["--append", "--max-shrink", "101"], "from 0 to 100"),
    ],
)
def test_wrong_usage(ep, options, words):
    assert words in ep.error("ingest", ep.write(HEADER), "-o", "graph", *options, status=2)


@pytest.mark.parametrize(
    "first, again, keeps_first",
    [("mon.csv", "wed.csv", True), ("1/a.csv", "3/a.csv", True), ("day1.csv", "day3.csv", False)],
)
def test_a_later_day_with_the_same_rows_is_not_passed_over(ep, first, again, keeps_first):
    append(ep, inputs=[ep.write(HEADER + rows(1), first)])
    os.utime(ep.folder / ep.write(HEADER + rows(1), again), (1, 1))
    if not keeps_first:
        (ep.folder / first).unlink()
    assert "applied already" in refusal(ep, inputs=[again])


@pytest.mark.parametrize("keeps_old", [False, True])
def test_a_vertex_table_that_goes_back_to_an_earlier_state(ep, keeps_old):
    log = ep.write(HEADER + rows(1))
    for day, state in [("mon", "open"), ("tue", "frozen"), ("wed", "open")]:
        table = ep.write(f"id,state\n1,{state}\n", f"{day}.csv")
        append(ep, "--vertices", table, inputs=[log], ranks=2)
        assert f"1,{state}" in ep.run("export", "graph", "--table", "vertices").stdout.decode()
        if not keeps_old:
            (ep.folder / table).unlink()


def test_a_copy_of_a_table_erases_nothing_again(ep):
    table = "op,id\nd,5\n"
    append(ep, "--vertices", ep.write(table, "mon.csv"), inputs=[ep.write(HEADER + rows(1))])
    log = ep.write(HEADER + "5,2,1\n", "more.csv")
    append(ep, "--vertices", "mon.csv", inputs=[log])
    check_idle(ep, "--vertices", ep.write(table, "copy.csv"), inputs=[log])
    append(ep, "--vertices", ep.write("id\n9\n", "tue.csv"), inputs=[log])
    assert "has the rows of mon.csv" in refusal(ep, "--vertices", "copy.csv", inputs=[log])


def test_a_folder_with_empty_days_is_staged_under_another_number(ep):
    for day, text in enumerate([rows(1), "", "", rows(2)]):
        ep.write(HEADER + text, f"job1/day{day}.csv")
    append(ep, inputs=["job1"])
    shutil.copytree(ep.folder / "job1", ep.folder / "job2")
    check_idle(ep, inputs=["job2"])
    shutil.copytree(ep.folder / "job1", ep.folder / "job3", copy_function=shutil.copy)
    shutil.rmtree(ep.folder / "job1")
    check_idle(ep, inputs=["job3"])


def test_a_new_file_under_yesterdays_name_has_not_grown(ep):
    options = {"inputs": [ep.write(HEADER + rows(30), "today.csv")]}
    append(ep, "--on-change", "apply", **options)
    if subprocess.check_output(["stat", "--format=%W", ep.folder / "today.csv"]) == b"0\n":
        pytest.skip("the file system keeps no times of birth")
    os.replace(ep.folder / ep.write(HEADER + rows(30, 2), "next"), ep.folder / "today.csv")
    assert "begins with all the rows of" in refusal(ep, "--on-change", "apply", **options)
