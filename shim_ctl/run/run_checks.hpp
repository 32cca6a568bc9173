// Reasons why a run may not show what its user expects.
#pragma once

#include "capture/reader/event_tables.hpp"
#include "config/plan.hpp"

namespace shim::ctl {

// Known beforehand. `program` may be empty.
Strings reasons_to_expect_nothing(const Plan& plan, const std::string& program);

// Known afterwards: filters and adapters that met nothing, which is usually a typing mistake.
Strings find_idle_settings(const Plan& plan, const EventTables& seen);

}  // namespace shim::ctl
