#include "leaks/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "leaks/report.hpp"
#include "leaks/suppressions.hpp"
#include "sections.hpp"
#include "tools/frames.hpp"
#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::leaks {
namespace {

uint64_t count_in(const shim_event& event, const char* key) {
  return static_cast<uint64_t>(std::max<int64_t>(0, shim::number_attribute(event, key)));
}

Amount amount_in(const shim_event& event, const char* count_key, const char* bytes_key) {
  return {count_in(event, count_key), count_in(event, bytes_key)};
}

Amount reachable_of(const Check::Site& site) {
  Amount gone = site.lost;
  gone += site.indirectly_lost;
  gone += site.possibly_lost;
  return {site.held.count - std::min(gone.count, site.held.count),
          site.held.bytes - std::min(gone.bytes, site.held.bytes)};
}

const char* cause_of(int64_t outcome) {
  switch (outcome) {
    case SHIM_LEAKS_NOT_ENDED:
      return "was killed, skipped its exit handlers or still runs, so what it held is undetermined";
    case SHIM_LEAKS_THREADS_NOT_STOPPED:
      return "could not stop its threads, as under a debugger or without ptrace, so its heap is "
             "undetermined";
    case SHIM_LEAKS_OTHER_ALLOCATOR:
      return "has a malloc other than glibc's, so its heap was not checked";
    default:
      return "could not read its memory through /proc, so its heap is undetermined";
  }
}

// The program's own faults go before the many that its libraries often have.
auto rank_of(const Leak& leak) {
  const bool is_own_fault = is_fault(leak.state) && leak.origin.stack != nullptr &&
                            is_own(responsible_frame(*leak.origin.stack));
  return std::tuple(!is_own_fault, leak.state, ~leak.amount.bytes, ~leak.amount.count);
}

// Stacks that differ only in their addresses are one, as are the copies of an unrolled loop's call.
class SourceStacks {
 public:
  // The first that was seen of those like it. Null for null.
  const shim_frame* of(const shim_frame* stack) {
    if (stack == nullptr) {
      return nullptr;
    }
    const shim_frame*& first = by_address_[stack];
    if (first == nullptr) {
      const Key key{of(stack->caller), stack->module, stack->function, stack->file, stack->line};
      first = by_source_.try_emplace(key, stack).first->second;
    }
    return first;
  }

 private:
  using Key = std::tuple<const shim_frame*, const shim_module*, const char*, const char*, uint32_t>;

  std::unordered_map<const shim_frame*, const shim_frame*> by_address_;
  std::map<Key, const shim_frame*> by_source_;
};

// Brings equal stacks of different processes together.
class Judge {
 public:
  void add(const Check::Process& process, bool was_replaced) {
    bool is_in_doubt = process.outcome == SHIM_LEAKS_OTHER_ALLOCATOR;
    for (const auto& [kind, ledger] : process.ledgers) {
      const Subject subject{process.process, kind};
      add_totals(subject, ledger);
      add_second_releases(subject, ledger);
      if (!was_replaced) {
        is_in_doubt = add_held(subject, ledger, process.outcome) || is_in_doubt;
      }
    }
    if (is_in_doubt) {
      doubts_[process.outcome].push_back(process.process);
    }
  }

  Findings finish(const shim::Host& host) {
    add_warnings();
    for (const auto& [subject, ledger] : highest_) {
      add_at_peak({ledger.first, subject}, *ledger.second);
    }
    Suppressions suppressions(host, findings_.warnings);
    std::ranges::stable_sort(leaks_, {}, rank_of);
    for (Leak& leak : leaks_) {
      file(std::move(leak), suppressions);
    }
    findings_.suppressions = suppressions.tally();
    findings_.libraries.assign(libraries_.begin(), libraries_.end());
    std::ranges::stable_sort(findings_.libraries, {}, [](const auto& library) {
      return std::pair(~library.second.bytes, ~library.second.count);
    });
    return std::move(findings_);
  }

 private:
  struct Subject {
    const shim_process* process;
    std::string_view kind;
  };

