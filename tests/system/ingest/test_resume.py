"""A run that stops at a checkpoint and is resumed, at any rank count, writes what an uninterrupted one would."""

import gzip
import json
import os
import shutil
import signal
import subprocess

import logs
import pytest
from conftest import MPI_SETTINGS, statuses_after_signal
from model import Column, ExpiringModel

COLUMNS = [
    Column("time", "int64", "max"),
    Column("x", "float64", "sum"),
    Column("word", "string", "min"),
    Column("code", "int16"),
    Column("times", "int64", "count"),
]
EVENTS = logs.with_times(logs.random_events(1, 300, COLUMNS, vertices=24, strings=True))
RULES = [*logs.flags(COLUMNS), "--dictionary", "code", "--expire", 90, "--late", "drop", "--run", "wcc", "--every", 25]
OFTEN = ["--checkpoint-every", "0s"]
BAD_ROW = "insert,a,b\n"


def with_bad_row(events, position):
    tail = logs.as_text(events[position:], COLUMNS).split("\n", 1)[1]
    return logs.as_text(events[:position], COLUMNS) + BAD_ROW + tail


def history(ep, folder):
    rows = [line.split(",") for line in ep.run("export", folder, "--table", "history").stdout.decode().splitlines()]
    return [row[:4] + row[5:] for row in rows]


def fail_at_a_checkpoint(ep, *arguments, ranks=1, **options):
    assert "field(s)" in ep.error("ingest", *arguments, *OFTEN, "-o", "graph", ranks=ranks, slice_bytes=1024, **options)
    assert (ep.folder / "graph/checkpoint/graph.h5").exists()


@pytest.mark.parametrize("before, after", [(1, 1), (3, 2), (2, 5)])
@pytest.mark.parametrize("form", ["plain", "copied", "gzip", "pipe"])
def test_resuming_within_an_input(ep, form, before, after):
    ep.write("ann\nbob\n", "ids.txt")
    ep.write(logs.as_text(EVENTS[:60], COLUMNS), "first.csv")
    text = with_bad_row(EVENTS[60:], 150).encode()
    second = "-" if form == "pipe" else ep.write(gzip.compress(text) if form == "gzip" else text)
    arguments, piped = ["first.csv", second, "--vertices", "ids.txt", *RULES], text * (form == "pipe")
    fail_at_a_checkpoint(ep, *arguments, ranks=before, stdin=piped)
    for name in ["first.csv", "log.csv", "ids.txt"] * (form == "copied"):
        os.replace(shutil.copy(ep.folder / name, ep.folder / "copy"), ep.folder / name)

    arguments += ["--on-error", "skip"]
    graph = ep.ingest(*arguments, "--resume", out="graph", ranks=after, slice_bytes=1600, stdin=piped)
    whole = ep.ingest(*arguments, stdin=piped)
    model = ExpiringModel(COLUMNS, 90)
    model.numbers = {"ann": 0, "bob": 1}
    model.apply(EVENTS).check(graph)
    assert int(graph.log.split("resuming after ")[1].split()[0]) > 100
    assert graph.encodings == whole.encodings and history(ep, "graph") == history(ep, whole.folder)
    assert (graph.folder / "rejected.csv").read_text() == (whole.folder / "rejected.csv").read_text()
    same = ["inputs", "inserts", "deletes", "rejected", "late", "watermark"]
    assert [ep.info("graph")[key] for key in same] == [ep.info(whole.folder)[key] for key in same]
    assert not (graph.folder / "checkpoint").exists()
    assert b"finished already" in ep.run("ingest", *arguments, "--resume", "-o", "graph", stdin=piped).stdout


