#include "base/mappings.hpp"

#include <shim/support/text.hpp>

#include "base/raw_file.hpp"

namespace shim {

std::vector<Mapping> own_mappings() {
  const RawFile file("/proc/thread-self/maps", O_RDONLY);
  std::string text;
  std::vector<char> buffer(1 << 14);
  for (std::string_view piece; !(piece = file.read(buffer, text.size())).empty();) {
    text += piece;
  }
  std::vector<Mapping> mappings;
  for (const std::string& line : split(text, '\n')) {
    char* dash = nullptr;
    const uintptr_t start = std::strtoull(line.c_str(), &dash, 16);
    mappings.push_back({reinterpret_cast<void*>(start),
                        std::strtoull(dash + 1, nullptr, 16) - start,
                        line.substr(std::min(line.size(), line.find_first_of("/[")))});
  }
  return mappings;
}

}  // namespace shim
