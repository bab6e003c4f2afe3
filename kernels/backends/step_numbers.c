#include "kernels/backends/all_steps.h"

#define ENUMERATE(name, type) NUMBER_OF_##name,
enum { EP_ALL_STEPS(ENUMERATE) };

#define DEFINE_NUMBER(name, type) const int ep_number_of_##name = NUMBER_OF_##name;
EP_ALL_STEPS(DEFINE_NUMBER)
