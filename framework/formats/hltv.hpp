// Shim's .hltv: a run's folder as a ZIP archive, with its configuration and timeline.
#pragma once

#include "trace/run_reader.hpp"

namespace shim {

constexpr const char* kHltvTimeline = "views/timeline.json";
constexpr const char* kHltvNodes = "views/trace_analyzer.json";
constexpr const char* kHltvConfig = "prof-data/config/prof_config.json";

bool is_hltv(const Path& path, std::string_view head);

// Unpacks it into a scratch folder that lasts as long as the result.
RunFolder unpack_hltv(const Path& path, std::string_view head);

}  // namespace shim
