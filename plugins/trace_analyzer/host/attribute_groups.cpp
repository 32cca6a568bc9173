#include "host/attribute_groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "host/own_events.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

constexpr size_t kMostGroups = 10'000;
constexpr const char* kOtherValues = "(other values)";

}  // namespace

void AttributeGroups::Sums::add(const Sums& more) {
  calls += more.calls;
  unfinished += more.unfinished;
  add_to(total_ns, more.total_ns);
  add_to(self_ns, more.self_ns);
  min_ns = std::min(min_ns, more.min_ns);
  max_ns = std::max(max_ns, more.max_ns);
}

void AttributeGroups::add_to_table(Table& table, const Group& group) {
  const auto [entry, is_new] =
      table.try_emplace({group.key, group.text, group.name, group.recorder}, group);
  if (!is_new) {
    entry->second.sums.add(group.sums);
  }
}

void AttributeGroups::add(const shim_event& event) {
  has_totals_ |= event.type == SHIM_EVENT_TOTALS;
  if (event.attribute_count == 0 || (event.type != SHIM_EVENT_CALL && !is_plugins_span(event))) {
    return;
  }
  const shim_attribute* value = shim::find_attribute(event, key_);
  if (value == nullptr) {
    for (size_t index = 0; index < event.attribute_count && !has_key_; ++index) {
      other_keys_.insert(event.attributes[index].key);
    }
    return;
  }
  has_key_ = true;
  const int64_t time_ns = event.duration_ns;
  add_to_table(recent_, {value->text != nullptr ? reinterpret_cast<uintptr_t>(value->text)
                                                : static_cast<uint64_t>(value->number),
                         value->text, event.name, event.track->recorder,
                         (event.flags & SHIM_EVENT_UNFINISHED) != 0
                             ? Sums{1, 1}
                             : Sums{1, 0, time_ns, event.self_ns, time_ns, time_ns}});
  if (recent_.size() == kMostGroups) {
    spill();
  }
}

// Which values weigh most is known only at the end.
void AttributeGroups::spill() {
  for (const auto& [id, group] : std::exchange(recent_, {})) {
    spilled_.add(group);
  }
}

void AttributeGroups::merge(AttributeGroups&& other) {
  other.spill();
  other.spilled_.drain([this](std::span<Group> groups) {
    for (const Group& group : groups) {
      spilled_.add(group);
    }
  });
  other_keys_.merge(other.other_keys_);
  has_key_ |= other.has_key_;
  has_totals_ |= other.has_totals_;
}

auto AttributeGroups::order_by(std::string_view option) {
  const auto place_of = [option](const Group& group) {
    const int64_t weight = option == "total"   ? group.sums.total_ns
                           : option == "self"  ? group.sums.self_ns
                           : option == "calls" ? static_cast<int64_t>(group.sums.calls)
                           : option == "max"   ? group.sums.max_ns
                                               : 0;
    const bool is_text = group.text != nullptr;
    return std::tuple(~weight, is_text, is_text ? 0 : static_cast<int64_t>(group.key));
  };
  const auto texts_of = [](const Group& group) {
    return std::array<std::string_view, 4>{group.text != nullptr ? group.text : "",
                                           group.name->name, group.name->api, group.recorder};
  };
  return [=](const Group& left, const Group& right) {
    return place_of(left) != place_of(right) ? place_of(left) < place_of(right)
                                             : texts_of(left) < texts_of(right);
  };
}

// `rest` gets the sum of the others for each function.
std::vector<AttributeGroups::Group> AttributeGroups::choose_rows(const std::string& sort,
                                                                 Table& rest) {
  const auto is_heavier = order_by(sort != "name" ? std::string_view(sort) : "total");
  std::vector<Group> rows;  // a heap, with the lightest on top
  spill();
  spilled_.drain([&](std::span<Group> pieces) {
    Table whole;
    for (const Group& piece : pieces) {
      add_to_table(whole, piece);
    }
    for (const auto& [id, group] : whole) {
      rows.push_back(group);
      std::push_heap(rows.begin(), rows.end(), is_heavier);
      if (rows.size() > kMostGroups) {
        std::pop_heap(rows.begin(), rows.end(), is_heavier);
        add_to_table(rest,
                     {0, kOtherValues, rows.back().name, rows.back().recorder, rows.back().sums});
        rows.pop_back();
      }
    }
  });
  for (const auto& [id, group] : rest) {
    rows.push_back(group);
  }
  std::sort(rows.begin(), rows.end(), order_by(sort));
  return rows;
}

void AttributeGroups::warn_of_missing_key(const shim::Report& report) const {
  shim::Strings keys(other_keys_.begin(), other_keys_.end());
  std::ranges::sort(keys);
  report.warn(fmt::format("--group-by: no call has the attribute '{}'{}", key_,
                          !keys.empty() ? shim::suggestion_or_list(key_, keys)
                          : has_totals_ ? "; calls that are recorded as totals have none"
                                        : ", or any other"));
}

void AttributeGroups::note_no_key(const shim::Report& report) {
  report.section(section::with(section::kGroups, SHIM_EXTRA),
                 [&] { report.note("for groups, add --group-by KEY", SHIM_IF_NAMED); });
}

void AttributeGroups::report(const shim::Report& report, const std::string& sort) {
  Table rest;
  const std::vector<Group> rows = choose_rows(sort, rest);
  if (!has_key_) {
    warn_of_missing_key(report);
  } else if (has_totals_) {
    report.warn("--group-by leaves out the calls that are recorded as totals");
  }
  const bool has_recorders = std::ranges::any_of(
      rows, [&rows](const Group& row) { return row.recorder != rows.front().recorder; });
  report.section(kSection, [&] {
    report.add("grouped_by", key_);
    report.table({"groups", SHIM_SORTED}, rows, [&](const Group& row) {
      const Sums& sums = row.sums;
      report.name({"value", key_.c_str()},
                  row.text != nullptr ? row.text : std::to_string(static_cast<int64_t>(row.key)));
      report.text({"function", SHIM_QUALIFIES}, row.name->name);
      report.text({"api", SHIM_QUALIFIES | SHIM_IF_VARIED}, row.name->api);
      report.text({"recorder", has_recorders ? SHIM_QUALIFIES : SHIM_DETAIL}, row.recorder);
      report.count({"calls", SHIM_COUNTS}, sums.calls);
      report.count({"unfinished", SHIM_DETAIL | SHIM_OPTIONAL}, sums.unfinished);
      report.time({"total_ns", SHIM_WEIGHS}, sums.total_ns);
      report.time({"self_ns", SHIM_EXTRA}, sums.self_ns);
      const auto finished = static_cast<int64_t>(sums.calls - sums.unfinished);
      const auto add = [&](const shim::Key& key, int64_t time_ns) {
        report.time(key, finished != 0 ? std::optional(time_ns) : std::nullopt);
      };
      add({"min_ns", SHIM_DETAIL}, sums.min_ns);
      add("mean_ns", sums.total_ns / std::max<int64_t>(finished, 1));
      add("max_ns", sums.max_ns);
    });
    if (!rest.empty()) {
      report.note(fmt::format("beyond the {} heaviest rows, a function's calls are summed as {}",
                              show_count(kMostGroups), kOtherValues));
    }
  });
}

}  // namespace trace_analyzer
