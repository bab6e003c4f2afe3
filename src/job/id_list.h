// A file of ids. Line ends part them, and so do blanks, unless the whole line is one.
#pragma once

#include "io/schema/format.h"
#include "kernels/dictionary/dictionary.h"
#include "src/comm/comm.h"

// Collective. Gives every rank the file's text, in lasting memory.
ep_status ep_read_id_file(ep_comm *comm, const char *flag, const char *path, ep_text *text);

// Its arrays are in host scratch. The caller makes and frees the dictionary.
typedef struct {
  const char *path;
  bool strings;
  bool may_become_strings; // so an entry that is no integer is yet to come
  ep_dictionary distinct;  // all that could be an id

  uint8_t *text;
  uint64_t size;
  uint64_t *cells, count;
  struct ep_wordy_line *lines;
  uint64_t line_count;
  uint32_t *codes; // of each entry, among the distinct ones
} ep_id_list;

// What is known of each distinct entry.
enum { EP_IS_IN_GRAPH = 1, EP_IS_MEANT = 2 };

// Neither is collective. The caller has set the first four members.
ep_status ep_split_id_list(ep_device *device, ep_text text, ep_id_list *list);
// Adds EP_IS_MEANT to the `states`, on the host, and counts those.
ep_status ep_choose_meant_ids(ep_id_list *list, uint64_t *states, uint64_t *meant, ep_error *error);
