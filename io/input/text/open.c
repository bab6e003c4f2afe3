// Opening a file as text, and refusing what only looks like it.
#include "io/input/stream/decompress.h"
#include "io/input/text/splits.h"
#include "io/parquet/numbers.h"

static bool starts_with(const uint8_t *bytes, uint64_t size, const char *magic) {
  return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

// Formats that are easy to mistake for ours get the command that converts them.
static ep_status refuse_other_formats(const char *name, const uint8_t *head, uint64_t size, ep_error *error) {
  static const struct {
    const char *magic, *format, *command;
    uint64_t at;
  } packed[] = {{"\xFD"
                 "7zXZ",
                 "an xz", "xzcat", 0},
                {"1AY&SY", "a bzip2", "bzcat", 4},
                {"PK\x03\x04", "a zip or Excel", "unzip -p", 0},
                {"\x04\x22\x4D\x18", "an lz4", "lz4cat", 0}};
  if (ep_starts_as_parquet(head, size))
    return EP_FAIL(error, "%s holds a Parquet file, which is read from its end; unpack it first", name);
  for (size_t k = 0; k < sizeof packed / sizeof *packed; k++)
    if (size > packed[k].at && starts_with(head + packed[k].at, size - packed[k].at, packed[k].magic))
      return EP_FAIL(error,
                     "%s is %s file; edgepack reads plain, gzip and zstd text. If text is inside, pipe it in: %s FILE "
                     "| edgepack ingest - -o DIR",
                     name, packed[k].format, packed[k].command);
  if (size > 262 && memcmp(head + 257, "ustar", 5) == 0 && memchr(head, 0, 257))
    return EP_FAIL(
        error, "%s is a tar archive; pipe in the file that you want: tar -xOf ARCHIVE FILE | edgepack ingest - -o DIR",
        name);
  if (starts_with(head, size, "\xFF\xFE") || starts_with(head, size, "\xFE\xFF"))
    return EP_MISUSE(error, "%s is UTF-16, not UTF-8; pass --encoding utf-16", name);
  if (memchr(head, 0, ep_min(size, 4)))
    return EP_MISUSE(
        error, "%s is not UTF-8 text: it starts with NUL bytes; if it is UTF-16, pass --encoding utf-16le or utf-16be",
        name);
  return EP_OK;
}

// A line past the limit is a bad row wherever it ends.
static ep_status find_last_line_end(const ep_file_source *file, uint64_t *end, ep_error *error) {
  uint8_t piece[4096];
  for (*end = file->size; *end && file->size - *end <= EP_MAX_LINE_BYTES;) {
    uint64_t size = ep_min(sizeof piece, *end);
    EP_TRY(ep_read_at(file->descriptor, file->base.name, piece, size, *end - size, error));
    const uint64_t whole = ep_whole_lines(piece, size);
    *end -= size - whole;
    if (whole) break;
  }
  return EP_OK;
}

ep_status ep_open_text(ep_input *input, const ep_input_place *place) {
  const char *encoding = place->encoding;
  ep_error *error = input->device->error;
  uint8_t *head = input->buffers->head.data;
  const ep_file_source *file = input->file;
  const ep_compression compression = ep_compression_of(file->magic, file->magic_size);
  input->facts.is_compressed = compression;
  if (compression) EP_TRY(ep_stack_decompressor(&input->text, compression, input->threads, error));
  if (encoding) EP_TRY(ep_stack_decoder(&input->text, encoding, error));
  input->facts.size = file->size;
  input->facts.is_pipe = !file->regular;
  input->facts.sliceable = file->regular && input->text == &file->base;
  if (input->facts.sliceable) EP_TRY(find_last_line_end(file, &input->facts.whole_lines, error));
  EP_TRY(ep_source_fill(input->text, head, EP_HEAD_BYTES, &input->facts.head_size, error));
  return refuse_other_formats(input->text->name, head, input->facts.head_size, error);
}
