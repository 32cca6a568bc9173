// Reasons why a run may not show what its user expects.
#pragma once

#include "config/plan.hpp"
#include "trace/event_tables.hpp"

namespace shim::ctl {

// With those that its functions are aliases of. It loads the adapter.
Strings function_names(const PlannedAdapter& planned);

// Known beforehand. `program` may be empty.
Strings reasons_to_expect_nothing(const Plan& plan, const std::string& program);

// Known afterwards: filters and adapters that met nothing, which is usually a typing mistake.
Strings find_idle_settings(const Plan& plan, const EventTables& seen);

}  // namespace shim::ctl
