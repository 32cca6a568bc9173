#include "adapters/python/audit.hpp"

#include <shim/support/tool.hpp>

#include "adapters/python/objects.hpp"

namespace shim::python {
namespace {

// PyMemAllocatorEx.
struct Allocator {
  void* context;
  std::array<void*, 3> allocating;
  void (*release)(void* context, void* block);
};

constexpr int kRawDomain = 0;

const Interpreter* audited = nullptr;
void (*event_handler)(std::string_view event, uintptr_t arguments) = nullptr;
Allocator first_allocator{};  // from which Python took our hook's entry
Allocator last_allocator{};
const void* spared_entry = nullptr;

Allocator raw_allocator() {
  Allocator allocator{};
  audited->find<void(int, Allocator*)>("PyMem_GetAllocator")(kRawDomain, &allocator);
  return allocator;
}

void set_raw_allocator(Allocator allocator) {
  audited->find<void(int, Allocator*)>("PyMem_SetAllocator")(kRawDomain, &allocator);
}

int on_audit(const char* event, void* arguments, void* data);

void add_hook() {
  const written::Unseen unseen;
  first_allocator = raw_allocator();
  audited->find<int(decltype(&on_audit), void*)>("PySys_AddAuditHook")(on_audit, nullptr);
}

// An entry begins with the next one and its hook.
void release_but_entry(void* context, void* block) {
  if (spared_entry == nullptr && block != nullptr &&
      load(reinterpret_cast<uintptr_t>(block) + sizeof(void*)) ==
          reinterpret_cast<uintptr_t>(&on_audit)) {
    spared_entry = block;
  } else {
    last_allocator.release(context, block);
  }
}

// Python is about to free our entry. With `-X dev` its allocator has changed since, and would
// abort.
void spare_entry() {
  last_allocator = raw_allocator();
  if (last_allocator.release != first_allocator.release) {
    spared_entry = nullptr;
    set_raw_allocator({last_allocator.context, last_allocator.allocating, release_but_entry});
  }
}

void await_next_interpreter() {
  if (raw_allocator().release == release_but_entry) {
    set_raw_allocator(last_allocator);
  }
  add_hook();
}

int on_audit(const char* event, void* arguments, void* /*data*/) {
  event_handler(event, reinterpret_cast<uintptr_t>(arguments));
  if (event == kLastEvent) {
    spare_entry();
    audited->find<int(void (*)())>("Py_AtExit")(await_next_interpreter);
  }
  return 0;
}

int join_running_interpreter(void* /*data*/) {
  add_hook();
  event_handler("", 0);
  return 0;
}

}  // namespace

void watch_events(const Interpreter& python,
                  void (*handle)(std::string_view event, uintptr_t arguments)) {
  audited = &python;
  event_handler = handle;
  if (python.find<int()>("Py_IsInitialized")() == 0) {
    add_hook();
  } else {
    python.find<int(int (*)(void*), void*)>("Py_AddPendingCall")(join_running_interpreter, nullptr);
  }
}

}  // namespace shim::python
