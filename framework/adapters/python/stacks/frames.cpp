#include "adapters/python/stacks/frames.hpp"

#include <shim/events.h>
#include <shim/stack.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <initializer_list>
#include <span>
#include <utility>

#include "adapters/python/objects.hpp"

namespace shim::python {
namespace {

struct Sampled {
  const Interpreter& python;
  std::string unseen_name;
  uintptr_t code_type = python.type("PyCode_Type");
  uintptr_t (*this_thread)() = python.find<uintptr_t()>("PyGILState_GetThisThreadState");
  int (*is_finalizing)() = python.find<int()>("Py_IsFinalizing", "_Py_IsFinalizing");
  void* (*main_interpreter)() = python.find<void*()>("PyInterpreterState_Main");
  uintptr_t (*first_thread)(void*) = python.find<uintptr_t(void*)>("PyInterpreterState_ThreadHead");
  std::atomic<bool> has_told = false;
};

Sampled* sampled = nullptr;

// Within one of these, an address means one code object. 0 while new code goes unnoticed.
std::atomic<uint64_t> code_epoch = 0;

// The members of a code object, up to the last that is read.
class CodeHead {
 public:
  // Zeros if it cannot be read.
  CodeHead(Memory memory, uintptr_t code) {
    if (!memory.read(code, bytes_.data(), bytes_.size())) {
      bytes_ = {};
    }
  }

  template <class Value = uintptr_t>
  Value at(uint32_t offset) const {
    Value value{};
    std::memcpy(&value, bytes_.data() + offset, sizeof value);
    return value;
  }

 private:
  std::array<char, kLayouts.back().code_line_table + sizeof(uintptr_t)> bytes_;
};

uint64_t mixed(std::initializer_list<uint64_t> words) {
  uint64_t hash = 0;
  for (const uint64_t word : words) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 32;
  }
  return hash;
}

struct CodeRange {
  uintptr_t start;
  uintptr_t end;
};

// Python never unloads them.
std::array<CodeRange, 128> standard_extensions;
std::atomic<size_t> standard_extension_count = 0;

bool is_in_standard_extension(uintptr_t address) {
  return std::ranges::any_of(
      std::span(standard_extensions).first(standard_extension_count),
      [address](CodeRange range) { return address >= range.start && address < range.end; });
}

// Only its own thread changes a chain of frames, so that needs no GIL. But the signal may have
// struck between two stores, so nothing is trusted.
class FrameWalk {
 public:
  FrameWalk(shim_script_walk* walk, uintptr_t thread)
      : walk_(walk),
        c_frame_(layout_.thread_c_frame != 0 ? memory_.at(thread + layout_.thread_c_frame) : 0),
        frame_(memory_.at(layout_.thread_frame != 0 ? thread + layout_.thread_frame
                                                    : c_frame_ + layout_.c_frame_frame)) {}

  void run() {
    for (uint32_t step = 0; frame_ != 0 && step < 3 * SHIM_MAX_STACK_FRAMES; ++step) {
      const uintptr_t place = take_place();
      if (!is_entry(frame_) && !add_frame(place)) {
        return;
      }
      frame_ = memory_.at(frame_ + layout_.frame_previous);
    }
  }

 private:
  bool is_entry(uintptr_t frame) {
    return layout_.frame_owner != 0 &&
           memory_.at<uint8_t>(frame + layout_.frame_owner) >= kFirstEntryOwner;
  }

  // What the run of the evaluator that has this frame keeps on the C stack.
  uintptr_t take_place() {
    if (layout_.thread_c_frame == 0) {
      return find_entry();
    }
    const uintptr_t outer = memory_.at(c_frame_ + layout_.c_frame_previous);
    if (layout_.thread_frame != 0) {  // each frame has a run of its own
      return std::exchange(c_frame_, outer);
    }
    if (memory_.at(outer + layout_.c_frame_frame) == frame_) {
      c_frame_ = outer;
    }
    return c_frame_;
  }

  // 0 if it is further away than a stack reaches.
  uintptr_t find_entry() {
    if (std::exchange(is_new_run_, is_entry(frame_))) {
      entry_ = frame_;
      for (uint32_t step = 0; entry_ != 0 && !is_entry(entry_); ++step) {
        entry_ = step < SHIM_MAX_STACK_FRAMES ? memory_.at(entry_ + layout_.frame_previous) : 0;
      }
    }
    return entry_;
  }

  // A freed object has no references, or an allocator's pointer in their place. Code without a
  // line is the evaluator's own.
  bool is_live(const CodeHead& code) const {
    constexpr uint64_t kCountBits = (uint64_t{1} << 48) - 1;  // 3.14 has flags above them
    const uint64_t references = code.at(0) & kCountBits;
    return references != 0 && references <= UINT32_MAX &&
           code.at(kObjectType) == sampled->code_type &&
           code.at<int32_t>(layout_.code_first_line) != 0;
  }

