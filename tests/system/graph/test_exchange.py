"""What travels between ranks, and by which way, changes no result."""

import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import logs
import pytest
from conftest import IS_MPICH, LAUNCHER, MPI_SETTINGS, PROGRAM, only_error
from model import Column, Model

COLUMNS = [Column("n", "int64", "sum"), Column("x", "float64", "sum"), Column("s", "string", "max")]


def ingest(ep, *arguments, **options):
    graph = ep.ingest(*arguments, "--report", "report.json", **options)
    return graph, json.loads((ep.folder / "report.json").read_text())


def write_payments(ep, events):
    ep.run("generate", "payments", "--events", events, "-o", "log.csv")
    return ["log.csv", "--combine", "amount=sum"]


@pytest.mark.parametrize("ranks", [3, 10])  # with the second, a round of MPI serves only some peers
def test_routes(ep, ranks):
    command = [LAUNCHER, "-np", str(ranks), Path(PROGRAM).parent / "tests" / "test_route", ep.backend]
    subprocess.run(command, env={**MPI_SETTINGS, **os.environ}, timeout=120, check=True)


@pytest.mark.parametrize("transport, way", [("auto", "node_bytes"), ("mpi", "mpi_bytes")])
@pytest.mark.parametrize("ranks, round_bytes", [(2, 10**6), (4, 777)])
def test_each_transport_gives_the_models_graph(ep, transport, way, ranks, round_bytes):
    events = logs.random_events(ranks, 1500, COLUMNS, vertices=200, strings=ranks > 2)
    flags = [*logs.flags(COLUMNS), "--batch", 400, "--transport", transport]
    graph, report = ingest(ep, ep.write(logs.as_text(events, COLUMNS)), *flags, ranks=ranks, round_bytes=round_bytes)
    Model(COLUMNS).apply(events).check(graph)
    assert report["transport"][way] == report["bytes_exchanged"] > 0
    assert ("0 B were copied" if transport == "mpi" else "0 B went by MPI") in graph.log
    assert ep.ingest("--from", graph.folder, "--transport", transport, ranks=3).digest == graph.digest


@pytest.mark.parametrize("transport, at_once", [("auto", 2**25), ("auto", 3000), ("mpi", 3000)])
def test_algorithms_on_ranks_that_have_rows_of_their_own(ep, transport, at_once):
    ep.run("generate", "payments", "--events", 30_000, "--scale", 14, "-o", "log.csv")
    hub = "".join(f"insert,1,{k},2000000000,1.5,fee\n" for k in range(20_000))  # whose row spans ranks
    first = (ep.folder / "log.csv").read_text().splitlines()[1].split(",")[1]
    ep.write(f"op,src,dst,time,amount,kind\n{hub}insert,7,{first},2000000000,1,fee\n", "hub.csv")
    flags = ["--run", "degree,wcc,pagerank,bfs,sssp", "--root", 1, "--weight", "amount", "--transport", transport]
    results = [
        (
            ep.run(
                "ingest", "log.csv", "hub.csv", *flags, "-o", n, ranks=n, vertices_at_once=at_once
            ).stdout.splitlines()[1:],
            ep.run("export", n, "--table", "vertices").stdout,
        )
        for n in (1, 5)
    ]
    assert results[0] == results[1]


def test_a_batch_takes_few_bytes_and_collectives(ep):
    log = write_payments(ep, 200_000)
    few, many = (ingest(ep, *log, ranks=4, slice_bytes=size)[1] for size in (2**19, 2**17))
    assert (many["collectives"] - few["collectives"]) / (many["batches"] - few["batches"]) <= 16
    assert few["bytes_exchanged"] / few["events"] < 20


@pytest.mark.parametrize("note, share", [("plain", 1), ('"a, ""b"""', 1), ('"1,2,3\n4,5,6\n7,8,9\n"', 0.1)])
def test_the_next_slice_is_parsed_ahead_where_its_guesses_hold(ep, note, share):
    rows = [f"{k % 90},{k % 71},{note},{k if k != 1500 else 0.5}\n" for k in range(2000)]
    flags = [ep.write("src,dst,note,n\n" + "".join(rows)), "--combine", "n=sum"]
    (ahead, report), (plain, other) = (
        ingest(ep, *flags, ranks=2, slice_bytes=1024, lookahead_bytes=k) for k in (2**32, 1)
    )
    assert ahead.digest == plain.digest and other["slices_parsed_ahead"] == 0
    assert report["slices_parsed_ahead"] >= share * (report["batches"] - 3)


