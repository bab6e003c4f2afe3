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


def unpack(ep, case):
    with tarfile.open(ARCHIVES / "format-1.tar.xz") as archive:
        for member in archive:
            if member.isfile() and Path(member.name).parts[0] == case:
                path = ep.folder / Path(member.name).relative_to(case)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())
    return json.loads((ep.folder / "expected.json").read_text())


@pytest.mark.parametrize("case", CASES)
def test_format_1_opens_whole(ep, case):
    expected = unpack(ep, case)
    edges = exactly({tuple(row[:2]): tuple(row[2:]) for row in expected["edges"]})
    assert b": ok" in ep.run("verify", "graph", ranks=2).stdout
    for graph in (h5graph.read(ep.folder / "graph"), ep.ingest("--from", "graph", "--codec", "portable")):
        assert (graph.ids, exactly(graph.edges), graph.digest) == (expected["ids"], edges, expected["digest"])
        info = ep.info(graph.folder)
        assert {key: info[key] for key in expected["info"]} == expected["info"]
        for name, text in expected["tables"].items():
            assert ep.run("export", graph.folder, "--table", name).stdout.decode() == text
        assert (graph.folder / "rejected.csv").exists() == (case == "live")
        with edgepack.open(graph.folder) as g:
            assert g.ids().tolist() == expected["ids"] and g.edge_index().shape == (2, len(edges))
            assert len(g.history()) == expected["tables"]["history"].count("\n") - 1
        again = [expected["log"], "--from", graph.folder, "--on-error", "skip"]
        assert "applied already" in ep.error("ingest", *again, "-o", "again")


@pytest.mark.parametrize("case", CASES)
def test_format_1_is_continued(ep, case):
    expected = unpack(ep, case)
    log, again = expected["log"], ["--reapply", "--order", "given", *["--on-error", "skip"] * (case == "live")]
    twice = ep.ingest(log, log, *expected["options"], *again)
    assert ep.ingest(log, "--from", "graph", *again).digest == twice.digest


@pytest.mark.parametrize("name", ["watermark", "additions_checksum"])
def test_format_1_lacks_nothing(ep, name):
    unpack(ep, "live")
    with h5py.File(ep.folder / "graph/graph.h5", "r+") as f:
        del f["state"].attrs[name]
    assert "graph.h5" in ep.error("info", "graph")
