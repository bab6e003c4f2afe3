// Each algorithm on a live GPMA and on a packed CSR of the same R-MAT graph. Both must give the same bits.
#include "jobs/bench/bench.h"
#include "kernels/array/steps.h"
#include "kernels/bench/synthetic_steps.h"
#include "kernels/query/csr_steps.h"
#include "kernels/store/store.h"
#include "src/algorithms/frontier.h"
#include "src/algorithms/table.h"
#include "src/algorithms/vertex_sums.h"

enum { SCALE = 22, EDGES_PER_VERTEX = 16, BATCHES = 64, ITERATIONS = 20 };

typedef struct {
  ep_graph_view graph;
  ep_weights weights;
  uint32_t root;
  uint64_t *result; // a word a vertex, for each column
  const ep_algorithm *algorithm;
  ep_outcome outcome;
} layout;

// What cuGraph 26.10 finds in `generate rmat` at the full size. That lacks the last vertices, which have no edge.
enum { LAST_VERTICES = (1 << SCALE) - 4193828 };
static const struct {
  const char *figure;
  uint64_t value;
} answers[] = {{"wcc_components", 1799125 + LAST_VERTICES},
               {"scc_components", 2575433 + LAST_VERTICES},
               {"core_max", 963},
               {"triangles_total", 2111899444}};
static const double PEERS_MODULARITY = 0.0666;

static bool counts_iterations(const ep_parameter *parameter) {
  return strcmp(parameter->name, "iterations") == 0 && ep_usual_argument(parameter).cell == UINT64_MAX;
}

static ep_status run_algorithm(void *context) {
  layout *l = context;
  ep_argument arguments[EP_MOST_PARAMETERS];
  ep_pass pass = {.graph = l->graph, .arguments = arguments, .outcome = &l->outcome};
  EP_EACH_OF(c, l->algorithm->columns) pass.columns[c] = l->result + c * l->graph.vertices;
  EP_EACH_OF(k, l->algorithm->parameters) {
    const ep_parameter *p = &l->algorithm->parameters[k];
    const bool live = l->graph.edges.keys;
    arguments[k] = ep_usual_argument(p);
    if (p->takes == EP_TAKES_VERTEX) arguments[k].cell = l->root;
    if (counts_iterations(p)) arguments[k].cell = ITERATIONS;
    if (p->takes != EP_TAKES_WEIGHTS || !p->is_required) continue;
    pass.weights = (double *)l->weights.values.cells; // a CSR's are in order already
    if (live) EP_TRY(EP_SCRATCH(l->graph.comm->device, pass.weights, l->graph.edges.slots));
    EP_TRY(ep_lay_out_weights(&l->graph, &l->weights, true, live ? pass.weights : NULL, &(uint64_t){0}));
  }
  return l->algorithm->run(&pass);
}

// Batch by batch, so that the records lie as an ingest leaves them.
static ep_status grow(ep_bench *b, ep_store *store, uint64_t scale) {
  const ep_scratch_mark mark = ep_mark_scratch(b->device);
  ep_column weights = {0};
  ep_events events = {.columns = &weights, .count = ((uint64_t)EDGES_PER_VERTEX << scale) / BATCHES};
  EP_TRY(ep_gpma_cover_rows(b->device, &store->gpma, 0, UINT64_C(1) << scale));
  for (uint64_t first = 0; first < BATCHES * events.count; first += events.count) {
    EP_TRY(ep_draw_cells(b, (ep_draw_args){EP_RMAT_KEYS, 1, scale, first, NULL}, events.count, &events.keys));
    EP_TRY(ep_draw_cells(b, (ep_draw_args){EP_FRACTIONS, 1, scale, first, NULL}, events.count, &weights.cells));
    EP_TRY(EP_FILLED(b->device, weights.nulls, 0, events.count));
    EP_TRY(EP_FILLED(b->device, events.ops, EP_INSERT, events.count));
    EP_TRY(ep_store_apply(b->device, store, &events, &(ep_merge_rule){EP_FLOAT64, EP_LAST}));
    ep_rewind_scratch(b->device, mark);
  }
  return EP_OK;
}

