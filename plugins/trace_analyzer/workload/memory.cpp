#include "workload/memory.hpp"

#include <fmt/format.h>
#include <shim/workload.h>

#include <algorithm>
#include <unordered_map>

#include "device/work.hpp"
#include "tools/rows.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::workload {
namespace {

std::string_view name_of(const MemoryPeak::Holder& holder) {
  return !holder.name.empty()    ? holder.name
         : !holder.range.empty() ? holder.range
                                 : "(no operator)";
}

std::string show_size(int64_t bytes) { return show_bytes(static_cast<uint64_t>(bytes)); }

void note_peak(const shim::Report& report, const MemoryPeak& peak) {
  std::string text =
      fmt::format("{} memory{} peaked at {}", shortened(peak.device),
                  peak.process->rank >= 0 ? fmt::format(" of rank {}", peak.process->rank) : "",
                  show_size(peak.bytes));
  const char* separator = ": ";
  if (peak.earlier_bytes > 0) {
    text += fmt::format(": {} from before the trace", show_size(*peak.earlier_bytes));
    separator = ", ";
  }
  for (const auto& holder : first_rows(peak.holders, peak.earlier_bytes > 0 ? 1 : 2)) {
    text += fmt::format("{}{} from {}", std::exchange(separator, ", "), show_size(holder.bytes),
                        shortened(name_of(holder)));
  }
  report.note(text);
}

}  // namespace

void Memory::add(const shim_event& instant) {
  constexpr int64_t kMostBytes = int64_t{1} << 60;
  process_ = instant.track->process;
  Change& change =
      threads_[instant.track].emplace_back(Change{time_of(instant.start_ns, 0).start_ns});
  for (const auto& [key, text, number] : shim::attributes_of(instant)) {
    const std::string_view name = key;
    const int64_t bytes = std::clamp(number, -kMostBytes, kMostBytes);
    if (text != nullptr) {
      change.device = name == SHIM_KEY_MEMORY_DEVICE ? text : change.device;
    } else if (name == SHIM_KEY_MEMORY_ADDRESS) {
      change.address = number;
    } else if (name == SHIM_KEY_MEMORY_CHANGE) {
      change.bytes = bytes;
    } else if (name == SHIM_KEY_MEMORY_IN_USE) {
      change.in_use_bytes = bytes;
    } else if (name == SHIM_KEY_MEMORY_RESERVED) {
      change.reserved_bytes = bytes;
    }
  }
}

std::span<Memory::Change> Memory::changes_within(const shim_event& call) {
  const auto thread = threads_.find(call.track);
  if (thread == threads_.end()) {
    return {};
  }
  std::vector<Change>& all = thread->second;
  const Interval time = time_of(call.start_ns, call.duration_ns);
  const auto first = std::ranges::lower_bound(all, time.start_ns, {}, &Change::at_ns);
  return {first, std::ranges::upper_bound(first, all.end(), time.end_ns, {}, &Change::at_ns)};
}

// The innermost is nearly always the one that makes an empty tensor.
void Memory::add_operator(const shim_event& call) {
  for (Change& change : changes_within(call)) {
    change.outermost_operator = call.name->name;
  }
}

void Memory::add_range(const shim_event& call) {
  for (Change& change : changes_within(call)) {
    change.innermost_range =
        *change.innermost_range == 0 ? call.name->name : change.innermost_range;
  }
}

