// Shim in a process that shim_ctl attach has joined, perhaps many times.
//
// Leaving is like the process's exit: the plugins finish, and hooks that still run write to
// nothing. The next attach takes the threads' states back, and the one after that frees the rest.
#pragma once

#include <shim/source.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>

namespace shim {

class Runtime;
struct Plan;

namespace arch {
struct Errand;
}

struct AttachedSession {
  std::shared_ptr<void> whole;
  Runtime* runtime;
  std::function<void()> bind_libraries;
  void (*add_reported)(shim_binding* binding);
};

using BeginSession = AttachedSession (*)(Plan plan);

// From the first attach on.
inline bool is_attached = false;

// From the moment that Shim leaves until it has joined again. No new call is seen.
inline std::atomic<bool> has_left = false;

// One runtime takes the place of another, and every call goes straight through.
inline std::atomic<bool> is_between_sessions = false;

// Whether it was shim_ctl attach that loaded libshim.so.
bool is_loaded_to_attach();

// Does what the errand asks for, and replies. Without `begin`, the process has a run of its own.
void run_errand(arch::Errand& errand, BeginSession begin);

// For a program that an attached process has started, before its libraries are bound.
void attach_at_start(Plan plan, BeginSession begin);

// "SHIM_PLAN=...", as the environment has it, or would. It is the process's one copy, and lasts as
// long as the session.
const std::string& plan_entry();
// The value in it.
std::string_view plan_text();

// Whether the run takes in the children of this process.
bool follows_children();

// In a forked child: whether it has a part in the run.
bool admits_forked_child();

// Stops new calls from being seen if shim_ctl is gone. It is quick, and works in a signal handler.
void check_lease();

// For a loaded adapter with a `notice`: whether it can leave again. Then it is told when to.
bool admit_adapter(const std::string& path);

// A shim_attachment.
const void* offer_attachment();

}  // namespace shim
