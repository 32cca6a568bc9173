#include "mpi/blocked.hpp"

#include <fmt/core.h>
#include <shim/messages.h>

#include "mpi/report.hpp"
#include "tools/rows.hpp"

namespace trace_analyzer {
namespace {

constexpr int32_t kWildcard = -1;

std::vector<RankPair> runs_of(const auto& ascending_ranks) {
  std::vector<RankPair> runs;
  for (const int32_t rank : ascending_ranks) {
    if (runs.empty() || runs.back().second + 1 != rank) {
      runs.emplace_back(rank, rank);
    }
    runs.back().second = rank;
  }
  return runs;
}

Channel channel_of(const Rank& rank, const shim_message& message) {
  const auto communicator = static_cast<uint32_t>(message.communicator);
  return message.role == SHIM_MESSAGE_AWAITS_SEND
             ? Channel{communicator, rank.number(), message.peer, message.tag}
             : Channel{communicator, message.peer, rank.number(), message.tag};
}

// The receives that would take a message.
std::array<Channel, 4> takers_of(const Channel& sent) {
  return {sent, Channel{sent.communicator, kWildcard, sent.to, sent.tag},
          Channel{sent.communicator, sent.from, sent.to, kWildcard},
          Channel{sent.communicator, kWildcard, sent.to, kWildcard}};
}

// A rank that polls may be waiting for any of its open requests.
std::vector<Awaited> all_awaited_by(const Rank& rank) {
  std::vector<Awaited> all = rank.has_finalized ? std::vector<Awaited>() : rank.awaited;
  for (const auto& [number, posting] : rank.postings) {
    if (rank.is_polling() && posting.message.role == SHIM_MESSAGE_POSTED) {
      all.push_back({rank.last_poll, posting.message});
      all.back().message.role = SHIM_MESSAGE_AWAITS_RECEIVE;
    }
  }
  std::ranges::sort(all, {}, [](const Awaited& each) {
    const shim_message& message = each.message;
    return std::tuple(message.role, message.peer, message.tag, message.communicator, message.id);
  });
  return all;
}

class Blockage {
 public:
  explicit Blockage(const Job& job) : job_(job) {
    for (const Channel& sent : job.unreceived) {
      add_send(sent);
    }
    for (const Rank& rank : job.ranks) {
      add_open_ends(rank);
    }
    for (const Rank& rank : job.ranks) {
      add_rows_of(rank);
    }
  }

  void report(const shim::Report& report, uint32_t flags) const {
    if (rows_.empty()) {
      return;
    }
    if (const std::string cause = tell_cause(); !cause.empty()) {
      report.note(cause, flags);
    }
    report.table({"blocked", "Who waits for whom", SHIM_SORTED | SHIM_UNCOMPARED | flags}, rows_,
                 [&](const Row& row) { add_row(report, row); });
  }

 private:
  struct Row {
    const Rank* rank;
    Awaited awaited;
    bool is_met;  // the other side has done its part
  };

  struct Absent {
    std::vector<RankPair> runs;
    size_t unnamed = 0;  // members of which there is no record
  };

  void add_send(const Channel& sent) {
    for (const Channel& taker : takers_of(sent)) {
      satisfiable_.insert(taker);
    }
    any_sent_.try_emplace({sent.from, sent.to}, sent);
  }

  void add_open_ends(const Rank& rank) {
    for (const uint64_t communicator : rank.communicators) {
      members_[static_cast<uint32_t>(communicator)].push_back(rank.number());
    }
    for (const auto& [number, posting] : rank.postings) {
      if (posting.message.role == SHIM_MESSAGE_POSTED) {
        posted_.insert(channel_of(rank, posting.message));
      }
    }
    for (const auto& [call, message] : rank.awaited) {
      if (message.role == SHIM_MESSAGE_AWAITS_RECEIVE) {
        posted_.insert(channel_of(rank, message));
      } else if (message.role == SHIM_MESSAGE_AWAITS_SEND && !is_taken(rank, message)) {
        add_send(channel_of(rank, message));
      }
    }
  }

  // A blocking send is recorded as sent only when it returns.
  bool is_taken(const Rank& rank, const shim_message& send) const {
    const Channel channel = channel_of(rank, send);
    return send.id == 0 ? job_.unsent.contains(channel)
                        : job_.has_rank(send.peer) && !job_.unreceived.contains(channel);
  }

  bool is_met(const Rank& rank, const shim_message& message) {
    if (message.role == SHIM_MESSAGE_AWAITS_RECEIVE) {
      return satisfiable_.contains(channel_of(rank, message));
    }
    if (message.role == SHIM_MESSAGE_AWAITS_SEND) {
      return is_taken(rank, message) ||
             std::ranges::any_of(takers_of(channel_of(rank, message)),
                                 [this](const Channel& taker) { return posted_.contains(taker); });
    }
    const auto [absent, is_new] = absent_.try_emplace(message.id);
    if (is_new) {
      absent->second = find_absent(message);
    }
    return absent->second.runs.empty() && absent->second.unnamed == 0;
  }

  // A rank without a record may well have entered.
  Absent find_absent(const shim_message& collective) {
    std::vector<int32_t>& members = members_[static_cast<uint32_t>(collective.communicator)];
    if (members.empty() && collective.members == job_.size) {
      std::ranges::transform(job_.ranks, std::back_inserter(members), &Rank::number);
    }
    const auto found = job_.entered.find(collective.id);
    const std::vector<int32_t> entered =
        found != job_.entered.end() ? found->second : std::vector<int32_t>();
    std::vector<int32_t> absent;
    std::set_difference(members.begin(), members.end(), entered.begin(), entered.end(),
                        std::back_inserter(absent));
    return {runs_of(absent), collective.members - std::min<size_t>(collective.members,
                                                                   absent.size() + entered.size())};
  }

