"""A folder always holds one whole snapshot, and damage to it is named, never read."""

import fcntl
import resource
import shutil
import subprocess

import edgepack
import h5graph
import h5py
import logs
import numpy as np
import pytest
from conftest import contents
from model import Model
from test_replay import BASIC

EVENTS = logs.random_events(8, 3000, BASIC, vertices=300)
LOG = logs.as_text(EVENTS, BASIC)
MORE = "src,dst,n,x,s\n1,2,3,4.5,six\n"


def shards(folder):
    return sorted(folder.glob("shard-*"))


def test_replacing_a_snapshot_needs_force_and_keeps_one_generation(ep):
    folder = ep.ingest_text(LOG, ranks=2).folder
    first = shards(folder)
    (folder / "shard-notes.h5").write_text("mine")
    assert "--force" in ep.error("ingest", "log.csv", "-o", folder, status=2)
    with h5py.File(folder / "graph.h5") as still_open:
        ep.ingest_text(MORE, "--force", out=folder, ranks=3)
        assert still_open["edges/indices"][:].min() == 0
    assert len(shards(folder)) == 6
    assert ep.ingest("--from", f"{folder}/", out=folder).edges == {(1, 2): (3, 4.5, "six")}
    assert len(list(folder.glob("*.*"))) == 5 and not any(list(folder.rglob(path.name)) for path in first)
    assert (folder / "shard-notes.h5").read_text() == "mine"


def test_an_input_is_applied_once(ep):
    folder = ep.ingest_text(MORE, "--combine", "n=sum").folder
    copy = ep.write(MORE, "copy.csv")
    assert "applied already, as log.csv" in ep.error("ingest", copy, "--from", folder, "-o", folder, ranks=2)
    assert "in this run" in ep.error("ingest", "log.csv", copy, "-o", "both")
    assert ep.ingest(copy, "--from", folder, "--reapply", out=folder).column("n") == [6]
    quiet = ep.write("src,dst,n,x,s\n", "quiet.csv")
    assert ep.ingest(quiet, quiet, ep.write(MORE.replace("src,dst", "dst,src")), "--from", folder).column("n") == [6, 3]


@pytest.mark.parametrize(
    "options",
    [
        "--undirected",
        "--count k",
        "--ids index",
        "--keep n",
        "--dictionary n",
        "--src dst --dst src",
    ],
)
def test_options_may_not_contradict_the_snapshot(ep, options):
    folder = ep.ingest_text(MORE).folder
    assert "contradicts" in ep.refuse_text(MORE + "5,6,7,8,9\n", "--from", folder, *options.split(), status=2)


