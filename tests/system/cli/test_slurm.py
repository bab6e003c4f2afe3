"""The scripts in slurm/ against a real Slurm of one node, which runs on loopback for as long as these tests do."""

import getpass
import itertools
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import IS_MPICH, LAUNCHER, MPI_SETTINGS, PROGRAM
from test_faults import THOROUGH
from test_month import OPTIONS, check_month

SCRIPTS = Path(__file__).parents[3] / "slurm"
PATH = f"{os.environ['PATH']}:/usr/sbin"
pytestmark = pytest.mark.skipif(not shutil.which("slurmctld", path=PATH), reason="Slurm is not installed")

CONFIGURATION = """
ClusterName=test
SlurmctldHost={node}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ReturnToService=2
GresTypes=gpu
NodeName={node} NodeAddr=127.0.0.1 CPUs=32 Gres=gpu:4
PartitionName=all Nodes=ALL Default=YES
"""


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    def __init__(self, folder):
        self.environment = {
            **MPI_SETTINGS,
            **os.environ,
            "PATH": PATH,
            "SLURM_CONF": f"{folder}/slurm.conf",
            "EDGEPACK": PROGRAM,
        }

    def run(self, *command, status=0, **variables):
        result = subprocess.run(
            list(map(str, command)), env={**self.environment, **variables}, capture_output=True, text=True, timeout=60
        )
        assert status is None or result.returncode == status, result.stderr
        return result.stdout + result.stderr

    def job(self, number):
        return dict(re.findall(r"(\w+)=(\S*)", self.run("scontrol", "show", "job", number)))

    def drain(self):
        wait_for(lambda: not self.run("squeue", "--noheader"))


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory() as name:
        folder, cluster, daemons = Path(name), Cluster(name), []
        node, ports = socket.gethostname().split(".")[0], [free_port(), free_port()]
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(node=node, ports=ports, user=getpass.getuser(), folder=folder)
        )
        (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-3]\n")
        for stand_in in range(4):
            (folder / f"gpu{stand_in}").touch()
        (folder / "munge.key").write_bytes(os.urandom(64))
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]

        def start(*command):
            with open(folder / f"{command[0]}.log", "w") as log:
                daemons.append(subprocess.Popen(command, env=cluster.environment, stdout=log, stderr=log))

        try:
            start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
            wait_for((folder / "munge.socket").exists)
            start("slurmctld", "-D")
            start("slurmd", "-D")
            wait_for(lambda: "idle" in cluster.run("sinfo", "--noheader", "--format=%t", status=None).split(), 60)
            yield cluster
            cluster.run("scancel", "--me")
            cluster.drain()
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait(30)


@pytest.fixture(autouse=True)
def in_own_folder(ep, monkeypatch):
    if ep.backend == "cuda":
        pytest.skip("the test cluster's GPUs are stand-ins")
    monkeypatch.chdir(ep.folder)


@pytest.mark.parametrize("launcher", ["srun", LAUNCHER])
def test_a_warned_job_requeues_itself_and_ends_with_the_same_digest(ep, cluster, opencl_driver, launcher):
    ep.run("generate", "payments", "--events", 20_000, "-o", "first.csv")
    ep.run("generate", "payments", "--events", 5000, "--seed", 2, "-o", "second.csv")
    os.mkfifo("slow.csv")
    arguments = ["first.csv", "slow.csv", "-o", "graph", "--combine", "amount=sum", "--checkpoint-every", "0s"]
    submit = ["sbatch", "--parsable", "--ntasks-per-node=3", SCRIPTS / "ingest.sbatch", *arguments]
    job = cluster.run(*submit, EDGEPACK_LAUNCHER=launcher, **opencl_driver).strip()
    wait_for(Path("graph/checkpoint/graph.h5").exists)
    cluster.run("scancel", "--batch", "--signal=USR1", job)
    wait_for(lambda: (state := cluster.job(job))["Restarts"] == "1" and state["JobState"] == "PENDING")
    os.replace("second.csv", "slow.csv")
    cluster.drain()

    log = Path(f"slurm-{job}.out").read_text()
    assert cluster.job(job)["JobState"] == "COMPLETED", log
    assert log.count(", 3 ranks") == 2 and "stopped: " in log and "resuming after 20,000 events" in log
    assert ep.info("graph")["digest"] == ep.ingest("first.csv", "slow.csv", "--combine", "amount=sum").digest


def test_a_nightly_chain_keeps_its_days_in_order(ep, cluster):
    days = [ep.write(f"src,dst,n\n1,2,{n}\n", f"day {n}.csv") for n in (1, 2, 4, 8)]

    def submit(*logs, status=0):
        printed = cluster.run(
            SCRIPTS / "nightly",
            *logs,
            "--",
            "--combine",
            "n=sum",
            status=status,
            SBATCH_FLAGS="--ntasks-per-node=2",
        )
        cluster.drain()
        return printed

    ep.write("src,dst,n\n1,2\n", days[1])
    submit("graph", *days[:3])
    assert ep.info("graph")["statistics"]["n"]["sum"] == 1
    assert "day 2.csv was never applied" in submit("graph", days[1], status=1)
    assert "day 2.csv was never applied" in submit("graph", days[3], status=1)
    ep.write("src,dst,n\n1,2,2\n", days[1])
    assert "has changed since it was queued" in submit("graph", days[1], status=1)
    submit("--again", "graph")
    assert [Path(applied["name"]).name for applied in ep.info("graph")["inputs"]] == days
    assert ep.info("graph")["statistics"]["n"]["sum"] == 15


