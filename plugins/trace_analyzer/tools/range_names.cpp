#include "tools/range_names.hpp"

#include <algorithm>

namespace trace_analyzer {

const shim_name& Series::find(const shim_name& name) {
  const shim_name* found = &name;
  const std::string_view text = name.name;
  const std::string_view stem = text.substr(
      0, text.ends_with("#N") ? text.size() - 1 : text.find_last_not_of("0123456789") + 1);
  if (is_range(name) && stem.size() < text.size() && stem.ends_with('#')) {
    // It takes the index of its first member, and the API of its lowest, on which parts agree.
    auto& [label, series] = *series_.try_emplace(std::string(stem) + "N", Entry{name, &name}).first;
    series.lowest = std::string_view(name.api) < series.lowest->api ? &name : series.lowest;
    series.name.name = label.c_str();
    series.name.api = series.lowest->api;
    found = &series.name;
  }
  by_index_.resize(std::max<size_t>(by_index_.size(), name.index + 1));
  return *(by_index_[name.index] = found);
}

const shim_name* Series::member_of(const char* text) const {
  const auto found = text != nullptr ? series_.find(text) : series_.end();
  return found != series_.end() ? found->second.lowest : nullptr;
}

const shim_name& Series::adopt(const shim_name& name, const Series& other) {
  const shim_name* member = is_range(name) ? other.member_of(name.name) : nullptr;
  return member != nullptr ? of(*member) : name;
}

const char* Series::adopt(const char* text, const Series& other) {
  const shim_name* member = other.member_of(text);
  return member != nullptr ? of(*member).name : text;
}

}  // namespace trace_analyzer
