"""Snapshots that a release wrote must always open. Never remake the archives: add one for each new format."""

import json
import tarfile
from pathlib import Path

import edgepack
import h5graph
import pytest
from model import exactly

ARCHIVES = Path(__file__).parents[1] / "snapshots"


@pytest.mark.parametrize("codec", ["portable", "smallest", "bp", "vbyte"])
def test_format_1(ep, codec):
    with tarfile.open(ARCHIVES / "format-1.tar.xz") as archive:
        for member in archive:
            if member.isfile() and member.name.startswith(codec):
                path = ep.folder / Path(member.name).relative_to(codec)
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())
    expected = json.loads((ep.folder / "expected.json").read_text())
    edges = exactly({tuple(row[:2]): tuple(row[2:]) for row in expected["edges"]})

    assert b": ok" in ep.run("verify", "graph", ranks=2).stdout
    assert ep.info("graph")["digest"] == expected["digest"]
    for graph in (h5graph.read(ep.folder / "graph"), ep.ingest("--from", "graph", "--codec", "portable")):
        assert (graph.ids, exactly(graph.edges), graph.digest) == (expected["ids"], edges, expected["digest"])
    with edgepack.open(ep.folder / "graph") as g:
        assert g.ids().tolist() == expected["ids"] and len(g.to_pandas(["string_value", "coded"])) == len(edges)
        assert g.history().empty

    assert "applied already" in ep.error("ingest", "log.csv", "--from", "graph", "-o", "again")
    twice = ep.ingest("log.csv", "log.csv", "--reapply", *expected["options"])
    assert ep.ingest("log.csv", "--reapply", "--from", "graph", "--run", "wcc", out="graph").digest == twice.digest
