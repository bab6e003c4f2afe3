// Tables in text, with any delimiter. An input is this if it is nothing else.
#include "io/input/text/sniff.h"
#include "io/input/text/splits.h"

const ep_input_format ep_delimited_format = {.describe = ep_sniff_table, EP_TEXT_SPLITS};
