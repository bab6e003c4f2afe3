// A libFuzzer target: its bytes are an input, of any format that is known by its content or a ds2i collection, and go
// through the same reader as `ingest --dry-run`. The first two bytes choose the format and options.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/schema/schema.h"
#include "src/ingest/ingest.h"

static char folder[] = "/tmp/edgepack-fuzz-XXXXXX", text_path[64], docs_path[64], freqs_path[64];

static void remove_files(void) {
  unlink(text_path);
  unlink(docs_path);
  unlink(freqs_path);
  rmdir(folder);
}

static void write_file(const char *path, const char *prefix, const uint8_t *data, size_t size) {
  FILE *file = fopen(path, "wb");
  if (!file || fputs(prefix, file) < 0 || fwrite(data, 1, size, file) != size || fclose(file) != 0) abort();
}

static const char *write_input(uint8_t format, const uint8_t *data, size_t size) {
  static const char *const prefixes[] = {"", "op,src,dst,time,x\n", "%%MatrixMarket matrix coordinate "};
  if (!*text_path) {
    if (!mkdtemp(folder) || atexit(remove_files) != 0) abort();
    snprintf(text_path, sizeof text_path, "%s/log", folder);
    snprintf(docs_path, sizeof docs_path, "%s/c.docs", folder);
    snprintf(freqs_path, sizeof freqs_path, "%s/c.freqs", folder);
  }
  if (format % 4 < 3) {
    write_file(text_path, prefixes[format % 4], data, size);
    return text_path;
  }
  const size_t freqs = format & 4 && size >= 8 ? (size - 8) / 2 : 0;
  write_file(docs_path, "", data, size - freqs);
  unlink(freqs_path);
  if (freqs) write_file(freqs_path, "", data + size - freqs, freqs);
  return docs_path;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2) return 0;
  const uint8_t format = data[0], choices = data[1];
  const char *path = write_input(format, data + 2, size - 2);
  const ep_kind kind = (ep_kind)(format / 8 % 16);
  const ep_column_option type = {.column = "x", .sets = EP_SETS_TYPE, .type = {kind, kind == EP_DECIMAL ? 2 : 0}};
  const ep_ingest_options options = {.inputs = {&path, 1},
                                     .dry_run = true,
                                     .skip_bad_rows = choices & 1,
                                     .batch = UINT64_MAX,
                                     .max_errors = UINT64_MAX,
                                     .reading = {.header = choices & 2 ? EP_NO_HEADER : EP_HEADER_UNSAID,
                                                 .decimal_mark = choices & 4 ? ',' : 0,
                                                 .time_unit = choices & 8 ? "ms" : NULL,
                                                 .time_format = choices & 16 ? "%d %b %y %I:%M:%S.%f %p%z" : NULL,
                                                 .ids = choices & 32 ? EP_IDS_INDEX : EP_IDS_UNSAID,
                                                 .order = format >= 224 ? EP_ORDER_TIME : EP_ORDER_CHECKED,
                                                 .encoding = choices >= 224 ? "utf-16le" : NULL,
                                                 .debezium = format % 8 == 4,
                                                 .column_options = &type,
                                                 .column_option_count = format % 4 == 1 && kind <= EP_STRING}};
  static ep_job job;
  ep_status status =
      ep_job_start(&job, (ep_job_options){.with_device = true, .backend = EP_BACKEND_CPU, .is_quiet = false});
  job.slice_bytes = choices & 64 ? 64 : 1 << 16;
  if (status == EP_OK) status = ep_ingest(&job, &options);
  ep_job_finish(&job, status);
  return 0;
}
