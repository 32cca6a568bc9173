// The stubs through which a module calls into others. The linker gives them no symbols.
#pragma once

#include <gelf.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace shim::symbols {

struct PltStub {
  uint64_t start;
  uint64_t bytes;
  std::string_view target;  // a symbol, which lasts as long as `elf`
};

// Only those that jump to a named function. `elf` may be null.
std::vector<PltStub> find_plt_stubs(Elf* elf);

}  // namespace shim::symbols
