// The adapter `python`: each run of a Python function is a call.
//
// It stands in for the interpreter's evaluator of frames (PEP 523). That serves every thread and
// forked child, and leaves sys.setprofile, sys.settrace and sys.monitoring to the program.
#include <pthread.h>
#include <shim/attach.h>

#include <atomic>
#include <shim/support/tool.hpp>
#include <utility>

#include "adapters/python/audit.hpp"
#include "adapters/python/calls/evaluator_place.hpp"
#include "adapters/python/calls/functions.hpp"
#include "adapters/python/calls/shortcuts.hpp"

namespace shim::python {
namespace {

using Evaluate = void* (*)(uintptr_t thread, uintptr_t frame, int throws);

struct Traced {
  void note_unseen(const std::string& what, const char* why, const char* remedy) const {
    const shim_unseen unseen{"library", what.c_str(), why, remedy};
    python.scripts().note_unseen(&unseen);
  }

  const Interpreter& python;
  const Layout layout = *python.layout();
  Functions functions{python};
  Evaluate next = nullptr;
  void* interpreter = nullptr;  // the main one, while it is traced
  std::atomic<bool> has_left = false;
  // Then its classes are left alone, as that could not be undone.
  bool is_attached = written::host->find_extension(SHIM_EXTENSION_ATTACH) != nullptr;
  bool has_told_of_depth = false;
  bool has_told_of_others = false;
  void* (*current_interpreter)() = python.find<void*()>("PyInterpreterState_Get");
  Evaluate (*evaluator)(void*) =
      python.find<Evaluate(void*)>("_PyInterpreterState_GetEvalFrameFunc");
  void (*set_evaluator)(void*, Evaluate) =
      python.find<void(void*, Evaluate)>("_PyInterpreterState_SetEvalFrameFunc");
};

Traced* traced = nullptr;
std::atomic<bool> has_noticed = false;

// The part of the thread's stack that is left to the program. All of memory, until it is known.
struct StackReserve {
  uintptr_t start = 0;
  uintptr_t bytes = UINTPTR_MAX;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local StackReserve stack_reserve;

void* evaluate_in_reserve(uintptr_t thread, uintptr_t frame, int throws);
void* evaluate_and_leave(uintptr_t thread, uintptr_t frame, int throws);

template <int Minor>
void* evaluate(uintptr_t thread, uintptr_t frame, int throws) {
  constexpr Layout kLayout = kLayouts[Minor - kLayouts.front().minor];
  constexpr int kBudgetOfRun = 2;
  if (SHIM_UNLIKELY(traced->has_left.load(std::memory_order_relaxed))) {
    return evaluate_and_leave(thread, frame, throws);
  }
  const auto place = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (Minor > 10 && SHIM_UNLIKELY(place - stack_reserve.start < stack_reserve.bytes)) {
    return evaluate_in_reserve(thread, frame, throws);
  }
  const uintptr_t code = load(frame + kLayout.frame_code) & ~uintptr_t{3};
  const auto flags = load<uint32_t>(code + kLayout.code_flags);
  const auto* key = reinterpret_cast<const void*>(frame);
  Functions::Function& function = traced->functions.of(code);
  if (Minor == 13 && function.is_initializer && (flags & kResumableCode) == 0 &&
      load<int32_t>(code + kLayout.code_arguments) > 0) {
    close_shortcut_of_instance(traced->python, frame);
  }
  // A generator's first run only makes its object.
  const bool is_open =
      (Minor == 10 || (flags & kResumableCode) == 0 ||
       load<uint8_t>(frame + kLayout.frame_owner) != kOwnedByThread) &&
      written::host->enter_at(&function.binding, nullptr, nullptr, place, key) != SHIM_ENTRY_PASSED;
  // Without us, one Python function would call another with no recursion in C.
  auto* budget = reinterpret_cast<int*>(thread + kLayout.thread_c_budget);
  if constexpr (kLayout.thread_c_budget != 0) {
    *budget += kBudgetOfRun;
  }
  void* result = traced->next(thread, frame, throws);
  if constexpr (kLayout.thread_c_budget != 0) {
    *budget -= kBudgetOfRun;
  }
  if (is_open) {
    written::host->exit_at(key, nullptr, nullptr);
  }
  return result;
}

Evaluate own_evaluator() {
  constexpr std::array<Evaluate, kLayouts.size()> kAll{evaluate<10>, evaluate<11>, evaluate<12>,
                                                       evaluate<13>, evaluate<14>};
  return kAll.at(static_cast<size_t>(traced->layout.minor - kLayouts.front().minor));
}

StackReserve find_stack_reserve() {
  const written::Unseen unseen;
  void* start = nullptr;
  size_t bytes = 0;
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &start, &bytes);
    pthread_attr_destroy(&attributes);
  }
  return {reinterpret_cast<uintptr_t>(start), bytes / 4 * 3};
}

// Each traced call takes C stack, which Python's own do not. So a deep one runs as it would bare.
[[gnu::noinline]] void* evaluate_in_reserve(uintptr_t thread, uintptr_t frame, int throws) {
  if (stack_reserve.bytes == UINTPTR_MAX) {
    stack_reserve = find_stack_reserve();
    return own_evaluator()(thread, frame, throws);
  }
  if (!std::exchange(traced->has_told_of_depth, true)) {
    const written::Unseen unseen;
    traced->note_unseen("deep recursion in Python",
                        "while a thread uses more than a quarter of its stack, no thread's Python "
                        "calls are recorded",
                        "raise 'ulimit -s' or threading.stack_size");
  }
  void* interpreter = traced->current_interpreter();
  const bool is_ours = traced->evaluator(interpreter) == own_evaluator();
  if (is_ours) {
    traced->set_evaluator(interpreter, traced->next);
  }
  void* result = traced->next(thread, frame, throws);
  if (is_ours && traced->evaluator(interpreter) == traced->next) {
    traced->set_evaluator(interpreter, own_evaluator());
  }
  return result;
}

// The first call after a detach has the GIL, and so can take us out.
[[gnu::noinline]] void* evaluate_and_leave(uintptr_t thread, uintptr_t frame, int throws) {
  if (void* interpreter = traced->current_interpreter();
      traced->evaluator(interpreter) == own_evaluator()) {
    traced->set_evaluator(interpreter, traced->next);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (!traced->has_left) {  // an attach has just found us in place
      traced->set_evaluator(interpreter, own_evaluator());
    }
  }
  return traced->next(thread, frame, throws);
}

bool claim_slot() {
  const bool has_slot = traced->functions.claim_slot();
  if (!has_slot) {
    traced->note_unseen("the code of " + traced->python.name(),
                        "other tools have all the slots of its code objects",
                        "run it without them");
  }
  return has_slot;
}

void begin_tracing(void* interpreter) {
  traced->interpreter = interpreter;
  if (!claim_slot()) {
    return;
  }
  if (!traced->is_attached && !close_shortcuts(traced->python)) {
    traced->note_unseen("some calls of __getitem__ in " + traced->python.name(),
                        "it runs them by a shortcut that could not be closed",
                        "use another version of Python");
  }
  traced->next = traced->evaluator(interpreter);
  traced->set_evaluator(interpreter, own_evaluator());
}

Evaluate default_evaluator() {
  return traced->python.find<void*(uintptr_t, uintptr_t, int)>("_PyEval_EvalFrameDefault");
}

// The first call after an attach, on whichever thread, does what needs the GIL.
void* evaluate_and_join(uintptr_t thread, uintptr_t frame, int throws) {
  void* interpreter = traced->current_interpreter();
  Evaluate chosen = default_evaluator();
  if (traced->evaluator(interpreter) == evaluate_and_join) {
    const written::Unseen unseen;
    traced->next = chosen;
    if (traced->interpreter != interpreter && !traced->has_left && claim_slot()) {
      traced->interpreter = interpreter;
      traced->python.find<int(void (*)())>("Py_AtExit")([] { traced->interpreter = nullptr; });
    }
    chosen = traced->interpreter == interpreter ? own_evaluator() : chosen;
    traced->set_evaluator(interpreter, chosen);
  }
  return chosen(thread, frame, throws);
}

// Without the GIL: waiting for that could take for ever.
void attach_to_interpreter() {
  const Interpreter& python = traced->python;
  void* interpreter = python.find<void*()>("PyInterpreterState_Main")();
  const Evaluate found = traced->evaluator(interpreter);
  if (found != own_evaluator() && found != evaluate_and_join) {
    void** place = place_of_evaluator(python, interpreter);
    void* usual =
        traced->layout.minor == 10 ? reinterpret_cast<void*>(default_evaluator()) : nullptr;
    if (place == nullptr ||
        !__atomic_compare_exchange_n(place, &usual, reinterpret_cast<void*>(&evaluate_and_join),
                                     false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
      traced->note_unseen("the code of " + python.name(),
                          "another tool, such as a debugger, has replaced its evaluator of frames",
                          "sample it with -t hotspots");
    }
  }
}

void note_shortcuts() {
  if (const int minor = traced->layout.minor; minor == 11 || minor == 13) {
    traced->note_unseen(
        minor == 11 ? "__getitem__ in Python's hot loops" : "__init__ in Python's hot loops",
        "this version then runs it without asking Shim", "start it with 'shim_ctl run'");
  }
}

void end_tracing() {
  void* interpreter = std::exchange(traced->interpreter, nullptr);
  if (traced->next != nullptr && !traced->has_told_of_depth && !traced->has_left &&
      traced->evaluator(interpreter) != own_evaluator()) {
    traced->note_unseen("some of the code of " + traced->python.name(),
                        "another tool, such as a debugger, has replaced its evaluator of frames",
                        "run it without that tool");
  }
}

void follow_interpreter(std::string_view event, uintptr_t /*arguments*/) {
  void* current = traced->current_interpreter();
  if (current == traced->interpreter ? event != kLastEvent : traced->has_left.load()) {
    return;
  }
  const written::Unseen unseen;
  if (current == traced->interpreter) {
    end_tracing();
  } else if (current == traced->python.find<void*()>("PyInterpreterState_Main")()) {
    begin_tracing(current);
  } else if (!__atomic_exchange_n(&traced->has_told_of_others, true, __ATOMIC_RELAXED)) {
    traced->note_unseen("a subinterpreter of Python",
                        "only the main interpreter's calls are recorded",
                        "sample it with -t hotspots");
  }
}

void notice_python() {
  if (has_noticed.exchange(true)) {
    return;
  }
  static const Interpreter* python = nullptr;
  python = python != nullptr ? python : Interpreter::open("python");
  if (python != nullptr && python->layout() != nullptr) {
    const bool is_first = traced == nullptr;
    traced = is_first ? new Traced{*python} : traced;
    traced->has_left = false;
    if (traced->is_attached) {
      traced->has_told_of_depth = false;
      note_shortcuts();
    }
    if (traced->is_attached && python->find<int()>("Py_IsInitialized")() != 0) {
      attach_to_interpreter();
    } else if (is_first) {
      watch_events(*python, follow_interpreter);
    }
  } else if (python != nullptr) {
    const std::string what = "the code of " + python->name();
    const shim_unseen unseen{"library", what.c_str(), python->obstacle(), Interpreter::remedy()};
    python->scripts().note_unseen(&unseen);
  }
}

constinit shim_binding no_binding{};  // by which the host knows this library

}  // namespace

SHIM_EXTERN SHIM_EXPORT void shim_adapter_leave(bool /*is_locked*/) {
  has_noticed = false;
  if (traced != nullptr) {
    traced->has_left = true;
  }
}

SHIM_EXTERN SHIM_EXPORT const shim_adapter shim_adapter_entry{
    sizeof(shim_adapter), SHIM_ABI_MAJOR, SHIM_ABI_MINOR, &no_binding, 0, notice_python};

}  // namespace shim::python
