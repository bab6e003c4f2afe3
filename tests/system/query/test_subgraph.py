"""subgraph against networkx."""

import random

import h5graph
import networkx as nx
import pytest
from conftest import contents

RANKS = pytest.mark.parametrize("ranks", [1, 3])


def accounts(ep, *options):
    """Several components, with loops and lone vertices. Gives the snapshot, and the same graph for networkx."""
    rng = random.Random(8)
    kind = nx.MultiGraph if "--undirected" in options else nx.MultiDiGraph
    whole = kind()
    whole.add_nodes_from((f"a{k}", {"tier": rng.choice([1, 2, 2, 3, None])}) for k in rng.sample(range(130), 130))
    for low, high, count in [(0, 30, 50), (30, 110, 260), (110, 120, 12)]:
        for _ in range(count):
            src, dst = (f"a{rng.randrange(low, high)}" for _ in range(2))
            for _ in range(rng.choice([1, 1, 3]) if "--parallel" in options else not whole.has_edge(src, dst)):
                whole.add_edge(src, dst, amount=rng.randrange(100), note=f"n{rng.randrange(5)}")
    table = "".join(f"{name},{tier or ''}\n" for name, tier in whole.nodes(data="tier"))
    log = "".join(f"{u},{v},{edge['amount']},{edge['note']}\n" for u, v, edge in whole.edges(data=True))
    listed = ["--vertices", ep.write("id,tier\n" + table, "accounts.csv"), "--run", "degree"]
    return ep.ingest_text("src,dst,amount,note\n" + log, *listed, *options, ranks=2), whole


def cut(ep, graph, *options, **settings):
    ep.run("subgraph", graph.folder, "-o", "part", "--force", *options, slice_bytes=2048, **settings)
    part = h5graph.read(ep.folder / "part")
    assert (part.ids, part.attributes, part.types) == (graph.ids, graph.attributes, graph.types)
    return part


def check(part, expected):
    edges = [(u, v, edge["amount"], edge["note"]) for u, v, edge in expected.edges(data=True)]
    edges += [(v, u, *values) for u, v, *values in edges if u != v and not expected.is_directed()]
    assert edges and sorted((*ends[:2], *values) for ends, values in part.edges.items()) == sorted(edges)


def with_edges(whole, keeps):
    return nx.subgraph_view(whole, filter_edge=lambda u, v, key: keeps(whole[u][v][key]))


def around(whole, seeds, hops, direction):
    followed = whole.reverse() if direction == "in" and whole.is_directed() else whole
    egos = [nx.ego_graph(followed, seed, hops, undirected=direction == "both") for seed in seeds]
    return whole.subgraph(set().union(*egos))


def largest(whole):
    return whole.subgraph(max(nx.connected_components(whole.to_undirected()), key=len))


@RANKS
@pytest.mark.parametrize("options", [[], ["--undirected"], ["--parallel"]], ids=["simple", "undirected", "parallel"])
def test_ego_graphs(ep, ranks, options):
    graph, whole = accounts(ep, *options)
    for seeds, hops, direction in [(["a40"], 1, "out"), (["a40", "a3", "a125"], 2, "in"), (["a41"], 2, "both")]:
        flags = [*(f"--around={seed}" for seed in seeds), "--hops", hops, "--direction", direction]
        check(cut(ep, graph, *flags[: 1 if hops == 1 else None], ranks=ranks), around(whole, seeds, hops, direction))
    assert ep.run("verify", "part").stdout and ep.info("part")["results"] == {}


