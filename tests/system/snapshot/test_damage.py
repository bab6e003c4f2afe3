"""Damage anywhere in a snapshot is harmless or ends in a message that names the file.

EDGEPACK_THOROUGH=1 tries 1,500 places in each snapshot.
"""

import os
import random
import subprocess
import sys

import edgepack
import h5py
import pytest
from conftest import only_error
from test_released import unpack

TRIES = 1500 if "EDGEPACK_THOROUGH" in os.environ else 60
LOG = "src,dst,n,word\n" + "".join(f"v{k % 7},v{k},{k},w{k % 3}\n" for k in range(50))


def damage(data, at, rng):
    size = rng.choice([1, 1, 8, 512])
    new = bytes([data[at] ^ 1 << rng.randrange(8)]) if size == 1 else bytes([rng.choice([0, 0, 255])]) * size
    return (data[:at] + new + data[at + size :])[: len(data)]


def make(ep, case):
    if case == "released":
        unpack(ep, "live")
    else:
        ep.ingest_text(LOG, "--run", "wcc", *["--single-file"] * (case == "single"), out="graph", ranks=2)
    return ep.folder / "graph"


@pytest.mark.parametrize("case", ["released", "shards", "single"])
def test_damage_anywhere(ep, case):
    folder, rng = make(ep, case), random.Random(case)
    commands = [["verify", "graph"], ["export", "graph"], ["info", "graph"]]
    answers = [ep.run(*command).stdout for command in commands]
    failures = 0
    for attempt in range(TRIES if ep.backend == "cpu" else 6):
        file = rng.choice(sorted(folder.glob("*.h5"))) if attempt % 2 else folder / "graph.h5"
        whole = file.read_bytes()
        at = rng.randrange(len(whole)) if attempt % 2 else whole.index(b"GCOL") + rng.randrange(2000)
        file.write_bytes(damage(whole, at, rng))
        for command, answer in zip(commands, answers):
            result = ep.run(*command, status=None)
            assert result.stdout == answer if result.returncode == 0 else file.name in only_error(result), (file, at)
            failures += result.returncode != 0
        file.write_bytes(whole)
    assert failures


def test_zeros_in_the_heap(ep):
    index = make(ep, "shards") / "graph.h5"
    whole = index.read_bytes()
    at = whole.index(b"GCOL") + 64
    index.write_bytes(whole[:at] + bytes(512) + whole[at + 512 :])
    assert "graph.h5" in ep.error("ingest", "--from", "graph", "-o", "next", ranks=2)
    reader = f"import sys; sys.path[:] = {sys.path}; import edgepack; edgepack.open('graph')"
    result = subprocess.run([sys.executable, "-c", reader], cwd=ep.folder, capture_output=True, text=True, timeout=60)
    assert "graph.h5 is missing or damaged" in result.stderr
    assert len(ep.ingest("log.csv", "--force", out="graph").edges) == 50


def test_damage_in_a_virtual_mapping(ep):
    index = make(ep, "shards") / "graph.h5"
    whole = index.read_bytes()
    start = whole.index(b"GCOL") + 32
    end = start + int.from_bytes(whole[start - 8 : start], "little")
    assert b"/shards/" in whole[start:end]
    for at in range(start + 1, end, 1 if ep.backend == "cpu" else 40):
        index.write_bytes(whole[:at] + bytes([whole[at] ^ 0x80]) + whole[at + 1 :])
        assert "graph.h5" in ep.error("verify", "graph")
        with pytest.raises(edgepack.SnapshotError, match="heap of texts is malformed"):
            edgepack.open(index.parent)


@pytest.mark.parametrize("user_block", [0, 512])
def test_damaged_strings_in_an_input(ep, user_block):
    file, rng = ep.folder / "t.h5", random.Random(user_block)
    with h5py.File(file, "w", userblock_size=user_block) as f:
        f["src"] = f["dst"] = [f"v{k}" for k in range(500)]
        f["src"][7] = "rewritten"
    assert len(ep.ingest("t.h5").edges) == 500
    whole, failures = file.read_bytes(), 0
    for _ in range(TRIES if ep.backend == "cpu" else 6):
        file.write_bytes(damage(whole, whole.index(b"GCOL") + rng.randrange(2000), rng))
        result = ep.run("ingest", "t.h5", "--dry-run", status=None)
        assert result.returncode == 0 or "t.h5" in only_error(result)
        failures += result.returncode != 0
    assert failures


def test_a_checkpoints_damaged_list_of_bad_rows(ep):
    ingest = ["ingest", ep.write("1,2\noops\n"), "late.csv", "-o", "g", "--max-errors", 1, "--checkpoint-every", "0s"]
    ep.write("3,4\noops\n", "late.csv")
    ep.error(*ingest)
    (listed,) = ep.folder.glob("g/checkpoint/*.csv")
    listed.write_bytes(bytes(listed.stat().st_size))
    assert listed.name in ep.error(*ingest, "--resume")


def test_text_that_looks_like_a_heap_is_text(ep):
    graph = ep.ingest_text("src,dst,word\n1,2,GCOL\x01 and more\n")
    ep.run("verify", graph.folder)
    assert edgepack.open(graph.folder).edge_index().shape == (2, 1)
