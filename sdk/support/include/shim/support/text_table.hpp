// Text in aligned columns.
#pragma once

#include <cstdint>
#include <shim/support/text.hpp>

namespace shim {

struct ColumnLayout {
  size_t first_figure = SIZE_MAX;  // this column and the later ones are aligned to the right
  size_t widest = SIZE_MAX;        // a longer cell pushes only its own row aside
};

// One line for each row, with no line break and no space at its end.
Strings aligned_lines(const std::vector<Strings>& rows, ColumnLayout layout = {});

}  // namespace shim
