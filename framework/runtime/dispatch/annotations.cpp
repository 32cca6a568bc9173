#include "runtime/dispatch/annotations.hpp"

#include <shim/annotate.h>
#include <shim/traits.h>

#include "runtime/dispatch/gate.hpp"

namespace shim {
namespace {

constexpr shim_type kVoid{sizeof(shim_type), SHIM_TYPE_VOID, "void", 0, 0, 0, 0, nullptr, nullptr};
constexpr shim_type kDouble{sizeof(shim_type), SHIM_TYPE_FLOAT, "double", sizeof(double), 0, 0, 0,
                            nullptr,           nullptr};
constexpr shim_field kValue{"value", &kDouble, 0, 0};

}  // namespace

shim_binding& Annotations::binding(const char* name, bool is_counter) {
  const HostScope scope;
  runtime_->meet_api(SHIM_ANNOTATION_API);
  const QuietLock lock(runtime_->mutex());
  const auto [entry, is_new] = annotations_.try_emplace({name, is_counter});
  Annotation& annotation = entry->second;
  if (is_new) {
    annotation.function.size = sizeof(shim_function);
    annotation.function.api = SHIM_ANNOTATION_API;
    annotation.function.name = entry->first.first.c_str();
    annotation.function.result = &kVoid;
    annotation.function.traits = SHIM_TRAIT_RANGE;
    if (is_counter) {
      annotation.function.params = &kValue;
      annotation.function.param_count = 1;
      annotation.function.args_size = sizeof(double);
    }
    annotation.binding.function = &annotation.function;
    runtime_->add_function(annotation.binding);
  }
  return annotation.binding;
}

}  // namespace shim
