"""Guards, kept versions and rollback."""

import os
import shutil

import edgepack
import h5graph
import h5py
import pytest
from conftest import contents
from test_released import unpack


def night(ep, day, *options, **settings):
    ep.write(f"src,dst\n{day},0\n", f"logs/{day}.csv")
    return ep.ingest("logs", "--append", *options, out="graph", shard_edges=1, file_ids=1, **settings).digest


def kept(ep):
    """Their digests, by number. Nothing else in the folder may hold data."""
    graph, info = ep.folder / "graph", ep.info("graph")
    digests = {int(path.name): h5graph.read(path).digest for path in graph.glob("versions/*")}
    assert digests == {version["number"]: version["digest"] for version in info["versions"]}
    listed = set()
    for index in graph.rglob("graph.h5"):
        with h5py.File(index) as f:
            names = [*f["shards/file"], *f.get("shards/ids/file", []), b"graph.h5"]
        listed |= {(index.parent / name.decode()).stat().st_ino for name in names}
    assert {path.stat().st_ino for path in graph.rglob("*.h5")} == listed
    return digests


def refuse(ep, *arguments, **options):
    before = contents(ep.folder)
    message = ep.error(*arguments, **options)
    assert contents(ep.folder) == before
    return message


def test_the_setting_carries_over(ep):
    digests = {day: night(ep, day) for day in (1, 2, 3)}
    assert kept(ep) == {2: digests[2]}
    digests |= {4: night(ep, 4, "--keep-versions", 3, ranks=3), 5: night(ep, 5), 6: night(ep, 6)}
    assert kept(ep) == {day: digests[day] for day in (3, 4, 5)}
    assert (
        f"versions/4: 5 vertices, 4 edges, digest {digests[4]}, up to logs/4.csv"
        in ep.run("info", "graph").stdout.decode()
    )
    ep.run("verify", "graph/versions/4")
    assert ep.info(ep.ingest("--from", "graph").folder)["keep_versions"] == 3
    night(ep, 7, "--keep-versions", 0)
    assert kept(ep) == {} and ep.info("graph")["number"] == 7


def test_a_version_is_made_of_links_and_open_readers_go_on(ep):
    night(ep, 1)
    night(ep, 2, ranks=2)
    inodes = {path.name: path.stat().st_ino for path in (ep.folder / "graph").glob("*.h5")}
    with edgepack.open(ep.folder / "graph") as g, h5py.File(ep.folder / "graph/graph.h5", locking=False) as stock:
        night(ep, 3)
        assert g.ids().tolist() == [1, 0, 2] and stock["edges/indices"][:].tolist() == [1, 1]
    version = {path.name: path.stat().st_ino for path in (ep.folder / "graph/versions/2").glob("*.h5")}
    assert len(version) > 2 and version.items() <= inodes.items()


@pytest.mark.parametrize("ranks", [1, 3])
def test_rollback(ep, ranks):
    def roll_back(*options):
        ep.run("rollback", "graph", *options, ranks=ranks)
        return h5graph.read(ep.folder / "graph").digest

    digests = {day: night(ep, day) for day in (1, 2, 3)}
    digests[4] = night(ep, 4, "--keep-versions", 3)
    assert roll_back() == digests[3] and roll_back() == digests[2]
    assert sorted(kept(ep)) == [3, 4] and "no earlier version; name one of 4, 3" in refuse(ep, "rollback", "graph")
    assert "no version 1" in refuse(ep, "rollback", "graph", "--to", 1, ranks=ranks)
    assert roll_back("--to", 4) == digests[4] and roll_back("--to", 2) == roll_back("--to", 2) == digests[2]
    assert night(ep, 4) == digests[4]
    assert kept(ep) == {2: digests[2]} and [ep.info("graph")[key] for key in ("number", "keep_versions")] == [5, 3]