  Leak& leak_of(const Subject& subject, State state, const Origin& origin,
                const Origin& acquisition = {}) {
    const auto [place, is_new] =
        places_.try_emplace({state, subject.kind, origin.function, stacks_.of(origin.stack),
                             stacks_.of(acquisition.stack)},
                            leaks_.size());
    if (is_new) {
      leaks_.push_back({state, subject.kind, origin, acquisition});
    }
    leaks_[place->second].processes.insert(subject.process);
    return leaks_[place->second];
  }

  void add_totals(const Subject& subject, const Check::Ledger& ledger) {
    KindTotals& totals = findings_.kinds[subject.kind];
    totals.acquired += ledger.acquired;
    totals.peak.count = std::max(totals.peak.count, ledger.peak.count);
    if (ledger.peak.bytes > totals.peak.bytes) {
      totals.peak.bytes = ledger.peak.bytes;
      highest_[subject.kind] = {subject.process, &ledger};
    }
  }

  void add_second_releases(const Subject& subject, const Check::Ledger& ledger) {
    for (const Check::SecondRelease& release : ledger.second_releases) {
      const auto site = ledger.sites.find(release.site);
      leak_of(subject, kReleasedTwice, release.origin,
              site != ledger.sites.end() ? site->second.origin : Origin{})
          .amount.count += release.times;
    }
  }

  // Returns whether any is undetermined.
  bool add_held(const Subject& subject, const Check::Ledger& ledger, int64_t outcome) {
    const bool is_heap = subject.kind == SHIM_HANDLE_HEAP;
    const bool is_known = is_heap ? outcome == SHIM_LEAKS_CHECKED : outcome != SHIM_LEAKS_NOT_ENDED;
    bool holds_any = false;
    for (const auto& [id, site] : ledger.sites) {
      const auto add = [&, &held = site](State state, const Amount& amount) {
        if (amount.count != 0) {
          Leak& leak = leak_of(subject, state, held.origin);
          leak.amount += amount;
          leak.paths.insert(held.paths.begin(), held.paths.end());
          holds_any = true;
        }
      };
      if (is_heap && is_known) {
        add(kLost, site.lost);
        add(kIndirectlyLost, site.indirectly_lost);
        add(kPossiblyLost, site.possibly_lost);
        add(kReachable, reachable_of(site));
      } else {
        add(is_known ? kNotReleased : kUndetermined, site.held);
      }
    }
    return holds_any && !is_known;
  }

  void add_at_peak(const Subject& subject, const Check::Ledger& ledger) {
    for (const auto& [id, site] : ledger.sites) {
      const auto part = ledger.peak_bytes_by_part.find(id.first);
      const bool knows_peak =
          part != ledger.peak_bytes_by_part.end() && part->second == ledger.peak.bytes;
      if (const uint64_t bytes = knows_peak ? site.peak_bytes : site.held.bytes; bytes != 0) {
        leak_of(subject, kAtPeak, site.origin).amount.bytes += bytes;
      }
    }
  }

  void add_warnings() {
    for (const auto& [outcome, processes] : doubts_) {
      const size_t others = processes.size() - 1;
      findings_.warnings.push_back(
          fmt::format("process {} ({}) {}{}", processes[0]->pid, shortened(processes[0]->command),
                      cause_of(outcome),
                      others == 0 ? "" : "; likewise " + count_of(others, "other", "others")));
    }
  }

  void file(Leak leak, Suppressions& suppressions) {
    if (leak.state == kAtPeak) {
      findings_.at_peak.push_back(std::move(leak));
      return;
    }
    KindTotals& totals = findings_.kinds[leak.kind];
    if (leak.state != kReachable && suppressions.take(leak)) {
      totals.suppressed += leak.amount;
      return;
    }
    totals.states.at(leak.state) += leak.amount;
    if (is_fault(leak.state) && leak.state != kReleasedTwice) {
      libraries_[std::string(library_of(leak.origin))] += leak.amount;
    }
    (leak.state == kReachable ? findings_.reachable : findings_.leaks).push_back(std::move(leak));
  }

  using Key =
      std::tuple<State, std::string_view, std::string_view, const shim_frame*, const shim_frame*>;

