#include "outcome.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <shim/support/files.hpp>

namespace recipe_dumper {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostShortfalls = 8;

// Hidden entries are dumps that are not whole.
size_t count_dumps(const fs::path& folder) {
  std::error_code absent;
  return std::count_if(fs::directory_iterator(folder, absent), {}, [](const auto& entry) {
    return !entry.path().filename().string().starts_with('.');
  });
}

}  // namespace

void tell_outcome(const shim::Host& host, const std::vector<std::string>& shortfalls) {
  const fs::path run = host.run_directory();
  std::vector<std::string> counts;
  std::vector<std::string> folders;
  for (const auto& [one, many] :
       {std::pair{"recipe", "recipes"}, {"program", "programs"}, {"launch", "launches"}}) {
    if (const size_t count = count_dumps(run / many); count > 0) {
      counts.push_back(fmt::format("{} {}", count, count == 1 ? one : many));
      folders.emplace_back(many);
    }
  }
  if (counts.empty()) {
    host.log("no Synapse recipe or OpenCL program was dumped");
  } else {
    const std::string names = fmt::format("{}", fmt::join(folders, ","));
    host.log(fmt::format("{} in {}/{}", fmt::join(counts, " and "), shim::short_path(run),
                         folders.size() == 1 ? names : "{" + names + "}"));
  }
  if (std::ranges::count(folders, "programs") > 0 && host.setting<std::string>("kernels").empty()) {
    host.log("to dump launches too, name their kernels: --set 'RecipeDumper.kernels=GLOB'");
  }
  if (std::ranges::count(folders, "launches") > 0) {
    host.log(
        "dumping launches holds the device up, so this run's idle times are not the program's");
  }
  for (size_t index = 0; index < std::min(shortfalls.size(), kMostShortfalls); ++index) {
    host.log(shortfalls[index]);
  }
  if (shortfalls.size() > kMostShortfalls) {
    host.log(fmt::format("and {} more such lines; see {}", shortfalls.size() - kMostShortfalls,
                         shim::short_path(run / "launches.log")));
  }
}

}  // namespace recipe_dumper
