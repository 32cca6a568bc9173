// TraceAnalyzer: turns events into answers. Each analysis is a unit over one pass of the events.
#include <shim/plugin.hpp>

#include "device/analyses.hpp"
#include "host/analyses.hpp"
#include "host/attribute_groups.hpp"
#include "host/counters.hpp"
#include "host/processes.hpp"
#include "leaks/check.hpp"
#include "mpi/ranks.hpp"
#include "mpi/report.hpp"
#include "openmp/analysis.hpp"
#include "samples/analysis.hpp"
#include "trust.hpp"

namespace trace_analyzer {

class Analyses {
 public:
  explicit Analyses(const shim::Host& host)
      : host_(host),
        run_(host),
        is_reporting_(run_.report().wants(section::kTrust)),
        trust_(host, run_),
        calls_(run_),
        ranks_(run_),
        openmp_(run_),
        devices_(host, run_.report()) {}

  // An export has no report, but it takes the nodes' spans and tells of unseen bytes.
  bool is_needed() const {
    return is_reporting_ || devices_.has_node_outputs() || UnseenBytes::can_be_found(run_);
  }

  void add(const shim_event& event) {
    calls_.add(event);
    devices_.add(event);
    if (is_reporting_) {
      trust_.add(event);
      ranks_.add(event);
      openmp_.add(event);
      samples_.add(event);
      leaks_.add(event);
      counters_.add(event);
    }
  }

  void report() {
    const shim::Report& report = run_.report();
    const auto sort = host_.setting<std::string>("sort");
    const std::vector<const Job*> jobs = ranks_.finish();
    Advice advice;
    calls_.finish(advice, run_);
    advise_on_mpi(advice, jobs);
    openmp_.finish(advice);
    devices_.finish(advice, report);
    samples_.finish(advice, run_);

    trust_.report(run_, calls_.unseen_bytes());
    leaks_.report(host_, run_);
    report_processes(run_);
    const bool has_advice =
        !run_.info().has_holes && advice.report(report, trust_.elapsed_ns(run_.info()));
    samples_.report(report, has_advice || !jobs.empty() || devices_.has_work());
    openmp_.report(run_);
    report_mpi(report, jobs, sort);
    // An MPI job has a table of its own, without the launcher's calls.
    report.section(section::with(section::kFunctions, flag_if(!jobs.empty(), SHIM_EXTRA)), [&] {
      calls_.report_functions(report, sort);
      if (jobs.empty()) {
        trust_.note_unexplained(run_, calls_.time_ns());
      }
    });
    counters_.report(report);
    calls_.report_others(report, sort);
    devices_.report(run_);
  }

 private:
  const shim::Host& host_;
  shim::Run run_;
  bool is_reporting_;
  Trust trust_;
  HostAnalyses calls_;
  MpiRanks ranks_;
  OpenMpAnalysis openmp_;
  DeviceAnalyses devices_;
  SampleAnalysis samples_;
  leaks::Check leaks_;
  CounterTable counters_;
};

class TraceAnalyzer {
 public:
  explicit TraceAnalyzer(shim::Host& host) : sort_(host.setting<std::string>("sort")) {
    const shim::Report report(host);
    report.prefer(
        host.setting<std::string>("show"),
        static_cast<uint32_t>(std::min<size_t>(host.setting<size_t>("rows"), UINT32_MAX)));
    for (const shim::Section& each : section::kAll) {
      report.wants(each);  // so that --show knows it, even in a run without its data
    }
    if (analyses_.emplace(host).is_needed()) {
      shim::analyse(host, *analyses_, SHIM_ANALYSIS_GROUPED);
    } else {
      analyses_.reset();
    }
    if (const auto key = host.setting<std::string>("group_by");
        !key.empty() && report.wants(AttributeGroups::kSection)) {
      shim::analyse(host, groups_.emplace(key), SHIM_ANALYSIS_GROUPED);
    }
  }

  void process(const shim::Run& run) {
    if (groups_) {
      groups_->report(run.report(), sort_);
    } else {
      AttributeGroups::note_no_key(run.report());
    }
    if (analyses_) {
      analyses_->report();
    }
  }

 private:
  std::optional<Analyses> analyses_;
  std::optional<AttributeGroups> groups_;
  std::string sort_;
};

}  // namespace trace_analyzer

SHIM_PROCESS_PLUGIN(trace_analyzer::TraceAnalyzer);
