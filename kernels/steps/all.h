// A step is a function of one item, `ep_step_NAME(arguments, i)`, whose items may run in any order or all at once.
// Each back end turns every step listed here into a kernel or a loop.
#pragma once

#include "kernels/steps/array.h"
#include "kernels/steps/blocks.h"
#include "kernels/steps/codec.h"
#include "kernels/steps/components.h"
#include "kernels/steps/conflicts.h"
#include "kernels/steps/csr.h"
#include "kernels/steps/cuckoo.h"
#include "kernels/steps/dictionary.h"
#include "kernels/steps/events.h"
#include "kernels/steps/expiry.h"
#include "kernels/steps/fold.h"
#include "kernels/steps/gpma.h"
#include "kernels/steps/ids.h"
#include "kernels/steps/map.h"
#include "kernels/steps/pagerank.h"
#include "kernels/steps/parse.h"
#include "kernels/steps/paths.h"
#include "kernels/steps/query.h"
#include "kernels/steps/resize.h"
#include "kernels/steps/rows.h"
#include "kernels/steps/runs.h"
#include "kernels/steps/stats.h"
#include "kernels/steps/survey.h"
#include "kernels/steps/synthetic.h"
#include "kernels/steps/windows.h"

#define EP_ALL_STEPS(X)                                                                                                \
  EP_ARRAY_STEPS(X)                                                                                                    \
  EP_BLOCK_STEPS(X)                                                                                                    \
  EP_CODEC_STEPS(X)                                                                                                    \
  EP_COMPONENT_STEPS(X)                                                                                                \
  EP_CONFLICT_STEPS(X)                                                                                                 \
  EP_CSR_STEPS(X)                                                                                                      \
  EP_CUCKOO_STEPS(X)                                                                                                   \
  EP_DICTIONARY_STEPS(X)                                                                                               \
  EP_EVENT_STEPS(X)                                                                                                    \
  EP_EXPIRY_STEPS(X)                                                                                                   \
  EP_FOLD_STEPS(X)                                                                                                     \
  EP_GPMA_STEPS(X)                                                                                                     \
  EP_ID_STEPS(X)                                                                                                       \
  EP_MAP_STEPS(X)                                                                                                      \
  EP_PAGERANK_STEPS(X)                                                                                                 \
  EP_PARSE_STEPS(X)                                                                                                    \
  EP_PATH_STEPS(X)                                                                                                     \
  EP_QUERY_STEPS(X)                                                                                                    \
  EP_RESIZE_STEPS(X)                                                                                                   \
  EP_ROW_STEPS(X) EP_RUN_STEPS(X) EP_STATS_STEPS(X) EP_SURVEY_STEPS(X) EP_WINDOW_STEPS(X) EP_SYNTHETIC_STEPS(X)

#define EP_NUMBER_STEP(name, type) EP_STEP_##name,
enum { EP_ALL_STEPS(EP_NUMBER_STEP) };
