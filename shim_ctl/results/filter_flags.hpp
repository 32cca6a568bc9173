// The flags that narrow a stored run.
#pragma once

#include "capture/reader/event_filter.hpp"

namespace shim::ctl {

struct FilterFlags {
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::string> last;
  std::optional<std::string> window;
  std::optional<std::string> min_duration;
  Strings ranks;
  Strings threads;
  Strings names;
};

// Throws an Error that names the flag.
EventFilter parse_filter(const FilterFlags& flags);

}  // namespace shim::ctl
