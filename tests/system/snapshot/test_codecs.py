"""Every codec and file layout holds the same graph, and h5py reads it through the plugin."""

import h5graph
import h5py
import logs
import pytest
from conftest import PLUGIN
from model import Column, Model
from test_replay import BASIC, TYPES

COLUMNS = [Column(f"c{k}", kind) for k, kind in enumerate(TYPES)]


@pytest.mark.parametrize(
    "codec, ranks", [("bp", 1), ("bp:32", 3), ("bp:1024", 1), ("vbyte", 2), ("vbyte:1024", 1), ("smallest", 3)]
)
def test_every_codec_is_lossless_and_carries_over(ep, codec, ranks, monkeypatch):
    monkeypatch.setenv("HDF5_PLUGIN_PATH", str(PLUGIN))
    events = logs.random_events(9, 3000, COLUMNS, vertices=300, strings=True)
    first = ep.ingest_text(logs.as_text(events[:2000], COLUMNS), *logs.flags(COLUMNS), "--codec", codec, ranks=ranks)
    graph = ep.ingest_text(logs.as_text(events[2000:], COLUMNS), "--from", first.folder)
    Model(COLUMNS).apply(events).check(graph)
    assert ep.info(graph.folder)["codec"] == (codec + ":128" if codec in ("bp", "vbyte") else codec)
    ep.run("verify", first.folder)


def test_smallest_is_smallest(ep):
    ep.run("generate", "payments", "--events", 100_000, "-o", "log.csv")
    sizes = {}
    for codec in ["portable", "bp:32", "bp:1024", "vbyte", "smallest"]:
        ep.run("ingest", "log.csv", "-o", codec.replace(":", ""), "--codec", codec)
        sizes[codec] = sum(len(chunk) for _, chunk in h5graph.raw_chunks(ep.folder / codec.replace(":", "")).values())
    assert sizes.pop("smallest") < min(sizes.values())


@pytest.mark.parametrize("codec, count", [("portable", 90_000), ("smallest", 90_000), ("portable", 3)])
def test_a_single_file_has_the_chunks_of_one_rank(ep, codec, count):
    events = logs.random_events(10, count, BASIC, vertices=count + 1, strings=True)
    options = [ep.write(logs.as_text(events, BASIC)), *logs.flags(BASIC), "--codec", codec]
    graph = ep.ingest(*options, "--single-file", ranks=3)
    Model(BASIC).apply(events).check(graph)
    assert [path.name for path in graph.folder.iterdir()] == ["graph.h5"]
    ep.run("ingest", *options, "-o", "alone")
    single, alone = (
        {key: chunk for key, chunk in h5graph.raw_chunks(folder).items() if "row_groups" not in key[1]}
        for folder in (graph.folder, ep.folder / "alone")
    )
    assert single == alone
    ep.run("verify", graph.folder, ranks=2)
    assert ep.ingest("--from", graph.folder, ranks=2).digest == graph.digest


def test_the_plugin_refuses_a_bad_chunk(ep):
    folder = ep.ingest_text("1,2\n2,3\n", "--codec", "bp").folder
    with h5py.File(folder / "graph.h5", "r+") as f:
        _, chunk = f["edges/indices"].id.read_direct_chunk((0,))
        f["edges/indices"].id.write_direct_chunk((0,), chunk[:16] + b"\x40" + chunk[17:-4], filter_mask=2)
    with h5py.File(folder / "graph.h5") as f, pytest.raises(OSError):
        f["edges/indices"][:]


@pytest.mark.parametrize("ranks", [1, 3])
def test_info_shows_counts_and_runs(ep, ranks):
    words = ["a"] * 500 + ["b", ""] * 50 + ["c"] * 200 + ["a"] * 100
    folder = ep.ingest_text("src,dst,w\n" + "".join(f"0,{k},{w}\n" for k, w in enumerate(words)), ranks=ranks).folder
    assert ep.info(folder)["dictionaries"] == {
        "w": {"categories": 3, "runs": 103, "commonest": [["a", 600], ["c", 200], ["b", 50]]}
    }
    assert b"3 categories in 103 runs: 'a' 600, 'c' 200, 'b' 50" in ep.run("info", folder).stdout
