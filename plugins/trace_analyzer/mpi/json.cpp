#include "mpi/balance.hpp"
#include "mpi/report.hpp"
#include "tools/json_rows.hpp"

namespace trace_analyzer {
namespace {

// A thousand ranks can make a million pairs, and the report is built in memory.
constexpr size_t kMostPairs = 20'000;

void add_waits(const shim::Report& report, const char* key, const Waits& waits) {
  report.object(key, [&] {
    report.add("total_ns", sum_of(waits));
    for (size_t kind = 0; kind < waits.size(); ++kind) {
      report.add((std::string(kWaitNames[kind].key) + "_ns").c_str(), waits[kind]);
    }
  });
}

void add_spread(const shim::Report& report, const Spread& spread) {
  report.add("min_ns", spread.min_ns);
  report.add("min_rank", spread.min_rank);
  report.add("mean_ns", spread.mean_ns);
  report.add("max_ns", spread.max_ns);
  report.add("max_rank", spread.max_rank);
}

void add_rank(const shim::Report& report, const Rank& rank, bool is_timed) {
  report.add("rank", rank.number());
  report.add("host", rank.process->host_name);
  report.add("pid", rank.process->pid);
  report.add("threads", rank.threads);
  report.add("finalized", rank.has_finalized);
  if (!rank.has_finalized && rank.unfinished_call != nullptr) {
    report.add("unfinished_call", rank.unfinished_call->name);
  } else if (!rank.has_finalized && rank.last_call != nullptr) {
    report.add("last_call", rank.last_call->name);
  }
  report.add("mpi_ns", rank.mpi_ns);
  if (is_timed) {
    report.add("outside_ns", rank.outside_ns());
    report.add("elapsed_ns", rank.elapsed_ns());
    add_waits(report, "waits", rank.waited);
    add_waits(report, "caused_waits", rank.caused);
  }
}

void add_function(const shim::Report& report, const Job& job, const JobFunction& function) {
  report.add("api", function.name->api);
  report.add("name", function.name->name);
  report.add("calls", function.calls);
  add_spread(report, job.spread_of(function.ns_by_rank));
  if (job.is_timed() && function.role != JobFunction::kNotMpi) {
    add_waits(report, "waits", function.waited);
  }
}

void add_balance(const shim::Report& report, const Job& job) {
  const std::optional<Balance> balance = balance_of(job);
  if (!balance) {
    return;
  }
  report.add("load_balance", balance->load_balance);
  report.add("communication_efficiency", balance->communication_efficiency);
  if (const std::optional<Straggler>& straggler = balance->straggler) {
    report.object("straggler", [&report, found = *straggler] {
      report.add("rank", found.rank->number());
      report.add("lost_ns", found.lost_ns);
    });
  }
}

void add_messages(const shim::Report& report, const Job& job, bool wants_all) {
  report.add("matched_messages", job.matched_messages);
  report.add("unmatched_sends", job.unmatched_sends);
  report.add("unmatched_receives", job.unmatched_receives);
  report.add("backward_messages", job.backward_messages);
  report.add("complete_collectives", job.complete_collectives);
  report.add("incomplete_collectives", job.incomplete_collectives);
  report.add("pair_count", job.traffic.size());
  add_rows(report, "pairs", job.heaviest_pairs(wants_all ? SIZE_MAX : kMostPairs),
           [&](const auto& pair) {
             report.add("from", pair.first.first);
             report.add("to", pair.first.second);
             report.add("messages", pair.second.messages);
             report.add("bytes", pair.second.bytes);
           });
}

void add_job(const shim::Report& report, const Job& job, const std::string& sort, bool wants_all) {
  const bool is_timed = job.is_timed();
  report.add("command", job.ranks.front().process->command);
  report.add("rank_count", job.size);
  report.add("timed", is_timed);
  add_rows(report, "absent_ranks", job.absent_ranks(), [&](const RankPair& run) {
    report.add("first", run.first);
    report.add("last", run.second);
  });
  report.object("in_mpi", [&] { add_spread(report, job.spread_by(&Rank::mpi_ns)); });
  if (is_timed) {
    report.object("outside_mpi", [&] { add_spread(report, job.spread_by(&Rank::outside_ns)); });
    report.add("elapsed_ns", job.elapsed_ns());
    add_balance(report, job);
    add_waits(report, "waits", job.waited());
    add_messages(report, job, wants_all);
  }
  add_rows(report, "ranks", job.ranks, [&](const Rank& rank) { add_rank(report, rank, is_timed); });
  add_rows(report, "functions", job.sorted_functions(sort),
           [&](const JobFunction* function) { add_function(report, job, *function); });
}

}  // namespace

void add_mpi_json(const shim::Report& report, Jobs jobs, const std::string& sort, bool wants_all) {
  report.object("mpi", [&] {
    add_list(report, "warnings", mpi_warnings(jobs));
    add_rows(report, "jobs", jobs, [&](const Job* job) { add_job(report, *job, sort, wants_all); });
  });
}

}  // namespace trace_analyzer