  Findings findings_;
  SourceStacks stacks_;
  std::vector<Leak> leaks_;
  std::map<Key, size_t> places_;
  std::map<std::string_view, std::pair<const shim_process*, const Check::Ledger*>> highest_;
  std::map<int64_t, std::vector<const shim_process*>> doubts_;  // by outcome
  std::map<std::string, Amount> libraries_;
};

// An event's time is that of its stack's first call, and says nothing about its numbers.
bool drops_some(const shim_run& run) {
  const std::string_view filter = run.filter;
  return run.has_holes || std::ranges::any_of(std::array{"--from", "--to", "--last", "--window"},
                                              [filter](const char* flag) {
                                                return filter.find(flag) != std::string_view::npos;
                                              });
}

}  // namespace

void Check::add_own(const shim_event& event) {
  Process& process = processes_[event.track->process->index];
  process.process = event.track->process;
  const std::string_view name = event.name->name;
  if (name == SHIM_LEAKS_CHECK) {
    process.start_ns = event.start_ns;
    process.outcome = shim::number_attribute(event, SHIM_LEAKS_OUTCOME);
    return;
  }
  const SiteId id{shim::number_attribute(event, SHIM_LEAKS_PART),
                  shim::number_attribute(event, SHIM_LEAKS_SITE)};
  if (name == SHIM_LEAKS_LEFT_OPEN) {
    process.ledgers[SHIM_HANDLE_DESCRIPTOR].sites[id].paths.insert(
        shim::text_attribute(event, SHIM_LEAKS_PATH));
    return;
  }
  Ledger& ledger = process.ledgers[shim::text_attribute(event, SHIM_LEAKS_KIND)];
  const Origin origin{shim::text_attribute(event, SHIM_LEAKS_FUNCTION), event.stack};
  if (name == SHIM_LEAKS_USE) {
    const Amount peak = amount_in(event, SHIM_LEAKS_PEAK, SHIM_LEAKS_PEAK_BYTES);
    ledger.acquired += count_in(event, SHIM_LEAKS_ACQUIRED);
    ledger.peak = {std::max(ledger.peak.count, peak.count),
                   std::max(ledger.peak.bytes, peak.bytes)};
    ledger.peak_bytes_by_part[id.first] = peak.bytes;
  } else if (name == SHIM_LEAKS_RELEASED_TWICE) {
    ledger.second_releases.push_back({origin, id, count_in(event, SHIM_LEAKS_TIMES)});
  } else if (name == SHIM_LEAKS_ACQUISITION) {
    Site& site = ledger.sites[id];
    site.origin = origin;
    site.held = amount_in(event, SHIM_LEAKS_HELD, SHIM_LEAKS_HELD_BYTES);
    site.lost = amount_in(event, SHIM_LEAKS_LOST, SHIM_LEAKS_LOST_BYTES);
    site.indirectly_lost = amount_in(event, SHIM_LEAKS_INDIRECT, SHIM_LEAKS_INDIRECT_BYTES);
    site.possibly_lost = amount_in(event, SHIM_LEAKS_POSSIBLE, SHIM_LEAKS_POSSIBLE_BYTES);
    site.peak_bytes = count_in(event, SHIM_LEAKS_PEAK_BYTES);
  }
}

bool Check::is_wanted(const Setup& setup) { return setup.wants(section::kLeaks); }

void Check::report(const Results& results) const {
  if (!processes_.empty()) {
    results.run.report().section(section::kLeaks, [&] { add_section(results.host, results.run); });
  }
}

void Check::add_section(const shim::Host& host, const shim::Run& run) const {
  if (drops_some(run.info())) {
    run.report().note("leaks are left out, since they need all of a process's events");
    return;
  }
  // A process that calls exec appears once for each program, and only the last can leak.
  std::map<std::pair<std::string_view, uint32_t>, int64_t> last_starts;
  for (const auto& [index, each] : processes_) {
    int64_t& last = last_starts[{each.process->host_name, each.process->pid}];
    last = std::max(last, each.start_ns);
  }
  Judge judge;
  for (const auto& [index, each] : processes_) {
    judge.add(each, each.outcome == SHIM_LEAKS_NOT_ENDED &&
                        each.start_ns < last_starts[{each.process->host_name, each.process->pid}]);
  }
  Findings findings = judge.finish(host);
  findings.has_lost_events = run.info().lost_events != 0;
  for (const std::string& warning : findings.warnings) {
    run.report().warn(warning);
  }
  run.report().object("leaks", [&] { add_findings(run.report(), findings); });
}

}  // namespace trace_analyzer::leaks