def test_bad_rows_and_inferred_types_carry_over(ep):
    rows = [f"{k},{k + 1},{k},\n" for k in range(900)]
    rows[5], rows[600], rows[800] = "oops\n", "again\n", "x,y,0.5,NA\n"
    log = ep.write("src,dst,n,empty\n" + "".join(rows))
    fail_at_a_checkpoint(ep, log, "--max-errors", 1, ranks=2)
    assert "--on-error" in ep.error("ingest", log, "--resume", "-o", "graph")
    shutil.copytree(ep.folder / "graph", ep.folder / "moved")
    graph, whole = (
        ep.ingest(log, "--max-errors", 2, "--resume", out="moved", slice_bytes=1024),
        ep.ingest(log, "--max-errors", 2),
    )
    assert "resuming" in graph.log and "starting again" in graph.log and graph.digest == whole.digest

    rows[800] = "2,1,3,true\n"
    log = ep.write("src,dst,n,empty\n" + "".join(rows))
    fail_at_a_checkpoint(ep, log, "--max-errors", 1, "--force")
    graph, whole = (
        ep.ingest(log, "--max-errors", 2, "--resume", out="graph", ranks=3),
        ep.ingest(log, "--max-errors", 2),
    )
    assert "starting again" not in graph.log and graph.digest == whole.digest
    assert (graph.folder / "rejected.csv").read_text() == (whole.folder / "rejected.csv").read_text()


def test_an_overflow_before_the_checkpoint_is_not_forgotten(ep):
    log = ep.write("src,dst,n\n" + f"1,2,{2**62}\n" * 2 + "3,4,1\n" * 900 + "oops\n")
    fail_at_a_checkpoint(ep, log, "--combine", "n=sum", ranks=2)
    assert "overflows" in ep.error("ingest", log, "--combine", "n=sum", "--on-error", "skip", "--resume", "-o", "graph")


def test_changed_inputs_and_rules_are_refused(ep):
    texts = {
        "base.csv": "src,dst\n7,8\n",
        "first.csv": "src,dst\n1,2\n",
        "log.csv": "src,dst\n" + "1000,20000\n" * 400 + "oops\n",
    }
    for name, text in texts.items():
        ep.write(text, name)
    ep.ingest("base.csv", out="base")
    arguments = ["first.csv", "log.csv", "--from", "base"]
    fail_at_a_checkpoint(ep, *arguments)

    def refusal(*changed):
        return ep.error("ingest", *changed, "--on-error", "skip", "--resume", "-o", "graph")

    assert "rules" in refusal(*arguments, "--ids", "string")
    assert "number of inputs" in refusal(*arguments[1:])
    cut = len("src,dst\n") + 4096  # in the middle of a row
    for name, text in [
        ("first.csv", "src,dst\n1,3\n"),
        ("log.csv", texts["log.csv"] + "5,6\n"),
        ("log.csv", texts["log.csv"].replace("1000", "1001", 1)),
        ("log.csv", texts["log.csv"][: cut + 2] + "7" + texts["log.csv"][cut + 3 :]),
    ]:
        facts = (ep.folder / name).stat()
        os.utime(ep.folder / ep.write(text, name), ns=(facts.st_atime_ns, facts.st_mtime_ns))
        assert f"{name} has changed" in refusal(*arguments)
        ep.write(texts[name], name)
    ep.ingest("first.csv", "--from", "base", out="base")
    assert "--from" in refusal(*arguments)
    assert "--force" in ep.error("ingest", "base.csv", "-o", "graph", status=2)
    ep.ingest("base.csv", "--force", out="graph")
    assert [path.name for path in (ep.folder / "graph").iterdir()] == ["graph.h5"]


def test_a_finished_run_is_known_and_another_is_not_taken_for_it(ep):
    ep.ingest_text("src,dst,n\n1,2,1\n", "--combine", "n=sum", "--resume", out="graph")
    assert "--force" in ep.error("ingest", "log.csv", "--resume", "-o", "graph", status=2)
    for amount, total in [(2, 3), (2, 3), (4, 7)]:
        graph = ep.ingest_text(f"src,dst,n\n1,2,{amount}\n", "--from", "graph", "--resume", out="graph", ranks=2)
        assert graph.edges == {(1, 2): (total,)}


