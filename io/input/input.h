// One open input, of any format.
#pragma once

#include "io/input/stream/source.h"
#include "io/schema/format.h"
#include "io/system/stamp.h"

// What a name stands for.
typedef struct {
  const char *name, *path;
  const char *group;    // what follows the path and a colon, or NULL
  const char *encoding; // or NULL
  bool is_folder;       // the name is that of the path's folder
} ep_input_place;

// What the rank that opens an input tells the others.
typedef struct {
  uint32_t format; // its row in the table of formats
  bool is_text;
  bool sliceable; // plain text in a regular file: each rank reads its own part
  bool is_pipe;   // it can be read only once
  bool is_compressed;
  bool stopped; // by a signal, before its head was read
  uint64_t head_size;
  uint64_t size;                // on disk; 0 for a pipe
  uint64_t whole_lines;         // if it is sliceable, how much of that size ends with a line end
  uint8_t kinds[EP_MAX_FIELDS]; // the types that the format declares, packed, or EP_NO_KIND
  ep_excerpt unread;            // the name of a dataset that can't be a column, or ""
} ep_input_facts;

// Room for the lines before the data, and for the longest first row.
enum { EP_HEAD_BYTES = 2 * EP_MAX_LINE_BYTES };

// Memory that serves one input after another. Whoever reads them owns it.
typedef struct {
  ep_buffer text[2];       // on the device
  ep_buffer staging;       // pinned
  ep_buffer head, carried; // on the host
  uint64_t splits_decoded_ahead;
} ep_input_buffers;

#define EP_NO_INPUT_BUFFERS                                                                                            \
  ((ep_input_buffers){.text = {EP_DEVICE_BUFFER, EP_DEVICE_BUFFER}, .staging.memory = EP_PINNED_MEMORY})

// It owns its sources and its format's state. Only the rank that opens it has the former.
typedef struct {
  ep_device *device;
  ep_input_buffers *buffers;
  int threads; // that may read it
  const struct ep_input_format *format;
  ep_input_facts facts;
  ep_file_source *file;
  ep_source *text; // on top of the file
  void *state;
  struct ep_snapshot *snapshot; // if it is one, once it has been described
  void *on_top;                 // of that state, for a format that builds on another's; in host scratch

  uint64_t end;         // of the data that is given out; it may be lowered to any place past that given so far
  uint64_t whole_lines; // of text that has been read in sequence

  // On the rank that opens it.
  char *const *faults;                  // per field, why it can't be read, or NULL; the array may be NULL too
  uint64_t matrix_rows, matrix_columns; // once it has ended, if its dialect didn't have them
} ep_input;
