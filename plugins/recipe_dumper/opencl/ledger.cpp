#include "ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <shim/ranges.hpp>

#include "kernels.hpp"

namespace recipe_dumper::opencl {
namespace {

struct Tally {
  uint64_t launches = 0;
  std::map<uint64_t, int> open;                       // by invocation
  std::map<std::string, std::set<uint64_t>> missing;  // invocations by cause
};

std::map<std::string, Tally> read_tallies(const std::string& path) {
  std::map<std::string, Tally> tallies;
  std::ifstream file(path);
  std::string verb;
  std::string kernel;
  std::string cause;
  for (uint64_t number = 0; file >> verb >> kernel >> number && std::getline(file, cause);) {
    Tally& tally = tallies[kernel];
    tally.launches = std::max(tally.launches, number);
    tally.open[number] += verb == "begun" ? 1 : verb == "ended" ? -1 : 0;
    if (cause.size() > 1) {
      tally.missing[cause.substr(1)].insert(number);
    }
  }
  for (auto& [name, tally] : tallies) {
    for (const auto& [invocation, count] : tally.open) {
      if (count > 0) {
        tally.missing["the program ended before it did"].insert(invocation);
      }
    }
  }
  return tallies;
}

}  // namespace

Ledger::Ledger(const shim::Host& host)
    : host_(host), path_(std::string(host.run_directory()) + "/launches.log") {}

void Ledger::launched(const std::string& kernel, uint64_t times) const {
  add("launched", kernel, times, "");
}

void Ledger::begun(const std::string& kernel, uint64_t invocation) const {
  add("begun", kernel, invocation, "");
}

void Ledger::ended(const std::string& kernel, uint64_t invocation, std::string_view cause) const {
  add("ended", kernel, invocation, cause);
}

void Ledger::add(const char* verb, const std::string& kernel, uint64_t number,
                 std::string_view cause) const {
  const std::string line = fmt::format("{} {} {} {}", verb, kernel, number, cause);
  if (!host_.raw()->write_line(host_.raw(), path_.c_str(), line.data(), line.size()) &&
      !cause.empty()) {
    host_.log(fmt::format("launch {} of {} was not dumped: {}", number, kernel, cause));
  }
}

std::vector<std::string> Ledger::shortfalls() const {
  const std::map<std::string, Tally> tallies = read_tallies(path_);
  const uint64_t last = shim::Ranges(host_.setting<std::string>("launches")).largest();
  std::vector<std::string> lines;
  for (const std::string& glob : host_.setting<std::vector<std::string>>("kernels")) {
    const auto fits = [&glob](const auto& tally) { return is_chosen({glob}, tally.first); };
    if (!glob.starts_with('!') && std::ranges::none_of(tallies, fits)) {
      lines.push_back(fmt::format("no kernel that matches '{}' was launched", glob));
    }
  }
  for (const auto& [kernel, tally] : tallies) {
    for (const auto& [cause, invocations] : tally.missing) {
      lines.push_back(fmt::format("launch {} of {}{} not dumped: {}", *invocations.begin(), kernel,
                                  invocations.size() == 1
                                      ? " was"
                                      : fmt::format(" and {} more were", invocations.size() - 1),
                                  cause));
    }
    if (tally.launches < last) {
      lines.push_back(fmt::format("launch {} of {} never happened: the last one seen was launch {}",
                                  last, kernel, tally.launches));
    }
  }
  return lines;
}

}  // namespace recipe_dumper::opencl
