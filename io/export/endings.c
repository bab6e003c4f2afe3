#include "io/export/endings.h"

#include "kernels/values/number.h"

const char *const ep_format_names[] = {"csv", "parquet", "mtx", "ds2i", "binsparse", NULL};

// Each list is parted by blanks.
static const char *const ENDINGS_OF_FORMATS[] = {"csv", "parquet parq pq", "mtx", "docs freqs", "h5 hdf5 hdf"};
static const char FOREIGN_ENDINGS[] =
    "json jsonl ndjson geojson xls xlsx xlsm xlsb ods tsv tab psv arrow arrows feather ipc orc avro npy npz pkl pickle "
    "pt mat rds rdata nc db sqlite sqlite3 duckdb sql xml graphml gml gexf dot gv html htm pdf yaml yml zip tar tgz 7z "
    "rar bz2 xz lz4 br lzma snappy";

static bool is_listed(ep_text ending, const char *list) {
  for (; *list; list += strcspn(list, " "), list += *list == ' ')
    if (strcspn(list, " ") == ending.length && strncasecmp(list, (const char *)ending.at, ending.length) == 0)
      return true;
  return false;
}

// Takes the last ending off the name.
static ep_text take_ending(ep_text *name) {
  const uint8_t *point = memrchr(name->at, '.', name->length);
  if (!point) return (ep_text){name->at, 0};
  const ep_text ending = {point + 1, name->length - (uint32_t)(point + 1 - name->at)};
  name->length -= ending.length + 1;
  return ending;
}

// False for an ending of a format that edgepack doesn't write.
static bool read_ending(const char *path, ep_file_kind *kind) {
  const char *file = path ? basename(path) : "";
  ep_text name = {(const uint8_t *)file, (uint32_t)strlen(file)}, ending = take_ending(&name);
  *kind = (ep_file_kind){EP_UNSAID_FORMAT, is_listed(ending, "gz gzip bgz") ? EP_GZIP
                                           : is_listed(ending, "zst zstd")  ? EP_ZSTD
                                                                            : EP_UNCOMPRESSED};
  if (kind->compression) ending = take_ending(&name);
  for (ep_format format = EP_CSV; format < EP_UNSAID_FORMAT; format++)
    if (is_listed(ending, ENDINGS_OF_FORMATS[format])) kind->format = format;
  return !is_listed(ending, FOREIGN_ENDINGS);
}

ep_status ep_choose_file_kind(const char *path, ep_format given, ep_format last, const char *endings,
                              ep_file_kind *kind, ep_error *error) {
  const bool is_ours = read_ending(path, kind);
  const ep_format named = kind->format;
  kind->format = given != EP_UNSAID_FORMAT ? given : named <= last ? named : EP_CSV;
  if (is_ours && (named == EP_UNSAID_FORMAT || named == kind->format) && (!kind->compression || kind->format == EP_CSV))
    return EP_OK;
  return EP_MISUSE(error, "%s would hold %s, but its ending names another format; %s", path,
                   ep_format_names[kind->format], endings);
}

ep_status ep_require_csv_ending(const char *path, ep_error *error) {
  ep_file_kind kind;
  if (read_ending(path, &kind) && !kind.compression && (kind.format == EP_CSV || kind.format == EP_UNSAID_FORMAT))
    return EP_OK;
  return EP_MISUSE(error, "%s would hold plain CSV, but its ending names another format; end it with .csv", path);
}
