#include "report/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "report/amounts.hpp"
#include "report/layout.hpp"

namespace shim::compare {
namespace {

const Json* flagged_block(const Json& section, const char* flag) {
  const Json::Array& blocks = section["blocks"].items();
  const auto found = std::ranges::find_if(
      blocks, [flag](const Json& block) { return block[flag].boolean() && !block.has("columns"); });
  return found != blocks.end() ? &*found : nullptr;
}

const Json* sized_section(const Side& side) {
  const Json::Array& sections = side.report["layout"].items();
  const auto found = std::ranges::find_if(sections, [](const Json& section) {
    return !section["uncompared"].boolean() && flagged_block(section, "workers") != nullptr;
  });
  return found != sections.end() ? &*found : nullptr;
}

// A saved report may hold anything.
std::optional<double> amount_at(const Json& owner, const Json& description) {
  constexpr double kLargest = 4e18;
  const Json& value = report::at(owner, description["path"]);
  return value.is_number() && value.number() >= 0 && value.number() <= kLargest
             ? std::optional(value.number())
             : std::nullopt;
}

Scaling::Run measure_run(const Side& side) {
  const std::optional<int64_t> workers = size_of(side);
  if (!workers) {
    throw Error("{}: its report gives no size, such as a job's ranks, so it cannot show scaling",
                side.path.string());
  }
  const Json* section = sized_section(side);
  const Json* time = flagged_block(*section, "scaled");
  const double time_ns = time != nullptr ? amount_at(side.report, *time).value_or(0) : 0;
  if (time_ns < 1) {
    throw Error(
        "{}: its job's time is not known, as with totals or a job that was cut off, so it "
        "cannot show scaling",
        side.path.string());
  }
  return {&side, section, *workers, time_ns};
}

// In the order in which they are first met.
class SeriesList {
 public:
  SeriesList(std::vector<Scaling::Series>& list, size_t run_count)
      : list_(list), run_count_(run_count) {}

  void add(const Strings& identity, size_t run, std::optional<double> value) {
    const auto [place, is_new] = places_.try_emplace(identity, list_.size());
    if (is_new) {
      list_.push_back({identity, std::vector<std::optional<double>>(run_count_)});
    }
    std::optional<double>& sum = list_[place->second].values[run];
    sum = value ? sum.value_or(0) + *value : sum;
  }

 private:
  std::vector<Scaling::Series>& list_;
  size_t run_count_;
  std::map<Strings, size_t> places_;
};

void add_parts(SeriesList& parts, size_t run, const Json& report, const Json& table) {
  const Json& is_part = report::column_with(table, "scaled");
  for (const Json& row : report::at(report, table["path"]).items()) {
    Strings identity(1);
    for (const Json& column : table["columns"].items()) {
      if (column["names"].boolean() || column["qualifies"].boolean()) {
        (column["names"].boolean() ? identity.front() : identity.emplace_back()) =
            text_of_cell(report::at(row, column["path"]));
      }
    }
    if (is_part.is_null() || report::at(row, is_part["path"]).boolean()) {
      parts.add(identity, run, amount_at(row, report::column_with(table, "weighs")));
    }
  }
}

}  // namespace

std::optional<int64_t> size_of(const Side& side) {
  const Json* section = sized_section(side);
  const double count = section != nullptr
                           ? amount_at(side.report, *flagged_block(*section, "workers")).value_or(0)
                           : 0;
  return count >= 1 ? std::optional(static_cast<int64_t>(count)) : std::nullopt;
}

Scaling::Scaling(const std::vector<Side*>& sides, bool has_growing_work)
    : is_weak(has_growing_work) {
  for (const Side* side : sides) {
    runs.push_back(measure_run(*side));
  }
  std::ranges::stable_sort(runs, {}, &Run::workers);
  workers_title = (*flagged_block(*runs.front().section, "workers"))["title"].string();
  time_title = (*flagged_block(*runs.front().section, "scaled"))["title"].string();
  if (runs.front().workers == runs.back().workers) {
    throw Error("scaling needs runs of different sizes, and for all of these, {} is {}",
                workers_title, runs.front().workers);
  }
  SeriesList all_ratios(ratios, runs.size());
  SeriesList all_shares(shares, runs.size());
  SeriesList all_parts(parts, runs.size());
  std::vector<bool> has_table(runs.size());
  for (size_t index = 0; index < runs.size(); ++index) {
    const Json& report = runs[index].side->report;
    for (const Json& block : (*runs[index].section)["blocks"].items()) {
      if (block["per_worker"].boolean() && block.has("columns")) {
        add_parts(all_parts, index, report, block);
        has_table[index] = true;
      } else if (block["per_worker"].boolean()) {
        all_shares.add({block["title"].string()}, index, amount_at(report, block));
      } else if (block["unit"].string() == "ratio" && block.has("compared_as")) {
        all_ratios.add({block["title"].string()}, index, amount_at(report, block));
      }
    }
  }
  // What a run's table lacks did not happen there.
  for (Series& part : parts) {
    for (size_t index = 0; index < runs.size(); ++index) {
      part.values[index] = has_table[index] ? part.values[index].value_or(0) : part.values[index];
    }
  }
  std::ranges::stable_sort(parts, std::greater(), [this](const Series& part) {
    return excess_ns(part).value_or(-HUGE_VAL);
  });
}

double Scaling::efficiency(const Run& run) const {
  return speedup(run) * static_cast<double>(runs.front().workers) /
         static_cast<double>(run.workers);
}

// A weakly scaled run has also done more work.
double Scaling::speedup(const Run& run) const {
  const double growth =
      static_cast<double>(run.workers) / static_cast<double>(runs.front().workers);
  return runs.front().time_ns / run.time_ns * (is_weak ? growth : 1);
}

std::optional<double> Scaling::ideal_ns(const Series& part) const {
  const double shrinking =
      static_cast<double>(runs.front().workers) / static_cast<double>(runs.back().workers);
  const std::optional<double>& first = part.values.front();
  return first ? std::optional(std::round(*first * (is_weak ? 1 : shrinking))) : std::nullopt;
}

std::optional<double> Scaling::excess_ns(const Series& part) const {
  const std::optional<double> ideal = ideal_ns(part);
  return ideal && part.values.back() ? std::optional(*part.values.back() - *ideal) : std::nullopt;
}

Json Scaling::json() const {
  Json all = Json::Object{{"kind", is_weak ? "weak" : "strong"}, {"workers", workers_title}};
  for (const Run& run : runs) {
    Json& added = all.member("runs").append(run.side->json());
    added.member("size") = run.workers;
    added.member("time_ns") = exact_json(run.time_ns);
    added.member("speedup") = speedup(run);
    added.member("efficiency") = efficiency(run);
  }
  for (const auto& [key, list] :
       {std::pair("ratios", &ratios), {"figures", &shares}, {"parts", &parts}}) {
    all.member(key) = Json::Array();
    for (const Series& series : *list) {
      Json& added = all.member(key).append(Json::Object{{"name", series.identity.front()}});
      if (list == &parts) {
        added.member("qualifiers") = Strings(series.identity.begin() + 1, series.identity.end());
      }
      for (const std::optional<double>& value : series.values) {
        added.member(list == &ratios ? "values" : "time_ns").append(exact_json(value));
      }
      if (list != &ratios) {
        added.member("ideal_ns") = exact_json(ideal_ns(series));
        added.member("excess_ns") = exact_json(excess_ns(series));
      }
    }
  }
  return all;
}

}  // namespace shim::compare
