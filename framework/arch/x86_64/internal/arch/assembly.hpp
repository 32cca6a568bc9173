// Instructions as text, for generated sources.
#pragma once

#include <string>

namespace shim::arch {

// The body of a function that passes its call on to the one whose address is stored at `slot`, or
// returns 0 if that is null.
inline std::string jump_through(const std::string& slot) {
  return "movq " + slot +
         "(%rip),%r11\ntestq %r11,%r11\njz 1f\njmp *%r11\n"
         "1:\nxorl %eax,%eax\npxor %xmm0,%xmm0\nret\n";
}

}  // namespace shim::arch
