#include "report/demand.hpp"

#include <algorithm>

namespace shim::report {
namespace {

// "mine@Second.rows" is in the section that fills "mine".
std::string without_instances(std::string read) {
  for (size_t place = 0; (place = read.find('@', place)) != std::string::npos;) {
    read.erase(place, read.find('.', place) - place);
  }
  return read;
}

}  // namespace

View Demand::view(const View& preferred) const {
  return {sections.empty() ? preferred.sections : sections,
          wants_all_rows ? SIZE_MAX : preferred.rows};
}

bool Demand::reads(const std::string& path) const {
  const std::string filled = without_instances(path) + ".";
  return std::ranges::any_of(keys, [&filled](const std::string& key) {
    const std::string read = without_instances(key) + ".";
    return read.starts_with(filled) || filled.starts_with(read);
  });
}

bool Demand::wants(const shim_section& section, const View& view) const {
  if (purpose == Purpose::kExport || std::string_view(section.id) == SHIM_SECTION_TRUST) {
    return purpose != Purpose::kExport;
  }
  if (purpose == Purpose::kDiff) {
    return (section.flags & SHIM_UNCOMPARED) == 0;
  }
  if (purpose == Purpose::kCheck) {
    return section.keys == nullptr ||
           std::ranges::any_of(split(section.keys, ','),
                               [this](const auto& filled) { return reads(filled); });
  }
  return (purpose != Purpose::kText && sections.empty()) || (section.flags & SHIM_ALWAYS) != 0 ||
         view.shows(section.id, (section.flags & (SHIM_EXTRA | SHIM_DETAIL)) == 0);
}

size_t Demand::most_rows(const Json& table, const std::string& path, bool is_inner,
                         const View& view) const {
  const bool is_in_text = !is_inner && !table["detail"].boolean();
  switch (purpose) {
    case Purpose::kText:
      // The text draws a small matrix whole.
      return !is_in_text ? 0 : std::max<size_t>(view.rows, table["matrix"].boolean() ? 65 : 0);
    case Purpose::kPage:
      return std::max(most_rows_on_page(table, is_inner, kMostPageRows),
                      is_in_text ? view.rows : 0);
    case Purpose::kDiff:
      return table.has("compared_as") || path.starts_with("trust.") ? SIZE_MAX : 0;
    case Purpose::kCheck:
      return reads(path) || path.starts_with("trust.") ? SIZE_MAX : 0;
    case Purpose::kExport:
      return 0;
    default:
      return SIZE_MAX;
  }
}

size_t most_rows_on_page(const Json& table, bool is_inner, size_t rows) {
  constexpr size_t kMostInnerRows = 10;
  if (table["histogram"].boolean()) {
    return kMostPageRows;  // one with gaps would mislead
  }
  if (table["matrix"].boolean()) {
    return 10 * rows;  // small, and drawn as one picture
  }
  return is_inner ? kMostInnerRows : rows;
}

void check_sections(const Strings& sections, const Strings& known) {
  const Strings choices = [&known] {
    Strings all{"summary", "all"};
    std::ranges::copy_if(known, std::back_inserter(all),
                         [&all](const std::string& id) { return !contains(all, id); });
    return all;
  }();
  for (const std::string& section : sections) {
    if (!contains(choices, section)) {
      throw Error("--show: there is no section '{}'{}", printable(section),
                  suggestion_or_list(section, choices));
    }
  }
}

}  // namespace shim::report
