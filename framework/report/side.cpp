#include "report/side.hpp"

#include <algorithm>
#include <shim/support/units.hpp>

#include "report/amounts.hpp"

namespace shim::compare {
namespace {

// The flags that narrowed its figures.
std::string narrowing(const Side& side) {
  const Json& trust = side.report["trust"];
  Strings flags{trust["filter"].string(), trust["narrowed_by"].string()};
  std::erase(flags, "");
  return join(flags, " ");
}

std::string describe_recorded(const Side& side) {
  const Json& trust = side.report["trust"];
  std::string text = count_of(trust["calls"].integer(), "call", "calls");
  if (trust.has("samples")) {
    text += format("{}{}", trust.has("device_events") ? ", " : " and ",
                   count_of(trust["samples"].integer(), "sample", "samples"));
  }
  if (trust.has("device_events")) {
    text += format(" and {}{}",
                   count_of(trust["device_events"].integer(), "device event", "device events"),
                   side.is_simulated() ? " (simulated)" : "");
  }
  text += format(
      " in {}; {} lost, {} unfinished",
      count_of(trust["processes"].integer() - trust["later_programs"].integer(), "process",
               "processes"),
      show_count(side.lost_events()),
      show_count(trust["unfinished_calls"].integer() + trust["unfinished_commands"].integer()));
  if (const int64_t failed = trust["failed_commands"].integer(); failed != 0) {
    text += format(", {} failed", show_count(failed));
  }
  if (trust["exit"].has("signal")) {
    text += format("; killed by {}", trust["exit"]["signal"].string());
  } else if (const int64_t status = trust["exit"]["status"].integer(); status != 0) {
    text += format("; exited with status {}", status);
  }
  if (const double overhead = trust["estimated_overhead_ns"].number(); overhead > 0) {
    text += format("; overhead about {}", show_amount(overhead, unit_of("_ns")));
  }
  return narrowing(side).empty() ? text : format("{}; with {}", text, narrowing(side));
}

}  // namespace

bool Side::is_simulated() const { return report["trust"]["simulated_events"].integer() != 0; }

int64_t Side::lost_events() const {
  const Json& trust = report["trust"];
  return trust["lost_events"].integer() + trust["commands_without_times"].integer();
}

Strings Side::warnings() const {
  Strings all = report["trust"]["warnings"].strings();
  std::erase_if(all, [this](const std::string& text) { return contains(failures, text); });
  return all;
}

std::vector<Unseen> Side::unseen() const {
  std::vector<Unseen> all;
  std::ranges::transform(report["trust"]["unseen"].items(), std::back_inserter(all),
                         Unseen::from_json);
  return all;
}

std::string Side::describe(size_t most_warnings) const {
  std::string text =
      one_line(format("{}: {}: {}", role, path.string(), describe_recorded(*this))) + "\n";
  Strings all = warnings();
  for (const Unseen& each : unseen()) {
    all.push_back(format("{}; to see it, {}", each.sentence(), each.remedy));
  }
  for (size_t index = 0; index < std::min(all.size(), most_warnings); ++index) {
    text += format("  warning: {}\n", one_line(all[index]));
  }
  if (most_warnings != 0 && all.size() > most_warnings) {
    text += format("  and {} more; --all shows them\n", all.size() - most_warnings);
  }
  return text;
}

Json Side::json() const {
  return Json::Object{{"input", path},
                      {"simulated", is_simulated()},
                      {"warnings", warnings()},
                      {"failures", failures},
                      {"trust", report["trust"]}};
}

Strings mismatches(const Side& one, const Side& other) {
  Strings found;
  if (narrowing(one) != narrowing(other)) {
    const auto flags = [](const Side& side) {
      return format("{} has {}", side.role, narrowing(side).empty() ? "none" : narrowing(side));
    };
    found.push_back(format("the filters differ: {}, {}", flags(one), flags(other)));
  }
  if (one.is_simulated() != other.is_simulated()) {
    found.push_back(
        format("only one side is simulated: {}", (one.is_simulated() ? one : other).role));
  }
  return found;
}

}  // namespace shim::compare