// Makes the array as a resize leaves it, with more gaps than at any time while it grows. The records stay as they are.
static ep_status respread(ep_device *device, ep_gpma *gpma, uint64_t *keys, ep_selection records, uint64_t vertices) {
  ep_gpma_changes changes = {.keys = keys, .values = records.positions, .most = records.count};
  ep_gpma_totals totals = {.changes = records.count, .inserts = records.count};
  ep_gpma_free(device, gpma);
  EP_TRY(ep_gpma_init(device, gpma));
  EP_TRY(ep_gpma_cover_rows(device, gpma, 0, vertices));
  EP_TRY(EP_FILLED(device, changes.places, 0xFF, changes.most)); // past the end
  EP_TRY(EP_SCRATCH(device, changes.inserts_before, changes.most + 1));
  EP_TRY(ep_run_count_up(device, changes.most + 1, &(ep_count_up_args){.narrow = changes.inserts_before}));
  EP_TRY(EP_UPLOAD(device, changes.totals, &totals, 1));
  return ep_gpma_apply(device, gpma, changes, &totals);
}

static ep_status pack(ep_device *device, ep_store *store, layout *packed) {
  const uint64_t vertices = packed->graph.vertices, count = store->gpma.count,
                 leaves = ep_ceil_div(count, EP_LEAF_SLOTS);
  uint64_t *keys, *indptr;
  uint32_t *indices, *leaf_rows;
  ep_selection records;
  EP_TRY(ep_store_pack(device, store, &keys, &records));
  EP_TRY(ep_store_read(device, &store->columns[0], EP_FLOAT64, records, &packed->weights.values));
  EP_TRY(respread(device, &store->gpma, keys, records, vertices));
  EP_TRY(EP_SCRATCH(device, indptr, vertices + 1));
  EP_TRY(EP_SCRATCH(device, indices, count));
  EP_TRY(EP_SCRATCH(device, leaf_rows, leaves + 1));
  packed->graph.edges = (ep_adjacency){
      .slots = count, .row_count = vertices, .indptr = indptr, .indices = indices, .leaf_rows = leaf_rows};
  EP_TRY(ep_run_find_bounds(device, vertices + 1, &(ep_bounds_args){keys, count, 0, ep_edge_key(1, 0), 0, indptr}));
  EP_TRY(ep_run_narrow_number(device, count, &(ep_number_args){indices, keys, 0}));
  return ep_run_list_leaf_row(device, leaves + 1, &(ep_leaf_row_args){keys, count, leaf_rows});
}

typedef struct {
  ep_device *device;
  void *plan;
} planned_product;

static ep_status run_product(void *context) {
  const planned_product *p = context;
  return p->device->backend->baselines->multiply(p->device, p->plan);
}

// With ones for A and x, the product is the in-degrees.
static ep_status time_product(ep_bench *b, const layout *packed, planned_product *planned, double ours) {
  ep_device *device = b->device;
  const ep_adjacency *edges = &packed->graph.edges;
  const uint64_t vertices = packed->graph.vertices;
  uint64_t *ones, *y, *degrees;
  uint32_t *indptr;
  ep_samples seconds;
  EP_TRY(ep_draw_cells(b, (ep_draw_args){.shape = EP_CONSTANT, .seed = ep_as_bits(1)}, ep_max(edges->slots, vertices),
                       &ones));
  EP_TRY(EP_SCRATCH(device, y, vertices));
  EP_TRY(EP_SCRATCH(device, indptr, vertices + 1));
  EP_TRY(ep_run_narrow_number(device, vertices + 1, &(ep_number_args){indptr, (uint64_t *)edges->indptr, 0}));
  EP_TRY(device->backend->baselines->plan_product(
      device, &(ep_product){vertices, edges->slots, indptr, edges->indices, ones, ones, y}, &planned->plan));
  if (!planned->plan) {
    ep_warn(b->job, "cuSPARSE is not on the library path, so its row is left out");
    return EP_OK;
  }
  EP_TRY(ep_time_runs(b, run_product, planned, &seconds));
  EP_TRY(ep_in_degrees(&packed->graph, packed->result));
  EP_TRY(EP_DOWNLOAD(device, degrees, packed->result, vertices));
  EP_TRY(EP_DOWNLOAD(device, y, y, vertices));
  for (uint64_t v = 0; v < vertices; v++)
    EP_TRY(ep_expect(b, ep_as_double(y[v]) == (double)degrees[v], "cuSPARSE's product"));
  ep_put_figure(b, "live / cuSPARSE", "times", ours / ep_put_milliseconds(b, "cuSPARSE", &seconds, 1));
  return EP_OK;
}

