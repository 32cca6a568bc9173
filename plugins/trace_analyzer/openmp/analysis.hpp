// The sections `openmp` and `locks`.
#pragma once

#include <optional>

#include "openmp/locks.hpp"
#include "openmp/teams.hpp"
#include "sections.hpp"
#include "tools/range_names.hpp"

namespace trace_analyzer {

class OpenMpAnalysis {
 public:
  explicit OpenMpAnalysis(const shim::Run& run);

  // Inline, since it runs for each of millions of calls. All constructs have details.
  [[gnu::always_inline]] void add(const shim_event& event) {
    if (event.attribute_count != 0 || event.stack != nullptr || event.type == SHIM_EVENT_TOTALS ||
        waits_for_thread(*event.name)) {
      add_detailed(event);
    }
    has_calls_ |= event.type == SHIM_EVENT_CALL || event.type == SHIM_EVENT_TOTALS;
  }

  void finish(Advice& advice);

  void report(const shim::Run& run) const;

 private:
  struct Function {
    enum : uint8_t { kUnseen, kOther, kOpenMp, kWait } api = kUnseen;
    openmp::Construct construct = openmp::kParallel;
    const char* recorder = nullptr;  // the first, so that a second one doubles nothing
  };

  const Function& function_of(const shim_event& event);
  void add_detailed(const shim_event& event);
  void explain_absence(const shim::Run& run) const;

  bool is_wanted_;
  bool has_whole_teams_;
  bool has_calls_ = false;
  bool has_openmp_ = false;
  bool has_totals_ = false;
  std::vector<Function> functions_;
  openmp::Places places_;
  openmp::Teams teams_;
  openmp::Profile profile_;
  openmp::Locks locks_;
};

}  // namespace trace_analyzer
