#include "io/snapshot/erasure.h"

#include <dirent.h>
#include <unistd.h>

#include "io/snapshot/versions.h"

enum { KEPT_FIELDS = 3 };

// The writing never passes the reading.
static bool blank_rows(FILE *from, FILE *to) {
  bool is_quoted = false;
  for (int c, field = 0; (c = getc(from)) != EOF;) {
    is_quoted ^= c == '"';
    const bool ends_field = !is_quoted && (c == ',' || c == '\n');
    if (field < KEPT_FIELDS || ends_field) putc(c, to);
    if (ends_field) field = c == ',' ? field + 1 : 0;
  }
  return !ferror(from) && fflush(to) == 0 && !ferror(to) && ftruncate(fileno(to), ftello(to)) == 0;
}

ep_status ep_blank_rejected(ep_folder *folder) {
  const long header = (long)strlen(EP_REJECTED_HEADER);
  if (!folder->rejected) return EP_OK;
  FILE *from = fseek(folder->rejected, header, SEEK_SET) == 0
                   ? fopen(ep_draft_of(folder->path, folder->token, ".csv").text, "re")
                   : NULL;
  const ep_status status = from && fseek(from, header, SEEK_SET) == 0 && blank_rows(from, folder->rejected)
                               ? EP_OK
                               : ep_cannot_write(folder);
  if (from) (void)fclose(from);
  return status;
}

static bool find_other_generation(const char *folder, const char *token, ep_file_path *path) {
  DIR *listing = opendir(folder);
  const struct dirent *entry = NULL;
  while (listing && (entry = readdir(listing)) && (!ep_token_in(entry->d_name) || ep_has_token(entry->d_name, token)))
    ;
  if (entry) *path = ep_inside(folder, entry->d_name);
  if (listing) (void)closedir(listing);
  return entry;
}

ep_status ep_confirm_erasure(const ep_folder *folder) {
  ep_versions v;
  ep_file_path left;
  EP_TRY(ep_list_versions(folder->device, folder->path, &v));
  if (!v.count && !find_other_generation(folder->path, folder->token, &left) &&
      !find_other_generation(ep_inside(folder->path, EP_CHECKPOINT_NAME).text, folder->token, &left))
    return EP_OK;
  return EP_FAIL(folder->device->error,
                 "the new snapshot is published, but %.1500s could not be removed, and may hold the erased ids; check "
                 "its permissions, and delete it",
                 v.count ? v.kept->path : left.text);
}
