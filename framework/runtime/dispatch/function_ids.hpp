// Gives each function its id, which all its sources share, and defines that in the capture.
#pragma once

#include <shim/call.h>

#include <memory_resource>
#include <unordered_map>

#include "runtime/recorder/recorder.hpp"

namespace shim {

// The caller keeps threads apart.
class FunctionIds {
 public:
  explicit FunctionIds(capture::Recorder& recorder) : recorder_(recorder) {}

  // Before that many are asked for.
  void expect(size_t count);

  // A new id may be defined only at the next `flush`, which must come before its first call.
  uint32_t id_of(const shim_function& function);
  // The same but quicker, for a function that has no origin and is known to have no id yet.
  uint32_t new_id(const shim_function& function);
  void flush();

  size_t count() const { return count_; }

 private:
  void identify(const shim_function& function);
  void remember(uint32_t id);
  void define(const shim_function& function, uint32_t id, bool has_place);

  capture::Recorder& recorder_;
  std::pmr::monotonic_buffer_resource memory_{std::pmr::new_delete_resource()};
  std::pmr::unordered_map<std::string_view, uint32_t> ids_{&memory_};
  std::vector<const shim_function*> newest_;  // those from new_id, which are not yet in there
  uint32_t count_ = 0;
  std::string identity_;  // of the function at hand
  // A kFunctionList that is not yet defined.
  std::string list_;
  uint32_t first_listed_ = 0;
};

}  // namespace shim
