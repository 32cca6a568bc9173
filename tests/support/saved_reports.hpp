// Reports with chosen figures, which diff and check take in place of runs.
#pragma once

#include "support/device_run.hpp"

namespace shim::test {

inline Json function_row(const std::string& name, int64_t calls, int64_t total_ns,
                         const char* api = "posix") {
  return Json::Object{{"api", api}, {"name", name}, {"calls", calls}, {"total_ns", total_ns}};
}

// `more` is a JSON object with further keys.
inline Json report_of(Json::Array functions, const std::string& more = "{}") {
  Json report = parse_json(more, "more");
  Json& trust = report.member("trust");
  for (const auto& [key, value] : {std::pair("calls", 9), {"processes", 1}, {"lost_events", 0}}) {
    trust.member(key) = trust.has(key) ? Json(trust[key]) : Json(value);
  }
  report.member("functions") = std::move(functions);
  return report;
}

class Comparing : public DeviceRun {
 public:
  void save(const Path& path, const Json& report) const { write(path, to_pretty_json(report)); }

  // A real run of that many calls of sample_add.
  void record_adds(const Path& folder, int count) {
    succeed({}, adds(count));
    std::filesystem::rename(run_directory(), *this / folder);
  }

  void cut_capture(const Path& folder) const {
    const Path capture = list_directory(*this / folder, ".capture").at(0);
    std::filesystem::resize_file(capture, std::filesystem::file_size(capture) / 2 + 1);
  }
};

}  // namespace shim::test
