// Each thread's stack of calls and its plugins' state, taken from a pool without malloc.
#pragma once

#include <algorithm>
#include <atomic>

#include "runtime/dispatch/call_memory.hpp"
#include "runtime/dispatch/chains.hpp"

namespace shim {

struct Thread;
struct ThreadLocal;
class Threads;
class Walk;

// The host's own bits of shim_call.flags, which are cleared for each call.
enum HostCallFlag : uint32_t {
  kHasTouchedAttributes = 1U << 31,
  kIsAttached = 1U << 30,
  kHasMemory = 1U << 29,
  // These four are described in function_hooks.cpp.
  kWasLandedIn = 1U << 23,
  kHasPassedCall = 1U << 22,
  kPassedInlineMask = 63U << 16,
  kOnePassedInline = 1U << 16
};

// One call in progress. A slot for each link follows it in memory.
struct Frame {
  shim_call call;
  const Chain* chain;
  uint32_t exits_owed;   // while a wrapper's hooks run, Thread::running has it instead
  uint32_t function_id;  // the chain's, or 0 in Thread::base
  // Its place on the stack. A call that has none has kCallbackToken set, which is above them all.
  uintptr_t token;
  const void* key;  // what the source of a split call knows it by; null for a wrapper's
  Frame* outer;
  Frame* inner;  // null until a call goes that deep
  Thread* thread;
  CallMemory::Mark memory_mark;  // valid with kHasMemory
  char* kept;                    // of a split call: its links' copies of the arguments
  union {
    Walk* walk;              // valid if the chain has wraps
    uintptr_t passed_place;  // valid with kHasPassedCall
  };

  shim_slot* slots() { return reinterpret_cast<shim_slot*>(this + 1); }
};

constexpr uintptr_t kCallbackToken = uintptr_t{1} << 63;

struct alignas(64) Thread {
  Frame* top;
  int* error_number;
  capture::RunningHook* running;
  uintptr_t gate_after_hooks;  // open, unless a hook forked and this is the child
  capture::ThreadStatus* status;
  Thread* next_free;
  uint64_t callback_count;
  uint32_t fiber_number;
  CallMemory memory;
  Frame base;  // stands below the outermost call
  capture::ThreadStatus unrecorded_status;
  CallMemory memory_aside;  // of the calls that are in no frame of this stack; see walk_aside
  const Threads* home;
  Thread* next_made;
  ThreadLocal* user;  // null while it is in the pool or parked, or has been taken back
  pid_t user_id;
  uint32_t started_states;  // the first so many

  // The frames follow it in memory, and the plugins' state follows them.
  Frame* outermost() { return reinterpret_cast<Frame*>(this + 1); }
};

// Sets what is the same for every call that the frame will hold.
void prepare_frame(Frame& frame, Thread& thread, char* thread_memory);

class Threads {
 public:
  explicit Threads(capture::Recorder& recorder);
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads();

  // These two only before the first thread starts. The second leaves room for plugins that wait.
  void limit_depth(uint32_t depth) { most_depth_ = std::min(most_depth_, depth); }
  void fix_layout(size_t longest_chain, size_t waiting_plugins);

  // Fails the instance if that room is used up. No thread starts the state before `publish_states`.
  uint32_t add_state(Instance& instance, const shim_thread_state& state);
  void publish_states() { ready_states_ = states_.size(); }

  // Whether a thread may have started before the instance's states came. It must then have
  // `start_new_states` before a hook of that instance.
  bool may_lack_states(const Instance& instance);
  void start_new_states(Thread& thread) const;

  // Gives the calling thread its state. False if memory has run out. Without `opens_capture` no
  // file is made yet, so a crash in one of this thread's hooks may go unattributed.
  bool start_current(bool opens_capture);
  void end_current();

  // A fiber that is left within a call takes the thread's state along, and the next one to make a
  // call gets another. Null if no call is open.
  static Thread* park_current();
  void resume(Thread& parked);

  // Null if the calls are nested too deeply, or memory has run out.
  Frame* add_frame(Thread& thread) const;

  // Whether a wrap hook of the calling thread will go on when its real function returns.
  static bool is_within_wrap();

  void restart_after_fork();

  // These three end an attach's runtime, while no call is admitted. The first parts every thread
  // from its state, and is false if one stays in a hook. The states are needed as long as a wrap
  // hook waits for its call, or a fiber is parked. The third ends and frees them.
  bool take_back();
  bool are_needed() const;
  void release();

 private:
  struct State {
    Instance* instance;
    shim_thread_state callbacks;
    uint32_t offset;
  };

  // A thread begins with one block of frames, and few need more.
  static constexpr uint32_t kBlockFrames = 256;

  Thread* take_from_pool();
  void end_states(Thread& thread);
  static void give_to_current(Thread& thread);
  size_t thread_bytes() const { return sizeof(Thread) + block_bytes() + state_room_; }
  size_t block_bytes() const { return kBlockFrames * frame_bytes_; }
  char* memory_of(Thread& thread) const {
    return reinterpret_cast<char*>(thread.outermost()) + block_bytes();
  }

  capture::Recorder& recorder_;
  pthread_key_t key_ = 0;
  std::vector<State> states_;  // never moved once the layout is fixed
  const State* first_state_ = nullptr;
  std::atomic<size_t> ready_states_ = 0;
  size_t state_bytes_ = 0;
  size_t state_room_ = SIZE_MAX;
  size_t frame_bytes_ = sizeof(Frame);
  Thread* pool_ = nullptr;
  Thread* last_made_ = nullptr;
  bool has_key_ = true;
  uint32_t made_count_ = 0;
  uint32_t most_depth_ = SHIM_MAX_DEPTH;
};

}  // namespace shim
