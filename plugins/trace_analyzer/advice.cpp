#include "advice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/json_rows.hpp"
#include "tools/text_table.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

constexpr int64_t kLeastStakeNs = 1'000'000;
constexpr int64_t kLeastPercent = 2;
constexpr size_t kMostInSummary = 3;

void print(const shim::Report& report, std::span<const Finding> findings, int64_t elapsed_ns,
           bool is_brief) {
  const size_t shown = rows_to_show(findings.size(), is_brief ? kMostInSummary : 0);
  if (!findings.empty() || !is_brief) {
    report.line("");
  }
  if (findings.empty() && !is_brief) {
    report.line("no advice: nothing that Shim looks for costs this run a notable time");
  }
  for (size_t index = 0; index < shown; ++index) {
    const Finding& finding = findings[index];
    report.line(fmt::format("{}. {}: about {} at stake{}, {} of the run", index + 1, finding.title,
                            show_duration(finding.stake_ns),
                            finding.is_simulated ? " (simulated)" : "",
                            show_percent(finding.stake_ns, elapsed_ns)));
    for (const std::string& line : first_rows(finding.evidence, is_brief ? 1 : 0)) {
      report.line("   " + line);
    }
    report.line("   " + finding.suggestion);
  }
  if (shown < findings.size()) {
    report.line(fmt::format("and {} more; 'shim_ctl report --show advice' shows them",
                            findings.size() - shown));
  }
}

}  // namespace

size_t Advice::report(const shim::Report& report, int64_t elapsed_ns, bool is_brief) {
  for (Finding& finding : findings_) {
    finding.stake_ns = std::min(finding.stake_ns, elapsed_ns);  // threads lose time side by side
  }
  std::erase_if(findings_, [elapsed_ns](const Finding& finding) {
    const int64_t whole_ns = finding.whole_ns != 0 ? finding.whole_ns : elapsed_ns;
    return finding.stake_ns < std::max(kLeastStakeNs, whole_ns / 100 * kLeastPercent);
  });
  std::ranges::stable_sort(findings_, std::greater(), &Finding::stake_ns);
  print(report, findings_, elapsed_ns, is_brief);
  add_rows(report, "advice", findings_, [&](const Finding& finding) {
    report.add("id", finding.id);
    report.add("title", finding.title);
    report.add("stake_ns", finding.stake_ns);
    report.add("simulated", finding.is_simulated);
    add_list(report, "evidence", finding.evidence);
    report.add("suggestion", finding.suggestion);
  });
  return findings_.size();
}

}  // namespace trace_analyzer
