// The plugins and adapters on this machine, found without running any of their code.
#pragma once

#include <deque>

#include "config/plan.hpp"
#include "config/resolve.hpp"

namespace shim {

struct SkippedFile {
  Path path;
  std::string reason;
};

// Throws an Error with the reason why the file cannot be used, as inspect_adapter does.
PluginFile inspect_plugin(const Path& path);

class PluginCatalog {
 public:
  // HABANA_PLUGINS_LIB_PATH, then ~/.habana/plugins, then the installed folder.
  static std::vector<Path> search_path();

  // Earlier folders win, and within one, file names in alphabetical order.
  explicit PluginCatalog(std::vector<Path> directories = search_path());

  const std::vector<Path>& directories() const { return directories_; }
  const std::deque<PluginFile>& plugins() const { return plugins_; }
  const std::vector<SkippedFile>& skipped() const { return skipped_; }

  // By path, file name or scheme name. Throws an Error that says why not.
  const PluginFile& find(const std::string& wanted);

 private:
  void consider(const Path& path);

  std::vector<Path> directories_;
  std::deque<PluginFile> plugins_;
  std::deque<PluginFile> named_by_path_;
  std::vector<SkippedFile> skipped_;
};

struct AdapterFile {
  PlannedAdapter adapter;
  bool on_by_default = false;
  std::string variant;        // of an API with several binary interfaces
  bool is_extension = false;  // of the shipped adapter, whose place it is meant to take

  // Different variants of one API are used side by side, and so are its wrappers and its stubs.
  bool competes_with(const AdapterFile& other) const {
    return adapter.name == other.adapter.name &&
           adapter.is_headerless == other.adapter.is_headerless &&
           (variant == other.variant || variant.empty() || other.variant.empty());
  }
};

AdapterFile inspect_adapter(const Path& path);

struct AdapterCatalog {
  // ~/.habana/adapters, then the installed folder.
  AdapterCatalog();

  std::vector<Path> directories;
  std::vector<AdapterFile> adapters;
  std::vector<SkippedFile> skipped;
};

}  // namespace shim