def test_nightly_remembers_options_and_takes_a_log_under_yesterdays_name(ep, cluster):
    def submit(*arguments, status=0):
        printed = cluster.run(SCRIPTS / "nightly", *arguments, status=status, SBATCH_FLAGS="--ntasks-per-node=1")
        cluster.drain()
        return printed

    log = ep.write("src,dst,Ann's n\n1,2,100\n1,2,200\n", "today.csv")
    submit("graph", log, "--", "--combine", "Ann's n=sum", "--type=Ann's n=int8", "--undirected", "--count", "$(k)")
    submit("--again", "graph", "--", "--type", "Ann's n=int64")
    info = ep.info("graph")
    assert not info["directed"] and [figures["sum"] for figures in info["statistics"].values()] == [300, 2]
    assert list(info["statistics"]) == ["Ann's n", "$(k)"]
    for rows in ("", "", "3,4,5", "3,4,5"):
        submit("graph", ep.write("src,dst,Ann's n\n" + rows, log))
    assert [applied["events"] for applied in ep.info("graph")["inputs"]] == [2, 0, 1]
    assert "nothing new" in max(Path().glob("slurm-*.out"), key=os.path.getmtime).read_text()
    assert ep.info("graph")["statistics"]["Ann's n"]["sum"] == 305


def test_a_month_of_nights(ep, cluster):
    def night():
        printed = cluster.run(SCRIPTS / "nightly", "graph", "logs", "--", *OPTIONS, SBATCH_FLAGS="--ntasks-per-node=2")
        cluster.drain()
        return cluster.job(printed.split()[0])["JobState"] == "COMPLETED"

    check_month(ep, night, 30 if THOROUGH else 7)


def test_srun_gives_a_long_pipe_to_every_rank(ep, cluster):
    ep.run("generate", "payments", "--events", 200_000, "-o", "log.csv")
    srun = f"srun --mpi={'pmi2' if IS_MPICH else 'pmix'} -n2"
    printed = cluster.run("sh", "-c", f'cat log.csv | {srun} "$EDGEPACK" ingest - -o graph --combine amount=sum')
    assert ", 2 ranks" in printed and ep.ingest("log.csv", "--combine", "amount=sum").digest in printed


def test_a_launcher_that_hides_a_stop_is_not_believed(ep, cluster):
    ep.write("#!/bin/sh\nexit 0\n", "mpiexec")
    os.chmod("mpiexec", 0o755)
    script = ["bash", SCRIPTS / "ingest.sbatch", "log.csv", "-o", "graph"]
    cluster.run(*script, status=75, EDGEPACK_LAUNCHER="./mpiexec", EDGEPACK_REQUEUES="0")


def test_nightly_calls_at_once_and_a_job_that_lingers(ep, cluster):
    ep.write(
        f'#!/bin/sh\n"{PROGRAM}" "$@" || exit\n[ "$1" != ingest ] || until [ -e go ]; do sleep 0.1; done\n', "lingering"
    )
    os.chmod("lingering", 0o755)
    settings = {"SBATCH_FLAGS": "--ntasks-per-node=1 --gpus-per-node=1", "EDGEPACK": os.path.abspath("lingering")}

    def submit(n):
        log = ep.write(f"src,dst,n\n1,2,{n}\n", f"{n}.csv")
        return cluster.run(SCRIPTS / "nightly", "graph", log, "--", "--combine", "n=sum", **settings).split()[0]

    jobs = [submit(1)]
    wait_for(Path("graph/graph.h5").exists)
    with ThreadPoolExecutor() as pool:
        jobs += sorted(pool.map(submit, (2, 4, 8)), key=int)
    for earlier, later in itertools.pairwise(jobs):
        assert cluster.job(later)["Dependency"].startswith(f"afterok:{earlier}")
    Path("go").touch()
    cluster.drain()
    assert ep.info("graph")["statistics"]["n"]["sum"] == 15


@pytest.mark.parametrize("kind, events", [("strong", [1000, 1000]), ("weak", [1000, 2000])])
def test_a_scaling_sweep(cluster, kind, events):
    cluster.run(SCRIPTS / "scaling", kind, "sweep", 1000, 1, 2, GENERATING_RANKS="2")
    cluster.drain()
    reports = [json.loads(Path(f"sweep/{kind}-{ranks}.json").read_text()) for ranks in (1, 2)]
    assert [(report["ranks"], report["events"]) for report in reports] == list(zip([1, 2], events))
