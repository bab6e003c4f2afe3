"""A kill or a failed call, anywhere in keeping, pruning or rolling back, leaves every version whole."""

import collections
import os
import shutil
import subprocess

import h5graph
import pytest
from conftest import IS_MPICH, only_error
from test_faults import THOROUGH, needs_strace

pytestmark = needs_strace
CHANGES = ["mkdir", "linkat", "rename", "unlink", "unlinkat", "rmdir", "fsync"]
OPTIONS = ["--append", "--on-error", "skip", "--keep-versions", 2]
COMMANDS = {"write": ["ingest", "logs", "-o", "graph", *OPTIONS], "rollback": ["rollback", "graph", "--to", 2]}
SETTINGS = {"EDGEPACK_SHARD_EDGES": "1", "EDGEPACK_THREADS": "1", "ASAN_OPTIONS": "detect_leaks=0"}


@pytest.fixture(autouse=True)
def on_the_host(ep):
    if (ep.backend == "cuda" or IS_MPICH) and not THOROUGH:
        pytest.skip("neither a device nor MPI has a part in these calls")


def state(folder):
    rejected = folder / "rejected.csv"
    return h5graph.read(folder).digest, rejected.read_text() if rejected.exists() else None


def versions(ep):
    return {path.name: state(path) for path in (ep.folder / "graph").glob("versions/*")}


def traced(ep, command, *options):
    shutil.rmtree(ep.folder / "graph")
    subprocess.run(["cp", "-a", "old", "graph"], cwd=ep.folder, check=True)
    strace = ["strace", "-qqy", "-otrace", f"--trace={','.join(CHANGES)}", *options]
    return subprocess.run(
        strace + ep.command(command), cwd=ep.folder, env=os.environ | SETTINGS, capture_output=True, text=True
    )


def prepare(ep, command):
    """Gives the state of each write, and the command's calls."""
    states = {}
    for day in (1, 2, 3):
        ep.write(f"src,dst\n{day},0\n0,{day}\noops\n", f"logs/{day}.csv")
        ep.run(*COMMANDS["write"], env=SETTINGS)
        states[str(day)] = state(ep.folder / "graph")
    ep.write("src,dst\n4,0\n", "logs/4.csv")
    subprocess.run(["cp", "-a", "graph", "old"], cwd=ep.folder, check=True)
    assert traced(ep, command).returncode == 0
    counts, calls = collections.Counter(), []
    for line in (ep.folder / "trace").read_text().splitlines():
        counts[name := line.split("(")[0]] += 1
        if "graph" in line and " = 0" in line:
            calls.append((name, counts[name]))
    assert {name for name, _ in calls} == set(CHANGES)
    return states, calls


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_a_kill_at_each_call(ep, command):
    states, calls = prepare(ep, command)
    final, final_versions = state(ep.folder / "graph"), versions(ep)
    for name, number in calls:
        assert traced(ep, command, f"--inject={name}:signal=KILL:when={number}").returncode == -9
        digest, found = h5graph.read(ep.folder / "graph").digest, versions(ep)
        assert digest in (states["3"][0], final[0]) and found.items() <= states.items()
        assert set(found) >= ({"1", "2"} if digest == states["3"][0] else set(final_versions))
        ep.run(*command, env=SETTINGS)
        assert (state(ep.folder / "graph"), versions(ep)) == (final, final_versions)
        assert not list((ep.folder / "graph").glob("draft*"))


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_each_call_fails_in_turn(ep, command):
    states, calls = prepare(ep, command)
    final, failures = state(ep.folder / "graph"), 0
    for name, number in [call for call in calls if not call[0].startswith(("unlink", "rmdir"))]:
        result = traced(ep, command, f"--inject={name}:error=ENOSPC:when={number}")
        if state(ep.folder / "graph") != final:
            failures += 1
            assert "No space left" in only_error(result) and state(ep.folder / "graph") == states["3"]
            assert sorted(versions(ep)) == ["1", "2"]
        assert versions(ep).items() <= states.items()
    assert failures > 10


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_where_there_are_no_links_versions_are_copies(ep, command):
    prepare(ep, command)
    expected = state(ep.folder / "graph"), versions(ep)
    assert traced(ep, command, "--inject=linkat:error=EPERM").returncode == 0
    assert (state(ep.folder / "graph"), versions(ep)) == expected
