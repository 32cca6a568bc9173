// shim_ctl test-plugin
#include <shim/plugin.h>

#include <algorithm>
#include <shim/support/scratch.hpp>

#include "base/environment.hpp"
#include "command_line/sanitizer_restart.hpp"
#include "config/parts.hpp"
#include "console/child.hpp"
#include "console/output.hpp"
#include "formats/export.hpp"
#include "formats/input.hpp"
#include "loader/elf_file.hpp"
#include "loader/idle_hooks.hpp"
#include "loader/planner.hpp"
#include "sdk/commands.hpp"

namespace shim::ctl {
namespace {

constexpr size_t kLinesQuoted = 4;

Path shim_ctl() { return install_prefix() / "bin/shim_ctl"; }
Path exerciser() { return install_prefix() / "libexec/shim/shim_exercise"; }

void require_none(const Strings& faults) {
  if (!faults.empty()) {
    throw Error("{}", join(faults, "\n"));
  }
}

// A check returns what it found, or throws an Error with why it failed.
class PluginTester {
 public:
  explicit PluginTester(const TestPluginOptions& options)
      : options_(options), library_(std::filesystem::absolute(options.library)) {
    File::create(empty_config()).write("{}");
  }

  Json run() {
    if (check("scheme and ABI", [this] { return read_file(); })) {
      check("exports", [this] { return count_exports(); });
      if (check("life cycle", [this] { return live_once(); })) {
        check("two instances", [this] { return exercise("calls", {"First", "Second"}); });
        check_formats_stage();
        check_in_programs();
      }
    }
    return Json::Object{{"passed", has_passed_}, {"checks", checks_}, {"added_ns", added_ns_}};
  }

 private:
  template <class Check>
  bool check(const char* name, Check body) {
    Json result = Json::Object{{"name", name}, {"passed", true}};
    try {
      result.member("detail") = body();
    } catch (const Error& error) {
      result.member("detail") = error.what();
      result.member("passed") = has_passed_ = false;
    }
    if (!options_.json) {
      const Strings lines = split(result["detail"].string(), '\n');
      print(format("{:<5}{:<16}", result["passed"].boolean() ? "ok" : "FAIL", name));
      for (const std::string& line : lines) {
        print(format("{:{}}{}\n", "", &line == lines.data() ? 0 : 21, printable(line)));
      }
    }
    return checks_.append(result)["passed"].boolean();
  }

  void check_in_programs() {
    const bool sees_calls = (plugin_.stages & SHIM_STAGE_CALLS) != 0;
    if (sees_calls) {
      check("threads", [this] { return exercise("threads", {name()}); });
      check("fork", [this] { return exercise("fork", {name()}); });
      check("cost", [this] { return measure_cost(); });
    }
    if (!options_.program.empty()) {
      check("your program", [this] { return profile(options_.program, {name()}); });
    }
    if (sees_calls) {
      check("hooks", [this] { return check_hooks(); });
    }
  }

  // Another program, or a flag, may give the others their calls.
  std::string check_hooks() const {
    Strings lines;
    bool is_mistaken = false;
    for (const IdleHook& idle : find_idle_hooks(plan_, use_, Scrutiny::kAllApis)) {
      if (idle.plugin == name()) {
        lines.push_back(idle.sentence);
        is_mistaken = is_mistaken || idle.cause == IdleHook::kImpossible;
      }
    }
    require_none(is_mistaken ? lines : Strings{});
    return lines.empty() ? "each has a function to hook" : join(lines, "\n");
  }

  bool hooks_posix(const std::string& function) const {
    return std::ranges::any_of(use_.hooks, [&](const HookUse::Hook& hook) {
      return hook.plugin == name() && GlobList(split(hook.apis, ',')).matches("posix") &&
             GlobList(split(hook.functions, ',')).matches(function.c_str());
    });
  }

  void check_formats_stage() {
    const Json& scheme = plugin_.scheme.document();
    for (const Json& exporter : scheme["exporters"].items()) {
      check("exporter", [&] { return try_exporter(exporter["name"].string()); });
    }
    for (const Json& importer : scheme["importers"].items()) {
      check("importer", [&] { return try_importer(importer["name"].string()); });
    }
  }

