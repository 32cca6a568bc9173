// Gives a trace's lanes their processes and tracks.
#pragma once

#include "formats/chrome/collector.hpp"

namespace shim::chrome {

// `header` has the members beside traceEvents. A process without a name gets `file_name`.
void make_tracks(Trace& trace, const Collector::OwnLanes& own_lanes, const Json& header,
                 std::string_view file_name, EventTables& tables);

}  // namespace shim::chrome