def test_rollback_brings_back_the_rejected_rows_and_keeps_the_mode(ep):
    ep.ingest_text("src,dst\n1,2\noops\n", "--on-error", "skip", out="graph")
    rejected = (ep.folder / "graph/rejected.csv").read_text()
    ep.ingest_text("src,dst\n3,4\n", "--force", out="graph")
    assert not (ep.folder / "graph/rejected.csv").exists()
    (ep.folder / "graph/graph.h5").chmod(0o600)
    ep.run("rollback", "graph")
    assert (ep.folder / "graph/rejected.csv").read_text() == rejected
    assert {path.stat().st_mode & 0o777 for path in (ep.folder / "graph").glob("*.*")} == {0o600}
    ep.run("rollback", "graph", "--to", 2)
    assert not (ep.folder / "graph/rejected.csv").exists()


def test_damage(ep):
    digests = {day: night(ep, day, "--keep-versions", 2, ranks=2) for day in (1, 2, 3)}
    shutil.copytree(ep.folder / "graph", ep.folder / "copy")
    os.unlink(next((ep.folder / "copy/versions/2").glob("shard*")))
    assert "is missing" in refuse(ep, "rollback", "copy")
    (ep.folder / "graph/graph.h5").write_bytes(b"no index")
    ep.run("rollback", "graph")
    assert ep.info("graph")["digest"] == digests[2] and kept(ep) == {1: digests[1]}


def test_a_snapshot_of_format_1_is_kept_and_comes_back(ep):
    expected = unpack(ep, "portable")
    ep.run("analyze", "graph", "--run", "degree")
    assert kept(ep) == {1: expected["digest"]}
    ep.run("rollback", "graph")
    assert ep.info("graph")["version"] == 1 and "no earlier version" in refuse(ep, "rollback", "graph")


def test_what_is_not_ours_stays(ep):
    night(ep, 1)
    night(ep, 2)
    assert "is a kept version" in refuse(ep, "analyze", "graph/versions/1", "--run", "wcc", status=2)
    notes = ep.write("mine", "graph/versions/1/notes.txt")
    own = ep.ingest("logs", out="graph/versions/3")
    night(ep, 3)
    assert os.listdir(ep.folder / "graph/versions/1") == ["notes.txt"] and (ep.folder / notes).read_text() == "mine"
    assert "is in the way" in refuse(ep, "analyze", "graph", "--run", "wcc")
    assert h5graph.read(own.folder).digest == own.digest
    assert "no snapshot in nowhere" in refuse(ep, "rollback", "nowhere")


@pytest.mark.parametrize("ranks", [1, 3])
def test_guards(ep, ranks):
    command = ["ingest", "logs", "--append", "-o", "graph", "--report", "report.json"]
    ep.write("op,src,dst\n" + "".join(f"insert,0,{k}\n" for k in range(10)), "logs/1.csv")
    assert "has 10 events, but --expect-events says 9" in refuse(ep, *command, "--expect-events", 9, ranks=ranks)
    for _ in range(2):
        ep.run(*command, "--expect-events", 10, "--max-shrink", 0, ranks=ranks)
    assert "has 0 events" in refuse(ep, *command, "--expect-events", 2)
    ep.write("op,src,dst\ndelete,0,1\ndelete,0,2\n", "logs/2.csv")
    assert "from 10 to 8, by 20%" in refuse(ep, *command, "--max-shrink", 19.9, ranks=ranks)
    ep.run(*command, "--max-shrink", 20)
    assert "from 8 to 1" in refuse(ep, "ingest", ep.write("1,2\n"), "-o", "graph", "--force", "--max-shrink", 50)


def test_a_lost_index_starts_no_new_graph(ep):
    digests = [night(ep, day) for day in (1, 2)]
    (ep.folder / "graph/graph.h5").unlink()
    before = contents(ep.folder / "graph/versions")
    assert "has lost its graph.h5" in ep.error("ingest", ep.write("src,dst\n8,9\n"), "--append", "-o", "graph")
    assert contents(ep.folder / "graph/versions") == before
    assert digests[0] in ep.run("rollback", "graph").stdout.decode()


def test_a_job_that_cannot_publish_leaves_no_report(ep):
    ep.ingest_text("src,dst\n1,2\n", out="graph")
    ep.write("mine", "graph/versions/1/notes")
    log = ep.write("src,dst\n2,3\n", "next.csv")
    assert "in the way" in ep.error("ingest", log, "--append", "-o", "graph", "--report", "report.json")
    assert not list(ep.folder.glob("report*"))
