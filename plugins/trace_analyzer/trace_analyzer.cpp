// TraceAnalyzer: turns events into answers. Each analysis is a unit over one pass of the events.
#include <optional>
#include <shim/plugin.hpp>
#include <shim/saving.hpp>
#include <tuple>

#include "device/analyses.hpp"
#include "host/analyses.hpp"
#include "host/attribute_groups.hpp"
#include "host/counters.hpp"
#include "host/processes.hpp"
#include "interface.hpp"
#include "leaks/check.hpp"
#include "mpi/analysis.hpp"
#include "mpi/collectives.hpp"
#include "openmp/analysis.hpp"
#include "samples/analysis.hpp"
#include "tools/merging.hpp"
#include "trust.hpp"
#include "windows.hpp"

namespace trace_analyzer {

template <Analysis... Kinds>
class AnalysesOf {
 public:
  explicit AnalysesOf(Setup& setup) : setup_(setup) {
    ((Kinds::is_wanted(setup) ? void(of<Kinds>().emplace(setup)) : void()), ...);
    has_all_ = (of<Kinds>() && ...);
  }

  bool is_needed() { return (of<Kinds>() || ...); }

  AnalysesOf make_part() {
    setup_.expect_parts();
    return AnalysesOf(setup_);
  }

  // It runs for each of millions of calls, and a summary wants all.
  void add(const shim_event& event) {
    if (has_all_) [[likely]] {
      (of<Kinds>()->add(event), ...);
    } else {
      add_to_some(event);
    }
  }

  bool add_groups(shim::Groups groups) {
    if (!std::ranges::all_of(groups, [](auto* group) { return HostAnalyses::is_simple(*group); })) {
      return false;
    }
    for (const shim_event* group : groups) {
      const auto add_one = [group](auto& kind) {
        if constexpr (requires { kind->add_group(*group); }) {
          kind ? kind->add_group(*group) : void();
        }
      };
      (add_one(of<Kinds>()), ...);
    }
    return true;
  }

  void merge(AnalysesOf&& other) { (merge_wanted(of<Kinds>(), other.of<Kinds>()), ...); }

  void settle(bool has_all) {
    const auto settle_one = [has_all](auto& kind) {
      if constexpr (requires { kind->settle(has_all); }) {
        kind ? kind->settle(has_all) : void();
      }
    };
    (settle_one(of<Kinds>()), ...);
  }

  uint64_t contents() {
    uint64_t bits = 0;
    const auto add_one = [&bits](auto& kind) {
      bits = bits << 1 | (kind ? 1U : 0U);
      if constexpr (requires { kind->contents(); }) {
        constexpr size_t kMostChoices = 12;
        Contents choices = kind ? kind->contents() : Contents();
        choices.resize(kMostChoices);
        for (const bool is_gathered : choices) {
          bits = bits << 1 | (is_gathered ? 1U : 0U);
        }
      }
    };
    (add_one(of<Kinds>()), ...);
    return bits;
  }

  void transfer(shim::PartArchive& archive) {
    if (archive.is_loading()) {
      const Setup& setup = setup_.for_everything();
      (of<Kinds>().emplace(setup), ...);
    }
    archive(all_);
  }

  void report() {
    const shim::Host& host = setup_.host();
    const shim::Run& run = setup_.run();
    Results results{host, run, host.setting<std::string>("sort")};
    ((of<Kinds>() ? of<Kinds>()->finish(results) : void()), ...);
    results.has_advice = results.trust != nullptr && !run.info().has_holes &&
                         results.advice.report(run.report(), results.trust->elapsed_ns(run.info()));
    if (auto& devices = of<DeviceAnalyses>(); devices && results.has_operators) {
      devices->report(results);  // they lead
      devices.reset();
    }
    ((of<Kinds>() ? of<Kinds>()->report(results) : void()), ...);
  }

 private:
  [[gnu::noinline]] void add_to_some(const shim_event& event) {
    ((of<Kinds>() ? of<Kinds>()->add(event) : void()), ...);
  }

  template <class Kind>
  std::optional<Kind>& of() {
    return std::get<std::optional<Kind>>(all_);
  }

  Setup& setup_;
  bool has_all_ = false;
  std::tuple<std::optional<Kinds>...> all_;
};

// In the order of their sections.
using Analyses =
    AnalysesOf<Trust, leaks::Check, ProcessTable, SampleAnalysis, OpenMpAnalysis, MpiAnalysis,
               CollectiveAnalysis, HostAnalyses, CounterTable, DeviceAnalyses>;

class TraceAnalyzer {
 public:
  explicit TraceAnalyzer(shim::Host& host) : setup_(host) {
    const shim::Report report(host);
    report.prefer(
        host.setting<std::string>("show"),
        static_cast<uint32_t>(std::min<size_t>(host.setting<size_t>("rows"), UINT32_MAX)));
    for (const shim::Section& each : section::kAll) {
      report.wants(each);  // so that --show knows it, even in a run without its data
    }
    if (analyses_.emplace(setup_).is_needed()) {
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
      groups_->report(run.report(), setup_.host().setting<std::string>("sort"));
    } else {
      AttributeGroups::note_no_key(run.report());
    }
    if (analyses_) {
      analyses_->report();
    }
    draw_windows(run);
  }

 private:
  Setup setup_;
  std::optional<Analyses> analyses_;
  std::optional<AttributeGroups> groups_;
};

}  // namespace trace_analyzer

SHIM_PROCESS_PLUGIN(trace_analyzer::TraceAnalyzer);
