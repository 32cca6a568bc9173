#include "capture/reader/team_opening.hpp"

#include "capture/reader/packing.hpp"

namespace shim::capture {
namespace {

struct Defined {
  struct Process {
    uint32_t index;
    int32_t rank;
    uint32_t rank_count;
    Strings apis;
    Strings warnings;
  };

  struct Name {
    std::string api;
    std::string name;
    uint64_t traits;
    std::string file;
    uint32_t line;
  };

  std::vector<Process> processes;
  std::map<uint32_t, Name> names;  // by index
  std::vector<std::pair<std::string, ModuleStamp>> modules;
  std::set<std::string, std::less<>> followers;
};

Defined list_defined(const RunFacts& facts, const StackTable& stacks,
                     std::vector<Strings> warnings) {
  Defined own;
  for (const uint32_t index : facts.own_processes) {
    const shim_process& process = facts.tables.processes()[index];
    Strings& its_warnings = warnings[own.processes.size()];
    own.processes.push_back({index, process.rank, process.rank_count,
                             Strings(process.apis, process.apis + process.api_count),
                             std::move(its_warnings)});
  }
  for (const shim_name& name : facts.tables.names()) {
    own.names[name.index] = {name.api, name.name, name.traits, name.file, name.line};
  }
  for (const auto& [key, module] : stacks.modules()) {
    if (*module.path == '/') {
      own.modules.emplace_back(module.path, module.stamp);
    }
  }
  own.followers = facts.followers;
  return own;
}

}  // namespace

void share_outlines(const RunFolder& folder, OpenedCaptures& opened) {
  std::vector<std::pair<size_t, std::string>> outlines;
  for (size_t place = folder.share.first; place < folder.share.second; ++place) {
    if (opened[place] != nullptr) {
      outlines.emplace_back(place, opened[place]->outline());
    }
  }
  for (const std::string& packed : folder.team->gather(pack(outlines), true)) {
    unpack(packed, outlines);
    for (const auto& [place, outline] : outlines) {
      if (opened.at(place) == nullptr) {
        opened[place] = std::make_unique<OpenedCapture>(folder.captures[place], outline);
      }
    }
  }
}

void share_definitions(Team& team, RunFacts& facts, StackTable& stacks,
                       std::vector<Strings> warnings) {
  EventTables& tables = facts.tables;
  const Strings all = team.gather(pack(list_defined(facts, stacks, std::move(warnings))), true);
  warnings.assign(tables.processes().size(), {});
  for (const std::string& packed : all) {
    Defined theirs;
    unpack(packed, theirs);
    for (Defined::Process& each : theirs.processes) {
      const shim_process* process = &tables.processes().at(each.index);
      tables.set_rank(process, each.rank, each.rank_count);
      for (const std::string& api : each.apis) {
        tables.add_api(process, api);
      }
      warnings[each.index] = std::move(each.warnings);
    }
    for (const auto& [index, name] : theirs.names) {
      tables.adopt(
          {0, 0, name.api.c_str(), name.name.c_str(), name.traits, name.file.c_str(), name.line});
    }
    for (const auto& [path, stamp] : theirs.modules) {
      if (team.leads()) {
        stacks.module(path, stamp);
      }
    }
    facts.followers.merge(theirs.followers);
  }
  for (const Strings& of_process : warnings) {
    for (const std::string& warning : of_process) {
      facts.warn(warning);
    }
  }
}

}  // namespace shim::capture
