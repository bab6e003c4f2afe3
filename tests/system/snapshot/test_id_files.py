"""Many ids get files of their own, which the folder's later snapshots keep and add to."""

import shutil

import edgepack
import h5py
import pytest
from test_faults import needs_strace

SMALL = {"shard_edges": 20, "file_ids": 5}  # eight shards a rank, so 40 ids on one rank are worth files


def day(ep, first, end, spell=str):
    rows = "".join(f"{spell(k * 7919 % 10007)},{spell(k // 3 * 7919 % 10007)}\n" for k in range(first, end))
    return ep.write("src,dst\n" + rows, f"from{first}.csv")


def id_files(folder):
    """Their inodes, in order."""
    with h5py.File(folder / "graph.h5") as f:
        names = [name.decode() for name in f.get("shards/ids/file", [])]
        assert len(f["shards/present"]) == len(f["shards/file"]) + len(names)
    return [(folder / name).stat().st_ino for name in names]


def night(ep, *arguments, **options):
    return ep.ingest(*arguments, "--from", "graph", out="graph", **SMALL | options)


@pytest.mark.parametrize("spell, codec", [(str, "portable"), (lambda k: f"é{k}" * (1 + k % 3), "smallest")])
def test_nights_add_to_the_ids(ep, spell, codec):
    days = [day(ep, 0, 600, spell)]
    graph = ep.ingest(*days, "--codec", codec, out="graph", **SMALL)
    for ranks, first, end, added in [(3, 600, 630, 0), (1, 630, 650, 8), (2, 650, 651, 0), (3, 651, 900, 24)]:
        before = id_files(graph.folder)
        days.append(day(ep, first, end, spell))
        graph, whole = night(ep, days[-1], ranks=ranks), ep.ingest(*days)
        assert graph.ids == whole.ids and graph.edges == whole.edges and graph.digest == whole.digest
        after = id_files(graph.folder)
        assert after[: len(before)] == before and len(after) == len(before) + added
        assert len({path.name.split("-")[1] for path in graph.folder.glob("shard-*")}) == 2
        ep.run("verify", "graph", ranks=4 - ranks)
    shutil.copytree(graph.folder, ep.folder / "copy")
    assert ep.run("export", "copy").stdout == ep.run("export", whole.folder).stdout
    with edgepack.open(ep.folder / "copy") as parted, edgepack.open(whole.folder) as plain:
        assert parted.to_pandas().equals(plain.to_pandas())


@pytest.mark.parametrize(
    "options, tunables, spell, files",
    [
        (["--codec", "bp"], {}, str, 8),
        (["--single-file"], {}, str, 0),
        ([], {"shard_files": 15}, str, 8),
        (["--ids", "string"], {}, lambda k: f"u{k}", 8),
    ],
)
def test_ids_that_must_be_written_again(ep, options, tunables, spell, files):
    days = [day(ep, 0, 600), day(ep, 600, 700, spell)]
    before = id_files(ep.ingest(days[0], out="graph", **SMALL).folder)
    graph, whole = night(ep, days[1], *options, **tunables), ep.ingest(*days)
    assert graph.ids == whole.ids and graph.digest == whole.digest
    assert len(id_files(graph.folder)) == files and not set(id_files(graph.folder)) & set(before)


def test_another_folder_shares_no_file(ep):
    ep.ingest(day(ep, 0, 600), out="graph", **SMALL)
    graph = ep.ingest(day(ep, 600, 610), "--from", "graph", **SMALL)
    assert id_files(graph.folder) and {path.stat().st_nlink for path in graph.folder.iterdir()} == {1}


@pytest.mark.parametrize("private", ["graph.h5", "shard-*-0000.h5", "*.h5"])
def test_a_kept_file_never_changes_its_access(ep, private):
    folder = ep.ingest(day(ep, 0, 600), out="graph", **SMALL).folder
    for path in folder.iterdir():
        path.chmod(0o600 if path.match(private) else 0o644)
    modes, before = {path: path.stat().st_mode for path in folder.glob("shard-*")}, id_files(folder)
    night(ep)
    assert {path: path.stat().st_mode for path in modes} == modes
    assert {path.stat().st_mode & 0o777 for path in folder.glob("*.h5") if path not in modes} == {0o600}
    assert (folder / "versions").stat().st_mode & 0o077 == (0o055 if private.startswith("shard") else 0)
    assert (id_files(folder) == before) == (private == "*.h5")


@needs_strace
def test_where_links_fail_the_ids_are_written(ep):
    graph = ep.ingest(day(ep, 0, 600), out="graph", **SMALL)
    before, command = id_files(graph.folder), ep.command
    fail = ["strace", "-o", "/dev/null", "-e", "trace=linkat", "-e", "inject=linkat:error=EPERM:when=3"]
    ep.command = lambda *arguments: fail + command(*arguments)
    assert night(ep, "--keep-versions", 0, env={"ASAN_OPTIONS": "detect_leaks=0"}).ids == graph.ids
    assert not set(id_files(graph.folder)) & set(before)
    assert {path.stat().st_nlink for path in graph.folder.iterdir()} == {1}


def test_a_lost_or_swapped_file_is_noticed(ep):
    folder = ep.ingest(day(ep, 0, 600), out="graph", **SMALL).folder
    *_, other, last = sorted(folder.glob("shard-*"))
    shutil.copy(other, last)
    assert "belongs to another snapshot" in ep.error("info", "graph")
    with pytest.raises(edgepack.SnapshotError), edgepack.open(folder) as graph:
        graph.to_pandas()
    last.unlink()
    assert f"{last.name} is missing" in ep.error("ingest", "--from", "graph", "-o", "graph")
    with h5py.File(folder / "graph.h5") as f:
        assert f["shards/present"][:].tolist() == [1] * 15 + [0]
