#include "flags.hpp"

#include <shim/ranges.hpp>

namespace shim::prof_config {
namespace {

constexpr const char* kPhaseKey = "HwTrace.generalOptions.profilePhase";
constexpr const char* kStartKey = "HostProfiler.start_disabled";
constexpr const char* kSelectionsKey = "HwTrace.generalOptions.counterSelections.";
constexpr const char* kApiPhase = "profileApi";

struct Change {
  const std::string& flag;
  const std::string& key;
  const std::string& text;
  Draft& draft;

  void set(const Json& value) const { draft.set(flag, key, value); }
};

void set_text(const Change& change) { change.set(change.text); }
void set_switch(const Change& change) { change.set(parse_switch(change.flag, change.text)); }
void set_inverse(const Change& change) { change.set(!parse_switch(change.flag, change.text)); }

void set_enabled(const Change& change) {
  change.draft.enable(change.key, parse_switch(change.flag, change.text));
}

void set_choice(const Change& change) {
  const Json schema = change.draft.node(change.key).value_schema();
  change.set(choose(change.flag, change.text, schema["enum"].strings()));
}

void set_megabytes(const Change& change) {
  constexpr int kShift = 20;
  const uint64_t megabytes = parse_whole_number(change.text).value_or(0);
  if (megabytes == 0 || megabytes > UINT64_MAX >> kShift) {
    throw Error("--{}: expected a number of MiB from 1 to {}, found '{}'", change.flag,
                UINT64_MAX >> kShift, change.text);
  }
  change.set(format("{:#x}", megabytes << kShift));
}

// The switches that are listed go on, and the rest of `names` off.
void set_list(const Change& change, const Strings& names) {
  Strings choices = names;
  choices.emplace_back("none");
  Strings listed;
  for (const std::string& item : split(change.text, ',')) {
    listed.push_back(choose(change.flag, item, choices));
  }
  if (listed.empty() || (listed.size() > 1 && contains(listed, "none"))) {
    throw Error("--{}: expected none, or some of {}, found '{}'", change.flag, join(names, ","),
                change.text);
  }
  for (const std::string& name : names) {
    const std::string key = change.key + "." + name;
    if (change.draft.node(key).definition().has("no_effect")) {
      change.draft.set_difference(key, contains(listed, name));
    } else {
      change.draft.set(change.flag, key, contains(listed, name));
    }
  }
}

void set_whole_group(const Change& change) {
  Strings names;
  for (const SchemeNode& field : change.draft.node(change.key).children()) {
    names.push_back(field.id());
  }
  set_list(change, names);
}

void set_merged(const Change& change) { set_list(change, {"hltv", "json", "csv"}); }

void set_host_apis(const Change& change) {
  set_whole_group(change);
  change.draft.enable(kHost, true);
}

void wait_for_api(const Change& change) {
  change.set(kApiPhase);
  change.draft.set(change.flag, kStartKey, true);
}

// Leaving the API phase undoes both halves of it, or the host would wait for a start for ever.
void set_phase(const Change& change) {
  const bool was_api = change.draft.get(kPhaseKey).string() == kApiPhase;
  set_choice(change);
  const bool is_api = change.draft.get(kPhaseKey).string() == kApiPhase;
  if (was_api || is_api) {
    change.draft.set(change.flag, kStartKey, is_api);
  }
}

// What the brackets hold is not public, so only their balance is checked.
bool is_selection(std::string_view text) {
  int depth = 0;
  for (size_t index = 0; index < text.size(); ++index) {
    depth += static_cast<int>(text[index] == '[') - static_cast<int>(text[index] == ']');
    if (depth <= 0) {
      return index > 0 && index + 1 == text.size();
    }
  }
  return false;
}

void set_selection(const Change& change) {
  if (is_selection(change.text)) {
    change.set(change.text);
  } else if (parse_switch(change.flag, change.text,
                          "on, off or a selection such as [[3,5,9][128,on]]")) {
    change.set("on");
  } else {
    change.draft.set_difference(change.key, "");
  }
}

// This one has a switch of its own for on and off. Either form replaces the other.
void set_tpc_counters(const Change& change) {
  const std::string selection = kSelectionsKey + change.flag;
  set_selection({change.flag, selection, change.text, change.draft});
  if (is_selection(change.text)) {
    change.draft.set_difference(change.key, false);
  } else {
    change.draft.set_difference(selection, "");
    set_switch(change);
  }
}

struct SettingFlag {
  Flag flag;
  std::string key;
  void (*apply)(const Change&);
};

SettingFlag on_off(const char* name, const char* letter, const std::string& key, const char* help,
                   void (*apply)(const Change&) = set_switch) {
  return {{name, letter, "on|off", help}, key, apply};
}

SettingFlag counters(const char* name, const char* help) {
  return {{name, "", "SELECTION", help}, kSelectionsKey + std::string(name), set_selection};
}

using SettingSections = std::vector<std::pair<const char*, std::vector<SettingFlag>>>;

SettingSections setting_sections() {
  const std::string general = "HwTrace.generalOptions.";
  const std::string parse = "HwTrace.parseOptions.";
  const std::string analyzer = parse + "traceAnalyzer.traceAnalyzer";
  // clang-format off
  return {
    {"File names", {
      {{"session-name", "s", "NAME", "Begins the files' names; a '#' adds the time"},
       "GeneralSettings.session", set_text},
      {{"output-dir", "o", "DIR", "Where each run gets its folder"},
       "GeneralSettings.outdir", set_text},
      on_off("add-pid", "", "GeneralSettings.addPid", "Add the process id"),
      on_off("add-pci", "a", general + "addPci", "Add the device's PCI bus id"),
      on_off("per-recipe", "r", general + "perRecipe", "A folder and a count of launches for each recipe"),
      on_off("graph-data-cl", "", general + "graphDataCleanup", "Remove the graph data files at the end")}},
    {"Output", {
      {{"invoc", "", "LIST", "Files for each trace: hltv,json,csv or none"},
       parse + "outputPerInvocation", set_whole_group},
      {{"merged", "", "LIST", "Files of host and devices: hltv,json,csv or none"},
       "HostProfiler.output", set_merged},
      on_off("host", "", kHost, "Time host calls (default on)", set_enabled),
      {{"host-api", "", "LIST", "Of synapse,hccl,hlthunk,scal; implies --host on"},
       "HostProfiler.api_group", set_host_apis},
      on_off("hw-trace", "", kHardware, "Trace the simulated device (default on)", set_enabled),
      {{"recipe-dump-format", "", "FORMAT", "Dump each recipe: text, json, html or none"},
       parse + "recipeDumpFormat", set_choice},
      on_off("trace-analyzer", "", analyzer + "Json", "Add the table of nodes to the JSON"),
      on_off("trace-analyzer-csv", "", analyzer + "Csv", "Write that table as CSV"),
      on_off("trace-analyzer-xlsx", "", analyzer + "Xlsx", "Write that table as a workbook"),
      on_off("data-flow", "", parse + "addDataFlow", "Arrows from each node to its readers"),
      on_off("memory-reuse", "", parse + "addMemoryReuse", "Arrows to the node that reuses memory"),
      on_off("enq-flow", "", parse + "addEnqueuesFlow", "Arrows from each launch to its work"),
      on_off("fuser", "", parse + "addFuserMetadata", "Name the parts of fused nodes"),
      on_off("no-merge", "", parse + "mergeWithHost", "Keep devices out of the merged files", set_inverse),
      on_off("skipParse", "", parse + "skipParse", "Write archives with no timeline")}},
    {"When to trace", {
      {{"phase", "p", "PHASE", "enq (default), multi-enq, mem or device-acq"}, kPhaseKey, set_phase},
      {{"instrumentation", "i", "", "Between synProfilerStart and synProfilerStop"},
       kPhaseKey, wait_for_api},
      {{"invocations-range", "g", "RANGES", "Launches or copies, as in 1-3,4,10- (default 1-2)"},
       general + "invocationsRange", set_text},
      {{"buffer-size", "b", "MiB", "The most that one trace takes"},
       general + "traceBufferSize", set_megabytes}}},
    {"Stored, with no effect on the simulator", {
      on_off("simulationMode", "", parse + "simulationMode", "Every trace is simulated"),
      {{"tpc_spmu", "", "SELECTION", "The TPCs' counters: on, off or as in [[3,5,9][128,on]]"},
       general + "tpcSpmu", set_tpc_counters},
      counters("mme_sbte_spmu", "Likewise, the counters of the MMEs' SBTE"),
      counters("mme_acc_spmu", "The counters of the MMEs' ACC"),
      counters("tpc_bmon", "The TPCs' bus monitors"),
      counters("mme_sbte_bmon", "The bus monitors of the MMEs' SBTE"),
      counters("mme_acc_bmon", "The bus monitors of the MMEs' ACC"),
      counters("edma_bmon", "The EDMAs' bus monitors")}}};
  // clang-format on
}

void refuse_contradictions(const Arguments& arguments) {
  if (arguments.contains("instrumentation") && arguments.contains("phase")) {
    throw UsageError("--instrumentation takes the place of a phase, so it cannot go with --phase");
  }
  if (arguments.contains("host-api") && arguments.contains("host") &&
      !parse_switch("host", arguments.at("host"))) {
    throw UsageError("--host-api turns the host on, so it cannot go with --host off");
  }
}

}  // namespace

std::vector<Section> general_sections(const Strings& chips) {
  std::vector<Section> sections{
      {"General",
       {{"help", "h", "", "This help; with a chip, its units too"},
        {"version", "v", "", "Print the version"},
        {"edit-existing", "e", "on|off", "Keep the file's other settings (default off)"},
        {"config-filename", "", "FILE", "The file to write"},
        {"use-template", "", "NAME", "Start from a template"},
        {"list-templates", "", "", "List them; HABANA_PROFILE=NAME uses one too"},
        {"legacy", "", "", "No effect: there is no older interface"},
        {"chip", "c", "CHIP", join(chips, ", ") + ", or auto for the device acquired"}}}};
  for (const std::string& chip : chips) {
    sections.front().flags.push_back({chip, "", "", "The same as --chip " + chip});
  }
  for (const auto& [title, settings] : setting_sections()) {
    sections.push_back({title, {}});
    for (const SettingFlag& setting : settings) {
      sections.back().flags.push_back(setting.flag);
    }
  }
  return sections;
}

std::string chip_named(const Arguments& arguments, const Strings& chips) {
  std::string named;
  if (arguments.contains("chip")) {
    Strings choices = chips;
    choices.emplace_back("auto");
    named = choose("chip", arguments.at("chip"), choices);
  }
  for (const std::string& chip : chips) {
    if (arguments.contains(chip) && !named.empty() && named != chip) {
      throw UsageError("choose one chip, not both {} and {}", named, chip);
    }
    named = arguments.contains(chip) ? chip : named;
  }
  return named;
}

void apply_general_flags(const Arguments& arguments, Draft& draft, Strings& notes) {
  refuse_contradictions(arguments);
  std::vector<SettingFlag> given;
  for (const auto& [title, settings] : setting_sections()) {
    for (const SettingFlag& setting : settings) {
      if (const auto found = arguments.find(setting.flag.name); found != arguments.end()) {
        setting.apply({found->first, setting.key, found->second, draft});
        given.push_back(setting);
      }
    }
  }
  for (const SettingFlag& setting : given) {
    const std::string owner = setting.key.substr(0, setting.key.find('.'));
    const bool reaches_host = setting.apply == wait_for_api && draft.is_enabled(kHost);
    if (owner != setting.key && !draft.is_enabled(owner) && !reaches_host) {
      notes.push_back(format("--{} has no effect until --{} on", setting.flag.name,
                             owner == kHost ? "host" : "hw-trace"));
    }
  }
  if (arguments.contains("legacy")) {
    notes.emplace_back("--legacy has no effect: there is no older interface");
  }
}

}  // namespace shim::prof_config
