#include "mpi/volumes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "tools/merging.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

void JobVolumes::Volume::merge(const Volume& other) {
  calls += other.calls;
  non_blocking_calls += other.non_blocking_calls;
  bytes += other.bytes;
  for (const auto& [rank, time_ns] : other.ns_by_rank) {
    add_capped(ns_by_rank[rank], time_ns);
  }
}

void JobVolumes::add_file_call(const shim_event& call, int64_t polls_ns) {
  CallFacts facts(call);
  const JobFileCalls::Use use = file_calls_.settle(call, facts);
  if (facts.file == nullptr) {
    return;
  }
  const bool moves = use.access == Access::kRead || use.access == Access::kWrite;
  const char* direction = use.access == Access::kRead ? "read" : "write";
  const char* manner = use.is_collective ? "collective" : "independent";
  Volume& volume =
      files_[moves ? FileUse(facts.file, direction, manner)
                   : FileUse(facts.file, use.access == Access::kSync ? "sync" : "other", "")];
  volume.calls += facts.calls;
  volume.non_blocking_calls +=
      call.kind == SHIM_KIND_IO && has_trait(*call.name, SHIM_TRAIT_NON_BLOCKING) ? 1U : 0U;
  volume.bytes += static_cast<uint64_t>(std::max<int64_t>(facts.bytes.value_or(0), 0));
  add_capped(volume.ns_by_rank[call.track->process->rank], call.duration_ns + polls_ns);
}

void JobVolumes::add_if_collective(const shim_name& function, const shim_message& message) {
  if (message.role == SHIM_MESSAGE_COLLECTIVE && message.bytes != 0) {
    Volume& volume = collectives_[function.name];
    ++volume.calls;
    volume.bytes += message.bytes;
  }
}

void JobVolumes::merge(JobVolumes&& other) {
  merge_rows(files_, other.files_);
  merge_rows(collectives_, other.collectives_);
}

void JobVolumes::note_files(const shim::Report& report, uint32_t flags) const {
  for (const auto& [wanted, verb] : {std::pair("write", "written"), {"read", "read"}}) {
    Volume all;
    uint64_t collective_calls = 0;
    std::map<std::string_view, uint64_t> bytes_by_file;
    for (const auto& [use, volume] : files_) {
      if (const auto& [file, direction, manner] = use; direction == wanted) {
        all.merge(volume);
        collective_calls += manner == "collective" ? volume.calls : 0;
        bytes_by_file[file] += volume.bytes;
      }
    }
    if (all.calls != 0) {
      const std::string where = bytes_by_file.size() == 1
                                    ? shortened(shim::file_name_of(bytes_by_file.begin()->first))
                                    : count_of(bytes_by_file.size(), "file", "files");
      report.note(fmt::format("  I/O: {} {} in {} collective and {} independent calls, on {}",
                              show_bytes(all.bytes), verb, show_count(collective_calls),
                              show_count(all.calls - collective_calls), where),
                  flags);
    }
  }
}

void JobVolumes::note(const shim::Report& report, uint32_t flags) const {
  if (!collectives_.empty()) {
    Volume all;
    for (const auto& [name, volume] : collectives_) {
      all.merge(volume);
    }
    const auto& [name, most] = *std::ranges::min_element(collectives_, {}, [](const auto& each) {
      return std::pair(~each.second.bytes, std::string_view(each.first));
    });
    report.note(fmt::format("  {} in {}; the most, {}, in {}", show_bytes(all.bytes),
                            count_of(all.calls, "collective call", "collective calls"),
                            show_bytes(most.bytes), name),
                flags);
  }
  note_files(report, flags);
}

void JobVolumes::add_tables(const shim::Report& report, size_t rank_count, uint32_t flags) const {
  flags |= SHIM_EXTRA | SHIM_UNCOMPARED;
  const auto add_sizes = [&report](const Volume& volume, uint32_t bytes_flags) {
    report.bytes({"bytes", bytes_flags}, volume.bytes);
    report.bytes({"mean_bytes", "mean size"}, mean_of(volume.bytes, volume.calls));
  };
  std::map<std::string_view, const Volume*> by_name;
  for (const auto& [name, volume] : collectives_) {
    by_name[name] = &volume;
  }
  report.table({"collectives", "Bytes in collectives", flags}, by_name, [&](const auto& row) {
    report.name({"name", "collective"}, row.first);
    report.count("calls", row.second->calls);
    add_sizes(*row.second, SHIM_WEIGHS);
  });
  report.table({"files", "Files that the ranks share", flags}, files_, [&](const auto& row) {
    const auto& [file, direction, manner] = row.first;
    const Volume& volume = row.second;
    int64_t total_ns = 0;
    int64_t max_ns = 0;
    for (const auto& [rank, time_ns] : volume.ns_by_rank) {
      add_capped(total_ns, time_ns);
      max_ns = std::max(max_ns, time_ns);
    }
    report.name("file", file);
    report.text({"direction", SHIM_QUALIFIES}, direction);
    if (!manner.empty()) {
      report.text({"manner", SHIM_QUALIFIES}, manner);
    }
    report.count({"rank_count", "ranks"}, volume.ns_by_rank.size());
    report.count("calls", volume.calls);
    if (!manner.empty()) {
      report.count({"non_blocking_calls", "non-blocking", SHIM_OPTIONAL},
                   volume.non_blocking_calls);
      add_sizes(volume, 0);
    }
    report.time({"mean_ns", "mean rank", SHIM_WEIGHS}, total_ns / static_cast<int64_t>(rank_count));
    report.time("max_ns", max_ns);
  });
}

}  // namespace trace_analyzer
