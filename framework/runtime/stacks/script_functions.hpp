// Gives ids to the functions of scripts, and defines those ids. An id goes by the function's names,
// so it stays right when the interpreter has freed the function. Lock-free and signal-safe.
#pragma once

#include <shim/scripts.h>

#include <atomic>

namespace shim::capture {
class Recorder;
}

namespace shim::stacks {

class ScriptFunctions {
 public:
  // 0 stands for all those that found no room.
  uint32_t id_of(const shim_script_frame& frame);

  // Unless this capture has it already.
  void define(capture::Recorder& recorder, uint32_t id);

  void begin_capture() { ++capture_number_; }

 private:
  struct Entry;
  struct Store;

  Store* store();
  static uint32_t add(Store& store, const shim_script_frame& frame);

  std::atomic<Store*> store_ = nullptr;
  std::atomic<uint32_t> capture_number_ = 0;  // from 1
  std::atomic<uint32_t> others_defined_in_ = 0;
};

inline constinit ScriptFunctions script_functions;

}  // namespace shim::stacks
