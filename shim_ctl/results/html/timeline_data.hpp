// The timeline's data, as `TimelineData` in web/report/types.ts describes it.
#pragma once

#include "results/html/event_sample.hpp"

namespace shim::ctl {

// Null if there is no timed event.
Json timeline_data(EventSample sample);

}  // namespace shim::ctl
