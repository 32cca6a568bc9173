#include "runtime/dispatch/function_ids.hpp"

#include <shim/origin.h>
#include <shim/traits.h>

#include <cstring>

#include "base/raw_bytes.hpp"
#include "capture/format/function_definition.hpp"
#include "loader/library.hpp"

namespace shim {
namespace {

// A list is not much longer, so that several fill the capture's first page.
constexpr size_t kListBytes = 512;

shim_origin origin_of(const shim_function& function) {
  const shim_origin* given = shim_origin_of(&function);
  return given != nullptr ? copy_sized(given) : shim_origin{};
}

}  // namespace

void FunctionIds::expect(size_t count) {
  if (ids_.size() < count) {
    ids_.reserve(count_ + count);
  }
}

void FunctionIds::identify(const shim_function& function) {
  const shim_origin origin = origin_of(function);
  identity_ = origin.code != 0 ? capture::code_identity(function.api, function.name, origin.file,
                                                        origin.line, origin.code)
                               : capture::function_identity(function.api, function.name,
                                                            origin.file, origin.line);
}

void FunctionIds::remember(uint32_t id) {
  auto* kept = static_cast<char*>(memory_.allocate(identity_.size(), 1));
  ids_.emplace(std::string_view(kept, identity_.copy(kept, identity_.size())), id);
}

uint32_t FunctionIds::id_of(const shim_function& function) {
  for (size_t index = 0; index < newest_.size(); ++index) {
    identify(*newest_[index]);
    remember(static_cast<uint32_t>(count_ - newest_.size() + index + 1));
  }
  newest_.clear();
  identify(function);
  if (const auto known = ids_.find(identity_); known != ids_.end()) {
    return known->second;
  }
  remember(++count_);
  const shim_origin origin = origin_of(function);
  define(function, count_, origin.code != 0 || (origin.file != nullptr && *origin.file != '\0'));
  return count_;
}

uint32_t FunctionIds::new_id(const shim_function& function) {
  newest_.push_back(&function);
  define(function, ++count_, false);
  return count_;
}

void FunctionIds::define(const shim_function& function, uint32_t id, bool has_place) {
  if (id > SHIM_MAX_WIDE_FUNCTION_ID) {
    return;
  }
  const std::string_view name = function.name;
  if (has_place || name.empty() || name.size() > kListBytes) {
    flush();
    identify(function);
    recorder_.define(capture::kFunctionWithTraits, capture::function_label(id, function.kind),
                     std::string(bytes_of(shim_traits_of(&function))) + identity_);
    return;
  }
  if (list_.size() > kListBytes || std::strcmp(list_.c_str(), function.api) != 0) {
    flush();
  }
  if (list_.empty()) {
    list_.assign(function.api, std::strlen(function.api) + 1);
    first_listed_ = id;
  }
  capture::ListedFunction{name, static_cast<uint8_t>(function.kind), shim_traits_of(&function)}
      .append_to(list_);
}

void FunctionIds::flush() {
  if (!list_.empty()) {
    recorder_.define(capture::kFunctionList, first_listed_, list_);
    list_.clear();
  }
}

}  // namespace shim
