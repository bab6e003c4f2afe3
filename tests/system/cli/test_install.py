"""Installed outside the checkout, from a package or from a clone, the program and the reader work."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import LAUNCHER, MPI_SETTINGS, PROGRAM

ROOT = Path(__file__).parents[3]
pytestmark = pytest.mark.skipif(
    not (Path(PROGRAM).parent / "CPackConfig.cmake").exists(), reason="needs the build tree"
)


@pytest.fixture
def run(ep):
    if ep.backend != "cpu":
        pytest.skip("the same for both back ends")

    def run_in_folder(*command, **settings):
        environment = {**os.environ, **MPI_SETTINGS, **settings}
        result = subprocess.run(list(map(str, command)), cwd=ep.folder, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    shutil.copy(ROOT / "jobs" / "payments.csv", ep.folder)
    return run_in_folder


def check_prefix(run, prefix):
    ingest = [prefix / "bin/edgepack", "ingest", "payments.csv", "-o", "graph", "--force", "--codec", "smallest"]
    assert "6 vertices, 5 edges" in run(LAUNCHER, "-np", 2, *ingest)
    if not shutil.which("h5dump"):
        pytest.skip("h5dump is not installed")
    dump = run(
        "h5dump", "-y", "-d", "/edges/indices", "graph/graph.h5", HDF5_PLUGIN_PATH=prefix / "lib/edgepack/plugin"
    )
    assert "1, 3, 1, 5, 3" in dump
    assert (prefix / "share/man/man1/edgepack.1").stat().st_size and (
        prefix / "share/edgepack/slurm/ingest.sbatch"
    ).exists()


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="dpkg is not installed")
def test_from_a_package(ep, run):
    run("cpack", "--config", Path(PROGRAM).parent / "CPackConfig.cmake", "-G", "DEB", "-B", "packages")
    (package,) = (ep.folder / "packages").glob("*.deb")
    assert "libhdf5" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, "root")
    check_prefix(run, ep.folder / "root/usr")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_from_a_git_url(ep, run):
    run("git", "clone", "-q", ROOT.as_uri(), "clone")
    run(
        "cmake",
        "-S",
        "clone",
        "-B",
        "clone/build",
        "-DEDGEPACK_CUDA=OFF",
        "-DBUILD_TESTING=OFF",
        "-DCMAKE_BUILD_TYPE=Debug",
    )
    run("cmake", "--build", "clone/build", "--parallel", 2)
    run("cmake", "--install", "clone/build", "--prefix", ep.folder / "prefix")
    pip, offline = [sys.executable, "-m", "pip"], ["--no-deps", "--no-build-isolation", "--no-index"]
    run(*pip, "wheel", *offline, "-w", "wheels", "clone/io/python")
    shutil.rmtree(ep.folder / "clone")
    check_prefix(run, ep.folder / "prefix")

    for site, source in enumerate([*(ep.folder / "wheels").iterdir(), f"git+{ROOT.as_uri()}#subdirectory=io/python"]):
        run(*pip, "install", *offline, "--target", f"site{site}", source)
        code = "import edgepack; print(edgepack.open('graph').to_scipy('amount').sum())"
        assert float(run(sys.executable, "-c", code, PYTHONPATH=f"site{site}")) == 1536
        assert (ep.folder / f"site{site}/edgepack/py.typed").exists()
