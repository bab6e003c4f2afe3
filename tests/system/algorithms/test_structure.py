"""Components, cores, triangles, communities and weighted PageRank, against networkx and igraph."""

import os
import random
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path

import edgepack
import networkx as nx
import numpy as np
import pytest

RANKS = pytest.mark.parametrize("ranks", [1, 3])
ALL = "scc,core,triangles,lcc,cdlp,louvain,pagerank"
KINDS = {"directed": [], "undirected": ["--undirected"], "parallel": ["--parallel"]}


def random_edges(seed, parallel, vertices=240, count=1100):
    """Loose groups and a hub, with loops, lone vertices and weights of 0."""
    rng, edges = random.Random(seed), {}
    for k in range(count):
        u = rng.randrange(vertices - 9)
        v = rng.choice([u, 7, rng.randrange(vertices - 9), *[u // 20 * 20 + rng.randrange(11) for _ in range(12)]])
        edges[(u, v, k * parallel)] = rng.choice([0.0, 1.0, rng.random(), rng.random() * 9])
    return [(u, v, weight) for (u, v, _), weight in edges.items()]


def as_networkx(edges, vertices, options):
    graph = (nx.Graph if "--undirected" in options else nx.MultiDiGraph)()
    graph.add_nodes_from(range(vertices))
    graph.add_weighted_edges_from(edges)
    return graph


def analyze(ep, edges, vertices, *options, **settings):
    """The ids are the numbers."""
    log = ep.write("op,src,dst,weight\n" + "".join(f"i,{u},{v},{weight!r}\n" for u, v, weight in edges))
    listed = ep.write("\n".join(map(str, range(vertices))), "ids.txt")
    ep.run("ingest", log, "--vertices", listed, *options, "-o", "graph", "--force", **settings)
    return edgepack.open(ep.folder / "graph").vertex_table(), ep.info("graph")["results"]


def simple(graph):
    result = nx.Graph(graph.edges())
    result.add_nodes_from(graph)
    result.remove_edges_from(list(nx.selfloop_edges(result)))
    return result


def smallest(groups):
    return {vertex: least for group in groups for least in [min(group)] for vertex in group}


def clustering(graph):
    plain = simple(graph)
    pairs = {v: list(permutations(plain[v], 2)) for v in graph}
    return {v: sum(graph.has_edge(*pair) for pair in pairs[v]) / max(len(pairs[v]), 1) for v in graph}


def propagated(graph, iterations):
    labels = {v: v for v in graph}
    around = {v: [*graph[v], *(graph.predecessors(v) if graph.is_directed() else [])] for v in graph}
    for _ in range(iterations):
        votes = {v: Counter(labels[u] for u in around[v] or [v]) for v in graph}
        labels = {v: min(counts, key=lambda label, c=counts: (-c[label], label)) for v, counts in votes.items()}
    return labels


def check_exact(table, results, graph):
    plain = simple(graph)
    components = list(nx.strongly_connected_components(graph.to_directed()))
    cores, triangles = nx.core_number(plain), nx.triangles(plain)
    assert table.scc.to_dict() == smallest(components)
    assert table.core.to_dict() == cores and table.triangles.to_dict() == triangles
    deepest = max(cores.values())
    assert results["scc"] == {"scc_components": len(components), "scc_largest": max(map(len, components))}
    assert results["core"] == {"core_max": deepest, "core_size": Counter(cores.values())[deepest]}
    assert results["triangles"] == {"triangles_total": sum(triangles.values()) // 3}


def check_communities(table, results, graph, weight, resolution=1):
    whole, groups = nx.MultiGraph(), defaultdict(set)
    whole.add_nodes_from(graph)
    whole.add_edges_from(graph.edges(data=True))
    for vertex, label in table.louvain.items():
        groups[label].add(vertex)
    assert table.louvain.to_dict() == smallest(groups.values()) and results["louvain_communities"] == len(groups)
    found = results["louvain_modularity"]
    assert found == pytest.approx(nx.community.modularity(whole, groups.values(), weight, resolution), abs=1e-12)
    if len(graph) < 1000:  # networkx is slow
        theirs = nx.community.louvain_communities(whole, weight, resolution, seed=1)
        assert found > nx.community.modularity(whole, theirs, weight, resolution) - 0.01


@RANKS
@pytest.mark.parametrize("kind", KINDS)
def test_random_graphs(ep, ranks, kind):
    edges = random_edges(len(kind), kind == "parallel")
    graph, seeds = as_networkx(edges, 240, KINDS[kind]), [3, 7, 50, 239]
    options = ["--run", ALL, "--weight", "weight", "--seeds", ep.write("3\n7 50\n239\n3\n", "seeds")]
    table, results = analyze(ep, edges, 240, *KINDS[kind], *options, ranks=ranks, vertices_at_once=100)
    check_exact(table, results, graph)
    assert table.lcc.to_dict() == clustering(graph) and results["lcc"]["lcc_mean"] == pytest.approx(table.lcc.mean())
    assert table.cdlp.to_dict() == propagated(graph, 10) and results["cdlp"]["cdlp_communities"] == table.cdlp.nunique()
    expected = nx.pagerank(graph, personalization=dict.fromkeys(seeds, 1), tol=1e-15, max_iter=500)
    assert sum(abs(table.pagerank[v] - expected[v]) for v in graph) < 1e-8
    check_communities(table, results["louvain"], graph, "weight")


def test_the_same_bits_on_any_rank_count_and_back_end(ep):
    edges = random_edges(1, True, 6000, 30000)
    options = ["--parallel", "--run", ALL, "--weight", "weight", "--iterations", 3, "--resolution", 2]
    (table, results), *others = (
        analyze(ep, edges, 6000, *options, ranks=ranks, backend=backend)
        for ranks, backend in [(1, None), (3, None), (2, "cpu")]
    )
    assert all(table.equals(other) and results == figures for other, figures in others)
    check_communities(table, results["louvain"], as_networkx(edges, 6000, []), "weight", 2)


@RANKS
def test_a_hub_a_ring_and_chains(ep, ranks):
    edges = [(0, v, 1.0) for v in range(1, 3000)] + [(v, v + 1, 1.0) for v in range(2900, 4000)]
    edges += [(v, 4001 + (v + 7) % 500, 1.0) for v in range(4001, 4501)]
    edges += [pair for v in range(5000, 4502, -2) for pair in [(v, v - 1, 1.0), (v - 1, v, 1.0), (v, v - 2, 1.0)]]
    table, results = analyze(ep, edges, 5001, "--run", "scc,core,triangles,louvain", ranks=ranks)
    check_exact(table, results, as_networkx(edges, 5001, []))
    check_communities(table, results["louvain"], as_networkx(edges, 5001, []), None)


@RANKS
def test_shortest_paths_on_a_grid_with_weights_of_any_size(ep, ranks):
    rng, grid = random.Random(2), nx.convert_node_labels_to_integers(nx.grid_2d_graph(40, 40))
    edges = [(u, v, rng.choice([0.0, 1e-9, 1e7, np.inf, *[rng.random() for _ in range(20)]])) for u, v in grid.edges]
    options = ["--undirected", "--run", "sssp", "--root", 0, "--weight", "weight"]
    expected = nx.single_source_dijkstra_path_length(as_networkx(edges, 1600, options), 0)
    assert analyze(ep, edges, 1600, *options, ranks=ranks)[0].sssp.to_dict() == expected


@RANKS
def test_a_distance_that_overflows_is_not_called_unreachable(ep, ranks):
    options, log = ["--run", "sssp", "--root", 0, "--weight", "w"], "src,dst,w\n0,1,1e308\n1,2,1e308\n1,3,inf\n"
    assert "longer than float64" in ep.refuse_text(log, *options, ranks=ranks)
    folder = ep.ingest_text(log + "0,2,5\n", *options, ranks=ranks).folder
    assert edgepack.open(folder).vertex_table().sssp.tolist() == [0, 1e308, 5, np.inf]


@RANKS
def test_strong_components_among_chains_that_lead_to_and_from_cycles(ep, ranks):
    rng, names = random.Random(3), random.Random(4).sample(range(900), 900)
    pairs = {(v, v + rng.choice([1, 1, 2, 9])) for v in [*range(890), *range(0, 890, 3)]}
    pairs |= {(v + rng.randrange(12), v) for v in range(200, 700, 25)}
    edges = [(names[u], names[v], 1.0) for u, v in pairs]
    table, results = analyze(ep, edges, 900, "--run", "scc,core,triangles", ranks=ranks)
    check_exact(table, results, as_networkx(edges, 900, []))
    assert 1 < results["scc"]["scc_largest"] < 20


def test_weights_of_very_different_sizes(ep):
    edges = [(0, 1, 1e-300), (0, 2, 3e-300), (1, 2, 1e300), (1, 0, 1e299), (2, 3, -0.0), (3, 0, 5.0), (3, 1, 5.0)]
    table, _ = analyze(ep, edges, 4, "--run", "pagerank", "--weight", "weight", ranks=2)
    assert table.pagerank.to_dict() == pytest.approx(nx.pagerank(as_networkx(edges, 4, []), tol=1e-15, max_iter=500))
    for algorithm in ("pagerank", "louvain"):
        assert "is inf on the edge" in ep.refuse_text("src,dst,w\n1,2,inf\n", "--run", algorithm, "--weight", "w")


def test_each_step_of_a_window_among_active_vertices(ep):
    edges = random_edges(5, False, 60, 400)
    log = "src,dst,time\n" + "".join(f"v{u},v{v},{time}\n" for time, (u, v, _) in enumerate(edges))
    seed = f"v{edges[-1][0]}"
    options = ["--expire", 90, "--every", 50, "--active", "--run", ALL, "--seeds", "-"]
    folder = ep.ingest_text(log, *options, ranks=2, stdin=seed.encode()).folder
    history = edgepack.open(folder).history()
    assert len(history) == len(edges) // 50
    for row in history.itertuples():
        graph = nx.DiGraph((f"v{u}", f"v{v}") for u, v, _ in edges[max(row.events - 90, 0) : row.events])
        assert row.scc_components == nx.number_strongly_connected_components(graph)
        assert row.core_max == max(nx.core_number(simple(graph)).values())
        assert row.triangles_total == sum(nx.triangles(simple(graph)).values()) // 3
        assert row.lcc_mean == pytest.approx(np.mean(list(clustering(graph).values())))
        expected = nx.pagerank(graph, personalization={seed: 1}, tol=1e-14, max_iter=500) if seed in graph else {}
        assert row.pagerank_top1_rank == pytest.approx(max(expected.values(), default=np.nan), nan_ok=True)


@pytest.mark.parametrize("edges, vertices", [([], 0), ([], 3), ([(1, 1, 1.0)], 3), ([(0, 2, 1.0)], 3)])
def test_graphs_with_next_to_nothing(ep, edges, vertices):
    table, results = analyze(ep, edges, vertices, "--run", ALL, ranks=2)
    is_joined = (0, 2, 1.0) in edges
    assert table.scc.tolist() == list(range(vertices)) and table.triangles.sum() == table.lcc.sum() == 0
    assert table.louvain.tolist() == [0, 1, 0 if is_joined else 2][:vertices] and table.core.sum() == 2 * is_joined
    assert results["louvain"]["louvain_modularity"] == (0 if edges else "nan")


@pytest.mark.parametrize("seeds, status, cause", [("a\nz\n", 1, "lists 'z'"), ("\n", 2, "no id"), (None, 1, "seeds")])
def test_seeds_that_are_no_vertices(ep, seeds, status, cause):
    if seeds:
        ep.write(seeds, "seeds")
    assert cause in ep.refuse_text("src,dst\na,b\n", "--run", "pagerank", "--seeds", "seeds", status=status)


def test_the_seeds_are_an_input_like_any_other(ep):
    logs, options = [ep.write("src,dst\n1,2\n", "a.csv"), ep.write("src,dst\nx,1\n", "b.csv")], ["--run", "pagerank"]
    seeds = ["--seeds", ep.write("x\n", "seeds")]
    assert "overwrite an input" in ep.error("ingest", *logs, *options, *seeds, "--report", "seeds", "-o", "g", status=2)
    assert "only once" in ep.error("ingest", "-", *options, "--seeds", "-", "-o", "g", status=2)
    history = edgepack.open(ep.ingest(*logs, *options, *seeds, "--every", 1).folder).history()
    assert history.pagerank_top1.isna().tolist() == [True, False]


@pytest.mark.skipif("EDGEPACK_DATA" not in os.environ, reason="EDGEPACK_DATA is not set")
@pytest.mark.parametrize("name", ["CollegeMsg.txt", "soc-sign-bitcoinotc.csv.gz", "wiki-Vote.txt", "CA-GrQc.txt"])
def test_public_graphs_against_igraph(ep, name):
    igraph = pytest.importorskip("igraph")
    log = Path(os.environ["EDGEPACK_DATA"]).absolute() / "snap" / name
    ep.run("ingest", log, "--combine", "last", "--run", "scc,core,triangles,louvain", "-o", "graph")
    found = edgepack.open(ep.folder / "graph")
    table, graph = found.vertex_table(), igraph.Graph(found.vertices, found.edge_index().T.tolist(), directed=True)
    plain, whole = graph.as_undirected().simplify(), graph.as_undirected(mode="each")
    assert table.scc.to_dict() == smallest(graph.connected_components()) and table.core.tolist() == plain.coreness()
    assert table.triangles.tolist() == np.bincount(np.ravel(plain.list_triangles()), minlength=len(table)).tolist()
    random.seed(1)
    modularity = ep.info("graph")["results"]["louvain"]["louvain_modularity"]
    assert modularity == pytest.approx(whole.modularity(table.louvain.tolist()), abs=1e-12)
    assert modularity > whole.community_multilevel().modularity - 0.01
