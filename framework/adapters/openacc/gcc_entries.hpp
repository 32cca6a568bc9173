// Stands in front of the functions through which GCC's code enters libgomp, for two reasons.
// libgomp tells its tool no place in the source. And once it has a tool, it aborts if a construct
// that runs on the host reaches another.
#pragma once

#include <cstdint>

#include "runtime/redirect/redirect.hpp"

namespace shim::written {

// Returns its acc_prof_register, or null if it has none or is watched already. Throws an Error.
shim_any_function watch_gcc_entries(const LoadedObject& libgomp,
                                    const std::vector<LoadedObject>& objects);

// The return address of the thread's latest entry, once; then 0.
int64_t take_place_of_entry();

// These two are the tool's.
bool is_in_compute_construct();
void run_inner_construct(void (*body)(void*), void* data);

}  // namespace shim::written
