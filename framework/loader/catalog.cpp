#include "loader/catalog.hpp"

#include <shim/format.h>
#include <shim/plugin.h>

#include <algorithm>
#include <cstring>

#include "base/environment.hpp"
#include "config/scheme_formats.hpp"
#include "loader/elf_file.hpp"

namespace shim {
namespace {

void require_abi(int64_t major, int64_t minor) {
  if (major != SHIM_ABI_MAJOR) {
    throw Error("built for ABI {}.{}, but this Shim has ABI {}.{}", major, minor, SHIM_ABI_MAJOR,
                SHIM_ABI_MINOR);
  }
}

void add_standard_directories(const char* kind, std::vector<Path>& directories) {
  if (!user_directory().empty()) {
    directories.push_back(user_directory() / kind);
  }
  directories.push_back(install_prefix() / "lib/shim" / kind);
}

// So that HostProfiler can be traced to libhost_profiler.so when the file cannot be read.
bool looks_like_file_of(const Path& path, const std::string& plugin_name) {
  std::string file = lower_case(path.filename().string());
  std::string expected = lower_case("lib" + plugin_name + ".so");
  std::erase(file, '_');
  std::erase(expected, '_');
  return file == expected;
}

}  // namespace

PluginFile inspect_plugin(const Path& path) {
  const ElfFile file(path);
  const std::optional<std::string> entry = file.section(".shim_plugin");
  const std::optional<std::string> scheme = file.section(".shim_scheme");
  if (!entry || entry->size() < offsetof(shim_plugin, create) || !file.is_position_independent()) {
    throw Error("not a Shim plugin: it has no plugin entry");
  }
  shim_plugin header{};
  std::memcpy(&header, entry->data(), offsetof(shim_plugin, create));
  require_abi(header.abi_major, header.abi_minor);
  if (!scheme) {
    throw Error("it has no embedded scheme");
  }
  const bool is_shipped = path.parent_path() == install_prefix() / "lib/shim/plugins";
  PluginFile plugin{path,
                    (is_shipped ? Scheme::parse_unchecked : Scheme::parse)(*scheme, "its scheme"),
                    header.stages & (SHIM_STAGE_CALLS | SHIM_STAGE_PROCESS),
                    (header.stages & SHIM_STAGE_CHECK) != 0};
  plugin.stages |= declares_formats(plugin.scheme.document()) ? SHIM_STAGE_FORMATS : 0;
  if (header.abi_minor == 0 && plugin.scheme.document().has("only_with_apis")) {
    throw Error("its scheme has 'only_with_apis', which needs ABI 1.1");
  }
  if (plugin.stages == 0) {
    throw Error("its entry names no stage, and its scheme no format");
  }
  return plugin;
}

std::vector<Path> PluginCatalog::search_path() {
  std::vector<Path> directories;
  // These come last, so that a file in the working directory never replaces an installed plugin.
  std::vector<Path> relative;
  for (const std::string& directory : split(environment("HABANA_PLUGINS_LIB_PATH"), ':')) {
    (directory.starts_with('/') ? directories : relative)
        .push_back(std::filesystem::absolute(directory).lexically_normal());
  }
  add_standard_directories("plugins", directories);
  directories.insert(directories.end(), relative.begin(), relative.end());
  return directories;
}

PluginCatalog::PluginCatalog(std::vector<Path> directories) : directories_(std::move(directories)) {
  for (const Path& directory : directories_) {
    for (const Path& path : list_directory(directory, ".so")) {
      consider(path);
    }
  }
}

void PluginCatalog::consider(const Path& path) {
  try {
    PluginFile plugin = inspect_plugin(path);
    for (const PluginFile& earlier : plugins_) {
      if (earlier.scheme.name() == plugin.scheme.name()) {
        if (std::filesystem::equivalent(earlier.path, path)) {
          return;
        }
        throw Error("a duplicate: {} is already provided by {}", plugin.scheme.name(),
                    earlier.path.string());
      }
    }
    plugins_.push_back(std::move(plugin));
  } catch (const std::exception& error) {
    skipped_.push_back({path, error.what()});
  }
}

const PluginFile& PluginCatalog::find(const std::string& wanted) {
  if (wanted.find('/') != std::string::npos) {
    try {
      return named_by_path_.emplace_back(
          inspect_plugin(std::filesystem::absolute(wanted).lexically_normal()));
    } catch (const Error& error) {
      throw Error("cannot use {}: {}", wanted, error.what());
    }
  }
  const bool is_file_name = wanted.ends_with(".so");
  Strings known;
  for (const PluginFile& plugin : plugins_) {
    known.push_back(is_file_name ? plugin.path.filename().string() : plugin.scheme.name());
    if (known.back() == wanted) {
      return plugin;
    }
  }
  for (const SkippedFile& file : skipped_) {
    if (file.path.filename() == wanted || looks_like_file_of(file.path, wanted)) {
      throw Error("cannot use {}: {}", file.path.string(), file.reason);
    }
  }
  const std::string hint = suggestion(wanted, known);
  throw Error("no plugin {} '{}' is installed{}", is_file_name ? "library" : "named", wanted,
              hint.empty() ? "; 'shim_ctl plugins' lists what there is" : hint);
}

AdapterFile inspect_adapter(const Path& path) {
  const std::optional<std::string> text = ElfFile(path).section(".shim_adapter");
  if (!text) {
    throw Error("not a Shim adapter");
  }
  const Json manifest = parse_json(text->substr(0, text->find('\0')), "its manifest");
  require_abi(manifest["abi_major"].integer(), manifest["abi_minor"].integer());
  return {{manifest["name"].string(), path, manifest["libraries"].strings(),
           manifest["variables"].strings(), false, manifest["family"].strings(),
           manifest.has("exports"), manifest["exports"].strings()},
          manifest["on_by_default"].boolean(),
          manifest["variant"].string(),
          manifest["extends"].boolean()};
}

AdapterCatalog::AdapterCatalog() {
  add_standard_directories("adapters", directories);
  for (const Path& directory : directories) {
    for (const Path& path : list_directory(directory, ".so")) {
      try {
        AdapterFile file = inspect_adapter(path);
        for (const AdapterFile& earlier : adapters) {
          if (earlier.competes_with(file)) {
            throw Error("a duplicate of {}", earlier.adapter.path.string());
          }
        }
        adapters.push_back(std::move(file));
      } catch (const Error& error) {
        skipped.push_back({path, error.what()});
      }
    }
  }
}

}  // namespace shim
