#include "io/input/binding/declarations.h"

#include <inttypes.h>

// The lines that say each, or 0.
typedef struct {
  uint64_t symmetric, asymmetric, undirected, directed, two_sides;
} declared;

static bool is_denied(ep_text before, ep_text rest) {
  const ep_text after = ep_take_word(&rest);
  return ep_is_word(before, "not") || ep_is_word(before, "non") || ep_is_word(after, "false") ||
         ep_is_word(after, "no");
}

static void read_words(ep_text rest, uint64_t line, declared *says) {
  for (ep_text before = {0}, word; (word = ep_take_word(&rest)).length; before = word) {
    const bool directed = ep_is_word(word, "directed");
    if (directed || ep_is_word(word, "undirected"))
      *(directed != is_denied(before, rest) ? &says->directed : &says->undirected) = line;
    if (ep_is_word(word, "bipartite") && !is_denied(before, rest)) says->two_sides = line;
  }
}

// A keyword opens the first line. Other words may stand in any sentence.
static declared read_preamble(ep_head preamble) {
  declared says = {0};
  for (bool is_first = true; preamble.at < preamble.size;) {
    const uint64_t number = preamble.line;
    const ep_text line = ep_take_line(&preamble);
    ep_text rest = line;
    const ep_text keyword = ep_take_word(&rest);
    const bool opens = is_first && ep_is_comment(&preamble, line) && (!rest.length || ep_is_blank(rest.at[0], ' '));
    if (opens && ep_is_exactly(keyword, "sym")) says.symmetric = number;
    if (opens && ep_is_exactly(keyword, "asym")) says.asymmetric = says.directed = number;
    if (opens && ep_is_exactly(keyword, "bip")) says.two_sides = number;
    if (!opens && ep_is_exactly(keyword, "sym")) says.undirected = number;
    read_words(line, number, &says);
    is_first &= !line.length;
  }
  return says;
}

static bool calls_edges_undirected(const ep_dialect *d, uint32_t field) {
  ep_text name = ep_text_of(d->header.count ? d->header.items[field] : ""), word = ep_take_word(&name);
  if (ep_is_word(word, "is")) word = ep_take_word(&name);
  return (d->looks[field] & (EP_LOOKS_UNDIRECTED | EP_LOOKS_NO_DIRECTION)) == EP_LOOKS_UNDIRECTED ||
         (ep_is_word(word, "directed") && !name.length && d->looks[field] & EP_LOOKS_FALSE);
}

static const char *advise_on_direction(const ep_schema *schema) {
  return schema->settled ? "the graph is directed; ingest it from its first input on with --undirected, or pass "
                           "--directed to keep each edge as it is written"
                         : "pass --undirected, or --directed to keep each edge as it is written";
}

static ep_status heed_matrix(const ep_dialect *d, const ep_input_options *options, ep_schema *schema, ep_error *error) {
  if (ep_has_prefixes(schema))
    return EP_MISUSE(error, "%s numbers its own vertices, so they can have no --src-prefix or --dst-prefix", d->name);
  if (d->symmetry == EP_SYMMETRIC && options->directed)
    return EP_MISUSE(error, "%s is symmetric, and holds only half of its entries; leave out --directed", d->name);
  if (!schema->settled && schema->ids == EP_IDS_AUTO && !schema->has_ids) schema->ids = EP_IDS_INDEX;
  if (!schema->settled && d->symmetry == EP_SYMMETRIC) schema->undirected = true;
  if (schema->ids != EP_IDS_INDEX)
    return EP_MISUSE(error, "%s numbers its own vertices, which needs --ids index%s", d->name,
                     options->ids ? "" : " from the graph's first input on");
  if (d->symmetry == EP_SYMMETRIC && !schema->undirected)
    return EP_MISUSE(error, "%s is symmetric, but the graph is directed; pass --undirected from its first input on",
                     d->name);
  if (d->symmetry == EP_SKEW && schema->undirected)
    return EP_MISUSE(error, "%s is skew-symmetric, so its graph cannot be undirected; leave out --undirected", d->name);
  return EP_OK;
}

ep_status ep_heed_declarations(const ep_dialect *d, const ep_input_options *options, ep_schema *schema,
                               ep_error *error) {
  if (d->has_indices) return heed_matrix(d, options, schema, error);
  if (!d->is_written_table) return EP_OK;
  const declared says = read_preamble(d->preamble);
  if (says.two_sides && !schema->prefixes[EP_SRC])
    return EP_MISUSE(
        error,
        "%s, line %" PRIu64
        ": it declares a bipartite graph, whose two sides may use the same ids for different vertices; "
        "tell them apart with --src-prefix a: --dst-prefix b:, or pass --src-prefix '' if no id is on both sides",
        d->name, says.two_sides);
  if (says.symmetric && !schema->settled && !schema->stays_directed) schema->undirected = true;
  if (says.asymmetric && schema->undirected && !options->undirected)
    return EP_MISUSE(error,
                     "%s, line %" PRIu64
                     ": it calls its graph directed, but the graph is undirected; pass --undirected to "
                     "take each of its edges both ways, or ingest the graph from its first input on with --directed",
                     d->name, says.asymmetric);
  if (schema->undirected || schema->stays_directed) return EP_OK;
  if (says.symmetric || (says.undirected && !says.directed))
    return EP_MISUSE(error, "%s, line %" PRIu64 ": it calls its graph undirected; %s", d->name,
                     says.symmetric ? says.symmetric : says.undirected, advise_on_direction(schema));
  for (uint32_t k = 0; k < d->field_count; k++)
    if (calls_edges_undirected(d, k))
      return EP_MISUSE(error, "%s, column %u: it calls edges undirected; %s", d->name, k + 1,
                       advise_on_direction(schema));
  return EP_OK;
}
