#include "adapters/python/layout.hpp"

#include "support/pythons.hpp"

namespace shim::test {
namespace {

constexpr const char* kPythonHeaders = R"(
#define Py_BUILD_CORE
#include <Python.h>
#include <stddef.h>
#if PY_MINOR_VERSION == 10
#include <frameobject.h>
#define Frame PyFrameObject
#define _PyCFrame CFrame
#define previous_frame f_back
#define instruction f_lasti
#define co_qualname co_name
#define CODE_BYTES sizeof(PyCodeObject)
#else
#define Frame _PyInterpreterFrame
#define previous_frame previous
#define CODE_BYTES offsetof(PyCodeObject, co_code_adaptive)
#if PY_MINOR_VERSION < 14
#include <internal/pycore_frame.h>
#else
#include <internal/pycore_interpframe_structs.h>
#define FRAME_OWNED_BY_CSTACK FRAME_OWNED_BY_INTERPRETER
#endif
#if PY_MINOR_VERSION < 13
#define instruction prev_instr
#else
#define instruction instr_ptr
#define f_code f_executable
#endif
#endif
#define AT offsetof
)";

std::string assertions_of(const python::Layout& layout) {
  using namespace python;
  std::string text = kPythonHeaders;
  const auto hold = [&text](const char* expression, uint32_t value, bool applies = true) {
    text += applies ? format("_Static_assert(({0}) == {1}, \"{0}\");\n", expression, value) : "";
  };
  const int minor = layout.minor;
  hold("AT(PyThreadState, next)", kThreadNext);
  hold("AT(PyThreadState, thread_id)", layout.thread_handle);
  hold("AT(PyThreadState, frame)", layout.thread_frame, minor == 10);
  hold("AT(PyThreadState, current_frame)", layout.thread_frame, minor >= 13);
  hold("AT(PyThreadState, cframe)", layout.thread_c_frame, minor < 13);
  hold("AT(PyThreadState, c_recursion_remaining)", layout.thread_c_budget,
       minor == 12 || minor == 13);
  hold("AT(_PyCFrame, current_frame)", layout.c_frame_frame, minor == 11 || minor == 12);
  hold("AT(_PyCFrame, previous)", layout.c_frame_previous, minor < 13);
  hold("AT(Frame, previous_frame)", layout.frame_previous);
  hold("AT(Frame, f_code)", layout.frame_code);
  hold("AT(Frame, instruction)", layout.frame_instruction);
  hold("AT(Frame, owner)", layout.frame_owner, minor > 10);
  hold("FRAME_OWNED_BY_THREAD", kOwnedByThread, minor > 10);
  hold("FRAME_OWNED_BY_CSTACK", kFirstEntryOwner, minor > 11);
  hold("AT(PyCodeObject, co_flags)", layout.code_flags);
  hold("AT(PyCodeObject, co_firstlineno)", layout.code_first_line);
  hold("AT(PyCodeObject, co_filename)", layout.code_file);
  hold("AT(PyCodeObject, co_qualname)", layout.code_name);
  hold("AT(PyCodeObject, co_linetable)", layout.code_line_table);
  hold("AT(PyCodeObject, co_extra)", layout.code_extra);
  hold("CODE_BYTES", layout.code_bytes);
  hold("sizeof(PyASCIIObject)", layout.ascii_head_bytes);
  hold("sizeof(PyCompactUnicodeObject)", layout.wide_head_bytes);
  hold("AT(PyObject, ob_type)", kObjectType);
  hold("AT(PyVarObject, ob_size)", kObjectLength);
  hold("AT(PyASCIIObject, length)", kObjectLength);
  hold("AT(PyASCIIObject, state)", kStringState);
  hold("AT(PyBytesObject, ob_sval)", kBytesData);
  hold("AT(PyTypeObject, tp_basicsize)", kTypeInstanceBytes);
  hold("AT(PyTupleObject, ob_item)", layout.tuple_items);
  hold("CO_NESTED", kNestedCode);
  hold("CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR", kResumableCode);
  hold("AT(PyCodeObject, co_argcount)", layout.code_arguments);
  hold("AT(PyCodeObject, co_varnames)", kCodeVariableNames, minor == 10);
  hold("AT(PyTypeObject, tp_dict)", kTypeMembers, minor == 11);
  hold("AT(PyFunctionObject, func_version)", kFunctionVersion, minor == 11);
  hold("AT(PyTypeObject, tp_init)", kTypeInitialize, minor == 13);
  hold("AT(PyTypeObject, tp_flags)", kTypeFlags, minor == 13);
  hold("AT(PyTypeObject, tp_alloc)", kTypeAllocate, minor == 13);
  hold("Py_TPFLAGS_INLINE_VALUES", kInlineValues, minor == 13);
  return text;
}

}  // namespace

TEST_CASE_FIXTURE(Python, "Python's layouts are those of its headers") {
  WITH_EACH_PYTHON
  const auto* layout = std::ranges::find(
      python::kLayouts, std::stoi(evaluate("sys.version_info.minor")), &python::Layout::minor);
  REQUIRE(layout != python::kLayouts.end());
  const Outcome outcome =
      run({"gcc", "-fsyntax-only", "-I", evaluate("sysconfig.get_path('include')"),
           write("layout.c", assertions_of(*layout))});
  CHECK_MESSAGE(outcome.exit_code() == 0, outcome.err);
}

}  // namespace shim::test
