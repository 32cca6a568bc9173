#include "advice.hpp"

#include <algorithm>

namespace trace_analyzer {

bool Advice::report(const shim::Report& report, int64_t elapsed_ns) const {
  constexpr int64_t kLeastStakeNs = 1'000'000;
  constexpr int64_t kLeastPercent = 2;
  bool has_any = false;
  for (const Finding& finding : findings_) {
    const int64_t stake_ns =
        std::min(finding.stake_ns, elapsed_ns);  // threads lose time side by side
    const int64_t whole_ns = finding.whole_ns != 0 ? finding.whole_ns : elapsed_ns;
    if (stake_ns >= std::max(kLeastStakeNs, whole_ns / 100 * kLeastPercent)) {
      report.finding({finding.id, finding.title, stake_ns, finding.suggestion, finding.evidence,
                      finding.is_simulated});
      has_any = true;
    }
  }
  return has_any;
}

}  // namespace trace_analyzer