static ep_status check_answers(ep_bench *b, const layout *l) {
  EP_EACH_OF(k, l->algorithm->figures) {
    const char *name = l->algorithm->figures[k].name;
    const uint64_t found = l->outcome.figures[k];
    for (size_t a = 0; a < sizeof answers / sizeof *answers; a++)
      if (strcmp(name, answers[a].figure) == 0) EP_TRY(ep_expect(b, found == answers[a].value, name));
    if (strcmp(name, "louvain_modularity") != 0) continue;
    ep_put_figure(b, "modularity", "share", ep_as_double(found));
    EP_TRY(ep_expect(b, ep_as_double(found) > PEERS_MODULARITY - 0.01, name));
  }
  return EP_OK;
}

static ep_status compare(ep_bench *b, layout layouts[2], const ep_algorithm *algorithm, double divisor, double *live) {
  double medians[2];
  uint64_t hashes[2];
  for (int k = 0; k < 2; k++) {
    const uint64_t words = layouts[k].graph.vertices * EP_MOST_RESULT_COLUMNS;
    ep_samples seconds;
    layouts[k].algorithm = algorithm;
    EP_TRY(ep_fill(b->device, layouts[k].result, 0x55, words * sizeof(uint64_t)));
    EP_TRY(ep_time_runs(b, run_algorithm, &layouts[k], &seconds));
    EP_TRY(ep_hash_words(b, layouts[k].result, words, &hashes[k]));
    medians[k] = ep_put_milliseconds(b, k ? "packed CSR" : "live GPMA", &seconds, divisor);
  }
  *live = medians[0];
  ep_put_figure(b, "live / packed", "times", medians[0] / medians[1]);
  if (!b->shrink) EP_TRY(check_answers(b, layouts));
  return ep_expect(b, hashes[0] == hashes[1], "one of the two results");
}

static ep_status run_suite(ep_bench *b, ep_store *store, planned_product *product) {
  const uint64_t scale = SCALE - b->shrink;
  EP_TRY(grow(b, store, scale));
  layout layouts[2] = {{.graph = {.comm = &b->alone, .vertices = UINT64_C(1) << scale},
                        .weights = {ep_stored_view(&store->columns[0]), EP_FLOAT64, 1},
                        .root = (uint32_t)ep_scramble(0, scale)}}; // the largest hub
  EP_TRY(EP_SCRATCH(b->device, layouts[0].result, layouts[0].graph.vertices * EP_MOST_RESULT_COLUMNS));
  layouts[1] = layouts[0];
  EP_TRY(pack(b->device, store, &layouts[1]));
  layouts[0].graph.edges = ep_gpma_adjacency(&store->gpma);
  ep_start_case(b, "R-MAT %u", (unsigned)scale);
  ep_put_figure(b, "edges", "count", (double)store->gpma.count);
  ep_put_figure(b, "density", "share", (double)store->gpma.count / (double)layouts[0].graph.edges.slots);
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    const ep_algorithm *algorithm = ep_algorithms[a];
    bool iterates = false;
    double live;
    EP_EACH_OF(k, algorithm->parameters) iterates |= counts_iterations(&algorithm->parameters[k]);
    if (!ep_start_case(b, "R-MAT %u %s%s", (unsigned)scale, algorithm->name, iterates ? " step" : "")) continue;
    EP_TRY(compare(b, layouts, algorithm, iterates ? ITERATIONS : 1, &live));
    if (strcmp(algorithm->name, "pagerank") == 0 && b->device->backend->baselines)
      EP_TRY(time_product(b, &layouts[1], product, live));
  }
  return EP_OK;
}

ep_status ep_bench_algorithms(ep_bench *bench) {
  ep_store store;
  planned_product product = {bench->device, NULL};
  ep_status status = ep_store_init(bench->device, &store, 1);
  if (status == EP_OK) status = run_suite(bench, &store, &product);
  if (product.plan) bench->device->backend->baselines->drop_product(product.plan);
  ep_store_free(bench->device, &store);
  return status;
}
