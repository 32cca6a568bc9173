// The targets for what configures Shim: plugin files, schemes, configs, ranges and rules.
#include <shim/plugin.h>

#include <shim/ranges.hpp>

#include "config/conditions.hpp"
#include "config/links.hpp"
#include "config/order.hpp"
#include "loader/catalog.hpp"
#include "loader/elf_file.hpp"
#include "report/rules.hpp"
#include "targets.hpp"

namespace shim::fuzz {
namespace {

// The shipped plugins' schemes, since a fuzzing build has no plugins.
const PluginFile& find_shipped(const std::string& wanted) {
  static const std::vector<PluginFile> plugins = [] {
    std::vector<PluginFile> found;
    for (const Path& path : list_directory(SHIM_SOURCE_DIR "/schemes", ".json")) {
      if (!path.stem().has_extension()) {
        found.push_back({format("lib{}.so", path.stem().string()),
                         Scheme::parse_unchecked(File::open(path).read_all(kMaxJsonBytes), path),
                         SHIM_STAGE_CALLS | SHIM_STAGE_PROCESS});
      }
    }
    return found;
  }();
  for (const PluginFile& plugin : plugins) {
    if (plugin.path == wanted || plugin.scheme.name() == wanted) {
      return plugin;
    }
  }
  throw Error("no plugin '{}'", wanted);
}

void use(const Scheme& scheme) {
  to_json(scheme.json_schema());
  Json values = Json::Object();
  for (const SchemeNode& field : scheme.fields()) {
    field.widget();
    completed(field, field.default_value());
    if (!field.is_required()) {
      configure_value(values, field.path(), scheme.at(field.path()).default_value());
    }
  }
  Json settings = scheme.defaults();
  Problems problems;
  scheme.apply(values, {}, settings, problems);
  require(!problems.has_errors(), "a scheme accepts its own defaults");
}

}  // namespace

void try_elf(const Input& input) {
  const Path path = input.save_as("libplugin.so");
  const ElfFile file(path);
  file.needed_libraries();
  file.soname();
  file.exports();
  if (file.section(".shim_adapter")) {
    inspect_adapter(path);
  } else {
    use(inspect_plugin(path).scheme);
  }
}

void try_scheme(const Input& input) { use(Scheme::parse(input.bytes, "scheme.json")); }

void try_config(const Input& input) {
  const Json document = parse_json(input.bytes, "config.json");
  const std::string text = to_json(document);
  require(parse_json(text, "copy").keys() == document.keys(), "written JSON can be read again");
  Problems problems;
  const Resolved resolved =
      resolve({layer_from_document(document, input.folder / "config.json", problems)}, {},
              find_shipped, problems);
  note_idle_values(resolved, requested_apis(resolved), {"posix"}, problems);
  for (const Problem& problem : problems.all()) {
    require(!problem.text().empty(), "a problem can be shown");
  }
  problems.throw_errors();
}

void try_ranges(const Input& input) {
  try {
    if (input.bytes.starts_with("0x")) {
      require(parse_byte_size(input.bytes) != 0, "a size is above zero");
      return;
    }
    const Ranges ranges(input.bytes);
    const Ranges::Range* range = ranges.find(ranges.largest());
    require(range != nullptr && range->first <= range->last, "the largest number is in a range");
    require(ranges.find(0) == nullptr, "invocations count from 1");
    require(range == nullptr || ranges.find(range->first - 1) != range, "a range has a beginning");
  } catch (const std::invalid_argument& error) {
    throw Error("{}", error.what());
  }
}

void try_rules(const Input& input) {
  File::create(input.folder / "baseline.json");
  for (const compare::Rule& rule : compare::read_rules(input.save_as("rules.json"), {}, {}).rules) {
    require(!rule.title().empty(), "a rule has a title");
    rule.metric.picks_rows();
  }
}

}  // namespace shim::fuzz
