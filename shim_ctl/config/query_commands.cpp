// shim_ctl plugins, templates, chain and validate.
#include "config/catalog_views.hpp"
#include "config/commands.hpp"
#include "config/templates.hpp"
#include "console/output.hpp"
#include "process/plugin_formats.hpp"

namespace shim::ctl {
namespace {

Strings apis_of(const Plan& plan) {
  Strings apis;
  for (const PlannedAdapter& adapter : plan.adapters) {
    if (!contains(apis, adapter.name)) {
      apis.push_back(adapter.name);
    }
  }
  return apis;
}

Json problems_json(const Problems& problems) {
  Json list = Json::Array();
  for (const Problem& problem : problems.all()) {
    list.append(problem.json());
  }
  return list;
}

Json formats_json() {
  const Plan none;
  PluginFormats formats(none);
  Json list = Json::Array();
  for (const PluginFormat& each : formats.all()) {
    Json row = each.declaration;
    row.member("kind") = each.kind;
    row.member("plugin") = each.plugin.name;
    if (!each.taken_by.empty()) {
      row.member("taken_by") = each.taken_by;
    }
    list.append(std::move(row));
  }
  return list;
}

void print_formats(const Json& formats) {
  std::vector<Strings> rows;
  for (const Json& each : formats.items()) {
    rows.push_back({each["kind"].string(), each["name"].string(), each["plugin"].string(),
                    each.has("taken_by")
                        ? format("not used, as {} has that name", each["taken_by"].string())
                        : each["description"].string()});
  }
  print_table(rows, "  ");
}

// A group with many changes is only counted.
Strings changed_settings(const Json& settings, const Scheme& scheme) {
  constexpr size_t kMostInGroup = 10;
  const std::vector<SchemeNode> fields = scheme.fields();
  Strings changes;
  for (const SchemeNode& top : scheme.root().children()) {
    Strings within;
    for (const SchemeNode& field : fields) {
      if (field.is_within(top.path()) && settings[field.path()] != field.default_value()) {
        within.push_back(format("{}={}", field.path(), to_json(settings[field.path()])));
      }
    }
    if (within.size() > kMostInGroup) {
      within = {format("{}: {} changes, which --json lists", top.path(), within.size())};
    }
    changes.insert(changes.end(), within.begin(), within.end());
  }
  return changes;
}

void print_chain(const Planner& planner) {
  std::vector<Strings> rows;
  size_t number = 0;
  for (const ChainEntry& entry : planner.resolved().entries) {
    if (!entry.enabled) {
      continue;
    }
    rows.push_back({format("{}.", ++number), entry.name + (entry.required ? " (required)" : ""),
                    entry.plugin->path.filename(), join(stage_names(entry.plugin->stages), ", "),
                    ""});
    for (const std::string& change : changed_settings(entry.settings, entry.plugin->scheme)) {
      if (!rows.back().back().empty()) {
        rows.emplace_back(rows.back().size());
      }
      rows.back().back() = change;
    }
  }
  print("Enter hooks run from top to bottom, and exit hooks from bottom to top:\n");
  print_table(rows, "  ");
  const std::string general =
      join(changed_settings(planner.resolved().general, Scheme::general_settings()), " ");
  rows = {{"APIs:", join(apis_of(planner.plan()), ", ")},
          {"From:", join(paths_json(planner.files_read()).strings(), ", ")}};
  if (!general.empty()) {
    rows.push_back({"General:", general});
  }
  print_table(rows);
}

Json chain_json(const Planner& planner) {
  const Plan plan = planner.plan();
  Json document = Json::Object{{"chain", Json::Array()},
                               {"apis", apis_of(plan)},
                               {"general", plan.general},
                               {"files", paths_json(planner.files_read())}};
  for (const PlannedPlugin& plugin : plan.plugins) {
    document.member("chain").append(Json::Object{{"name", plugin.name},
                                                 {"lib", plugin.path.filename()},
                                                 {"path", plugin.path},
                                                 {"stages", stage_names(plugin.stages)},
                                                 {"required", plugin.is_required},
                                                 {"settings", plugin.settings}});
  }
  return document;
}

}  // namespace

int list_plugins(const ListOptions& options) {
  const PluginCatalog catalog;
  Json document = plugins_json(catalog);
  document.member("formats") = formats_json();
  if (options.json) {
    print_json(document);
    return 0;
  }
  std::vector<Strings> rows;
  for (const Json& plugin : document["plugins"].items()) {
    rows.push_back({plugin["name"].string(), plugin["version"].string(), plugin["lib"].string(),
                    plugin["description"].string()});
  }
  print_table(rows);
  print_formats(document["formats"]);
  print_skipped(document["skipped"]);
  return 0;
}

int list_templates(const ListOptions& options) {
  Json list = Json::Array();
  std::vector<Strings> rows;
  for (const Path& file : shim::list_templates()) {
    const std::string description = describe_template(file);
    list.append(Json::Object{{"name", file.stem()}, {"description", description}, {"path", file}});
    rows.push_back({file.stem(), description});
  }
  if (options.json) {
    print_json(Json::Object{{"templates", list}});
  } else {
    print_table(rows);
  }
  return 0;
}

int show_chain(const ChainOptions& options) {
  Planner planner(options.request);
  Problems& problems = planner.problems();
  advise_on_order(planner.resolved(), problems);
  if (options.json) {
    Json document = problems.has_errors() ? Json() : chain_json(planner);
    document.member("problems") = problems_json(problems);
    print_json(document);
  } else {
    if (!problems.has_errors()) {
      print_chain(planner);
    }
    tell_problems(problems);
  }
  return problems.has_errors() ? kBadInput : 0;
}

int validate(const ValidateOptions& options) {
  Planner planner(options.request);
  Problems& problems = planner.problems();
  advise_on_order(planner.resolved(), problems);
  if (options.strict) {
    problems.make_warnings_errors();
  }
  if (options.json) {
    print_json(Json::Object{{"valid", !problems.has_errors()},
                            {"files", paths_json(planner.files_read())},
                            {"problems", problems_json(problems)}});
  } else {
    tell_problems(problems);
    if (!problems.has_errors()) {
      print_line(format("{}: valid", planner.files_read().back().string()));
    }
  }
  return problems.has_errors() ? kBadInput : 0;
}

}  // namespace shim::ctl
