"""A killed rank, a failed write and a failed allocation leave the old snapshot or the new one, and nobody waiting.

strace injects the faults. EDGEPACK_THOROUGH=1 asks for 200 kills, for every fault on several ranks too,
and for each scratch array to be an allocation of its own.
"""

import collections
import itertools
import json
import os
import random
import re
import shutil
import subprocess

import h5graph
import pytest
from conftest import IS_MPICH, LAUNCHER, MPI_SETTINGS, only_error

THOROUGH = "EDGEPACK_THOROUGH" in os.environ
needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
WRITES = ["pwritev", "write", "fsync", "ftruncate", "rename", "mkdir"]
RULES = ["--combine", "amount=sum", "--expire", 15, "--on-error", "skip"]


class Night:
    """A run that continues a snapshot in place, with checkpoints, and the digests before and after it."""

    def __init__(self, ep, events, slice_bytes, shard_edges=0):
        self.ep, self.slice_bytes, self.shard_edges = ep, slice_bytes, shard_edges
        self.file_ids = int(shard_edges > 0)  # with several shards, ids get files too, which the night keeps
        ep.run("generate", "payments", "--events", events, "-o", "all.csv")
        header, *rows = (ep.folder / "all.csv").read_text().splitlines(keepends=True)
        first = header + "".join(rows[: events // 4])
        self.old = ep.ingest_text(first, *RULES, out="old", ranks=2, file_ids=self.file_ids).digest
        ep.write(header + "oops\n" + "".join(rows[events // 4 :]))
        self.new = ep.ingest("all.csv", *RULES).digest
        self.arguments = [
            "ingest",
            "log.csv",
            "--from",
            "graph",
            "-o",
            "graph",
            *RULES,
            "--run",
            "wcc",
            "--checkpoint-every",
            "0s",
        ]
        self.reset()

    def reset(self):
        shutil.rmtree(self.ep.folder / "graph", ignore_errors=True)
        shutil.copytree(self.ep.folder / "old", self.ep.folder / "graph")

    def traced(self, ranks, victim, calls, injection=None):
        plain = self.ep.command(self.arguments)
        strace = [
            "strace",
            "-qq",
            "-y",
            "-s0",
            "-o",
            "trace",
            f"--trace={','.join(calls)}",
            *[f"--inject={injection}"] * bool(injection),
        ]
        if ranks == 1 and "error=" in (injection or ""):  # twice as fast, and no other thread makes these calls
            strace += ["--follow-forks", "--seccomp-bpf"]
        commands = [[*strace * (rank == victim), *plain] for rank in range(ranks)]
        command = (
            commands[0] if ranks == 1 else [LAUNCHER, *itertools.chain(*([":", "-np", "1", *c] for c in commands))]
        )
        settings = {"EDGEPACK_SLICE_BYTES": str(self.slice_bytes // ranks), "ASAN_OPTIONS": "detect_leaks=0"}
        settings |= {"EDGEPACK_SHARD_EDGES": str(self.shard_edges), "EDGEPACK_THREADS": "1"}  # so the calls repeat
        settings["EDGEPACK_FILE_IDS"] = str(self.file_ids)
        environment = {**MPI_SETTINGS, **os.environ, **settings}
        return subprocess.run(
            command[:1] + command[1 + (ranks > 1) :],
            cwd=self.ep.folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def calls(self, ranks, victim, names):
        """Each call of an undisturbed run from the first that touches our files: name, number among its kind, line."""
        self.reset()
        assert self.traced(ranks, victim, names).returncode == 0
        counts, calls = collections.Counter(), []
        for line in (self.ep.folder / "trace").read_text().splitlines():
            name = line.split("(")[0]
            counts[name] += 1
            if name in names and (calls or "graph" in line or "log.csv" in line):
                calls.append((name, counts[name], line))
        return calls

    def files(self):
        return sorted(path.name for path in (self.ep.folder / "graph").iterdir() if path.name != "checkpoint")

    def check_whole(self):
        digest = re.search(rb"digest (\w+)", self.ep.run("verify", "graph", backend="cpu").stdout)[1].decode()
        assert digest in (self.old, self.new)
        return digest

    def check_failure(self, result, words):
        if self.check_whole() == self.new:
            return False
        assert result.returncode == 1 and re.search(words, only_error(result)), result.stderr
        assert self.files() == sorted(os.listdir(self.ep.folder / "old"))
        return True

    def finish(self, ranks=1):
        result = self.ep.run(*self.arguments, "--resume", ranks=ranks, slice_bytes=10**6)
        assert self.check_whole() == self.new
        assert not (self.ep.folder / "graph/checkpoint").exists()
        assert not [name for name in self.files() if name.startswith(("draft", "."))]
        assert len({name.split("-")[1] for name in self.files() if name.startswith("shard")}) <= 2
        assert (self.ep.folder / "graph/rejected.csv").read_text().count("\n") == 2
        return result


def phase_of(line):
    return "checkpointing" if "checkpoint" in line else "publishing" if "graph" in line else "reading"


@needs_strace
@pytest.mark.parametrize(
    "ranks, victim, shard_edges",
    [(1, 0, 0), (1, 0, 200), (2, 0, 0), (2, 1, 100), (3, 0, 0), (3, 2, 0)][: 6 if THOROUGH else 4],
)
def test_kills(ep, ranks, victim, shard_edges):
    night, rng = Night(ep, 4000, 40_000, shard_edges), random.Random(10 * ranks + victim)
    names = ["clone3", "clone", "pwritev", "fsync", "rename", "linkat", "unlink", "unlinkat", "flock"]
    calls = night.calls(ranks, victim, names)
    last = max(k for k, call in enumerate(calls) if "graph" in call[2])
    phases = itertools.cycle(["publishing", "checkpointing", "reading"])
    for phase in itertools.islice(phases, 40 if THOROUGH else 3):
        choices = [call for call in calls[: last + 1] if phase_of(call[2]) == phase]
        kind = rng.choice(sorted({call[0] for call in choices}))
        name, number, _ = rng.choice([call for call in choices if call[0] == kind])
        night.reset()
        killed = night.traced(ranks, victim, [name], f"{name}:signal=KILL:when={number}")
        assert killed.returncode in ((9,) if IS_MPICH and ranks > 1 else (-9, 137))
        night.check_whole()
        night.finish(rng.choice([other for other in (1, 2, 3, 4) if other != ranks]))
        assert h5graph.read(ep.folder / "graph").digest == night.new


@needs_strace
@pytest.mark.parametrize("ranks, victim", [(1, 0), (2, 1)])
def test_a_signal_to_one_rank_stops_all_at_a_checkpoint(ep, ranks, victim):
    night = Night(ep, 4000, 20_000)
    night.arguments = night.arguments[:-2]
    name, number, _ = [
        call for call in night.calls(ranks, victim, ["clone3", "clone", "openat"]) if call[0] != "openat"
    ][3]
    night.reset()
    assert night.traced(ranks, victim, [name], f"{name}:signal=TERM:when={number}").returncode == 75
    assert night.check_whole() == night.old
    assert 500 < int(re.search(r"resuming after ([\d,]+)", night.finish(3).stderr)[1].replace(",", "")) < 2500


@needs_strace
@pytest.mark.parametrize("ranks, victim, shard_edges", [(1, 0, 0), (1, 0, 2), (2, 0, 0), (2, 1, 0)])
def test_each_write_fails_in_turn(ep, ranks, victim, shard_edges):
    night = Night(ep, 40, 1024, shard_edges)
    writes = [call for call in night.calls(ranks, victim, WRITES) if "graph" in call[2]]
    failures, chosen = 0, writes if THOROUGH else random.Random(victim).sample(writes, 6 if ranks > 1 else 30)
    if ranks == 1 and not shard_edges and not THOROUGH:  # a checkpoint's data takes the same way as the snapshot's
        chosen = [call for call in writes if call[0] != "pwritev" or "checkpoint" not in call[2] or call[1] % 8 == 0]
    for name, number, _ in chosen:
        night.reset()
        failures += night.check_failure(
            night.traced(ranks, victim, [name], f"{name}:error=ENOSPC:when={number}"), "No space left"
        )
    assert failures >= len(chosen) - 1 and len(writes) > 100  # only the flush after publishing comes too late
    night.finish()


@pytest.mark.parametrize("ranks", [1, 2])
def test_each_allocation_fails_in_turn(ep, ranks):
    night = Night(ep, 40, 1024)
    tunables = {"ranks": ranks, "slice_bytes": 1024 // ranks, "exact_scratch": int(THOROUGH and ranks == 1)}
    night.arguments += ["--report", "report.json"]  # in every run, since the report allocates too
    ep.run(*night.arguments, **tunables)
    count = min(shard["allocations"] for shard in json.loads((ep.folder / "report.json").read_text())["shards"])
    every = THOROUGH or (ranks == 1 and ep.backend == "cpu" and count < 500)
    for number in range(1, count + 1) if every else random.Random(0).sample(range(1, count + 1), 6):
        night.reset()
        result = ep.run(*night.arguments, status=None, fail_allocation=number, **tunables)
        if "MPI carries everything; rank 0: out of GPU memory" in result.stderr:  # it can do without its window
            assert result.returncode == 0 and night.check_whole() == night.new
        else:
            assert night.check_failure(result, "out of .* memory")
    night.finish()
