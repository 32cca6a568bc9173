// The sections `openmp` and `locks`.
#pragma once

#include <optional>
#include <shim/saving.hpp>

#include "host/first_recorders.hpp"
#include "interface.hpp"
#include "openmp/locks.hpp"
#include "openmp/teams.hpp"
#include "sections.hpp"
#include "tools/range_names.hpp"

namespace trace_analyzer {

class OpenMpAnalysis {
 public:
  static bool is_wanted(const Setup& setup);

  explicit OpenMpAnalysis(const Setup& setup);

  // Inline, since it runs for each of millions of calls. All constructs have details.
  [[gnu::always_inline]] void add(const shim_event& event) {
    if (event.attribute_count != 0 || event.stack != nullptr || event.type != SHIM_EVENT_CALL ||
        waits_for_thread(*event.name)) {
      add_detailed(event);
    }
  }

  void merge(OpenMpAnalysis&& other);
  // No team spans processes, so each part compares its own.
  void settle(bool /*has_all*/) { std::exchange(teams_, {}).finish(profile_); }
  void finish(Results& results);

  void report(const Results& results) const;

 private:
  struct Function {
    enum : uint8_t { kUnseen, kOther, kOpenMp, kWait, kTeamMark } api = kUnseen;
    openmp::Construct construct = openmp::kParallel;
  };

  const Function& function_of(const shim_event& event);
  void add_detailed(const shim_event& event);
  void explain_absence(const shim::Run& run) const;

  bool has_whole_teams_;
  bool has_unrecorded_team_ = false;
  bool has_openmp_ = false;
  bool has_totals_ = false;
  std::vector<Function> functions_;
  FirstRecorders recorders_;
  openmp::Places places_;
  openmp::Teams teams_;
  openmp::Profile profile_;
  openmp::Locks locks_;

  SHIM_SAVED_EXCEPT((has_whole_teams_, functions_, recorders_, teams_), has_unrecorded_team_,
                    has_openmp_, has_totals_, places_, profile_, locks_);
};

}  // namespace trace_analyzer
