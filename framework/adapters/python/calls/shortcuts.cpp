#include "adapters/python/calls/shortcuts.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "adapters/python/objects.hpp"

namespace shim::python {
namespace {

template <class Value>
Value& member(uintptr_t object, uint32_t offset) {
  return *reinterpret_cast<Value*>(object + offset);
}

void release(const Interpreter& python, uintptr_t object) {
  python.find<void(uintptr_t)>("Py_DecRef")(object);
}

void for_each_class(const Interpreter& python, auto visit) {
  const auto call =
      python.find<uintptr_t(uintptr_t, const char*, const char*, ...)>("PyObject_CallMethod");
  const auto item = python.find<uintptr_t(uintptr_t, intptr_t)>("PyList_GetItem");
  std::vector<uintptr_t> due{python.type("PyBaseObject_Type")};
  std::vector<uintptr_t> lists;  // they keep the classes alive
  for (std::set<uintptr_t> seen; !due.empty();) {
    const uintptr_t type = due.back();
    due.pop_back();
    visit(type);
    const uintptr_t list = call(python.type("PyType_Type"), "__subclasses__", "(O)", type);
    for (intptr_t index = 0; list != 0 && index < load<intptr_t>(list + kObjectLength); ++index) {
      if (seen.insert(item(list, index)).second) {
        due.push_back(item(list, index));
      }
    }
    lists.push_back(list);
  }
  for (const uintptr_t list : lists) {
    release(python, list);
  }
}

// 3.11's shortcut has 16 bits for the function's version, which Python counts upwards as lines
// become hot. So this makes one line hot again and again, until those versions are used up.
bool use_up_short_versions(const Interpreter& python) {
  constexpr int kExpression = 258;  // Py_eval_input
  constexpr int kCallsToWarmUp = 16;
  constexpr const char* kParts =
      "(lambda method: (lambda thing: thing and thing[0], method, (), "
      "().__class__.__class__('Indexed', (), {'__getitem__': method})()))(lambda self, index: 0)";
  const uintptr_t globals = python.find<uintptr_t()>("PyDict_New")();
  const uintptr_t parts =
      globals != 0 ? python.find<uintptr_t(const char*, int, uintptr_t, uintptr_t, void*)>(
                         "PyRun_StringFlags")(kParts, kExpression, globals, globals, nullptr)
                   : 0;
  release(python, globals);
  if (parts == 0) {
    return false;
  }
  const auto [caller, method, nothing, thing] =
      load<std::array<uintptr_t, 4>>(parts + python.layout()->tuple_items);
  const auto call = python.find<uintptr_t(uintptr_t, uintptr_t)>("PyObject_CallOneArg");
  const auto drop = python.find<void(uintptr_t)>("Py_DecRef");
  for (int turn = 0; turn < kCallsToWarmUp; ++turn) {
    drop(call(caller, nothing));
  }
  const uintptr_t code = python.find<uintptr_t(uintptr_t)>("PyFunction_GetCode")(caller);
  const std::span instructions(&member<uint16_t>(code, python.layout()->code_bytes),
                               load(code + kObjectLength));
  const std::vector undecided(instructions.begin(), instructions.end());
  auto& version = member<uint32_t>(method, kFunctionVersion);
  do {
    version = 0;
    std::ranges::copy(undecided, instructions.begin());
    drop(call(caller, thing));
  } while (version != 0 && version <= UINT16_MAX);
  const bool are_used_up = version != 0;
  release(python, parts);
  return are_used_up;
}

// A line that has the shortcut gives it up when the version changes.
bool close_subscripts(const Interpreter& python) {
  const auto look_up = python.find<uintptr_t(uintptr_t, const char*)>("PyDict_GetItemString");
  const bool is_closed = use_up_short_versions(python);
  for_each_class(python, [&](uintptr_t type) {
    const uintptr_t method = look_up(load(type + kTypeMembers), "__getitem__");
    if (method != 0 && load(method + kObjectType) == python.type("PyFunction_Type")) {
      member<uint32_t>(method, kFunctionVersion) = 0;
    }
  });
  return is_closed;
}

using Allocate = void* (*)(void* type, intptr_t items);
using Initialize = int (*)(uintptr_t type, void* arguments, void* keywords);

Allocate generic_allocate = nullptr;
Initialize real_initialize_class = nullptr;

void* allocate_generically(void* type, intptr_t items) { return generic_allocate(type, items); }

// 3.13's shortcut is only for classes that have the usual allocator, by its address.
bool rename_allocator(uintptr_t type) {
  auto& allocate = member<Allocate>(type, kTypeAllocate);
  const bool has_shortcut =
      (load(type + kTypeFlags) & kInlineValues) != 0 && allocate == generic_allocate;
  if (has_shortcut) {
    allocate = allocate_generically;
  }
  return has_shortcut;
}

int initialize_class(uintptr_t type, void* arguments, void* keywords) {
  rename_allocator(type);
  return real_initialize_class(type, arguments, keywords);
}

void close_initializers(const Interpreter& python) {
  generic_allocate = python.find<void*(void*, intptr_t)>("PyType_GenericAlloc");
  if (auto& slot = member<Initialize>(python.type("PyType_Type"), kTypeInitialize);
      slot != initialize_class) {
    real_initialize_class = slot;
    slot = initialize_class;
  }
  for_each_class(python, [&python](uintptr_t type) {
    if (rename_allocator(type)) {
      python.find<void(uintptr_t)>("PyType_Modified")(type);
    }
  });
}

}  // namespace

bool close_shortcuts(const Interpreter& python) {
  bool are_closed = true;
  if (python.layout()->minor == 11) {
    are_closed = close_subscripts(python);
  } else if (python.layout()->minor == 13) {
    close_initializers(python);
  }
  python.find<void()>("PyErr_Clear")();
  return are_closed;
}

}  // namespace shim::python
