"""A month of one unchanging command, with all that may happen in it, equals one replay of the good days."""

import gzip
import random
import shutil

import h5graph
import pytest
from conftest import contents

OPTIONS = ["--union-columns", "--combine", "amount=sum", "--keep-versions", 3, "--max-shrink", 50]


def rows_of(day, count, has_note, edges):
    """Also applies them to `edges`, which is the model."""
    rng = random.Random(day * 1000 + count)
    for _ in range(count):
        pair, amount, inserts = (rng.randrange(25), rng.randrange(25)), rng.randrange(99), rng.random() < 0.85
        note = f"n{day}" if has_note else None
        if inserts:
            edges[pair] = (edges.get(pair, (0,))[0] + amount, note)
        else:
            edges.pop(pair, None)
        yield f"{'insert' if inserts else 'delete'},{pair[0]},{pair[1]},{amount}" + f",{note}" * has_note + "\n"


def check_month(ep, night, days):
    """`night` runs the command, and says whether it succeeded."""
    repeated, grown, widened, emptied, wrong, archived = (days * k // 7 for k in range(1, 7))
    edges, graph = {}, ep.folder / "graph"
    for day in range(1, days + 1):
        name, header = f"logs/day{day}.csv", "op,src,dst,amount" + ",note" * (day >= widened) + "\n"
        if day == emptied:
            before = contents(graph)
            ep.write("op,src,dst\n" + "".join(f"delete,{u},{v}\n" for u, v in edges), name)
            assert not night() and contents(graph) == before
        if day == wrong:
            good = h5graph.read(graph).digest
            ep.write(header + "insert,1,2,1000000,cents\n", name)
            assert night() and h5graph.read(graph).digest != good
            assert good.encode() in ep.run("rollback", "graph").stdout
        if day == archived:
            for old in sorted((ep.folder / "logs").iterdir()):
                old.with_suffix(".csv.gz").write_bytes(gzip.compress(old.read_bytes()))
                old.unlink()
        text = header + "".join(rows_of(day, 60, day >= widened, edges))
        ep.write(text, name)
        assert night()
        if day == grown:
            ep.write(text + "".join(rows_of(day, 20, False, edges)), name)
        if day in (repeated, grown):
            assert night()
    result, replay = h5graph.read(graph), ep.ingest("logs", *OPTIONS[:3])
    assert result.edges == edges and result.digest == replay.digest
    assert [version["number"] for version in ep.info("graph")["versions"]] == [
        number for number in range(1, days + 2) if number != wrong + 1
    ][-3:]
    shutil.rmtree(ep.folder / "logs")
    (ep.folder / "logs").mkdir()
    assert night() and h5graph.read(graph).digest == result.digest


@pytest.mark.parametrize("ranks", [1, 3])
def test_thirty_nights(ep, ranks):
    def night():
        return not ep.run("ingest", "logs", "-o", "graph", "--append", *OPTIONS, ranks=ranks, status=None).returncode

    check_month(ep, night, 30)
