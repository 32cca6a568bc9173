// hl-prof-config: the Gaudi profiler's flags, written into a Shim config file.
#include <algorithm>

#include "base/environment.hpp"
#include "config/templates.hpp"
#include "console/output.hpp"
#include "editing/config_file.hpp"
#include "flags.hpp"
#include "gui/start.hpp"
#include "loader/planner.hpp"
#include "losses.hpp"
#include "units.hpp"

namespace shim::prof_config {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;

constexpr const char* kIntroduction =
    R"(Usage: hl-prof-config [OPTION...]

Writes the profiler's config file: the one that --config-filename or else HABANA_PROF_CONFIG names,
or ~/.habana/prof_config.json. Options take one dash or two, and a value after '=' or a space.
With no options, opens the graphical editor, as 'shim_ctl gui' does.
)";

constexpr const char* kExamples = R"(
Examples:
  hl-prof-config -phase=multi-enq -g 1-20 -s my_session --merged json,hltv
  hl-prof-config -e on -gaudi2 --nic on
  hl-prof-config -h -gaudi2
  shim_ctl run -- ./program
)";

void say(const std::string& message) {
  for (const std::string& line : split(message, '\n')) {
    ctl::tell(format("hl-prof-config: {}\n", printable(line)));
  }
}

std::string value_of(const Arguments& arguments, const std::string& flag) {
  return arguments.contains(flag) ? arguments.at(flag) : "";
}

std::vector<Section> sections_for(const Schemes& schemes, const Strings& chips) {
  std::vector<Section> sections = general_sections(chip_names(schemes));
  for (const std::string& chip : chips) {
    std::ranges::move(unit_sections(schemes, chip), std::back_inserter(sections));
  }
  return sections;
}

void print_templates() {
  std::vector<Strings> rows;
  for (const Path& file : list_templates()) {
    rows.push_back({file.stem(), describe_template(file)});
  }
  ctl::print_table(rows);
}

struct OldFile {
  Json document = Json::Object();
  std::string loss;  // what writing would cost, besides settings
};

OldFile read_old_file(const Request& request, bool is_edited) {
  const Path& file = request.config_file;
  OldFile old;
  try {
    const std::string text = is_regular_file(file) ? File::open(file).read_all(kMaxJsonBytes) : "";
    if (!text.empty()) {
      const Json document = parse_json(text, file);
      if (!has_config_shape(document)) {
        Planner(request, &document).problems().throw_errors();
      }
      old = {document, has_comments(text) ? "comments cannot be kept" : ""};
    }
  } catch (const Error& error) {
    if (is_edited) {
      throw;
    }
    old.loss = format("replaced a file that is no usable config ({})", error.what());
  }
  return old;
}

// Units come last, since there can be hundreds.
void add_dropped(Strings settings, Strings& lines) {
  constexpr size_t kMostListed = 15;
  std::stable_partition(settings.begin(), settings.end(), [](const std::string& text) {
    return !text.starts_with("HwTrace.archProfileUnits");
  });
  lines.emplace_back("dropped these settings, which '-e on' would have kept:");
  for (size_t index = 0; index < std::min(settings.size(), kMostListed); ++index) {
    lines.push_back("- " + settings[index]);
  }
  if (settings.size() > kMostListed) {
    lines.push_back(format("- and {} more", settings.size() - kMostListed));
  }
}

void configure(const Arguments& arguments, const Schemes& schemes, const std::string& chip) {
  const std::string from_environment = environment("HABANA_PROF_CONFIG");
  const bool is_named = arguments.contains("config-filename");
  Request request;
  request.config_file = is_named ? arguments.at("config-filename") : from_environment;
  request.config_file = request.file_to_read();
  const Path& file = request.config_file;
  if (file.empty()) {
    throw Error("HOME is not set, so name the config file with --config-filename");
  }
  const bool is_edited = arguments.contains("edit-existing") &&
                         parse_switch("edit-existing", arguments.at("edit-existing"));

  const File lock = lock_for_editing(file);
  const OldFile old = read_old_file(request, is_edited);
  Json start = is_edited ? old.document : Json::Object();
  if (old.document["$schema"].is_string()) {
    start.member("$schema") = old.document["$schema"];  // it is no setting
  }
  Draft draft(schemes, start, value_of(arguments, "use-template"));
  Strings notes;
  if (!chip.empty()) {
    draft.set("chip", kArchKey, chip);
  }
  apply_general_flags(arguments, draft, notes);
  apply_unit_flags(arguments, draft, notes);

  // From the text, so that problems have the lines of the new file.
  const std::string text = draft.text();
  const Json document = parse_json(text, file);
  Planner planner(request, &document);
  refuse_new_errors(file, Planner(request, &start).problems(), planner.problems());

  Strings losses = old.loss.empty() ? Strings{} : Strings{old.loss};
  if (const Strings dropped = dropped_settings(old.document, document, arguments, schemes);
      !is_edited && !dropped.empty()) {
    add_dropped(dropped, losses);
  }
  if (!losses.empty()) {
    losses.push_back("the old file is now " + keep_backup(file).string());
  }
  replace_file(file, text);

  std::ranges::for_each(losses, say);
  for (const std::string& note : notes) {
    say("note: " + note);
  }
  advise_on_order(planner.resolved(), planner.problems());
  ctl::tell_problems(planner.problems());
  const bool is_from_environment = !is_named && !from_environment.empty();
  ctl::print_saved_chain(
      file.string() + (is_from_environment ? " (named by HABANA_PROF_CONFIG)" : ""),
      planner.resolved().enabled_names());
}

int execute(const Strings& words) {
  PluginCatalog catalog;
  const Schemes schemes(catalog);
  const Strings chips = chip_names(schemes);
  const Arguments arguments = parse_arguments(words, sections_for(schemes, chips));
  const std::string chip = chip_named(arguments, chips);
  if (arguments.size() == arguments.count("legacy")) {
    if (!arguments.empty()) {
      say("note: --legacy has no effect: there is no older interface");
    }
    gui::become_server({});
  }
  if (arguments.contains("help")) {
    ctl::print(kIntroduction + describe(sections_for(schemes, {chip})) + kExamples);
  } else if (arguments.contains("version")) {
    ctl::print("hl-prof-config (Shim) " SHIM_VERSION "\n");
  } else if (arguments.contains("list-templates")) {
    print_templates();
  } else {
    configure(arguments, schemes, chip);
  }
  return 0;
}

}  // namespace
}  // namespace shim::prof_config

int main(int count, char** arguments) {
  namespace tool = shim::prof_config;
  try {
    return tool::execute({arguments + 1, arguments + count});
  } catch (const tool::UsageError& error) {
    tool::say(error.what());
    return tool::kBadUsage;
  } catch (const std::exception& error) {
    tool::say(error.what());
    return tool::kBadInput;
  }
}