def test_an_id_is_asked_for_once(ep):
    names = [f"{k:0200}x" for k in range(50)]
    ep.write("src,dst,n\n" + "".join(f"{names[k % 50]},{names[k * 7 % 47]},1\n" for k in range(10_000)))
    _, report = ingest(ep, "log.csv", ranks=3, slice_bytes=2**15)
    assert report["batches"] > 30 and report["bytes_exchanged"] < 5 * 50 * 200 + 5 * 10_000


def test_a_cache_that_starts_afresh_changes_nothing(ep):
    ep.run("generate", "uniform", "--events", 60_000, "--scale", 17, "--uuids", "-o", "log.csv")
    small, report = ingest(ep, "log.csv", ranks=3, memory_bytes=2**25, slice_bytes=2**16)
    large, other = ingest(ep, "log.csv", ranks=3, slice_bytes=2**16)
    assert small.digest == large.digest and report["bytes_exchanged"] > other["bytes_exchanged"]


@pytest.mark.parametrize("undirected", [False, True])
def test_without_columns_only_a_pairs_last_event_travels(ep, undirected):
    events = logs.random_events(5, 30_000, [], vertices=12)
    graph, report = ingest(ep, ep.write(logs.as_text(events, [])), *["--undirected"] * undirected, ranks=3)
    Model([], undirected).apply(events).check(graph)
    assert report["bytes_exchanged"] < len(events)


def test_a_rank_that_cannot_read_its_peers_makes_all_take_mpi(ep):
    log = write_payments(ep, 2000)
    graph, report = ingest(ep, *log, ranks=3, blind_rank=2)
    assert "MPI carries everything; rank 2: it reads other bytes" in graph.log
    assert report["transport"]["node_bytes"] == 0 and "rank 2" in report["transport"]["fallback"]
    assert graph.digest == ep.ingest(*log).digest


def test_too_little_shared_memory_is_no_failure(ep):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**25, 2**25))

    graph = ep.ingest(*write_payments(ep, 2000), ranks=3, before=limit, backend="cpu", round_bytes=2**23)
    assert "leave too little room" in graph.log


