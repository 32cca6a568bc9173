#include "adapters/python/calls/shortcuts.hpp"

#include "adapters/python/objects.hpp"

namespace shim::python {
namespace {

using Allocate = void* (*)(void* type, intptr_t items);

Allocate generic_allocate = nullptr;

void* allocate_generically(void* type, intptr_t items) { return generic_allocate(type, items); }

}  // namespace

// The shortcut has 16 bits for the function's version. Python counts those upwards, so these
// cannot meet its own.
void keep_subscripts_traced(const Interpreter& python, uintptr_t frame) {
  static uint32_t next_version = UINT32_MAX;
  const auto look_up = python.find<uintptr_t(uintptr_t, const char*)>("PyDict_GetItemString");
  const uintptr_t locals = load(frame + kFrameLocals);
  const uintptr_t method = locals != 0 ? look_up(locals, "__getitem__") : 0;
  if (method != 0 && load(method + kObjectType) == python.type("PyFunction_Type")) {
    *reinterpret_cast<uint32_t*>(method + kFunctionVersion) = --next_version;
  }
}

// The shortcut is only for classes that have the usual allocator, by its address.
void keep_initializers_traced(const Interpreter& python, uintptr_t frame) {
  if (generic_allocate == nullptr) {
    generic_allocate = python.find<void*(void*, intptr_t)>("PyType_GenericAlloc");
  }
  const uintptr_t type = load(load(frame + kFrameFirstArgument) + kObjectType);
  auto* allocate = reinterpret_cast<Allocate*>(type + kTypeAllocate);
  if ((load(type + kTypeFlags) & kInlineValues) != 0 && *allocate == generic_allocate) {
    *allocate = allocate_generically;
  }
}

}  // namespace shim::python
