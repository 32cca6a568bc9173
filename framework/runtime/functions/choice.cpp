#include "runtime/functions/choice.hpp"

#include <shim/origin.h>

#include "base/function_name.hpp"

namespace shim::functions {
namespace {

// A path's glob may begin at any folder.
GlobList path_globs(const Strings& globs) {
  Strings all = globs;
  for (std::string glob : globs) {
    all.push_back(glob.insert(glob.starts_with('!') ? 1 : 0, "*/"));
  }
  return GlobList(all);
}

}  // namespace

Choice::Choice(const Json& general)
    : goes_by_name_(!chosen_globs(general, "names").empty()),
      goes_by_file_(!chosen_globs(general, "files").empty()),
      names_(join(chosen_globs(general, "names"), ",")),
      files_(path_globs(chosen_globs(general, "files"))) {
  for (const std::string& glob : chosen_globs(general, "names")) {
    if (!glob.starts_with('!')) {
      unmet_names_.emplace_back(FunctionGlobs(glob), met_choice("names", glob));
    }
  }
  for (const std::string& glob : chosen_globs(general, "files")) {
    if (!glob.starts_with('!')) {
      unmet_files_.emplace_back(path_globs({glob}), met_choice("files", glob));
    }
  }
}

bool Choice::takes(const shim_function& function) {
  const auto note_matches = [this](auto& unmet, const auto& subject) {
    std::erase_if(unmet, [&](const auto& each) {
      const bool is_met = each.first.matches(subject);
      if (is_met) {
        news_.push_back(each.second);
      }
      return is_met;
    });
  };
  note_matches(unmet_names_, function);
  note_matches(unmet_files_, function.origin->file);
  return names_.matches(function) && files_.matches(function.origin->file);
}

}  // namespace shim::functions
