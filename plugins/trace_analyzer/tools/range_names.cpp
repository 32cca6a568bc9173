#include "tools/range_names.hpp"

#include <algorithm>

namespace trace_analyzer {

const shim_name& Series::find(const shim_name& name) {
  const shim_name* found = &name;
  const std::string_view text = name.name;
  const std::string_view stem = text.substr(0, text.find_last_not_of("0123456789") + 1);
  if (is_range(name) && stem.size() < text.size() && stem.ends_with('#')) {
    // It takes the index of its first member.
    auto& [label, series] = *series_.try_emplace(std::string(stem) + "N", name).first;
    series.name = label.c_str();
    found = &series;
  }
  by_index_.resize(std::max<size_t>(by_index_.size(), name.index + 1));
  return *(by_index_[name.index] = found);
}

}  // namespace trace_analyzer
