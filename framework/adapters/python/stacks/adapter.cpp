// The adapter `cpython`, which has no calls: it puts Python's frames into stacks, and answers
// `import shim` where Python finds no such module.
#include <dlfcn.h>
#include <shim/attach.h>

#include <shim/support/tool.hpp>
#include <utility>

#include "adapters/python/audit.hpp"
#include "adapters/python/objects.hpp"
#include "adapters/python/stacks/frames.hpp"

namespace shim::python {
namespace {

// It leaves no finder, no path and no cached bytecode behind.
constexpr const char* kImportScript = R"(
import os, sys
from importlib import util
if util.find_spec("shim") is None:
    path = os.path.normpath(os.path.join(adapter, "../../../../share/shim/python/shim/__init__.py"))
    spec = util.spec_from_file_location("shim", path)
    module = util.module_from_spec(spec)
    exec(spec.loader.source_to_code(spec.loader.get_data(path), path), vars(module))
    sys.modules.setdefault("shim", module)
)";

const Interpreter* importer = nullptr;

// Python takes the module from sys.modules if it has appeared there during this event.
void offer_module(std::string_view event, uintptr_t arguments) {
  constexpr int kStatements = 257;  // Py_file_input
  const Interpreter& python = *importer;
  notice_new_code(event);
  if (Dl_info self{}; event == "import" && load(arguments + kObjectLength) != 0) {
    const uintptr_t name = load(arguments + python.layout()->tuple_items);
    if (load(name + kObjectType) != python.type("PyUnicode_Type") ||
        python.find<int(uintptr_t, const char*)>("PyUnicode_CompareWithASCIIString")(name,
                                                                                     "shim") != 0 ||
        dladdr(&importer, &self) == 0) {
      return;
    }
    const auto release = python.find<void(void*)>("Py_DecRef");
    void* globals = python.find<void*(const char*, ...)>("Py_BuildValue")(
        "{sN}", "adapter",
        python.find<void*(const char*)>("PyUnicode_DecodeFSDefault")(self.dli_fname));
    if (globals != nullptr) {
      release(python.find<void*(const char*, int, void*, void*, void*)>("PyRun_StringFlags")(
          kImportScript, kStatements, globals, globals, nullptr));
    }
    release(globals);
    python.find<void()>("PyErr_Clear")();
  }
}

void notice_interpreter() {
  static bool has_noticed = false;
  notice_standard_extensions();
  if (std::exchange(has_noticed, true)) {
    return;
  }
  importer = Interpreter::open("cpython");
  if (importer == nullptr) {
    return;
  }
  add_frames_to_stacks(*importer);
  // Python never lets go of an audit hook.
  if (importer->layout() != nullptr &&
      written::host->find_extension(SHIM_EXTENSION_ATTACH) == nullptr) {
    watch_events(*importer, offer_module);
  }
}

constinit shim_binding no_binding{};  // by which the host knows this library

}  // namespace

// It has changed nothing in Python.
SHIM_EXTERN SHIM_EXPORT void shim_adapter_leave(bool /*is_locked*/) { tell_of_obstacle_again(); }

SHIM_EXTERN SHIM_EXPORT const shim_adapter shim_adapter_entry{
    sizeof(shim_adapter), SHIM_ABI_MAJOR, SHIM_ABI_MINOR, &no_binding, 0, notice_interpreter};

}  // namespace shim::python
