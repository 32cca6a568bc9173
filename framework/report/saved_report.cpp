#include "report/saved_report.hpp"

#include <fstream>

#include "base/rapidjson.hpp"
#include "report/first_version.hpp"
#include "report/layout.hpp"
// After our configuration of RapidJSON.
#include <rapidjson/encodedstream.h>
#include <rapidjson/istreamwrapper.h>

namespace shim::compare {
namespace {

// A report has a row for each thread and call path, and so outgrows a config's limit.
constexpr size_t kMaxReportBytes = 256 << 20;

constexpr unsigned kParseFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseCommentsFlag |
                                 rapidjson::kParseTrailingCommasFlag;

// Stops at the first thing that tells a report from a trace, which may have gigabytes.
struct Sniffer : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Sniffer> {
  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's names.
  bool StartObject() { return ++depth < kMaxJsonDepth; }
  bool StartArray() { return depth > 0 && StartObject(); }
  bool EndObject(size_t /*count*/) { return --depth > 0; }
  bool EndArray(size_t count) { return EndObject(count); }
  bool Key(const char* text, size_t length, bool /*copy*/) {
    const std::string_view key(text, depth == 1 ? length : 0);
    is_report = key == "trust";
    return !is_report && key != "traceEvents";
  }
  // NOLINTEND(readability-identifier-naming)

  size_t depth = 0;
  bool is_report = false;
};

}  // namespace

bool is_saved_report(const Path& path) {
  if (std::error_code unknown; !std::filesystem::is_regular_file(path, unknown)) {
    return false;
  }
  std::ifstream file(path, std::ios::binary);
  rapidjson::IStreamWrapper bytes(file);
  rapidjson::EncodedInputStream<rapidjson::UTF8<>, rapidjson::IStreamWrapper> text(bytes);
  Sniffer sniffer;
  rapidjson::Reader().Parse<kParseFlags>(text, sniffer);
  return sniffer.is_report;
}

Json read_saved_report(const Path& path) {
  Json report = with_whole_numbers(read_json(path, kMaxReportBytes));
  if (!report["trust"]["lost_events"].is_integer()) {
    throw Error("{}: trust.lost_events is not a whole number, so 'report --json' did not write it",
                path.string());
  }
  if (!report.has("report_version")) {
    upgrade_first_version(report);
  } else if (report["report_version"] != Json(report::kVersion)) {
    throw Error("{}:{}: report_version is {}, and this Shim reads up to {}", path.string(),
                report["report_version"].line(), to_json(report["report_version"]),
                report::kVersion);
  }
  return report;
}

}  // namespace shim::compare
