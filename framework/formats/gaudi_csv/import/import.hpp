// The Gaudi profiler's event CSV as a source of events.
#pragma once

#include "capture/reader/event_source.hpp"
#include "formats/gaudi_csv/import/csv_reader.hpp"

namespace shim {

std::unique_ptr<EventSource> import_gaudi_csv(const Path& path, RunFacts& facts);

}  // namespace shim
