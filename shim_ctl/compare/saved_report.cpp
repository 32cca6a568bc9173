#include "compare/saved_report.hpp"

#include <algorithm>
#include <fstream>

#include "base/rapidjson.hpp"
#include "compare/amounts.hpp"
// After our configuration of RapidJSON.
#include <rapidjson/document.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/istreamwrapper.h>

namespace shim::ctl {
namespace {

// A report has a row for each thread and call path, and so outgrows the limit of read_json.
constexpr size_t kMaxReportBytes = 256 << 20;

constexpr unsigned kParseFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseCommentsFlag |
                                 rapidjson::kParseTrailingCommasFlag |
                                 rapidjson::kParseFullPrecisionFlag;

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

Json convert(const rapidjson::Value& value, size_t depth, const Path& path) {
  if (depth > kMaxJsonDepth) {
    throw Error("{}: nested deeper than the limit of {} levels", path.string(), kMaxJsonDepth);
  }
  if (value.IsObject()) {
    Json::Object members;
    for (const auto& member : value.GetObject()) {
      members.push_back({member.name.GetString(), convert(member.value, depth + 1, path)});
    }
    return members;
  }
  if (value.IsArray()) {
    Json::Array items;
    for (const rapidjson::Value& item : value.GetArray()) {
      items.push_back(convert(item, depth + 1, path));
    }
    return items;
  }
  if (value.IsNumber()) {
    // Some tools write 5 again as 5.0.
    return value.IsInt64() ? Json(value.GetInt64()) : exact_json(value.GetDouble());
  }
  if (value.IsString()) {
    return value.GetString();
  }
  return value.IsBool() ? Json(value.GetBool()) : Json();
}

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
  const File file = File::open(path);
  if (file.size() > kMaxReportBytes) {
    throw Error("{}: larger than the limit of {} bytes; use the run itself", path.string(),
                kMaxReportBytes);
  }
  const std::string text = file.read_all(kMaxReportBytes);
  rapidjson::Document document;
  if (document.Parse<kParseFlags>(text.data(), text.size()).HasParseError()) {
    const std::string_view before = std::string_view(text).substr(0, document.GetErrorOffset());
    throw Error("{}:{}:{}: {}", path.string(), 1 + std::ranges::count(before, '\n'),
                before.size() - before.rfind('\n'),
                before.size() == text.size()
                    ? "the saved report is cut short"
                    : rapidjson::GetParseError_En(document.GetParseError()));
  }
  Json report = convert(document, 0, path);
  if (!report["trust"]["lost_events"].is_integer()) {
    throw Error("{}: trust.lost_events is not a whole number, so 'report --json' did not write it",
                path.string());
  }
  return report;
}

}  // namespace shim::ctl
