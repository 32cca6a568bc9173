#include "process/plugin_formats.hpp"

#include <shim/format.h>

#include <algorithm>
#include <set>

#include "config/scheme_formats.hpp"
#include "loader/planner.hpp"

namespace shim {
namespace {

std::string title_of(const PlannedPlugin& plugin) {
  return format("{} ({})", plugin.name, plugin.path.string());
}

void add_format(PluginFormat offered, std::vector<PluginFormat>& all) {
  const auto earlier = std::ranges::find_if(all, [&](const PluginFormat& other) {
    return other.kind == offered.kind && other.name() == offered.name();
  });
  if (offered.kind == "exporter" && contains(export_formats(), offered.name())) {
    offered.taken_by = "Shim itself";
  } else if (earlier != all.end()) {
    offered.taken_by = title_of(earlier->plugin);
  }
  all.push_back(std::move(offered));
}

}  // namespace

std::string PluginFormat::describe_clash() const {
  return format("the {} '{}' of {} is not used, as {} has that name", kind, name(),
                title_of(plugin), taken_by);
}

const std::vector<PluginFormat>& PluginFormats::all() {
  if (all_) {
    return *all_;
  }
  std::vector<PluginFormat> found;
  const auto add = [&](const PlannedPlugin& plugin, const Scheme& scheme, bool is_planned) {
    for (const std::string kind : {"exporter", "importer"}) {
      for (const Json& declared : scheme.document()[kind + "s"].items()) {
        add_format({kind, declared, plugin, plan_.general, is_planned}, found);
      }
    }
  };
  PluginCatalog catalog;
  std::set<std::string> planned;  // each stands in for its installed build
  for (const PlannedPlugin& plugin : plan_.plugins) {
    if ((plugin.stages & SHIM_STAGE_FORMATS) != 0) {
      const Scheme& scheme = catalog.find(plugin.path).scheme;
      planned.insert(scheme.name());
      add(plugin, scheme, true);
    }
  }
  for (const PluginFile& file : catalog.plugins()) {
    if ((file.stages & SHIM_STAGE_FORMATS) != 0 && !planned.contains(file.scheme.name())) {
      add(plan_plugin(file.scheme.name(), file, file.scheme.defaults()), file.scheme, false);
    }
  }
  return all_.emplace(std::move(found));
}

const PluginFormat& PluginFormats::find(const std::string& kind, const std::string& name) {
  Strings known = kind == "exporter" ? export_formats() : Strings{};
  for (const PluginFormat& each : all()) {
    if (each.kind == kind && each.taken_by.empty()) {
      if (each.name() == name) {
        return each;
      }
      known.push_back(each.name());
    }
  }
  throw Error("there is no {} '{}'; {}", kind == "exporter" ? "format" : kind, printable(name),
              known.empty() ? "no plugin offers any" : "there are " + join(known, ", "));
}

Strings PluginFormats::clashes(const std::string& kind, const std::string& name) {
  Strings sentences;
  for (const PluginFormat& each : all()) {
    if (each.kind == kind && each.name() == name && !each.taken_by.empty()) {
      sentences.push_back(each.describe_clash());
    }
  }
  return sentences;
}

WriteExport PluginFormats::exporter(const std::string& name, shim_occasion occasion) {
  if (contains(export_formats(), name)) {
    return nullptr;
  }
  return
      [this, occasion](const RunReader& run, const ExportRequest& request, const FeedEvents& feed) {
        return export_by_plugin(find("exporter", request.format), run, occasion, request, feed);
      };
}

const PluginFormat* PluginFormats::importer_for(const Path& input, std::string_view head) {
  const PluginFormat* best = nullptr;
  std::pair best_claim(0, false);
  Strings rivals;
  for (const PluginFormat& each : all()) {
    const int knowledge = knows_content(each.declaration, head)                     ? 2
                          : knows_name(each.declaration, input.filename().native()) ? 1
                                                                                    : 0;
    const std::pair claim(knowledge, each.is_planned);
    if (knowledge == 0 || !each.taken_by.empty() || claim < best_claim) {
      continue;
    }
    if (claim > best_claim) {
      best = &each;
      best_claim = claim;
      rivals.clear();
    }
    rivals.push_back(each.name());
  }
  if (rivals.size() > 1) {
    throw Error("{}: several importers know it; choose with --input-format {}", input.string(),
                join(rivals, " or "));
  }
  return best;
}

}  // namespace shim
