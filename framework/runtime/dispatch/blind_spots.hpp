// Finds, among the libraries that a process loads, those whose calls will not be seen.
#pragma once

#include <set>

#include "loader/unadapted.hpp"
#include "runtime/recorder/run_files.hpp"
#include "runtime/redirect/redirect.hpp"

namespace shim {

// Go preempts its threads by the signal that is lent to plugins.
inline bool has_go_runtime = false;

// The objects that something has not looked at yet.
class NewObjects {
 public:
  bool is_new(const LoadedObject& object) {
    return seen_.emplace(object.base(), object.path()).second;
  }

 private:
  std::set<std::pair<uintptr_t, std::string>> seen_;
};

class BlindSpots {
 public:
  BlindSpots(const Plan& plan, const capture::RunFiles& run) : run_(run), unadapted_(plan) {}

  // For well-known libraries that have no adapter, for Go and for io_uring.
  void examine(const std::vector<LoadedObject>& objects, bool wants_file_io);

  // For functions of the adapter's family that the library has and the adapter does not.
  static void watch_newer_functions(const PlannedAdapter& adapter, const Redirects& known,
                                    const LoadedObject& library,
                                    const std::vector<LoadedObject>& objects);

  // For functions that the adapter wraps, and that `caller` takes from some other library.
  void find_bypass(const PlannedAdapter& adapter, const Redirects& known,
                   const LoadedObject& caller, const std::vector<LoadedObject>& objects) const;

 private:
  const capture::RunFiles& run_;
  UnadaptedLibraries unadapted_;
  NewObjects examined_;
};

}  // namespace shim
