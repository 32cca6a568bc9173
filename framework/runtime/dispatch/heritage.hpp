// What a new program needs in its environment to be followed, whatever its parent gives it.
#pragma once

#include <span>

#include "loader/preload.hpp"

namespace shim {

// All but the constructor works in a signal handler, and in a child of vfork.
class Heritage {
 public:
  // From this process's own environment, or the plan of an attach.
  Heritage();

  // False if a library has loaded Shim, which a child then gets only through that library.
  bool is_preloaded() const { return !library_.empty(); }
  const char* library() const { return library_.c_str(); }

  // The room that `mend` needs, in pointers.
  size_t room_for(char* const* variables) const;

  // `variables` itself if it lacks nothing. Without `preloads`, Shim is taken out of LD_PRELOAD.
  char* const* mend(char* const* variables, bool preloads, std::span<char*> room) const;

  // The value, or null.
  static const char* find(char* const* variables, std::string_view name);

 private:
  std::string library_;
  std::vector<ListItem> needs_;  // the plan is the first
  // Of each need alone, since a thread's stack may have no room for the plan.
  std::vector<std::string> entries_;
  const char* plan_entry_ = nullptr;
};

}  // namespace shim
