"""The command line: usage, help, reports, progress and generated logs."""

import json
import os
import pty
import subprocess

import pandas as pd
import pytest
from conftest import PROGRAM


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("frobnicate", "no command 'frobnicate'"),
        ("ingest -o g", "name an input"),
        ("ingest log.csv", "-o"),
        ("ingest log.csv -o g --forc", "no option --forc"),
        ("ingest log.csv -o g --batch 0", "at least 1"),
        ("ingest log.csv -o g --type x=number", "COL=TYPE"),
        ("ingest log.csv -o g --type y=int8", "no attribute column 'y'; the columns are x, s"),
        ("ingest log.csv -o g --type src=string", "--ids"),
        ("ingest log.csv -o g --combine x=sum --combine x=min", "twice"),
        ("ingest log.csv -o g --combine s=sum", "needs numbers"),
        ("ingest log.csv -o g --count x", "has a column of that name"),
        ("ingest log.csv -o g --src 9", "no such column; it has src, dst, x, s"),
        ("ingest log.csv -o g --time-unit s", "needs a time column"),
        ("ingest log.csv -o g --time-format %Y%Q", "--time-format takes"),
        ("ingest log.csv -o g --encoding klingon", "iconv -l"),
        ("ingest log.csv -o g --report log.csv", "overwrite an input"),
        ("ingest log.csv -o g --report g/graph.h5", "a snapshot's own file"),
        ("ingest log.csv -o g --codec bp:48", "--codec takes"),
        ("export g --format ds2i", "needs a file"),
        ("aggregate g --by a,b,c", "one column or two"),
        ("export g --table x", "takes edges"),
        ("info", "name one snapshot"),
    ],
)
def test_wrong_usage(ep, arguments, cause):
    ep.write("src,dst,x,s\n1,2,3,text\n")
    assert cause in ep.error(*arguments.split(), status=2)
    assert not (ep.folder / "g").exists()


def test_ranks_speak_once(ep):
    assert "no option" in ep.error("info", "--wrong", status=2, ranks=3)
    assert "no snapshot in nowhere" in ep.error("info", "nowhere", ranks=3)
    assert ep.run("--version", ranks=3).stdout.count(b"edgepack ") == 1
    result = ep.run("ingest", ep.write("1,2\n"), "-o", "g", ranks=3)
    assert result.stdout.startswith(b"g: 2 vertices, 1 edges") and result.stdout.count(b"\n") == 1
    assert result.stderr.count(f"back end {ep.backend}") == 1


@pytest.mark.parametrize(
    "command",
    ["ingest", "info", "verify", "export", "aggregate", "analyze", "subgraph", "diff", "rollback", "generate", "bench"],
)
def test_help_has_examples(ep, command):
    assert f"  {command} " in ep.run("--help").stdout.decode()
    assert f"edgepack {command} " in ep.run(command, "--help").stdout.decode().partition("Example")[2]


