// One named input: which format it is, and its text.
#pragma once

#include "io/input/columnar/table.h"
#include "io/system/stamp.h"

typedef enum { EP_TEXT_INPUT, EP_DS2I_INPUT, EP_TABLE_INPUT } ep_input_format;

// What the rank that opens an input tells the others.
typedef struct {
  ep_input_format format;
  bool sliceable; // plain text in a regular file: each rank reads its own part
  bool is_pipe;   // it can be read only once
  bool is_compressed;
  bool stopped; // by a signal, before its head was read
  uint64_t head_size;
  uint64_t size;        // on disk; 0 for a pipe
  uint64_t whole_lines; // if it is sliceable, how much of that size ends with a line end
  uint8_t kinds[EP_MAX_FIELDS];
  ep_excerpt unread; // as a table gives it
} ep_input_facts;

// Room for the lines before the data, and for the longest first row.
enum { EP_HEAD_BYTES = 2 * EP_MAX_LINE_BYTES };

typedef struct {
  ep_input_facts facts;
  ep_source *text;
  ep_file_source *file; // one of these two lies under `text`
  ep_rendered *rendered;
} ep_input;

// Checks that an input exists, without taking anything from a pipe. A file's stamp changes whenever the file
// does; a pipe's is 0.
ep_status ep_probe_input(ep_device *device, const char *name, uint64_t *size, uint64_t *stamp);
// Of all the input's files.
ep_status ep_stamp_input(ep_device *device, const char *name, ep_stamp *stamp);
// The file that holds an input, as an absolute path without links. A pipe keeps its name.
ep_status ep_locate_input(ep_device *device, const char *name, const char **path);
// Whether writing to `output` would replace the input, or one of its files.
ep_status ep_would_replace_input(ep_device *device, const char *output, const char *name, bool *would);
// Also reads the first EP_HEAD_BYTES of text into `head`. Of a file of text it takes `most_bytes` at most.
// Close the input even if this fails.
ep_status ep_open_input(ep_device *device, const char *name, const char *encoding, uint64_t most_bytes, uint8_t *head,
                        ep_input *input);
// How much of a text ends with a line end.
uint64_t ep_whole_lines(const uint8_t *text, uint64_t size);
// How much of its size on disk has been read in sequence.
uint64_t ep_input_consumed(const ep_input *input);
void ep_close_input(ep_input *input);
