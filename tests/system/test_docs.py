"""The commands and snippets in the docs work as written."""

import gzip
import os
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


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
    edges = {"votes": 103689, "messages": 20296, "contacts": 2 * 2765, "follows": 1, "matrix": 294}
    assert {name: ep.info(name)["edges"] for name in edges} == edges
    assert ep.info("trips")["statistics"]["trips"]["sum"] == 9268


@pytest.mark.parametrize("page", ["README.md", "docs/format.md"])
def test_the_python_snippets(ep, page, monkeypatch):
    ep.ingest(ROOT / "jobs" / "payments.csv", "--combine", "amount=sum", out="graph", ranks=2)
    monkeypatch.chdir(ep.folder)
    names = {}
    exec(blocks(page, "python")[0], names)
    assert names["A"][0, 1] == 4.5 + 5.75 and names["A"].nnz == 5