  // False if the stack is full.
  bool add_frame(uintptr_t place) {
    constexpr uintptr_t kTagBits = 3;
    const uintptr_t code = memory_.at(frame_ + layout_.frame_code) & ~kTagBits;
    const CodeHead head(memory_, code);
    if (!is_live(head)) {
      return true;
    }
    const uintptr_t position = frame_ + layout_.frame_instruction;
    const int64_t instruction =
        layout_.minor == 10
            ? memory_.at<int32_t>(position)
            : static_cast<int64_t>(memory_.at(position) - code - layout_.code_bytes) / 2;
    const uint64_t epoch = code_epoch.load(std::memory_order_relaxed);
    const uint64_t key =
        epoch == 0
            ? 0
            : mixed({epoch, code, static_cast<uint64_t>(instruction), head.at(layout_.code_name),
                     head.at(layout_.code_file), head.at(layout_.code_line_table),
                     head.at<uint32_t>(layout_.code_first_line)});
    if (walk_->add_again(walk_, key, place)) {
      return true;
    }
    const CodeName name(layout_, memory_, code);
    const shim_script_frame frame{
        sizeof frame,
        name.is_library() ? uint32_t{SHIM_FRAME_LIBRARY} : 0,
        place,
        name.function.data(),
        name.file.data(),
        static_cast<uint32_t>(name.function.size()),
        static_cast<uint32_t>(name.file.size()),
        static_cast<uint32_t>(line_at(layout_, memory_, code, instruction)),
        key};
    return walk_->add(walk_, &frame);
  }

  const Layout& layout_ = *sampled->python.layout();
  shim_script_walk* walk_;
  Memory memory_{walk_};
  uintptr_t c_frame_;
  uintptr_t frame_;
  uintptr_t entry_ = 0;
  bool is_new_run_ = true;
};

// 0 if Python does not know the thread. Python's functions here only load a pointer.
uintptr_t find_state(shim_script_walk* walk, const Layout& layout) {
  constexpr int kMostThreads = 4096;
  if (walk->thread == 0) {
    return sampled->this_thread();
  }
  const Memory memory(walk);
  void* interpreter = sampled->main_interpreter();
  uintptr_t state = interpreter != nullptr ? sampled->first_thread(interpreter) : 0;
  uintptr_t found = 0;
  // The newest come first, and a new state may still bear the id of the thread that made it.
  for (int step = 0; state != 0 && step < kMostThreads; ++step) {
    found = memory.at(state + layout.thread_handle) == walk->thread ? state : found;
    state = memory.at(state + kThreadNext);
  }
  return found;
}

void walk_frames(shim_script_walk* walk) {
  const Interpreter& python = sampled->python;
  if (python.layout() == nullptr) {
    if (!sampled->has_told.exchange(true)) {
      const shim_unseen unseen{"library", sampled->unseen_name.c_str(), python.obstacle(),
                               Interpreter::remedy()};
      python.scripts().note_unseen(&unseen);
    }
    return;
  }
  // Finalizing frees the states of threads that still run.
  if (const uintptr_t thread =
          sampled->is_finalizing() == 0 ? find_state(walk, *python.layout()) : 0;
      thread != 0) {
    FrameWalk(walk, thread).run();
  }
}

constexpr shim_script_source kFrameSource{sizeof kFrameSource, walk_frames, [](uintptr_t address) {
                                            return sampled->python.owns(address) ||
                                                   is_in_standard_extension(address);
                                          }};

}  // namespace

void tell_of_obstacle_again() {
  if (sampled != nullptr) {
    sampled->has_told = false;
  }
}

void notice_new_code(std::string_view event) {
  if (event == "exec" || event == "compile" || event == "code.__new__" ||
      event == "function.__new__" || event.starts_with("marshal.load")) {
    code_epoch.fetch_add(1, std::memory_order_relaxed);
  }
}

void notice_standard_extensions() {
  for (const LoadedObject& object : LoadedObject::all()) {
    if (std::strstr(object.path(), "/lib-dynload/") != nullptr &&
        standard_extension_count < standard_extensions.size() &&
        !is_in_standard_extension(object.base())) {
      standard_extensions[standard_extension_count] = {object.base(), object.end()};
      ++standard_extension_count;
    }
  }
}

void add_frames_to_stacks(const Interpreter& python) {
  sampled = new Sampled{python, "the stack of " + python.name()};
  if (!python.scripts().add_source(&kFrameSource)) {
    const shim_unseen unseen{"library", sampled->unseen_name.c_str(),
                             "stacks have the frames of too many other interpreters",
                             "name fewer adapters"};
    python.scripts().note_unseen(&unseen);
  }
}

}  // namespace shim::python
