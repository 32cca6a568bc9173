// Text as it fills a terminal's cells.
#pragma once

#include <string>
#include <string_view>

namespace shim::top {

struct Cells {
  std::string text;
  size_t count = 0;
};

// Any bytes, made printable and cut to that many cells, where "~" marks the cut.
Cells in_cells(std::string_view bytes, size_t most, bool only_ascii = false);

}  // namespace shim::top
