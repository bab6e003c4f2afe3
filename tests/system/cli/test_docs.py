"""The commands and snippets in the docs work as written."""

import gzip
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM

ROOT = Path(__file__).parents[3]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), flags=re.DOTALL)


@pytest.mark.skipif("EDGEPACK_DATA" not in os.environ, reason="EDGEPACK_DATA is not set")
def test_the_input_recipes(ep):
    for path in Path(os.environ["EDGEPACK_DATA"]).absolute().glob("*/*"):
        (ep.folder / path.name).unlink(missing_ok=True)
        (ep.folder / path.name).symlink_to(path)
    header = "change,follower,followed\n"
    ep.write(header + "I,ann,bob\nI,bob,cy\nU,ann,bob\n", "changes-1.csv")
    ep.write(gzip.compress(f"{header}D,ann,bob\n".encode()), "changes-2.csv.gz")
    for command in "".join(blocks("docs/input.md", "sh")).splitlines():
        ep.run(*shlex.split(command)[1:])
    edges = {"votes": 103689, "messages": 20296, "contacts": 2765, "follows": 1, "matrix": 294}
    assert {name: ep.info(name)["edges"] for name in edges} == edges
    assert ep.info("trips")["statistics"]["trips"]["sum"] == 9268


def run_script(ep, page):
    """Gives what the page's shell blocks print."""
    script = f'edgepack() {{ "{PROGRAM}" "$@" --backend {ep.backend}; }}\n' + "".join(blocks(page, "sh"))
    return subprocess.run(["bash", "-ec", script], cwd=ep.folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_the_month_of_the_tutorial(ep):
    printed = run_script(ep, "docs/tutorial.md")
    *_, nights, replay = re.findall(r"digest (\w+)", printed)
    assert nights == replay and printed.count("nothing new") == printed.count("back at") == 1
    assert ep.info("shop")["statistics"]["amount"]["sum"] == sum(range(31)) + 3


def test_three_periods_share_their_vertex_numbers(ep, monkeypatch):
    (ep.folder / "jobs").symlink_to(ROOT / "jobs")
    monkeypatch.chdir(ep.folder)
    run_script(ep, "docs/vertices.md")
    names = {}
    exec(*blocks("docs/vertices.md", "python"), names)
    periods = [names[name] for name in ("training", "validation", "test")]
    assert [graph.statistics["amount"]["sum"] for graph in periods] == [336.75, 23.75, 1202.25]
    assert names["test"].edge_index().tolist() == [[2, 3], [1, 5]]


@pytest.mark.skipif(not shutil.which("h5dump"), reason="h5dump is not installed")
def test_the_examples_for_readers(ep, monkeypatch):
    """The snippets assert what they read."""
    pytest.importorskip("duckdb"), pytest.importorskip("polars")
    (ep.folder / "jobs").symlink_to(ROOT / "jobs")
    (ep.folder / "build").symlink_to(Path(PROGRAM).parent)
    monkeypatch.chdir(ep.folder)
    assert run_script(ep, "docs/reading.md").count("(0): 1, 3, 1, 5, 3") == 2
    snippets = blocks("README.md", "python") + blocks("docs/reading.md", "python")
    assert len(snippets) == 4
    for snippet in snippets:
        names = {}
        exec(snippet, names)
        assert "duckdb" in names or (names["A"][0, 1] == 4.5 + 5.75 and len(names["edges"]) == 5)


@pytest.mark.skipif(not shutil.which("pkg-config"), reason="pkg-config is not installed")
def test_the_reader_in_c(ep):
    ep.write(*blocks("docs/reading.md", "c"), "rows.c")
    subprocess.run("cc -Wall -Werror rows.c $(pkg-config --cflags --libs hdf5)", shell=True, cwd=ep.folder, check=True)
    graph = ep.ingest(ROOT / "jobs/payments.csv", out="graph", ranks=2)
    lines = subprocess.check_output("./a.out", cwd=ep.folder).splitlines()
    assert [tuple(graph.ids[int(number)] for number in line.split()) for line in lines] == list(graph.edges)
    max(graph.folder.glob("shard*")).unlink()
    assert subprocess.run("./a.out", cwd=ep.folder, capture_output=True, check=False).stderr == b"a shard is missing\n"


@pytest.mark.skipif("EDGEPACK_DATA" not in os.environ, reason="EDGEPACK_DATA is not set")
def test_the_worked_example(ep, monkeypatch):
    pytest.importorskip("matplotlib").use("agg")
    (ep.folder / "CollegeMsg.txt").symlink_to(Path(os.environ["EDGEPACK_DATA"]).absolute() / "snap/CollegeMsg.txt")
    monkeypatch.chdir(ep.folder)
    commands = blocks("docs/live-graph.md", "sh")[0].splitlines()
    printed = b"".join(ep.run(*shlex.split(command)[1:]).stdout for command in commands).decode()
    shown = re.findall(
        r"^(?:college|wcc|pagerank): .*?(?=(?:\.\.\.)?$)", (ROOT / "docs/live-graph.md").read_text(), re.M
    )
    assert len(shown) == 3 and all(line in printed for line in shown)
    exec(blocks("docs/live-graph.md", "python")[0], {})
    assert (ep.folder / "college.png").stat().st_size


@pytest.mark.parametrize("page", sorted(path.name for path in (ROOT / "docs").glob("*.md") if blocks(path, "console")))
def test_commands_print_what_is_shown(ep, page):
    """`cat` shows a file that the reader saves, and ... stands for anything."""
    (ep.folder / "jobs").symlink_to(ROOT / "jobs")
    for step in ("\n" + "".join(blocks(f"docs/{page}", "console"))).split("\n$ ")[1:]:
        command, _, shown = step.partition("\n")
        program, *arguments = shlex.split(command)
        if program == "cat":
            ep.write(shown.rstrip("\n") + "\n", *arguments)
            continue
        if program == "edgepack":
            result = ep.run(*arguments, status=None)
            assert (result.returncode != 0) == ("edgepack: error:" in shown), result.stderr
            said = [line for line in result.stderr.splitlines() if line in shown or "error:" in line]
            printed = " ".join([*said, result.stdout.decode()])
        elif not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        else:
            printed = subprocess.check_output([program, *arguments], cwd=ep.folder, text=True)
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("..."))
        assert re.fullmatch(pattern, " ".join(printed.split())), (command, printed)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings], (page, anchor)