  Strings export_faults(Strings words) const {
    words.insert(words.begin(),
                 {shim_ctl(), "export", "-p", library_, "-o", scratch_.path() / "exported"});
    for (const std::string& assignment : assignments()) {
      words.insert(words.end(), {"--set", format("{}.{}", name(), assignment)});
    }
    return faults_of(words, "export");
  }

  std::string try_exporter(const std::string& format_name) const {
    if (contains(export_formats(), format_name)) {
      throw Error("Shim itself has the name '{}'", format_name);
    }
    require_none(export_faults({runs(), "--format", format_name}));
    return format("{} writes a run", format_name);
  }

  std::string try_importer(const std::string& format_name) const {
    const Path noise = scratch_.path() / "noise";
    File::create(noise).write("not \xFF what it reads\n");
    const Strings faults = export_faults({noise, "--format", "csv", "--input-format", format_name});
    const bool is_refusal = !faults.empty() &&
                            faults.back().starts_with("shim: " + noise.string()) &&
                            !faults.back().ends_with("which it does not offer");
    require_none(is_refusal ? Strings{} : faults);
    return format("{} survives a file that is not its own", format_name);
  }

  const std::string& name() const { return plugin_.scheme.name(); }

  std::string read_file() {
    plugin_ = inspect_plugin(library_);
    return format("{} {}, {} fields, ABI {}", name(), plugin_.scheme.document()["version"].string(),
                  plugin_.scheme.fields().size(), SHIM_ABI_MAJOR);
  }

  std::string count_exports() const {
    Strings others = ElfFile(library_).exports();
    if (std::erase(others, "shim_plugin_entry") == 0) {
      throw Error("it does not export shim_plugin_entry");
    }
    if (const size_t count = others.size(); count > 0) {
      others.resize(std::min(count, kLinesQuoted));
      throw Error(
          "it exports {} more, which a program's own names can displace: {}\n"
          "link with -Wl,--version-script={}",
          count, join(others, ", "), (install_prefix() / "lib/cmake/Shim/plugin.map").string());
    }
    return "shim_plugin_entry alone";
  }

  // Empty if it exits with 0. Otherwise how it ended, and its last words before any summary.
  Strings faults_of(const Strings& command, const char* role = "the process",
                    Strings variables = {}) const {
    const Path log = scratch_.path() / "errors.txt";
    variables.insert(variables.end(), {"HABANA_PROFILE=0", "HABANA_SHIM_DISABLE=0"});
    Child child(command, variables, log);
    const std::optional<int> status = child.wait_or_kill(options_.timeout_s);
    if (status == 0) {
      return {};
    }
    const std::string errors = "\n" + File::open(log).read_all(SIZE_MAX);
    Strings lines = split(errors.substr(0, errors.rfind("\n\nshim: ")), '\n');
    // A sanitizer's report goes on after its gist.
    const auto gist = std::ranges::find_if(
        lines, [](const std::string& line) { return line.starts_with("SUMMARY: "); });
    lines = gist != lines.end() ? Strings{*gist} : lines;
    lines.erase(lines.begin(), lines.end() - std::min<long>(std::ssize(lines), kLinesQuoted));
    lines.insert(lines.begin(),
                 status ? format("{} {}", role, describe_ending(*status))
                        : format("it hung, and was killed after {} s", options_.timeout_s));
    return lines;
  }

  // Each "FIELD=VALUE", without the plugin's name that may stand before it.
  Strings assignments() const {
    Strings bare;
    for (const std::string& given : options_.assignments) {
      bare.push_back(given.substr(given.starts_with(name() + ".") ? name().size() + 1 : 0));
    }
    return bare;
  }

  Path empty_config() const { return scratch_.path() / "empty.json"; }
  Path runs() const { return scratch_.path() / "runs"; }

  // Unless it is required, a plugin that waits for an API would sit out the checks.
  Path config_for(const Strings& instances) const {
    if (!plugin_.scheme.document().has("only_with_apis")) {
      return empty_config();
    }
    Json entries = Json::Array();
    for (const std::string& instance : instances) {
      entries.append(Json::Object{
          {"name", instance}, {"lib", library_}, {"enable", true}, {"required", true}});
    }
    Path path = scratch_.path() / "required.json";
    std::filesystem::remove(path);
    File::create(path).write(to_json(Json::Object{{"Plugins", entries}}));
    return path;
  }

