"""Inputs that change while they are read, and renames that are not what they are reported to be."""

import gzip
import os

import h5graph
import h5py
import numpy as np
import pytest

TEXT = "src,dst,note\n" + "".join(f"{k + 10000},{k},{'x' * 1000}\n" for k in range(10_000))
MIDDLE = 9 << 20  # past the head, which is read on opening
OVERWRITE = "printf 7 | dd of=log.csv bs=1 seek=13 conv=notrunc status=none"
CHANGES = {
    "overwritten": OVERWRITE,
    "overwritten, with its time put back": f"touch -r log.csv then; {OVERWRITE}; touch -r then log.csv",
    "overwritten and grown": f"{OVERWRITE}; echo 1,2,x >>log.csv",
    "cut at a line end": "truncate -s -101200 log.csv",
}
READINGS = [(1, []), (2, []), (1, ["--encoding", "latin1"])]


@pytest.mark.parametrize("ranks, options", READINGS)
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_fails_the_job(ep, meddler, change, ranks, options):
    env = meddler(file="log.csv", at=MIDDLE, command=CHANGES[change])
    assert "log.csv changed while it was read" in ep.refuse_text(
        TEXT, *options, ranks=ranks, slice_bytes=1 << 19, env=env
    )


def test_other_kinds_of_input_that_change(ep, meddler):
    with h5py.File(ep.folder / "log.csv", "w") as f:
        f["src"] = f["dst"] = np.arange(1000)
        at = f["dst"].id.get_offset()
    env = meddler(file="log.csv", at=at, command=OVERWRITE.replace("13", str(at)))
    assert "changed while" in ep.error("ingest", "log.csv", "-o", "graph", env=env)

    def redirect():
        os.dup2(os.open("log.csv", os.O_RDONLY), 0)

    ep.write("src,dst\n11,2345\n")
    env = meddler(file="log.csv", at=10, command=OVERWRITE)
    (ep.folder / "meddled").rmdir()
    assert "stdin changed while" in ep.error("ingest", "-", "-o", "graph", env=env, before=redirect)
    graph = ep.ingest_text("1,2\n")
    (ep.folder / "meddled").rmdir()
    assert "changed while" in ep.error("export", graph.folder, "--only-src", ep.write("1\n2\n3\n4\n5\n6\n"), env=env)


@pytest.mark.parametrize("ranks, options", READINGS)
@pytest.mark.parametrize("unfinished", ["", "12,3,x", "12,x,x", "12"])
def test_a_growing_log_is_read_to_its_last_whole_line(ep, meddler, unfinished, ranks, options):
    whole = ep.ingest_text(TEXT)
    env = meddler(file="log.csv", at=MIDDLE, command="printf '4\\n5,6\\n' >>log.csv")
    graph = ep.ingest_text(TEXT + unfinished, *options, ranks=ranks, slice_bytes=1 << 19, env=env)
    assert (ep.folder / "meddled").exists() and graph.digest == whole.digest
    assert ("starting again" in graph.log) == bool(unfinished and options)


@pytest.mark.parametrize("last", ["3,45,a", '3,4,"b', "3,4,5,"])
@pytest.mark.parametrize("options", [[], ["--encoding", "latin1"]])
def test_a_small_growing_log(ep, meddler, last, options):
    env = meddler(file="log.csv", at=9, command="echo c >>log.csv")
    assert ep.ingest_text("src,dst,n\n1,2,7\n" + last, *options, env=env).edges == {(1, 2): (7,)}


def test_a_log_that_grows_while_a_later_one_is_read(ep, meddler):
    logs = [ep.write("1,2\n3,45"), ep.write("7,8\n" * 3, "next.csv")]
    env = meddler(file="next.csv", at=9, command="echo 67 >>log.csv")
    assert set(ep.ingest(*logs, ranks=2, env=env).edges) == {(1, 2), (7, 8)}


def test_the_files_behind_an_hdf5_input_count_too(ep, meddler):
    with h5py.File(ep.folder / "log.csv", "w") as f:
        f["x"] = np.arange(1000)
        at = f["x"].id.get_offset()
    with h5py.File(ep.folder / "t.h5", "w") as f:
        layout = h5py.VirtualLayout((1000,), "i8")
        layout[:] = h5py.VirtualSource("log.csv", "x", (1000,))
        f["src"] = np.arange(1000)
        f.create_virtual_dataset("dst", layout)
    ep.ingest("t.h5", out="graph")
    env = meddler(file="log.csv", at=at, command=OVERWRITE.replace("13", str(at)))
    assert "changed while" in ep.error("ingest", "t.h5", "-o", "mixed", env=env)
    assert (0, ord("7")) in ep.ingest("t.h5", "--resume", "--force", out="graph").edges


def test_a_log_that_is_replaced_between_two_readings(ep, meddler):
    ep.write("5,6\n7,8\n9,9\n", "other.csv")
    env = meddler(file="late.csv", at=9, command="cp other.csv log.csv")
    logs = [ep.write("1,2\n3,4\n"), ep.write("1,2\n1,2\n2,x\n", "late.csv")]
    assert "log.csv changed while" in ep.error("ingest", *logs, "-o", "graph", env=env)


def test_harmless_changes(ep, meddler):
    ep.write(gzip.compress(b"7,8\n"), "more.gz")
    for content, command in (
        (b"1,2\n1,2\n3,4", "chmod 600 log.csv; ln log.csv link"),
        (gzip.compress(b"1,2\n3,4\n"), "cat more.gz >>log.csv"),
    ):
        assert set(ep.ingest_text(content, env=meddler(file="log.csv", at=9, command=command)).edges) == {
            (1, 2),
            (3, 4),
        }
        (ep.folder / "meddled").rmdir()


def test_a_file_that_states_no_size(ep):
    assert len(ep.ingest("/proc/uptime", "--ids", "string", "--no-header").edges) == 1


@pytest.mark.parametrize("blind", [{}, {"blind": 1}])
@pytest.mark.parametrize("how", ["happened", "linked", "failed"])
def test_a_rename_that_reports_failure(ep, meddler, how, blind):
    ep.ingest_text("1,2\n", out="graph")
    night = ["ingest", ep.write("3,4\n"), "--from", "graph", "-o", "graph"]
    ep.run(*night, ranks=2, env=meddler(rename=how, **blind), status=1 if blind or how == "failed" else 0)
    ep.error("ingest", ep.write("5,6\noops\n"), "--from", "graph", "-o", "graph")  # it clears what looks like debris
    ep.run("verify", "graph")
    assert len(h5graph.read(ep.folder / "graph").edges) == (1 if how == "failed" else 2)
    assert how != "failed" or len(os.listdir(ep.folder / "graph")) == 1


def test_an_export_whose_rename_reports_failure(ep, meddler):
    ep.run("export", ep.ingest_text("1,2\n").folder, "-o", "out.csv", env=meddler(rename="happened"))
    assert (ep.folder / "out.csv").read_text() == "src,dst\n1,2\n"


def test_hdf5_is_called_by_one_thread(ep, meddler):
    with h5py.File(ep.folder / "t.h5", "w") as f:
        f["src"] = f["dst"] = np.arange(800_000)  # more than is read on opening
    graph = ep.ingest("t.h5", "--checkpoint-every", "0s", slice_bytes=1 << 20, env=meddler(one_thread=1))
    assert len(graph.edges) == 800_000
