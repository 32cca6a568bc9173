// Keeps a process in step with its run's windows, and opens those that a marker's calls ask for.
//
// Nothing tells the process of an edge. It finds one at its next call or sample.
#pragma once

#include <optional>
#include <shim/ranges.hpp>

#include "runtime/dispatch/chains.hpp"
#include "runtime/recorder/window_switch.hpp"

namespace shim {

class Runtime;

// All but the constructor and `begin` works in a signal handler.
class Windows {
 public:
  // Before the plugins are loaded, so that the marker's hooks are outermost. `instance` is an index
  // that none of them has.
  Windows(Runtime& runtime, Chains& chains, const Json& general, uint32_t instance);
  Windows(const Windows&) = delete;
  Windows& operator=(const Windows&) = delete;
  ~Windows() = default;

  // After that. `is_heeded` is false if no plugin follows windows or asks about them.
  void begin(bool is_heeded);

  bool are_given() const { return switch_.settings().are_given(); }
  // Tells the run if the plugins wait for the program's start. Again after one has come late.
  void note_waiting();

  // Whether there are settings, and no launcher has come first to keep their times.
  bool needs_keeper() const { return needs_keeper_; }

  // With no launcher and no settings, the run has no folder until it has a capture.
  void join_late();

  // The caller holds the runtime's mutex.
  void apply_state();
  void note_program_start();

  // Takes the mutex itself. False if another thread holds it for long.
  bool catch_up();

  // Opens the window that is to begin with this call, so that the call is in it.
  void before_marker(const shim_function& function, void* args);

  // The program ends, and so does its part in a window.
  void end();
  void leave();
  void restart_after_fork();

 private:
  void enter_marker(const shim_call& call, shim_slot& slot);
  void hold(uint64_t number, const shim_function& function);
  void release(uint64_t number, const char* name);

  Runtime& runtime_;
  Chains& chains_;
  capture::WindowSwitch switch_;
  PlannedPlugin owner_of_hooks_{"Shim", {}, 0, {}};
  std::optional<Instance> marker_;
  std::optional<Ranges> calls_;
  uint64_t applied_ = capture::kFirstWindow;
  bool needs_keeper_ = false;
  std::atomic<bool> has_tried_late_ = false;
  std::atomic<bool> is_catching_up_ = false;
  std::atomic<uint64_t> begun_ = 0;  // calls of the marker
  std::atomic<uint64_t> ended_ = 0;  // of those that report their ends apart
  std::atomic<uint64_t> opened_at_ = 0;
  std::atomic<uint64_t> held_until_ = 0;  // the number of a call, or 0
};

// For a call that has found the process behind, or whose chain may open a window. Returns the chain
// that the call must take in place of this one, or null.
[[gnu::cold]] const Chain* newer_chain(const Chain& chain, void* args);

}  // namespace shim
