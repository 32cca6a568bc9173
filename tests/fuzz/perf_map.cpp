// The target for the names that just-in-time compilers write.
#include "capture/symbols/perf_map.hpp"

#include <cstdlib>

#include "targets.hpp"

namespace shim::fuzz {

void try_perf_map(const Input& input) {
  const symbols::PerfMap map{std::string(input.bytes)};
  for (const std::string& line : split(input.bytes, '\n')) {
    for (const SourcePlace& place : map.at(std::strtoull(line.c_str(), nullptr, 16))) {
      require(place.function.find('\n') == std::string::npos, "a name lies within one line");
    }
  }
}

}  // namespace shim::fuzz