def test_cuda_never_falls_back(ep, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "cannot use --backend cuda" in ep.refuse_text("1,2\n", backend="cuda")
    assert "back end cpu (" in ep.ingest("log.csv", backend="auto").log


def test_info(ep):
    graph = ep.ingest_text("op,src,dst,x,s\ni,a,b,inf,é\ni,b,c,-1.5,\nd,c,a,,\n", "--combine", "x=min", ranks=2)
    info = ep.info(graph.folder)
    assert (info["vertices"], info["edges"], info["digest"], info["ids"]) == (3, 2, graph.digest, "string")
    assert info["columns"][0] == {"name": "x", "type": "float64", "encoding": "plain", "combine": "min"}
    assert info["statistics"]["x"] == {"count": 2, "nulls": 0, "nans": 0, "min": -1.5, "max": "inf", "sum": "inf"}
    assert info["statistics"]["s"] == {"count": 1, "nulls": 1, "nans": 0, "min": "é", "max": "é", "sum": 2}
    assert (info["inserts"], info["deletes"], info["inputs"][0]["events"]) == (2, 1, 3)
    assert info["bytes"] == sum(path.stat().st_size for path in graph.folder.iterdir())
    text = ep.run("info", graph.folder).stdout.decode()
    assert graph.digest in text and "x: float64, plain, min" in text


def test_a_dry_run_writes_nothing(ep):
    log = ep.write("src,dst,x\n" + "1,2,3\n" * 500 + "1,2,3.5\n1\n")
    shown = ep.run(
        "ingest", log, "-o", "g", "--dry-run", "--on-error", "skip", ranks=2, slice_bytes=512
    ).stdout.decode()
    assert "501 inserts" in shown and "1 bad rows" in shown and "x: float64" in shown and "memory" in shown
    assert [path.name for path in ep.folder.iterdir()] == [log]


def test_the_report(ep):
    ep.run("generate", "uniform", "--events", 30_000, "--scale", 20, "-o", "log.csv")
    graph = ep.ingest("log.csv", "--report", "report.json", ranks=3)
    report = json.loads((ep.folder / "report.json").read_text())
    assert sum(shard["edges"] for shard in report["shards"]) == report["edges"] == len(graph.edges)
    assert 1 <= report["balance"] < 1.1 and report["bytes_exchanged"] > 8 * 30_000 * 2 / 3
    assert {"read", "parse", "number", "exchange", "update", "write"} <= set(report["phases"])
    ep.ingest("log.csv", "--report", "report.json", "--batch", "1e4")
    report = json.loads((ep.folder / "report.json").read_text())
    assert (report["batches"], report["bytes_exchanged"]) == (3, 0)


@pytest.mark.parametrize("kind", ["uniform", "rmat", "payments"])
def test_generated_logs_agree_with_pandas(ep, kind):
    arguments = ["generate", kind, "--events", 70_000, "--deletes", 10]
    text = ep.run(*arguments, ranks=2).stdout
    assert text == ep.run(*arguments).stdout
    graph = ep.ingest_text(text, ranks=2)
    log = pd.read_csv(ep.folder / "log.csv")
    live = log.drop_duplicates(["src", "dst"], keep="last").query("op == 'insert'").drop(columns="op")
    assert len(log) == 70_000 and graph.edges == {row[:2]: row[2:] for row in live.itertuples(index=False, name=None)}
    assert (log.src.value_counts().iloc[0] > 200) == (kind != "uniform")


@pytest.mark.parametrize("kind", ["uniform", "rmat", "payments"])
def test_generated_logs_need_no_flag(ep, kind):
    assert ep.ingest_text(ep.run("generate", kind, "--events", 2000, "--deletes", 0).stdout).edges


def test_progress_is_lines_in_a_log_and_a_bar_on_a_terminal(ep):
    ep.run("generate", "payments", "--events", 100_000, "-o", "log.csv")
    log = ep.ingest("log.csv", progress_ms=1, slice_bytes=100_000).log
    assert "edgepack: ingesting: " in log and "M/s" in log and " left\n" in log and "\r" not in log
    screen, terminal = pty.openpty()
    settings = {**os.environ, "EDGEPACK_PROGRESS_MS": "1", "EDGEPACK_SLICE_BYTES": "400000"}
    subprocess.run(
        ep.command(["ingest", "log.csv", "-o", "g"]), cwd=ep.folder, env=settings, stderr=terminal, check=True
    )
    assert b"\ringesting [" in os.read(screen, 4096)


def test_a_full_output_is_a_failure(ep):
    folder = ep.ingest_text("1,2\n").folder
    for command in ("export", "info"):
        with open("/dev/full", "w") as full:
            result = subprocess.run([PROGRAM, command, folder], stdout=full, stderr=subprocess.PIPE, check=False)
        assert result.returncode == 1 and b"No space left" in result.stderr
