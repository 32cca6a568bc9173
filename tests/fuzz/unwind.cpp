// The target for unwind tables. The input is a segment that begins with .eh_frame_hdr.
#include "runtime/modules/unwind_tables.hpp"
#include "targets.hpp"

namespace shim::fuzz {

void try_unwind(const Input& input) {
  const std::array<Elf64_Phdr, 2> segments{{{PT_LOAD, PF_R, 0, 0, 0, input.bytes.size(), 0, 0},
                                            {PT_GNU_EH_FRAME, PF_R, 0, 0, 0, 0, 0, 0}}};
  const modules::Module module{.bias = reinterpret_cast<uintptr_t>(input.bytes.data()),
                               .segments = segments};
  constexpr uintptr_t kReach = 16 << 10;  // a seed's code lies just before its tables
  for (uintptr_t address = module.bias - kReach; address < module.bias; address += 61) {
    if (modules::unwind_row_at(module, address)) {
      require(modules::start_of_function(module, address) <= address,
              "a row lies within its function");
    }
  }
}

}  // namespace shim::fuzz
