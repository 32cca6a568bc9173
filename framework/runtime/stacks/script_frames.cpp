#include "runtime/stacks/script_frames.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <shim/arch/cpu.hpp>

#include "arch/frames.hpp"
#include "capture/format/script_word.hpp"
#include "runtime/stacks/script_functions.hpp"
#include "runtime/stacks/stack_memory.hpp"

namespace shim::stacks {
namespace {

constinit std::array<std::atomic<const shim_script_source*>, 4> script_sources{};
constinit std::atomic<uintptr_t> heap_start = UINTPTR_MAX;  // or somewhere above it

uintptr_t heap_end() { return reinterpret_cast<uintptr_t>(sbrk(0)); }

// Threads share these. Halves of different frames do not give a key.
struct KnownScriptFrame {
  std::atomic<uint64_t> word;
  std::atomic<uint64_t> word_xor_key;
};

KnownScriptFrame& known_script_frame(uint64_t key) {
  static constinit std::array<KnownScriptFrame, 1024> known{};
  return known[key % known.size()];
}

// Asking the kernel would take half of a stack's time. The thread's own stack and the interpreter's
// static data stay readable.
bool can_read(uintptr_t page) {
  static constinit std::array<std::atomic<uintptr_t>, 1024> lasting_ends{};
  std::atomic<uintptr_t>& lasting_end = lasting_ends[page / arch::kPageBytes % lasting_ends.size()];
  const StackMemory stack;
  if (lasting_end.load(std::memory_order_relaxed) == page + arch::kPageBytes ||
      (stack.knows(page) && stack.knows(arch::stack_pointer()))) {
    return true;
  }
  if (!is_readable(page)) {
    return false;
  }
  for (const shim_script_source* source : script_sources) {
    if (source != nullptr && source->is_interpreter(page)) {
      lasting_end.store(page + arch::kPageBytes, std::memory_order_relaxed);
    }
  }
  return true;
}

// The memory may have been freed, so no sanitizer must see this, not even as a call of memcpy.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] void copy_unchecked(uintptr_t from, char* to,
                                                                          size_t bytes) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  for (size_t index = 0; index < bytes; ++index) {
    to[index] = reinterpret_cast<const volatile char*>(from)[index];
  }
#else
  std::memcpy(to, reinterpret_cast<const void*>(from), bytes);
#endif
}

}  // namespace

bool ScriptFrames::add_source(const shim_script_source* source) {
  heap_start = std::min(heap_start.load(), heap_end());
  return std::ranges::any_of(script_sources, [source](auto& slot) {
    const shim_script_source* known = nullptr;
    return slot.compare_exchange_strong(known, source) || known == source;
  });
}

bool ScriptFrames::has_sources() { return script_sources.front() != nullptr; }

ScriptFrames::ScriptFrames(size_t most, bool is_struck, uintptr_t handle, PageCopies* copies)
    : shim_script_walk{}, most_(std::min<size_t>(most, SHIM_MAX_STACK_FRAMES)), copies_(copies) {
  // A signal may strike while the heap shrinks, before libc knows its new end.
  heap_end_ = is_struck ? 0 : heap_end();
  thread = handle;
  size = sizeof(shim_script_walk);
  read = [](shim_script_walk* walk, uintptr_t address, void* to, size_t bytes) {
    auto& self = *static_cast<ScriptFrames*>(walk);
    return self.copies_ != nullptr ? self.copies_->read(address, to, bytes)
                                   : self.read_own(address, to, bytes);
  };
  add = [](shim_script_walk* walk, const shim_script_frame* frame) {
    auto& self = *static_cast<ScriptFrames*>(walk);
    const uint64_t word = capture::ScriptWord{script_functions.id_of(*frame), frame->line}.word();
    if (frame->key != 0) {
      KnownScriptFrame& known = known_script_frame(frame->key);
      known.word.store(word, std::memory_order_release);
      known.word_xor_key.store(word ^ frame->key, std::memory_order_relaxed);
    }
    return self.insert({frame->place, word}) && self.next_ < self.most_;
  };
  add_again = [](shim_script_walk* walk, uint64_t key, uintptr_t place) {
    const KnownScriptFrame& known = known_script_frame(key);
    const uint64_t word = known.word.load(std::memory_order_acquire);
    return key != 0 && (word ^ key) == known.word_xor_key.load(std::memory_order_relaxed) &&
           static_cast<ScriptFrames*>(walk)->insert({place, word});
  };
  for (size_t index = 0; index < script_sources.size(); ++index) {
    if (const shim_script_source* source = script_sources[index]) {
      source->walk(this);
      running_sources_ |= next_ != 0 ? 1U << index : 0;
      next_ = 0;
    }
  }
}

bool ScriptFrames::read_own(uintptr_t address, void* to, size_t bytes) {
  using arch::kPageBytes;
  if (address >= arch::kAddressLimit || bytes >= arch::kAddressLimit) {
    return false;
  }
  for (uintptr_t page = address - address % kPageBytes; page < address + bytes;
       page += kPageBytes) {
    uintptr_t& known_end = readable_ends_[page / kPageBytes % readable_ends_.size()];
    const bool is_in_heap = page >= heap_start.load(std::memory_order_relaxed) && page < heap_end_;
    if (known_end != page + kPageBytes && !is_in_heap && !can_read(page)) {
      return false;
    }
    known_end = page + kPageBytes;
  }
  copy_unchecked(address, static_cast<char*>(to), bytes);
  return true;
}

// One interpreter may run within another, so it goes among the earlier sources' frames.
bool ScriptFrames::insert(Placed frame) {
  while (next_ < count_ && frames_[next_].place <= frame.place) {
    ++next_;
  }
  if (next_ == most_) {
    return false;
  }
  count_ = std::min(count_ + 1, most_);
  std::copy_backward(frames_.data() + next_, frames_.data() + count_ - 1, frames_.data() + count_);
  frames_[next_++] = frame;
  return true;
}

bool ScriptFrames::is_interpreter(uintptr_t address) const {
  for (size_t index = 0; running_sources_ >> index != 0; ++index) {
    if ((running_sources_ >> index & 1) != 0 &&
        script_sources[index].load()->is_interpreter(address)) {
      return true;
    }
  }
  return false;
}

uint32_t ScriptFrames::take(uintptr_t low, uintptr_t high, std::span<uintptr_t> addresses) {
  uint32_t taken = 0;
  while (taken < addresses.size() && next_ < count_ && frames_[next_].place >= low &&
         frames_[next_].place < high) {
    addresses[taken++] = frames_[next_++].word;
  }
  return taken;
}

}  // namespace shim::stacks