def test_rules_carry_over_and_may_be_repeated(ep):
    options = [
        "--src=b",
        "--dst=a",
        "--time=t",
        "--time-unit=s",
        "--keep=t,n",
        "--combine=n=min",
        "--count=k",
        "--null=?",
    ]
    folder = ep.ingest_text("a,b,t,n,other\n1,2,1,5,x\n", *options).folder
    ep.ingest_text("n,t,b,a\n?,2,2,1\n", "--from", folder, out=folder)
    graph = ep.ingest_text("a,b,t,n,new\n1,2,3,7,x\n", "--from", folder, *options)
    assert graph.edges == {(2, 1): (3_000_000, 5, 3)}


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_failed_job_leaves_the_snapshot_as_it_was(ep, ranks):
    folder = ep.ingest_text(MORE, ranks=ranks).folder
    before = contents(folder)
    again = ["--from", folder, "-o", folder]
    assert "cannot open gone.csv" in ep.error("ingest", ep.write(LOG), "gone.csv", *again, ranks=ranks)
    assert "cannot write gone/r.json" in ep.error("ingest", "log.csv", *again, "--report", "gone/r.json", ranks=ranks)
    assert "line" in ep.error("ingest", ep.write(LOG + "i,1\n"), *again, ranks=ranks, slice_bytes=40_000)
    assert "cannot write to the folder" in ep.error("ingest", "log.csv", "-o", folder / "graph.h5" / "x", ranks=ranks)
    with open(folder / ".edgepack-lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another edgepack job" in ep.error("ingest", *again, ranks=ranks)
    (folder / ".edgepack-lock").unlink()
    assert contents(folder) == before


@pytest.mark.parametrize("limit", [100, 3000, 12_000, 30_000])
def test_a_write_that_fails_leaves_the_snapshot_as_it_was(ep, limit):
    folder = ep.ingest_text(MORE).folder
    before = contents(folder)
    options = ["ingest", ep.write(LOG), "--from", folder, "-o", folder]
    message = ep.error(*options, before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "cannot write" in message and "File too large" in message
    assert contents(folder) == before


def change_chunk(path, change):
    with h5py.File(path) as f:
        chunk = f["edges/indices"].id.get_chunk_info(0)
    data = bytearray(path.read_bytes())
    place = slice(chunk.byte_offset, chunk.byte_offset + chunk.size)
    data[place] = change(data[place])
    path.write_bytes(data)


DAMAGE = {
    "missing": lambda path, other: path.unlink(),
    "cut off": lambda path, other: path.write_bytes(path.read_bytes()[:-100]),
    "foreign": lambda path, other: shutil.copy(other, path),
    "flipped bit": lambda path, other: change_chunk(path, lambda old: old[:30] + bytes([old[30] ^ 1]) + old[31:]),
    "zeroed chunk": lambda path, other: change_chunk(path, lambda old: bytes(len(old))),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_shard_is_named(ep, damage):
    folder = ep.ingest_text(LOG, "--undirected", ranks=3).folder  # so that aggregate reads the indices too
    shard = shards(folder)[1]
    DAMAGE[damage](shard, shards(folder)[2])
    assert shard.name in ep.error("verify", folder, ranks=2)
    assert shard.name in ep.error("export", folder, "-o", "edges.csv")
    assert shard.name in ep.error("ingest", "--from", folder, "-o", "next")
    assert shard.name in ep.error("analyze", folder, "--run", "wcc")
    assert shard.name in ep.error("aggregate", folder, "--by", "s")
    with pytest.raises(edgepack.SnapshotError, match=shard.name):
        edgepack.open(folder).to_pandas()
    assert sorted(path.name for path in ep.folder.iterdir()) == [folder.name, "log.csv"]


def test_other_readers_can_tell_that_a_shard_is_missing(ep):
    folder = ep.ingest_text(LOG, ranks=3).folder.rename(ep.folder / "moved")
    Model(BASIC).apply(EVENTS).check(h5graph.read(folder))
    shards(folder)[1].unlink()
    with h5py.File(folder / "graph.h5") as f:
        assert f["shards/present"][:].tolist() == [1, 0, 1]
        lost = f["shards/edges"][0]
        assert f["edges/indices"][lost] == -1 and f["edges/columns/n/mask"][lost] == 255
        assert f["edges/columns/s/codes"][lost] == 2**31 - 1 and np.isnan(f["edges/columns/x/values"][lost])


@pytest.mark.parametrize(
    "path, name, value, cause",
    [
        ("statistics/n", "max", 5, "checksum"),
        ("/", "edges", 1, "checksum"),
        ("/", "version", 3, "format version 3"),
        ("/", "version", 1, "checksum"),
        ("state", "order", "given", "checksum"),
        ("state/run", "rules", 5, "checksum"),
    ],
)
def test_a_changed_index_is_refused(ep, path, name, value, cause):
    folder = ep.ingest_text(LOG).folder
    with h5py.File(folder / "graph.h5", "r+") as f:
        f[path].attrs[name] = value
    assert cause in ep.error("verify", folder)


def test_neighbours_share_a_file(ep):
    graph = ep.ingest_text(LOG, ranks=5, shard_files=2)
    assert len(shards(graph.folder)) == 2
    Model(BASIC).apply(EVENTS).check(graph)
    assert b"5 shard(s)" in ep.run("verify", graph.folder, ranks=2).stdout


def test_row_group_statistics(ep):
    graph = ep.ingest_text("src,dst,n\n" + "".join(f"0,{k},{k if k % 4 else ''}\n" for k in range(20_000)))
    with h5py.File(graph.folder / "graph.h5") as f:
        groups = f["shards/row_groups/n"][:].reshape(-1, 7).tolist()
    for group, rows in zip(groups, [range(16384), range(16384, 20_000)], strict=True):
        values = [k for k in rows if k % 4]
        assert group == [len(values), len(rows) - len(values), 0, values[0] + 2**63, values[-1] + 2**63, sum(values), 0]


@pytest.mark.skipif(not shutil.which("h5dump"), reason="h5dump is not installed")
def test_h5dump_reads_it(ep):
    folder = ep.ingest_text("src,dst,x\n1,2,1.25\n2,3,\n3,1,8\n", ranks=2).folder
    command = ["h5dump", "-y", "-d", "/edges/columns/x/values", folder / "graph.h5"]
    assert "1.25, nan, 8" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
