#include "src/checkpoint/same_run.h"

const char *ep_find_other_command(const ep_run_record *now, const ep_run_record *then) {
  return then->rules != now->rules               ? "the rules in the options have"
         : then->base != now->base               ? "the snapshot of --from has"
         : then->input_count != now->input_count ? "the number of inputs has"
                                                 : NULL;
}

// What has been begun is compared by its bytes, later on. The rest may be a staged copy of the same name, if there is
// anything to compare.
uint64_t ep_find_other_input(const ep_run_record *now, const ep_run_record *then, const ep_resume_point *point,
                             bool may_read_pipes) {
  const uint64_t begun = point->input + (point->position.offset > 0);
  for (uint64_t k = 0; k < now->input_count; k++) {
    const bool are_files = now->stamps[k] && then->stamps[k];
    if (are_files ? now->sizes[k] != then->sizes[k] : !may_read_pipes) return k;
    if (k < begun || (are_files && now->stamps[k] == then->stamps[k])) continue;
    const char *path = now->paths.items[k], *old = then->paths.items[k];
    if (begun ? strcmp(basename(path), basename(old)) != 0 : strcmp(path, old) != 0) return k;
  }
  return now->input_count;
}

bool ep_is_same_run(const ep_run_record *a, const ep_run_record *b) {
  return !ep_find_other_command(a, b) && memcmp(a->stamps, b->stamps, a->input_count * sizeof *a->stamps) == 0;
}

bool ep_covers_run(const ep_run_record *now, const ep_run_record *then) {
  uint64_t covered = 0;
  for (uint64_t k = 0; k < now->input_count && covered < then->paths.count; k++)
    covered += now->stamps[k] && strcmp(now->paths.items[k], then->paths.items[covered]) == 0;
  return covered == then->input_count && now->base == then->base;
}
