// One pass over a run's events for the analyses of all plugins.
#pragma once

#include "capture/reader/run_reader.hpp"
#include "loader/instance.hpp"

namespace shim {

class SharedPass {
 public:
  SharedPass();

  void add(const Instance& instance, const shim_analysis& analysis);

  // Reads nothing if there is no analysis.
  void read(RunReader& run);

  // For the analyses of the instances after `author`.
  void add_derived(const Instance& author, const shim_event& event);

  // Makes the instance's analyses whole.
  void merge(const Instance& instance);

 private:
  struct Entry {
    const Instance* instance;
    shim_analysis analysis;
    std::vector<void*> parts;  // the first is the whole
  };

  static void give(const Entry& entry, const shim_event& event);

  size_t part_count_;
  std::vector<Entry> entries_;
};

}  // namespace shim
