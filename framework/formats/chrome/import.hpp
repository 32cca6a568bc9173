// Chrome's trace events in JSON, and Kineto's dialect of them, as a source of events.
#pragma once

#include "trace/event_source.hpp"

namespace shim {

// Any JSON, since only reading it all can tell more.
bool is_chrome_json(std::string_view head);
std::unique_ptr<EventSource> import_chrome_json(const Path& path, RunFacts& facts);

}  // namespace shim
