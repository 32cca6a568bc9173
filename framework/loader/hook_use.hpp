// What the chain met in a run's processes: each notes its own, and shim_ctl adds them up.
#pragma once

#include <shim/source.h>

#include <map>

#include "base/files.hpp"
#include "base/text.hpp"

namespace shim {

// In the run's folder. A note is named after its content, so processes that agree share one.
constexpr const char* kHookNoteExtension = ".hooks";

// Whether a subscription with these flags may have the function, whatever its name.
bool may_hook(uint32_t flags, const shim_binding& binding);

struct HookUse {
  struct Hook {
    std::string plugin;
    std::string apis;
    std::string functions;
    uint32_t flags = 0;
    bool has_matched = false;
  };

  std::string note(bool is_recording) const;
  static Path path_of_note(const Path& run_directory, const std::string& note);
  void add_notes_of(const Path& run_directory);

  std::vector<Hook> hooks;
  Strings apis;      // those that were there to be hooked
  Strings programs;  // the names of all that ran, if only some are chosen
  Strings met;       // instrumented code, and the globs that chose among it; see met_choice
  std::map<std::string, std::string> libraries;  // sonames by path, if the user has named any
  bool records = false;                          // a plugin has asked for the capture
  bool is_noted = false;
};

}  // namespace shim
