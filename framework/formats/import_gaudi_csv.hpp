// The Gaudi profiler's event CSV as a source of events.
#pragma once

#include "formats/csv_reader.hpp"
#include "trace/event_source.hpp"

namespace shim {

bool is_gaudi_csv(std::string_view head);
std::unique_ptr<EventSource> import_gaudi_csv(const Path& path, RunFacts& facts);

}  // namespace shim
