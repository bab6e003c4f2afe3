#include "jobs/bench/bench.h"

ep_status ep_bench_codecs(ep_bench *bench) {
  return ep_expect(bench, false, "nothing yet");
}
