// Gives a trace's lanes their processes and tracks.
#pragma once

#include "formats/chrome/import/collector.hpp"

namespace shim::chrome {

// A whole number of the header, also if it is written as "7" or 7.0.
std::optional<int64_t> integer_of(const Json& value);

// Notes what `make_tracks` must know of the rows, before they are moved and packed.
void note_lanes(Trace& trace);

// `header` has the members beside traceEvents. A process without a name gets `file_name`.
void make_tracks(Trace& trace, const Collector::OwnLanes& own_lanes, const Json& header,
                 std::string_view file_name, EventTables& tables);

}  // namespace shim::chrome
