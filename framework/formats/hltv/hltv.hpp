// Shim's .hltv: a run's folder as a ZIP archive, with its configuration and timeline.
#pragma once

#include "capture/reader/run_reader.hpp"
#include "formats/files/unpacked_file.hpp"

namespace shim {

constexpr const char* kHltvTimeline = "views/timeline.json";
constexpr const char* kHltvNodes = "views/trace_analyzer.json";
constexpr const char* kHltvConfig = "prof-data/config/prof_config.json";

inline bool is_zip(std::string_view head) { return head.starts_with("PK\3\4"); }

// The Gaudi profiler's own is gzipped.
inline bool is_hltv(const Path& path, std::string_view head) {
  return is_zip(head) || (path.extension() == ".hltv" && is_gzip(head));
}

// Unpacks it into a scratch folder that lasts as long as the result.
RunFolder unpack_hltv(const Path& path, std::string_view head);

}  // namespace shim
