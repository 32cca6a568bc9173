#include "host/files.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <cmath>

#include "tools/json_rows.hpp"
#include "tools/sums.hpp"
#include "tools/text_table.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

constexpr std::array<const char*, 3> kDirections{"read", "write", "other"};

size_t direction_of(Access access) {
  if (access == Access::kRead || access == Access::kBufferedRead) {
    return 0;
  }
  return access == Access::kOther ? 2 : 1;
}

}  // namespace

Access access_of(const shim_name& function) {
  constexpr std::array<std::pair<const char*, Access>, 8> kRules{
      {{"readdir*|*readlink*", Access::kOther},
       {"*fread*|*get[cs]*|getline|*getdelim|*scanf", Access::kBufferedRead},
       {"*dprintf*|sendfile*|copy_file_range", Access::kWrite},
       {"fwrite*|*put[cs]*|*printf*", Access::kBufferedWrite},
       {"fflush*", Access::kFlush},
       {"fsync|fdatasync", Access::kSync},
       {"*read*", Access::kRead},
       {"*write*", Access::kWrite}}};
  for (const auto& [globs, access] : kRules) {
    if (fnmatch(fmt::format("@({})", globs).c_str(), function.name, FNM_EXTMATCH | FNM_CASEFOLD) ==
        0) {
      return access;
    }
  }
  return Access::kOther;
}

void FileTable::add(const shim_event& event, const CallFacts& facts, Access access) {
  const size_t direction = direction_of(access);
  const int64_t bytes = std::max<int64_t>(facts.bytes.value_or(0), 0);
  Row& own = rows_[{facts.file, direction}];
  own.file = facts.file;
  for (Row* row : {&own, &directions_.at(direction)}) {
    row->direction = kDirections.at(direction);
    row->errors += facts.error != nullptr ? 1 : 0;
    row->bytes += static_cast<uint64_t>(bytes);
    add_to(row->total_ns, event.self_ns);
    row->sizes.add(bytes, 1);
  }
}

double FileTable::Row::bytes_per_s() const {
  return total_ns <= 0 ? 0 : static_cast<double>(bytes) * 1e9 / static_cast<double>(total_ns);
}

void FileTable::Row::report_json(const shim::Report& report) const {
  if (file != nullptr) {
    report.add("file", file);
  }
  report.add("direction", direction);
  report.add("calls", sizes.count());
  report.add("bytes", bytes);
  report.add("total_ns", total_ns);
  report.add("errors", errors);
  if (bytes == 0) {
    return;
  }
  report.add("bytes_per_s", std::round(bytes_per_s()));
  add_rows(report, "sizes", sizes.bins(0), [&](const Histogram::Bin& bin) {
    report.add("from_bytes", bin.from);
    report.add("to_bytes", bin.to);
    report.add("calls", bin.count);
  });
}

void FileTable::print(const shim::Report& report, std::span<const Row*> rows) {
  std::vector<Cells> table{
      {"file", "direction", "calls", "time", "bytes", "mean size", "rate", "errors"}};
  for (const Row* row : rows) {
    const bool has_bytes = row->bytes != 0;
    table.push_back(
        {row->file != nullptr ? shortened(row->file) : "all files", row->direction,
         show_count(row->sizes.count()), show_duration(row->total_ns),
         has_bytes ? show_bytes(row->bytes) : "",
         has_bytes ? show_bytes(row->bytes / row->sizes.count()) : "",
         has_bytes ? show_bytes(static_cast<uint64_t>(std::min(row->bytes_per_s(), 1e18))) + "/s"
                   : "",
         row->errors != 0 ? show_count(row->errors) : ""});
  }
  print_table(report, table);
}

void FileTable::report(const shim::Report& report, size_t most_rows) const {
  std::vector<const Row*> rows;
  for (const Row& row : directions_) {
    if (row.direction != nullptr) {
      rows.push_back(&row);
    }
  }
  const size_t direction_count = rows.size();
  for (const auto& [key, row] : rows_) {
    rows.push_back(&row);
  }
  const std::span files = std::span(rows).subspan(direction_count);
  std::ranges::stable_sort(files, {}, [](const Row* row) {
    return std::pair(~row->total_ns, std::string_view(row->file));
  });
  report.line("");
  if (rows.empty()) {
    report.line("no call named a file");
  } else {
    const size_t shown = rows_to_show(files.size(), most_rows);
    print(report, std::span(rows).first(direction_count + shown));
    print_rest(report, files.size() - shown);
  }
  const auto add_list = [&report](const char* key, std::span<const Row*> some) {
    add_rows(report, key, some, [&](const Row* row) { row->report_json(report); });
  };
  report.object("io", [&] {
    add_list("directions", std::span(rows).first(direction_count));
    add_list("files", files);
  });
}

}  // namespace trace_analyzer
