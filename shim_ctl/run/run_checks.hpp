// Reasons why a run may not show what its user expects.
#pragma once

#include "base/unseen.hpp"
#include "capture/reader/event_tables.hpp"
#include "config/plan.hpp"
#include "config/resolve.hpp"

namespace shim::ctl {

struct ProgramCheck {
  Path path;  // as execvp would find it; empty if it would not
  std::vector<Unseen> unseen;
  bool takes_preload = true;
};

ProgramCheck check_program(const std::string& name);

// Known beforehand.
Strings reasons_to_expect_nothing(const Plan& plan);

// For a run that turns out empty: the settings that make plugins wait for the program.
Strings reasons_to_wait(const Resolved& resolved);

// Known afterwards: filters and adapters that met nothing, which is usually a typing mistake.
Strings find_idle_settings(const Plan& plan, const EventTables& seen);

}  // namespace shim::ctl