@pytest.mark.parametrize("transport", ["auto", "mpi"])
def test_a_rank_with_no_room_for_what_arrives_fails_with_the_others(ep, transport):
    """With a block for each array, some of these failures come between a meeting and its bytes."""
    arguments = ["ingest", *write_payments(ep, 300), "--transport", transport, "-o", "graph"]
    settings = {"EDGEPACK_EXACT_SCRATCH": "1", "EDGEPACK_ROUND_BYTES": "512"}
    for allocation in range(150, 210, 1 if "EDGEPACK_THOROUGH" in os.environ else 7):
        command = [LAUNCHER, "-np", "2", *ep.command(arguments), ":", "-np", "1", "env"]
        command += [f"EDGEPACK_FAIL_ALLOCATION={allocation}", *ep.command(arguments)]
        result = subprocess.run(
            command,
            cwd=ep.folder,
            env={**MPI_SETTINGS, **os.environ, **settings},
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert result.returncode == 1 and "out of" in only_error(result) and not (ep.folder / "graph").exists()


def descendants(pid):
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
        except OSError:
            continue
    children = [child for child, parent in parents.items() if parent == pid]
    return children + [deeper for child in children for deeper in descendants(child)]


def test_a_killed_rank_hangs_no_peer_and_leaves_no_window(ep):
    job = ep.start("ingest", *write_payments(ep, 100_000), "--batch", 5, "-o", "graph", ranks=3)
    while b"src is" not in job.stderr.readline():
        assert job.poll() is None
    time.sleep(0.2)
    ranks = [pid for pid in descendants(job.pid) if Path(f"/proc/{pid}/comm").read_text() == "edgepack\n"]
    mapped = {
        line.split()[5] for line in Path(f"/proc/{ranks[1]}/maps").read_text().splitlines() if "/dev/shm/" in line
    }
    os.kill(ranks[1], signal.SIGKILL)
    job.communicate(timeout=30)
    assert job.returncode != 0 and len(ranks) == 3 and not (ep.folder / "graph/graph.h5").exists()
    assert [path for path in mapped if "vader" not in path and Path(path).exists()] == []


def test_a_dry_run_counts_the_buffers(ep):
    log = write_payments(ep, 100)
    small, large = (
        ep.run("ingest", *log, "--dry-run", ranks=2, round_bytes=size)
        .stdout.decode()
        .split(" a rank for")[0]
        .split()[-2:]
        for size in (10**6, 9 * 10**6)
    )
    assert small[1] == large[1] == "MB" and float(large[0]) - float(small[0]) == pytest.approx(16, abs=0.2)


def test_the_benchmark_times_each_transport(ep):
    lines = ep.run("bench", "exchange", "--shrink", 10, "--repeats", 1, ranks=3).stdout.decode().splitlines()
    assert [line.split()[3] for line in lines[1:]] == ["auto", "auto", "mpi", "mpi"]
    assert "mpirun" in ep.error("bench", "exchange", status=2)


# The outer namespace is one node. mpirun starts its daemon on the other through ./enter, as it would through ssh.
TWO_NODES = """
hostname near; ip link set lo up
unshare --net --uts --ipc --mount sh -c 'hostname far; touch ready; exec sleep 120' & far=$!
trap 'kill $far' EXIT
until [ -e ready ]; do sleep 0.05; done
printf '#!/bin/sh\\nshift; exec nsenter -t %s -n -u -i -m --wd="%s" sh -c "$*"\\n' $far "$PWD" >enter; chmod +x enter
ip link add here type veth peer name there netns $far
ip address add 10.0.0.1/24 dev here; ip link set here up
./enter far 'ip address add 10.0.0.2/24 dev there; ip link set there up; ip link set lo up'
mpirun --mca plm_rsh_agent "$PWD/enter" --mca btl self,tcp -x EDGEPACK_ROUND_BYTES=100000 \\
  --host 10.0.0.1:2,10.0.0.2:1 -np 3 {command}
ip -json -statistics link show here >link.json
"""


@pytest.mark.skipif(IS_MPICH, reason="the second node is started with Open MPI's options")
def test_ranks_on_two_nodes_that_share_no_memory(ep):
    isolate = ["unshare", "--net", "--uts", *["--map-root-user"] * (os.geteuid() != 0)]
    if (
        not shutil.which("ip")
        or subprocess.run([*isolate, "ip", "link", "add", "type", "veth"], capture_output=True).returncode
    ):
        pytest.skip("network namespaces are not available")
    ep.run("generate", "payments", "--events", 50_000, "--uuids", "-o", "log.csv")
    options = ["log.csv", "--run", "wcc,pagerank", "--combine", "amount=sum"]
    command = shlex.join(ep.command(["ingest", *options, "-o", "graph", "--report", "report.json"]))
    script = TWO_NODES.format(command=command)
    subprocess.run(
        [*isolate, "sh", "-ec", script], cwd=ep.folder, env={**MPI_SETTINGS, **os.environ}, timeout=100, check=True
    )

    alone = ep.ingest(*options)
    assert ep.info("graph")["digest"] == alone.digest
    assert (
        ep.run("export", "graph", "--table", "vertices").stdout
        == ep.run("export", alone.folder, "--table", "vertices").stdout
    )
    link, report = (json.loads((ep.folder / name).read_text()) for name in ("link.json", "report.json"))
    assert link[0]["stats64"]["rx"]["bytes"] > report["shards"][2]["bytes_sent"] / 2 > 100_000
    assert report["transport"]["node_bytes"] > 100_000 and report["transport"]["fallback"] is None
    assert link[0]["stats64"]["rx"]["bytes"] > report["transport"]["mpi_bytes"] / 4 > 100_000