def test_a_finished_run_keeps_its_report_or_gets_one(ep):
    arguments = [ep.write("1 2\n2 3\n"), "--resume", "--every", 1, "--report"]
    (ep.folder / "link.json").symlink_to("work.json")
    for name, ranks in [("work.json", 1), ("work.json", 2), ("link.json", 1), ("none.json", 2)]:
        ep.ingest(*arguments, name, out="graph", ranks=ranks)
    reports = [json.loads((ep.folder / name).read_text()) for name in ("work.json", "none.json")]
    figures = [[report[key] for key in ("ranks", "events", "edges", "history_rows")] for report in reports]
    assert figures == [[1, 2, 2, 2], [2, 0, 2, 2]] and list(reports[0]) == list(reports[1])
    assert not list(ep.folder.glob("*.part"))


@pytest.mark.parametrize("ranks, number", [(1, signal.SIGTERM), (1, signal.SIGUSR1), (3, signal.SIGUSR1)])
def test_a_signal_stops_a_job_that_waits_for_its_input(ep, ranks, number):
    ep.write(logs.as_text(EVENTS[:200], COLUMNS), "first.csv")
    os.mkfifo(ep.folder / "slow.csv")
    arguments = ["first.csv", "slow.csv", *RULES]
    with ep.start("ingest", *arguments, "-o", "graph", ranks=ranks) as job, open(ep.folder / "slow.csv", "w"):
        job.send_signal(number)
        assert b"holds the first" in job.communicate(timeout=60)[1] and job.returncode in statuses_after_signal(ranks)
    assert [path.name for path in (ep.folder / "graph").iterdir()] == ["checkpoint"]
    ep.run("verify", "graph/checkpoint")
    (ep.folder / "slow.csv").unlink()
    ep.write(logs.as_text(EVENTS[200:], COLUMNS), "slow.csv")
    ExpiringModel(COLUMNS, 90).apply(EVENTS).check(ep.ingest(*arguments, "--resume", out="graph", ranks=2))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_that_the_parent_had_blocked_still_stops_the_job(ep, number):
    def block():
        signal.pthread_sigmask(signal.SIG_BLOCK, [number])

    os.mkfifo(ep.folder / "slow.csv")
    arguments = ["ingest", ep.write("1 2\n"), "slow.csv", "-o", "graph"]
    with ep.start(*arguments, before=block) as job, open(ep.folder / "slow.csv", "w"):
        job.send_signal(number)
        assert b"holds the first 1 events" in job.communicate(timeout=60)[1] and job.returncode == 75


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
def test_a_driver_that_mpi_loads_cannot_swallow_a_signal(ep, opencl_driver, monkeypatch, number):
    # A rank for which no launcher has probed the hardware.
    probing_rank = {**MPI_SETTINGS, "MPIRUN_RANK": "0", "OMPI_MCA_ess_singleton_isolated": "1"}
    for name, value in {**probing_rank, **opencl_driver, "SIGNAL_WHILE_LOADING": str(int(number))}.items():
        monkeypatch.setenv(name, value)
    result = ep.run("ingest", ep.write("1 2\n"), "-o", "graph", status=None)
    if "a driver took the signals" not in result.stderr:
        pytest.skip("this MPI loads no OpenCL driver")
    assert result.returncode == 75 and "stopped: " in result.stderr, result.stderr
    assert not (ep.folder / "graph/graph.h5").exists()


