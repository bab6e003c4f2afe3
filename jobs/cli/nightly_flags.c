#include "jobs/cli/nightly_flags.h"

#include "io/snapshot/versions.h"

static ep_status read_append_flags(const ep_arguments *a, ep_ingest_options *o, ep_error *error) {
  const char *needs_append = ep_first_flag(a, (const char *[]){"growing", "on-change", NULL});
  int applies = false;
  o->append = ep_flag_value(a, "append");
  EP_TRY(ep_flag_choice(a, "on-change", (const char *[]){"fail", "apply", NULL}, &applies, error));
  o->applies_changed = applies;
  if (!o->append) return needs_append ? EP_MISUSE(error, "--%s needs --append", needs_append) : EP_OK;
  if (!o->output) return EP_MISUSE(error, "--append continues the snapshot in -o; name that folder");
  if (o->from) return EP_MISUSE(error, "--append continues the snapshot in -o; leave out --from");
  if (o->reapply)
    return EP_MISUSE(error, "--append passes over what --reapply would apply again; name that input alone, with --from "
                            "in place of --append");
  if (ep_flag_value(a, "growing") && ep_flag_value(a, "no-final-newline"))
    return EP_MISUSE(error,
                     "--growing waits for the end of a last line, and --no-final-newline doesn't; give one of them");
  return EP_OK;
}

ep_status ep_read_nightly_flags(const ep_arguments *a, ep_ingest_options *o, ep_error *error) {
  EP_TRY(read_append_flags(a, o, error));
  o->has_kept_versions = ep_flag_value(a, "keep-versions");
  o->expects_events = ep_flag_value(a, "expect-events");
  o->limits_shrinking = ep_flag_value(a, "max-shrink");
  if (o->limits_shrinking && !o->append && !o->from && !o->force)
    return EP_MISUSE(error, "--max-shrink compares with an earlier snapshot, so it needs --append, --from or --force");
  EP_TRY(ep_flag_count(a, "keep-versions", 0, EP_MOST_KEPT_VERSIONS, &o->kept_versions, error));
  EP_TRY(ep_flag_count(a, "expect-events", 0, UINT64_MAX, &o->expected_events, error));
  return ep_flag_real(a, "max-shrink", 0, 100, &o->most_shrinking, error);
}