  Strings run_command(const Strings& instances) const {
    Strings words{shim_ctl(), "run", "-c", config_for(instances)};
    for (const std::string& instance : instances) {
      words.insert(words.end(), {"-p", instance + "=" + library_.string()});
      for (const std::string& assignment : assignments()) {
        words.insert(words.end(), {"--set", format("{}.{}", instance, assignment)});
      }
    }
    for (const std::string& adapter : options_.adapters) {
      words.insert(words.end(), {"--adapter", adapter});
    }
    return words;
  }

  std::string profile(const Strings& program, const Strings& instances, bool records = true) {
    Strings command = run_command(instances);
    if (records && name() != "HostProfiler") {
      command.insert(command.end(), {"-p", "HostProfiler"});
    }
    command.insert(command.end(),
                   {"-o", runs(), "--set", "GeneralSettings.timeline.max_events=0", "--"});
    command.insert(command.end(), program.begin(), program.end());
    std::filesystem::remove_all(runs());
    Strings faults = faults_of(command);
    if (!list_directory(runs(), "").empty()) {
      const RunReader run = open_run(RunFolder::locate(runs()));
      faults.insert(faults.end(), run.warnings().begin(), run.warnings().end());
      use_.add_notes_of(run.folder().directory);
      plan_ = Plan::from_json(run.folder().manifest["plan"]);
    }
    require_none(faults);
    // `run` ends as the program did, whatever becomes of its process stage.
    if ((plugin_.stages & SHIM_STAGE_PROCESS) != 0) {
      require_none(faults_of({shim_ctl(), "finish", runs(), "tested"}, "the process stage"));
    }
    return "no crash, hang or failure";
  }

  std::string exercise(const char* mode, const Strings& instances) {
    return profile({exerciser(), mode}, instances);
  }

  std::string live_once() {
    exercise("calls", {name()});
    Request request;
    request.config_file = empty_config();
    request.chain = {name() + "=" + library_.string()};
    for (const std::string& assignment : assignments()) {
      // To the run above, an unknown field was only a warning.
      if (const std::string path = assignment.substr(0, assignment.find('='));
          !find_address(plugin_.scheme.root(), path)) {
        plugin_.scheme.at(path);
      }
      request.assignments.push_back(format("{}.{}", name(), assignment));
    }
    const Planner planner(request);
    const ChainEntry& entry = *planner.resolved().find(name());
    Json values = Json::Object();
    for (const auto& [path, place] : entry.given) {
      configure_value(values, path, entry.settings[path]);
    }
    require_none(faults_of({exerciser(), "reload", library_, to_json(values)}, "the process",
                           sanitizer_variables()));
    return "create, start, stop, finish, process and destroy";
  }

  std::string measure_cost() {
    const Path figures = scratch_.path() / "cost.json";
    require_none(faults_of({exerciser(), "cost", figures}));
    const Json bare = read_json(figures);
    profile({exerciser(), "cost", figures}, {name()}, false);
    const Json hooked = read_json(figures);
    if (std::ranges::none_of(bare.keys(), [this](const auto& key) { return hooks_posix(key); })) {
      return "not measured: it hooks none of write, read and fflush";
    }
    Strings costs;
    for (const std::string& function : bare.keys()) {
      const double added = std::max(hooked[function].number() - bare[function].number(), 0.0);
      added_ns_.member(function) = added;
      costs.push_back(format("{} +{:.0f} ns", function, added));
    }
    return join(costs, ", ") + " a call, with Shim's dispatch";
  }

  const TestPluginOptions& options_;
  Path library_;
  PluginFile plugin_;
  Plan plan_;    // of the latest run
  HookUse use_;  // of all
  ScratchFolder scratch_;
  Json checks_ = Json::Array();
  Json added_ns_ = Json::Object();
  bool has_passed_ = true;
};

}  // namespace

int test_plugin(const TestPluginOptions& options) {
  restart_if_sanitized(std::filesystem::absolute(options.library));
  const Json result = PluginTester(options).run();
  if (options.json) {
    print_json(result);
  }
  return result["passed"].boolean() ? 0 : kBadInput;
}

}  // namespace shim::ctl