@RANKS
def test_each_option_applies_to_what_the_others_left(ep, ranks):
    graph, whole = accounts(ep)
    large = with_edges(whole, lambda edge: edge["amount"] >= 20)
    senior = large.subgraph(name for name, tier in whole.nodes(data="tier") if tier and tier > 1)
    busy = whole.subgraph(name for name, degree in whole.out_degree if degree > 1)
    filters, seed = ["--where", "amount >= 20", "--where-vertex", "tier > 1"], max(senior, key=senior.out_degree)
    for options, expected in [
        (filters, senior),
        (["--where-vertex", "out_degree > 1", "--where-vertex", "id != a50"], busy.subgraph(set(busy) - {"a50"})),
        ([*filters, "--around", seed, "--hops", 10**9], around(senior, [seed], 999, "out")),
        ([*filters, "--largest-component", "--reverse"], largest(senior).reverse()),
    ]:
        check(cut(ep, graph, *options, ranks=ranks), expected)


@RANKS
def test_the_whole_graph_turned_twice_is_the_same(ep, ranks):
    graph, whole = accounts(ep, "--parallel")
    check(cut(ep, graph, "--reverse", ranks=ranks), whole.reverse())
    ep.run("subgraph", "part", "-o", "part", "--force", "--reverse", ranks=ranks)
    again = h5graph.read(ep.folder / "part")
    assert (again.edges, again.digest, again.statistics) == (graph.edges, graph.digest, graph.statistics)


def test_a_subgraph_can_be_empty_and_be_continued(ep):
    graph = ep.ingest_text("op,src,dst,id,n\ni,1,2,e1,5\ni,2,3,e2,6\ni,2,3,e3,7\n", "--edge-id", "id")
    assert cut(ep, graph, "--where", "n > 9", "--largest-component", ranks=3).edges == {}
    cut(ep, graph, "--where", "n > 5")
    later = ep.ingest(ep.write("op,src,dst,id,n\nd,2,3,e2,\ni,2,3,e3,8\n", "next.csv"), "--from", "part")
    assert later.edges == {(2, 3, 0): ("e3", 8)}


def test_statistics_spare_reading(ep):
    graph = ep.ingest_text("src,dst,n\n" + "".join(f"{k // 9},{k % 9},{k}\n" for k in range(40000)))
    result = ep.run("subgraph", graph.folder, "-o", "part", "--where", "n >= 39990")
    assert "2 of 3 row groups" in result.stderr and len(h5graph.read(ep.folder / "part").edges) == 10


@pytest.mark.parametrize(
    "options, cause, status, ranks",
    [
        (["--around", "nobody"], "nobody: no vertex", 1, 1),
        (["--around", "a1", "--around", "nobody"], "nobody: no vertex", 1, 3),
        (["--where-vertex", "size > 1"], "'size'", 2, 1),
        (["--where", "tier > 1"], "'tier'", 2, 1),
        (["--hops", 2], "needs --around", 2, 1),
        (["--reverse"], "is undirected", 2, 1),
    ],
)
def test_refusals_change_nothing(ep, options, cause, status, ranks):
    folder = accounts(ep, "--undirected")[0].folder
    before = contents(ep.folder)
    for output in (["new"], [folder, "--force"]):
        assert cause in ep.error("subgraph", folder, "-o", *output, *options, status=status, ranks=ranks)
    assert "--force" in ep.error("subgraph", folder, "-o", folder, status=2)
    assert contents(ep.folder) == before


def test_columns_keep_their_meaning_in_a_reversed_graph(ep):
    options = ["--src", "payer", "--dst", "payee", "--src-prefix", "p:", "--dst-prefix", "s:", "--combine", "n=sum"]
    ep.run("subgraph", ep.ingest_text("payer,payee,n\nann,shop,5\n", *options).folder, "-o", "turned", "--reverse")
    assert ep.run("aggregate", "turned", "--by", "payer").stdout.split()[1] == b"p:ann,1"
    assert ep.ingest_text("payer,payee,n\nann,shop,1\n", "--from", "turned").edges == {("s:shop", "p:ann"): (6,)}
    ep.run("subgraph", ep.ingest_text("1,2\n").folder, "-o", "unnamed", "--reverse")
    assert ep.ingest_text("7,8\n", "--from", "unnamed").edges == {(2, 1): (), (7, 8): ()}
