/* What the calls that runtimes report may have besides arguments, and which of them are ranges. */
#ifndef SHIM_RUNTIMES_H
#define SHIM_RUNTIMES_H

#include <shim/call.h>
#include <shim/traits.h>

/* The function's first fact with that role, or null. */
static inline const shim_fact* shim_find_fact(const shim_function* function, uint32_t role) {
  for (uint32_t index = 0; index < function->fact_count; ++index) {
    if (function->facts[index].role == role) {
      return &function->facts[index];
    }
  }
  return NULL;
}

/* The calling thread's whole stack. */
#define SHIM_PLACE_HERE (-1)

/* For shim_write_event: this plus a function's id is the name id of that function. */
#define SHIM_NAME_OF_FUNCTION 0x10000U

/* Whether the API's functions are ranges even if they declare no traits. */
static inline bool shim_is_range_api(const char* api) {
  switch (api[0]) {
    case 'u':
      return strcmp(api, "user") == 0;
    case 'k':
      return strcmp(api, "kokkos") == 0;
    case 'n':
      return strcmp(api, "nvtx") == 0;
    default:
      return false;
  }
}

static inline bool shim_is_range(const shim_function* function) {
  const uint64_t traits = shim_traits_of(function);
  return traits != 0 ? (traits & SHIM_TRAIT_RANGE) != 0 : shim_is_range_api(function->api);
}

#endif