def test_a_pipe_that_the_signal_cuts_short_is_never_published(ep):
    text = b"src,dst\n" + b"".join(b"%d,%d\n" % (10**8 + k % 999, 10**8 + k % 1000) for k in range(600_000))
    with ep.start("ingest", "-", "--batch", 1000, "--count", "n", "-o", "graph", stdin=subprocess.PIPE) as job:
        job.stdin.write(text[:-10_005])
        job.stdin.flush()
        job.send_signal(signal.SIGTERM)
        job.communicate(timeout=60)
    assert job.returncode == 75 and not (ep.folder / "graph/graph.h5").exists()
    ep.run("ingest", "-", "--count", "n", "--resume", "-o", "graph", stdin=text)
    assert ep.info("graph")["statistics"]["n"]["sum"] == 600_000


def test_a_snapshot_that_is_named_checkpoint_is_left_alone(ep):
    kept = ep.ingest_text("1 2\n", out="graph/checkpoint")
    assert "move it away" in ep.error("ingest", "log.csv", "--resume", "-o", "graph")
    assert "move it away" in ep.error("ingest", "log.csv", "log.csv", "--reapply", *OFTEN, "-o", "graph")
    ep.ingest("log.csv", out="graph")
    assert ep.info(kept.folder)["digest"] == kept.digest


def test_the_rules_of_the_earlier_snapshot_count_too(ep):
    ep.ingest_text("id,id,n\n1,2,5\n", "--columns", "src,dst,n", "--combine", "n=sum", out="base")
    log = ep.write("id,id,n\n" + "1,2,7\n" * 900 + "oops\n", "more.csv")
    fail_at_a_checkpoint(ep, log, "--from", "base")
    resume = [log, "--from", "base", "--on-error", "skip", "--resume"]
    shutil.copytree(ep.folder / "graph", ep.folder / "copy")
    assert ep.ingest(*resume, out="copy").edges == {(1, 2): (6305,)}
    ep.ingest("log.csv", "--columns", "src,dst,n", "--combine", "n=max", "--force", out="base")
    assert "--from" in ep.error("ingest", *resume, "-o", "graph")
    assert ep.ingest(*resume, "--force", out="copy").edges == {(1, 2): (7,)}


def test_a_finished_run_leaves_the_next_one_its_checkpoint(ep):
    ep.ingest_text("src,dst\n1,2\n", "--resume", out="graph")
    fail_at_a_checkpoint(ep, ep.write("src,dst\n" + "3,4\n" * 900 + "oops\n", "more.csv"), "--from", "graph")
    assert b"finished already" in ep.run("ingest", "log.csv", "--resume", "-o", "graph").stdout
    assert (ep.folder / "graph/checkpoint/graph.h5").exists()


def test_force_replaces_whatever_is_there_under_resume_too(ep):
    ep.ingest_text("src,dst,n\n1,2,5\n", "--resume", out="graph")
    assert list(ep.ingest_text("src,dst,q\n1,2,7\n", "--resume", "--force", out="graph").types) == ["q"]
    ep.write(b"cut off", "graph/graph.h5")
    ep.ingest("log.csv", "--resume", "--force", "--combine", "last", out="graph")
    for _ in range(2):
        assert ep.ingest("-", "--from", "graph", "--resume", out="graph", stdin=b"src,dst,q\n1,2,8\n").edges == {
            (1, 2): (8,)
        }
    for ranks in (2, 3):
        assert (
            len(ep.info(ep.ingest("--from", "graph", "--resume", out="graph", ranks=ranks).folder)["shards"]) == ranks
        )


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_signal_stops_the_last_algorithms(ep, ranks):
    arguments = ["ingest", ep.write("1 2\n"), "--run", "pagerank", "--iterations", 10**12, "-o", "graph", "--resume"]
    for expected in (b"1 events; continue", b"resuming after 1 events"):
        with ep.start(*arguments, ranks=ranks) as job:
            said = b""
            while b"ids are" not in said:
                said += job.stderr.readline() or pytest.fail(said.decode())
            job.send_signal(signal.SIGUSR1)
            try:
                assert job.wait(60) in statuses_after_signal(ranks) and expected in said + job.stderr.read()
            finally:
                job.terminate()  # it would never end otherwise
