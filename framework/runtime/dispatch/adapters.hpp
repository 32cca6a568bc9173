// Puts each adapter in front of its library, once that is loaded.
#pragma once

#include "runtime/dispatch/blind_spots.hpp"
#include "runtime/dispatch/libraries.hpp"
#include "runtime/dispatch/own_calls.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/redirect/redirect.hpp"

namespace shim {

class Adapters {
 public:
  // `plan` must outlast it.
  Adapters(Runtime& runtime, const Plan& plan);

  // Call this whenever libraries may have been loaded and relocated, before their code runs.
  void bind_new_libraries();

  // See shim_source_host.
  void wrap_table(std::string_view api, std::span<const shim_table_entry> entries);
  bool open(std::string_view api);

 private:
  struct Adapter {
    const PlannedAdapter& planned;
    GlobList libraries;
    bool has_failed = false;
    bool is_loaded = false;
    Redirects redirects;
    bool wraps_table = false;
    std::vector<Redirected> bound;
    Strings passed_over;
    void (*notice)() = nullptr;
    NewObjects callers{};
    OwnCalls own_calls{};
  };

  bool load(Adapter& adapter);
  void bind(Adapter& adapter, const std::vector<LoadedObject>& objects);
  void bind_library(Adapter& adapter, const LoadedObject& library,
                    const std::vector<LoadedObject>& objects);
  Redirected redirect_in_front(const Adapter& adapter, const LoadedObject& library,
                               const Redirects& redirects,
                               const std::vector<LoadedObject>& objects);
  void watch_libc(const Plan& plan, const std::vector<LoadedObject>& objects);
  void find_bypasses(Adapter& adapter, const std::vector<LoadedObject>& objects) const;

  void bind_headerless(const std::vector<LoadedObject>& objects);

  Runtime& runtime_;
  BlindSpots blind_spots_;
  Libraries headerless_;
  bool has_libc_adapter_ = false;
  std::vector<Adapter> adapters_;
  uint64_t load_count_ = 0;
  bool is_binding_ = false;
};

}  // namespace shim
