// Every room's steps. A back end makes a kernel or a loop of each, and finds it by its place in this list.
#pragma once

#include "kernels/algorithms/component_steps.h"
#include "kernels/algorithms/pagerank_steps.h"
#include "kernels/algorithms/path_steps.h"
#include "kernels/array/steps.h"
#include "kernels/bench/synthetic_steps.h"
#include "kernels/codec/block_steps.h"
#include "kernels/codec/portable_steps.h"
#include "kernels/cuckoo/steps.h"
#include "kernels/dictionary/dictionary_steps.h"
#include "kernels/dictionary/map_steps.h"
#include "kernels/gpma/batch_steps.h"
#include "kernels/gpma/rebalance_steps.h"
#include "kernels/gpma/resize_steps.h"
#include "kernels/gpma/segment_steps.h"
#include "kernels/message/steps.h"
#include "kernels/parse/id_steps.h"
#include "kernels/parse/parse_steps.h"
#include "kernels/parse/row_steps.h"
#include "kernels/parse/survey_steps.h"
#include "kernels/parse/table_steps.h"
#include "kernels/query/csr_steps.h"
#include "kernels/query/steps.h"
#include "kernels/stats/steps.h"
#include "kernels/store/conflict_steps.h"
#include "kernels/store/event_steps.h"
#include "kernels/store/expiry_steps.h"
#include "kernels/store/fold_steps.h"

// clang-format off
#define EP_ALL_STEPS(X) \
  EP_ARRAY_STEPS(X) \
  EP_BLOCK_STEPS(X) \
  EP_CODEC_STEPS(X) \
  EP_COMPONENT_STEPS(X) \
  EP_CONFLICT_STEPS(X) \
  EP_CSR_STEPS(X) \
  EP_CUCKOO_STEPS(X) \
  EP_DICTIONARY_STEPS(X) \
  EP_EVENT_STEPS(X) \
  EP_EXPIRY_STEPS(X) \
  EP_FOLD_STEPS(X) \
  EP_GPMA_STEPS(X) \
  EP_ID_STEPS(X) \
  EP_MAP_STEPS(X) \
  EP_MESSAGE_STEPS(X) \
  EP_PAGERANK_STEPS(X) \
  EP_PARSE_STEPS(X) \
  EP_PATH_STEPS(X) \
  EP_QUERY_STEPS(X) \
  EP_RESIZE_STEPS(X) \
  EP_ROW_STEPS(X) \
  EP_RUN_STEPS(X) \
  EP_STATS_STEPS(X) \
  EP_SURVEY_STEPS(X) \
  EP_SYNTHETIC_STEPS(X) \
  EP_TABLE_STEPS(X) \
  EP_REBALANCE_STEPS(X)
// clang-format on
