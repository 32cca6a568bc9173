#include "capture/symbols/symbolizer.hpp"

#include <utility>

#include "base/environment.hpp"
#include "capture/format/generated_code.hpp"
#include "capture/symbols/function_names.hpp"
#include "capture/symbols/perf_map.hpp"
#include "capture/symbols/source_lines.hpp"
#include "capture/symbols/symbol_file.hpp"

namespace shim::symbols {
namespace {

class ModuleFile {
 public:
  explicit ModuleFile(const char* path)
      : module_(open(path)), names_(module_, Path(path).filename()), lines_(module_) {}

  SourcePlaces at(uint64_t address) {
    const uint64_t code = address % Symbolizer::kDefinition;
    SourcePlaces places = code != address
                              ? SourcePlaces{lines_.definition_at(code, names_.end_of(code))}
                              : lines_.at(code);
    places.back().function = names_.at(code);
    return places;
  }

  std::string list() {
    std::string text;
    for (const FunctionNames::Symbol& symbol : names_.symbols()) {
      const SourcePlace place = lines_.definition_at(symbol.start, symbol.start + symbol.bytes);
      text += join({std::to_string(symbol.start), std::string(symbol.name), place.file,
                    std::to_string(symbol.bytes), std::to_string(place.line), ""},
                   std::string_view("\0", 1));
    }
    return text;
  }

 private:
  static constexpr Dwfl_Callbacks kCallbacks{dwfl_build_id_find_elf, dwfl_standard_find_debuginfo,
                                             dwfl_offline_section_address, nullptr};

  Dwfl_Module* open(const char* path) {
    Dwfl_Module* module = dwfl_report_elf(session_.get(), path, path, -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    return module;
  }

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{dwfl_begin(&kCallbacks), dwfl_end};
  Dwfl_Module* module_;  // libdw takes a null one for an empty one
  FunctionNames names_;
  SourceLines lines_;
};

class RunSymbolizer : public Symbolizer {
 public:
  RunSymbolizer(const RunFolder& folder, RunFacts& facts)
      : path_(folder.directory / kSymbolFileName),
        may_store_(folder.is_writable()),
        facts_(facts),
        ended_unix_ns_(folder.manifest["launched"]["ended_unix_ns"].integer()) {
    or_warn([this] { known_ = is_present(path_) ? read_symbol_file(path_) : KnownSymbols(); });
  }

  SourcePlaces resolve(const Module& module, uint64_t address) override {
    auto& by_address = known_[{valid_utf8(module.path), module.stamp}];
    if (const auto found = by_address.find(address); found != by_address.end()) {
      return found->second;
    }
    if (std::string_view(module.path).starts_with(capture::kGeneratedCodeOn)) {
      SourcePlaces places = map_of(module).at(address % kDefinition);
      // That there is no name is kept too, since a later map would be another process's.
      if (!facts_.is_still_growing) {
        has_news_ = true;
        by_address[address] = places;
      }
      return places;
    }
    if (!module.is_unchanged) {
      if (*module.path == '/') {
        facts_.warn(format("{} has changed or is gone, so its functions are shown as addresses",
                           module.path));
      }
      return {};
    }
    has_news_ = true;
    return by_address[address] = files_.try_emplace(&module, module.path).first->second.at(address);
  }

  void store() override {
    if (std::exchange(has_news_, false) && may_store_) {
      or_warn([this] { write_symbol_file(path_, known_); });
    }
    files_.clear();  // debug information is large
  }

 private:
  const PerfMap& map_of(const Module& module) {
    const auto [entry, is_new] = maps_.try_emplace(&module);
    if (is_new &&
        std::string_view(module.path).substr(capture::kGeneratedCodeOn.size()) == host_name()) {
      try {
        entry->second =
            PerfMap::read(format("/tmp/perf-{}.map", module.stamp.bytes), module.stamp.modified_ns,
                          ended_unix_ns_ != 0 && !facts_.is_still_growing
                              ? std::max(ended_unix_ns_, facts_.start_unix_ns + facts_.to_ns)
                              : INT64_MAX);
      } catch (const Error& error) {
        facts_.warn(error.what());
      }
    }
    return entry->second;
  }

  template <class Action>
  void or_warn(Action action) {
    try {
      action();
    } catch (const Error& error) {
      may_store_ = false;
      facts_.warn(error.what());
    }
  }

  Path path_;
  bool may_store_;
  bool has_news_ = false;
  RunFacts& facts_;
  int64_t ended_unix_ns_;
  KnownSymbols known_;
  std::map<const Module*, PerfMap> maps_;
  std::map<const Module*, ModuleFile> files_;
};

}  // namespace

std::string list_functions(const Path& path) { return ModuleFile(path.c_str()).list(); }

std::unique_ptr<Symbolizer> open_symbolizer(const RunFolder& folder, RunFacts& facts) {
  return std::make_unique<RunSymbolizer>(folder, facts);
}

}  // namespace shim::symbols
