// What the user has asked of a report, so that nothing else is worked out or kept.
#pragma once

#include <shim/report.h>

#include "base/json.hpp"

namespace shim::report {

// What the text shows.
struct View {
  bool names(std::string_view id) const { return contains(sections, id); }
  bool shows(std::string_view id, bool is_in_summary) const {
    return id == SHIM_SECTION_TRUST || names(id) || names("all") ||
           (is_in_summary && names("summary"));
  }
  // Its sections then share one screen.
  bool is_summary() const { return sections == Strings{"summary"} && rows != SIZE_MAX; }

  Strings sections{"summary"};
  size_t rows = 15;  // of a table
};

enum class Purpose { kText, kJson, kPage, kDiff, kCheck, kExport };

struct Demand {
  // The flags win over what a plugin prefers.
  View view(const View& preferred) const;

  bool wants(const shim_section& section, const View& view) const;

  // Whether a check reads that dotted path, or something in it.
  bool reads(const std::string& path) const;

  // Of the table at that path, which is in a row if `is_inner`.
  size_t most_rows(const Json& table, const std::string& path, bool is_inner,
                   const View& view) const;

  Purpose purpose = Purpose::kText;
  Strings sections{};  // of --show
  bool wants_all_rows = false;
  Strings keys{};  // that a check reads, as dotted paths
};

// On the page, where `rows` is the limit of a plain table.
size_t most_rows_on_page(const Json& table, bool is_inner, size_t rows);
constexpr size_t kMostPageRows = 2'000;

// Throws an Error if --show names a section that is not among `known`.
void check_sections(const Strings& sections, const Strings& known);

}  // namespace shim::report
