#include "loader/preload.hpp"

#include "base/environment.hpp"
#include "loader/sanitizer.hpp"

namespace shim {

Path library_path() { return install_prefix() / "lib" / kLibraryName; }

Path planning_path() { return install_prefix() / "lib" / kPlanningName; }

std::vector<ListItem> preload_items() {
  // A program built with AddressSanitizer would refuse to start behind a preloaded library.
  std::vector<ListItem> items{{"ASAN_OPTIONS", "verify_asan_link_order=0"}};
  std::string first = environment(kSanitizerVariable);
  if (!first.empty()) {
    first += ':';
    items.front().item += format(":{}", kSanitizerOptions);
  }
  // LD_PRELOAD is split at spaces too, and LD_LIBRARY_PATH is not.
  if (const Path library = library_path(); library.native().find(' ') == std::string::npos) {
    items.push_back({kPreloadVariable, first + library.native()});
  } else {
    items.push_back({kPreloadVariable, first + kLibraryName});
    items.push_back({"LD_LIBRARY_PATH", library.parent_path()});
  }
  return items;
}

}  // namespace shim
