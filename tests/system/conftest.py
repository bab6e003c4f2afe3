import json
import os
import subprocess
import sys
from pathlib import Path

import h5graph
import h5py
import pytest

PROGRAM = os.path.abspath(os.environ.get("EDGEPACK", Path(__file__).parents[2] / "build" / "edgepack"))
PLUGIN = Path(PROGRAM).parent / "plugin"
SKIPPED = 77
LAUNCHER = os.environ.get("EDGEPACK_MPIEXEC", "mpirun")
IS_MPICH = b"HYDRA" in subprocess.run([LAUNCHER, "--version"], capture_output=True, check=False).stdout
MPI_SETTINGS = {
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI leaks, from modules that it has unloaded and no suppression can name
    "HWLOC_COMPONENTS": "-opencl",  # so that mpirun passes SIGUSR1 on, whatever drivers the host has
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "UCX_DEBUG_SIGNO": "0",  # MPICH loads UCX, which would take SIGHUP for itself
}


def statuses_after_signal(ranks):
    """MPICH's mpiexec may return 0 once it has passed a signal on, whatever its ranks return."""
    return (0, 75) if IS_MPICH and ranks > 1 else (75,)


# Ranks, the options for a batch size, and a slice size.
SPLITS = [(1, [], 2**20), (1, ["--batch", 1], 64), (3, [], 2**20), (3, ["--batch", 7], 256)]

sys.path.append(str(Path(__file__).parents[2] / "io" / "python"))
sys.path.append(str(Path(__file__).parents[2] / "build" / "peers"))  # where tests/run puts pyarrow, DuckDB and polars
sys.path += [str(test.parent) for test in Path(__file__).parent.glob("*/test_*.py")]  # they share samples


def pytest_addoption(parser):
    parser.addoption("--backend", default="cpu", choices=["cpu", "cuda"])


def pytest_sessionstart(session):
    h5py.h5pl.prepend(bytes(PLUGIN))
    if session.config.getoption("backend") == "cuda" and not hasattr(session.config, "workerinput"):
        probe = [PROGRAM, "generate", "uniform", "--events", "0", "--backend", "cuda"]
        result = subprocess.run(probe, capture_output=True, text=True, check=False)
        if "cannot use --backend cuda" in result.stderr:
            pytest.exit(f"skipped: {result.stderr}", returncode=SKIPPED)


def pytest_sessionfinish(session, exitstatus):
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:  # the whole file lacks a package
        session.exitstatus = SKIPPED


class Edgepack:
    """Runs the program in a test's own folder."""

    def __init__(self, folder, backend):
        self.folder = folder
        self.backend = backend
        self.snapshots = 0

    def command(self, arguments, ranks=1, backend=None):
        launcher = [LAUNCHER, "-np", str(ranks)] if ranks > 1 else []
        return [*launcher, PROGRAM, *map(str, arguments), "--backend", backend or self.backend]

    def run(self, *arguments, ranks=1, status=0, stdin=b"", backend=None, before=None, env=None, **tunables):
        settings = {f"EDGEPACK_{name.upper()}": str(value) for name, value in tunables.items()} | (env or {})
        if ranks > 2:  # as ranks on GPUs do
            settings.setdefault("EDGEPACK_LOOKAHEAD_BYTES", str(tunables.get("memory_bytes", 2**32) // 2))
        result = subprocess.run(
            self.command(arguments, ranks, backend),
            cwd=self.folder,
            env={**MPI_SETTINGS, **({"ASAN_OPTIONS": ""} if ranks == 1 else {}), **os.environ, **settings},
            input=stdin,
            capture_output=True,
            timeout=120,
            preexec_fn=before,
            check=False,
        )
        result.stderr = result.stderr.decode(errors="replace")
        assert status is None or result.returncode == status, result.stderr
        return result

    def start(self, *arguments, ranks=1, stdin=subprocess.DEVNULL, before=None):
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            self.command(arguments, ranks),
            cwd=self.folder,
            env={**MPI_SETTINGS, **os.environ},
            preexec_fn=before,
            **pipes,
        )

    def error(self, *arguments, status=1, **options):
        """The one message of a run that must fail."""
        return only_error(self.run(*arguments, status=status, **options))

    def write(self, content, name="log.csv"):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def ingest(self, *arguments, out=None, **options):
        self.snapshots += 1
        out = out or f"graph{self.snapshots}"
        result = self.run("ingest", *arguments, "-o", out, **options)
        graph = h5graph.read(self.folder / out)
        graph.log = result.stderr
        return graph

    def ingest_text(self, content, *arguments, **options):
        return self.ingest(self.write(content), *arguments, **options)

    def refuse_text(self, content, *arguments, **options):
        message = self.error("ingest", self.write(content), *arguments, "-o", "refused", **options)
        assert not (self.folder / "refused").exists()
        return message

    def stop(self, *arguments, status=2, out="stopped", **options):
        """The message of an ingest that must stop in the same way however it is divided, and change nothing."""
        before = contents(self.folder)
        messages = {
            self.error("ingest", *arguments, *batch, "-o", out, status=status, ranks=n, slice_bytes=size, **options)
            for n, batch, size in SPLITS
        }
        assert len(messages) == 1 and contents(self.folder) == before
        return messages.pop()

    def agree(self, *arguments, **options):
        """The graph of an ingest that must give the same however it is divided."""
        graphs = [self.ingest(*arguments, *batch, ranks=n, slice_bytes=size, **options) for n, batch, size in SPLITS]
        assert len({graph.digest for graph in graphs}) == 1
        return graphs[-1]

    def info(self, folder):
        return json.loads(self.run("info", folder, "--json", backend="auto").stdout)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def only_error(result):
    messages = [line for line in result.stderr.splitlines() if line.startswith("edgepack: error: ")]
    assert len(messages) == 1, result.stderr
    return messages[0].removeprefix("edgepack: error: ")


def build_library(source, library, *flags):
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", *flags, Path(__file__).with_name(source), "-o", library], check=True
    )
    return library


@pytest.fixture(scope="session", autouse=True)
def yielding_ranks(tmp_path_factory):
    if IS_MPICH:
        MPI_SETTINGS["LD_PRELOAD"] = str(build_library("yielding.c", tmp_path_factory.mktemp("mpich") / "yielding.so"))


@pytest.fixture(scope="session")
def meddler(tmp_path_factory):
    """Gives the environment for meddler.c's settings."""
    library = build_library("meddler.c", tmp_path_factory.mktemp("meddler") / "meddler.so")
    loading = {
        "LD_PRELOAD": f"{library} {MPI_SETTINGS.get('LD_PRELOAD', '')}",
        "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
    }
    return lambda **settings: loading | {f"MEDDLE_{name.upper()}": str(value) for name, value in settings.items()}


@pytest.fixture
def ep(tmp_path, request):
    return Edgepack(tmp_path, request.config.getoption("backend"))


@pytest.fixture
def opencl_driver(tmp_path):
    """Settings under which MPI's probe of the hardware loads opencl_driver.c."""
    library = build_library("opencl_driver.c", tmp_path / "driver.so", "-Wl,-z,nodelete")
    (tmp_path / "driver.icd").write_text(f"{library}\n")
    return {"OCL_ICD_VENDORS": f"{tmp_path}/", "HWLOC_COMPONENTS": "-gl"}  # a list without "-opencl"
