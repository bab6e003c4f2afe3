"""After a vertex is erased, no file of the folder holds its id."""

import h5py
import numpy as np
import pytest

SECRET = "zoe.quist@example.org"
NUMBER = 7_310_593_858_020_254_331


def files_with(folder, needle):
    """Looks at the bytes as they are stored, and as HDF5 unpacks them."""
    found = set()
    for path in (path for path in folder.rglob("*") if path.is_file()):
        pieces = [path.read_bytes()]

        def unpack(_, item, pieces=pieces):
            if isinstance(item, h5py.Dataset) and not item.is_virtual and item.dtype.kind != "O":
                pieces.append(np.asarray(item[()]).tobytes())

        if path.suffix == ".h5":
            with h5py.File(path, "r") as f:
                f.visititems(unpack)
        if any(needle in piece for piece in pieces):
            found.add(path.relative_to(folder).parts[0])
    return found


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("secret, needle", [(SECRET, SECRET.encode()), (NUMBER, NUMBER.to_bytes(8, "little"))])
def test_the_id_is_in_no_file(ep, ranks, secret, needle):
    others = [f"user{k}@example.org" if secret == SECRET else k for k in range(40)]
    rows = [f"{secret},{other},about {secret}\n{other},{others[0]},hello\n" for other in others]
    night = ["logs", "--append", "--keep-versions", 3, "--on-error", "skip", "--run", "wcc,pagerank", "--every", 20]
    ep.write(f"src,dst,memo\n{''.join(rows)}{secret},short\n", "logs/1.csv")
    ep.ingest(*night, "--vertices", ep.write(f"id,name\n{secret},Zoe Quist\n", "t.csv"), out="graph", ranks=ranks)
    ep.write(f"src,dst,memo\n{others[1]},{secret},hello\n{secret},short\n", "logs/2.csv")
    graph = ep.ingest(*night, out="graph", ranks=ranks)
    assert "versions" in files_with(graph.folder, needle) & files_with(graph.folder, b"Zoe Quist")
    assert "rejected.csv" in files_with(graph.folder, str(secret).encode())

    graph = ep.ingest(*night, "--vertices", ep.write(f"op,id\ndelete,{secret}\n", "t.csv"), out="graph", ranks=ranks)
    assert graph.ids == [None, *others] and set(graph.edges) == {(other, others[0]) for other in others}
    for trace in (needle, str(secret).encode(), b"Zoe Quist"):
        assert files_with(graph.folder, trace) == set()
    assert ep.run("verify", "graph").stdout and ep.run("export", "graph", "--table", "history").stdout

    ep.write(f"src,dst,memo\n{secret},{others[1]},back\n", "logs/3.csv")
    graph = ep.ingest(*night, out="graph", ranks=ranks)
    assert graph.ids == [None, *others, secret] and set(graph.attributes["name"]) == {None}
    assert [path.name for path in (graph.folder / "versions").iterdir()] == ["3"]


@pytest.mark.parametrize("options", [["--undirected"], ["--parallel"], ["--edge-id", "id"]])
def test_every_kind_of_edge_goes(ep, options):
    log = "src,dst,id\n1,2,a\n2,3,b\n2,3,c\n3,1,d\n2,2,e\n"
    first = ep.ingest_text(log, *options, *["--combine", "last"] * (options == ["--undirected"]), ranks=2)
    erasing = ["--vertices", ep.write("op,id\nd,2\nd,99\n", "t.csv"), "--from", first.folder]
    graph = ep.ingest(ep.write("src,dst,id\n1,4,b\n", "next.csv"), *erasing, ranks=3)
    assert graph.ids == [1, None, 3, 4] and set(graph.edges.values()) == {("d",), ("b",)}
    assert {frozenset(ends[:2]) for ends in graph.edges} == {frozenset((1, 3)), frozenset((1, 4))}


def test_an_unknown_id_takes_the_versions_only_if_they_are_of_another_graph(ep):
    erasing = ["--vertices", ep.write(f"op,id\ndelete,{SECRET}\n", "t.csv"), "--from", "graph", "--keep-versions", 3]
    ep.ingest_text("src,dst\nq,r\n", out="graph")
    assert (ep.ingest(*erasing, out="graph").folder / "versions/1").exists()
    ep.ingest_text(f"src,dst\n{SECRET},r\n", "--force", out="graph")
    assert "versions" in files_with(ep.ingest_text("src,dst\nq,r\n", "--force", out="graph").folder, SECRET.encode())
    assert files_with(ep.ingest(*erasing, out="graph").folder, SECRET.encode()) == set()
    assert (ep.ingest(*erasing, out="graph").folder / "versions/5").exists()
