// The one shape of all analyses.
#pragma once

#include <concepts>
#include <map>
#include <memory>
#include <shim/run.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "advice.hpp"

namespace trace_analyzer {

class Trust;
class UnseenBytes;

// What the analyses and their parts are made from. It does not change while events are added.
class Setup {
 public:
  explicit Setup(const shim::Host& host) : host_(host), run_(host) {}

  const shim::Host& host() const { return host_; }
  const shim::Run& run() const { return run_; }

  // A later plugin may prefer other sections, and a part must get the answers that the whole got.
  bool wants(const shim::Section& section) const {
    return wants_all_ ||
           answers_.try_emplace(section.id, run_.report().wants(section)).first->second;
  }

  // For a part that is loaded, which may have been saved with more than is wanted now.
  const Setup& for_everything() {
    if (for_everything_ == nullptr) {
      for_everything_ = std::make_unique<Setup>(host_);
      for_everything_->wants_all_ = for_everything_->has_parts_ = true;
    }
    return *for_everything_;
  }

  bool has_parts() const { return has_parts_; }
  void expect_parts() { has_parts_ = true; }

 private:
  const shim::Host& host_;
  shim::Run run_;
  mutable std::map<std::string_view, bool> answers_;
  bool has_parts_ = false;
  bool wants_all_ = false;
  std::unique_ptr<Setup> for_everything_;
};

// For each thing that an analysis gathers only if it is wanted, whether it does.
using Contents = std::vector<bool>;

// What the analyses tell each other: each writes in `finish`, and reads in `report`.
struct Results {
  const shim::Host& host;
  const shim::Run& run;
  std::string sort;  // the setting
  Advice advice{};
  bool has_advice = false;
  bool has_jobs = false;
  bool has_operators = false;
  // An export may have neither.
  const Trust* trust = nullptr;
  const UnseenBytes* unseen_bytes = nullptr;
};

// One that is not wanted is never made. A part gets whole processes in order of their indexes, and
// then what plugins have derived from them. `add` touches nothing outside the part, and the report
// must not depend on how the processes were dealt out. So what comes first, or is bounded, is
// decided within each process or by the processes' indexes, and nothing is ordered by address.
//
// SHIM_SAVED names what `merge` reads of another part, and no index of a name, track or frame may
// be in that. A part may be told to `settle` when it has had its processes. `merge` must leave out
// what the other part has and this one does not want; an analysis with such choices lists its
// `contents`.
template <class Kind>
concept Analysis = std::constructible_from<Kind, const Setup&> &&
    requires(Kind analysis, const Setup& setup, const shim_event& event, Results& results) {
  { Kind::is_wanted(setup) } -> std::same_as<bool>;
  analysis.add(event);
  analysis.merge(std::move(analysis));
  analysis.finish(results);
  analysis.report(std::as_const(results));
};

}  // namespace trace_analyzer
