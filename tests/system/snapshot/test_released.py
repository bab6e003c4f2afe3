"""Snapshots that a release wrote must always open. Never remake the archives: add one for each new format."""

import json
import tarfile
from pathlib import Path

import edgepack
import h5graph
import h5py
import pytest
from model import exactly

ARCHIVES = Path(__file__).parents[2] / "snapshots"
CASES = ["portable", "smallest", "bp", "vbyte", "live", "table", "collection", "sums"]
RELEASED = [*((case, 1) for case in CASES), *((case, 2) for case in [*CASES, "parallel", "keyed", "accounts"])]


def unpack(ep, case, version=1):
    with tarfile.open(ARCHIVES / f"format-{version}.tar.xz") as archive:
        for member in archive:
            if not member.isdir() and Path(member.name).parts[0] == case:
                path = ep.folder / Path(member.name).relative_to(case)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())
    return json.loads((ep.folder / "expected.json").read_text())


@pytest.mark.parametrize("case, version", RELEASED)
def test_it_opens_whole(ep, case, version):
    expected, width = unpack(ep, case, version), 3 if case in ("parallel", "keyed") else 2
    edges = exactly({tuple(row[:width]): tuple(row[width:]) for row in expected["edges"]})
    assert b": ok" in ep.run("verify", "graph", ranks=2).stdout
    for graph in (h5graph.read(ep.folder / "graph"), ep.ingest("--from", "graph", "--codec", "portable")):
        assert (graph.ids, exactly(graph.edges), graph.digest) == (expected["ids"], edges, expected["digest"])
        info = ep.info(graph.folder)
        assert {key: info[key] for key in expected["info"]} == expected["info"]
        for name, text in expected["tables"].items():
            assert ep.run("export", graph.folder, "--raw", "--table", name).stdout.decode() == text
        assert (graph.folder / "rejected.csv").exists() == (case == "live")
        with edgepack.open(graph.folder) as g:
            assert g.ids().tolist() == expected["ids"] and g.edge_index().shape == (2, len(edges))
            assert len(g.history()) == expected["tables"]["history"].count("\n") - 1
        again = [expected["log"], "--from", graph.folder, "--on-error", "skip"]
        assert "applied already" in ep.error("ingest", *again, "-o", "again")


@pytest.mark.parametrize("case, version", RELEASED[:-1])
def test_it_is_continued(ep, case, version):
    expected = unpack(ep, case, version)
    log, again = expected["log"], ["--reapply", "--order", "given", *["--on-error", "skip"] * (case == "live")]
    again += ["--late", "drop"] * (case == "parallel")
    twice = ep.ingest(log, log, *expected["options"], *again)
    assert ep.ingest(log, "--from", "graph", *again).digest == twice.digest


def test_the_nights_of_format_2_go_on(ep):
    expected = unpack(ep, "accounts", 2)
    night = ["ingest", expected["log"], *expected["options"], "-o", "graph"]
    assert b"nothing new" in ep.run(*night).stdout and b"back at version 2" in ep.run("rollback", "graph").stdout
    assert expected["digest"] in ep.run(*night).stdout.decode()
    assert b": ok" in ep.run("verify", "graph").stdout


@pytest.mark.parametrize("version", [1, 2])
def test_a_checkpoint_opens_as_a_snapshot(ep, version):
    unpack(ep, "sums", version)
    assert b": ok" in ep.run("verify", "graph/checkpoint").stdout


@pytest.mark.parametrize("name", ["watermark", "additions_checksum"])
def test_format_1_lacks_nothing(ep, name):
    unpack(ep, "live")
    with h5py.File(ep.folder / "graph/graph.h5", "r+") as f:
        del f["state"].attrs[name]
    assert "graph.h5" in ep.error("info", "graph")
