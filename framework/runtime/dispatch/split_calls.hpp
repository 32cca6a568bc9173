// Calls whose source reports their entry and their exit apart; see shim_source_host.
#pragma once

#include <shim/source.h>

namespace shim {

uint64_t enter_callback(shim_binding* binding, void* args, void* result, bool* answered);
void exit_callback(uint64_t token, void* args, void* result);

uint32_t enter_at(shim_binding* binding, void* args, void* result, uintptr_t place,
                  const void* key);
void exit_at(const void* key, void* args, void* result);

}  // namespace shim
