// The functions that CUPTI reports, each added to the host at its first call.
#pragma once

#include <cupti.h>
#include <shim/source.h>

#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <string>

namespace shim::cuda {

// No function's arguments or result are larger.
constexpr size_t kMostValueBytes = 512;

class Functions {
 public:
  explicit Functions(const shim_source_host& host) : host_(host) {}

  // Of the runtime or the driver. Null for an id beyond any CUPTI's.
  shim_binding* find(CUpti_CallbackDomain domain, CUpti_CallbackId id, const char* name);

 private:
  // One that the headers of the build did not have.
  struct Undescribed {
    std::string name;
    shim_function function;
    shim_binding binding;
  };

  static constexpr size_t kMostIds = 4096;

  shim_binding* describe_by_name(std::string_view name);

  const shim_source_host& host_;
  std::array<std::atomic<shim_binding*>, kMostIds> runtime_{};
  std::array<std::atomic<shim_binding*>, kMostIds> driver_{};
  std::mutex mutex_;
  std::deque<Undescribed> undescribed_;
};

}  // namespace shim::cuda