MemoryPeak Memory::peak_of(std::vector<const Change*>& changes) const {
  std::ranges::stable_sort(changes, {}, &Change::at_ns);
  const Change& first = *changes.front();
  int64_t in_use = first.in_use_bytes >= 0 ? first.in_use_bytes - first.bytes : 0;
  in_use = std::max<int64_t>(in_use, 0);
  MemoryPeak peak{process_, first.device, in_use, first.at_ns};
  size_t until = 0;
  for (size_t index = 0; index < changes.size(); ++index) {
    const Change& change = *changes[index];
    add_capped(in_use, change.bytes);
    in_use = change.in_use_bytes >= 0 ? change.in_use_bytes : std::max<int64_t>(in_use, 0);
    if (in_use > peak.bytes) {
      std::tie(peak.bytes, peak.at_ns, until) = std::tuple(in_use, change.at_ns, index + 1);
    }
    if (change.reserved_bytes > peak.reserved_bytes.value_or(-1)) {
      peak.reserved_bytes = change.reserved_bytes;
    }
  }

  std::unordered_map<int64_t, const Change*> live;
  for (const Change* change : std::span(changes).first(until)) {
    if (change->bytes > 0) {
      live[change->address] = change;
    } else {
      live.erase(change->address);
    }
  }
  std::map<std::pair<std::string_view, std::string_view>, MemoryPeak::Holder> holders;
  int64_t held = 0;
  for (const auto& [address, block] : live) {
    const MemoryPeak::Holder who{block->outermost_operator, block->innermost_range};
    MemoryPeak::Holder& holder = holders.try_emplace({who.name, who.range}, who).first->second;
    add_capped(holder.bytes, block->bytes);
    ++holder.blocks;
    add_capped(held, block->bytes);
  }
  for (const auto& [key, holder] : holders) {
    peak.holders.push_back(holder);
  }
  std::ranges::stable_sort(peak.holders, std::greater(), &MemoryPeak::Holder::bytes);
  peak.earlier_bytes = held <= peak.bytes ? std::optional(peak.bytes - held) : std::nullopt;
  return peak;
}

std::vector<MemoryPeak> Memory::peaks() const {
  std::map<std::string_view, std::vector<const Change*>> by_device;
  for (const auto& [track, changes] : threads_) {
    for (const Change& change : changes) {
      by_device[change.device].push_back(&change);
    }
  }
  std::vector<MemoryPeak> peaks;
  peaks.reserve(by_device.size());
  for (auto& [device, changes] : by_device) {
    peaks.push_back(peak_of(changes));
  }
  return peaks;
}

void report_memory(const shim::Report& report, std::vector<MemoryPeak> peaks) {
  std::ranges::stable_sort(peaks, std::greater(), &MemoryPeak::bytes);
  note_peak(report, peaks.front());
  std::vector<std::pair<const MemoryPeak*, const MemoryPeak::Holder*>> holders;
  for (const MemoryPeak& peak : peaks) {
    for (const MemoryPeak::Holder& holder : peak.holders) {
      holders.emplace_back(&peak, &holder);
    }
  }
  report.object("memory", [&] {
    report.table({"devices", "Peaks", SHIM_SORTED | SHIM_EXTRA, "memory_devices"}, peaks,
                 [&](const MemoryPeak& peak) {
                   report.name({"name", "memory of"}, peak.device);
                   add_rank_and_pid(report, *peak.process, SHIM_IF_VARIED);
                   report.bytes({"peak_bytes", "peak", SHIM_WEIGHS}, peak.bytes);
                   report.value({"at_ns", "at"}, SHIM_UNIT_MOMENT_NS, peak.at_ns);
                   report.bytes({"earlier_bytes", "from before the trace"}, peak.earlier_bytes);
                   if (peak.reserved_bytes) {
                     report.bytes({"reserved_bytes", "most reserved"}, *peak.reserved_bytes);
                   }
                 });
    report.table({"holders", "Held at the peak", SHIM_EXTRA}, holders, [&](const auto& row) {
      const auto& [peak, holder] = row;
      report.name({"name", "allocated by"}, name_of(*holder));
      if (!holder->range.empty()) {
        report.text({"range", "in", SHIM_QUALIFIES}, holder->range);
      }
      report.text({"device", SHIM_QUALIFIES | SHIM_IF_VARIED}, peak->device);
      add_rank_and_pid(report, *peak->process, SHIM_IF_VARIED);
      report.bytes({"bytes", "held", SHIM_WEIGHS}, holder->bytes);
      report.count({"blocks", SHIM_COUNTS}, holder->blocks);
    });
  });
}

}  // namespace trace_analyzer::workload