  // What has been met is left out, unless that is all.
  void add_rows_of(const Rank& rank) {
    std::vector<Row> own;
    for (const Awaited& awaited : all_awaited_by(rank)) {
      own.push_back({&rank, awaited, is_met(rank, awaited.message)});
    }
    const bool is_all_met = std::ranges::all_of(own, &Row::is_met);
    std::ranges::copy_if(own, std::back_inserter(rows_),
                         [is_all_met](const Row& row) { return is_all_met || !row.is_met; });
  }

  std::string tell_cause() const {
    std::set<int32_t> waiting;
    std::set<int32_t> needed;
    bool needs_any = false;
    for (const auto& [rank, awaited, is_met] : rows_) {
      if (!is_met) {
        waiting.insert(rank->number());
      }
      if (!is_met && awaited.message.role != SHIM_MESSAGE_AWAITS_COLLECTIVE) {
        needs_any = needs_any || awaited.message.peer < 0;
        needed.insert(awaited.message.peer);
      }
    }
    for (const auto& [id, absent] : absent_) {
      needs_any = needs_any || absent.unnamed != 0;
      for (const auto& [first, last] : absent.runs) {
        for (int64_t rank = first; rank <= last; ++rank) {
          needed.insert(static_cast<int32_t>(rank));
        }
      }
    }
    needed.erase(kWildcard);
    std::vector<int32_t> causes;
    std::set_difference(needed.begin(), needed.end(), waiting.begin(), waiting.end(),
                        std::back_inserter(causes));
    if (!causes.empty()) {
      const auto only = std::ranges::find(job_.ranks, causes.front(), &Rank::number);
      return fmt::format("  held up by {}{}", name_ranks(runs_of(causes)),
                         causes.size() == 1 && only != job_.ranks.end()
                             ? ", last seen " + last_place_of(*only)
                             : "");
    }
    return waiting.empty() || (needs_any && waiting.size() != job_.size)
               ? ""
               : "  every rank that is waited for is waiting too, as in a deadlock";
  }

  std::string tell_collective(const shim_message& message) const {
    const auto& [runs, unnamed] = absent_.at(message.id);
    if (runs.empty()) {
      return unnamed == 0
                 ? fmt::format("its end; all {} members have entered", message.members)
                 : count_of(unnamed, "member without a record", "members without a record");
    }
    return name_ranks(runs) + " to enter";
  }

  std::string tell_message(const Row& row) const {
    const shim_message& message = row.awaited.message;
    const std::string peer = message.peer < 0 ? "any rank" : fmt::format("rank {}", message.peer);
    const std::string tag = message.tag < 0 ? "any tag" : fmt::format("tag {}", message.tag);
    if (message.role == SHIM_MESSAGE_AWAITS_SEND) {
      return fmt::format("{} to receive {}{}", peer, tag, row.is_met ? "; it has begun to" : "");
    }
    std::string text = fmt::format("{} to send {}", peer, tag);
    if (row.is_met) {
      text += "; it has begun to";
    } else if (const auto other = any_sent_.find({message.peer, row.rank->number()});
               other != any_sent_.end()) {
      text += other->second.communicator == static_cast<uint32_t>(message.communicator)
                  ? fmt::format("; it sends tag {}", other->second.tag)
                  : "; it sends on another communicator";
    }
    return text;
  }

  void add_row(const shim::Report& report, const Row& row) const {
    const shim_message& message = row.awaited.message;
    report.id({"rank", SHIM_NAMES}, row.rank->number());
    report.text({"call", "is in"}, row.awaited.call->name);
    if (message.role == SHIM_MESSAGE_AWAITS_COLLECTIVE) {
      report.text("waits_for", tell_collective(message));
      report.add("operation", "collective");
      constexpr size_t kMostRuns = 32;  // each member's row has them
      add_rows(report, "absent", first_rows(absent_.at(message.id).runs, kMostRuns),
               [&](const RankPair& run) {
                 report.add("first", run.first);
                 report.add("last", run.second);
               });
      return;
    }
    report.text("waits_for", tell_message(row));
    report.add("operation", message.role == SHIM_MESSAGE_AWAITS_SEND ? "send" : "receive");
    if (message.peer >= 0) {
      report.add("peer", message.peer);
    }
    if (message.tag >= 0) {
      report.add("tag", message.tag);
    }
  }

  const Job& job_;
  std::set<Channel> posted_;       // the receives that are open
  std::set<Channel> satisfiable_;  // those for which a send is open
  std::map<RankPair, Channel> any_sent_;
  std::map<uint32_t, std::vector<int32_t>> members_;  // by communicator
  std::map<uint64_t, Absent> absent_;                 // by the collective's id
  std::vector<Row> rows_;
};

}  // namespace

// Totals and filters hide the calls that would have met what is awaited.
void report_blocked(const shim::Report& report, const Job& job, uint32_t flags) {
  if (job.windows && std::ranges::any_of(job.ranks, [](const Rank& rank) {
        return !rank.has_finalized && rank.process->exit_status != 0;
      })) {
    report.note(
        "  who waits for whom is unknown, and a deadlock would not be found: calls outside the "
        "windows are missing",
        flags);
  }
  if (job.is_filtered || std::ranges::all_of(job.ranks, &Rank::has_finalized)) {
    return;
  }
  if (const auto summed = std::ranges::find_if(job.ranks, &Rank::has_summed_messages);
      summed != job.ranks.end()) {
    report.note(fmt::format("  who waits for whom is unknown: rank {} has calls that are recorded "
                            "only as totals",
                            summed->number()),
                flags);
  } else {
    Blockage(job).report(report, flags);
  }
}

}  // namespace trace_analyzer
