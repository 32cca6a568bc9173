#include "runtime/stacks/unwind.hpp"

#include "arch/frames.hpp"
#include "arch/opaque_stubs.hpp"
#include "runtime/stacks/frame_search.hpp"
#include "runtime/stacks/script_frames.hpp"
#include "runtime/stacks/stack_memory.hpp"

namespace shim::stacks {
namespace {

constexpr uintptr_t kWordBytes = sizeof(uintptr_t);
constexpr uintptr_t kLowestCode = 1 << 16;

// Bounds a walk through frames that are not stored: ours, and signals'.
constexpr int kMostSteps = 1024;

using arch::Frame;

constexpr Frame kNoFrame{};

Frame frame_above(StackMemory& memory, const Frame& frame, uintptr_t base,
                  uintptr_t frame_pointer) {
  return base > frame.stack_pointer
             ? Frame{memory.word_at(base - kWordBytes) - 1, base, frame_pointer}
             : kNoFrame;
}

// GCC copies the return address to the aligned frame, and pushes the base among the registers.
Frame above_realigned(StackMemory& memory, const Frame& frame) {
  constexpr uintptr_t kLargestAlignment = 4096;
  const uintptr_t return_address = memory.word_at(frame.frame_pointer + kWordBytes);
  for (uintptr_t push = 1; push <= arch::kMostPushedRegisters; ++push) {
    const uintptr_t base = memory.word_at(frame.frame_pointer - push * kWordBytes);
    if (base - (frame.frame_pointer + 3 * kWordBytes) <= kLargestAlignment &&
        memory.word_at(base - kWordBytes) == return_address) {
      return frame_above(memory, frame, base, memory.word_at(frame.frame_pointer));
    }
  }
  return kNoFrame;
}

// Just-in-time compilers keep frame pointers.
Frame above_untabled(StackMemory& memory, const Frame& frame) {
  constexpr uintptr_t kLargestFrame = 1 << 16;
  return frame.frame_pointer - frame.stack_pointer < kLargestFrame
             ? frame_above(memory, frame, frame.frame_pointer + 2 * kWordBytes,
                           memory.word_at(frame.frame_pointer))
             : kNoFrame;
}

Frame caller_of(StackMemory& memory, const Frame& frame, FrameRule rule) {
  if (rule.step == Step::kFromStackPointer || rule.step == Step::kFromFramePointer) [[likely]] {
    const uintptr_t base =
        (rule.step == Step::kFromStackPointer ? frame.stack_pointer : frame.frame_pointer) +
        rule.words_to_base * kWordBytes;
    uintptr_t frame_pointer = frame.frame_pointer;
    if (rule.frame_pointer_slot == FrameRule::kFramePointerLost) {
      frame_pointer = 0;
    } else if (rule.frame_pointer_slot != FrameRule::kFramePointerKept) {
      frame_pointer = memory.word_at(base - rule.frame_pointer_slot * kWordBytes);
    }
    if (rule.words_to_base == 0 && rule.is_ours != 0) [[unlikely]] {
      return {memory.word_at(base - kWordBytes) - 1, base, frame_pointer};  // next to a return cell
    }
    return frame_above(memory, frame, base, frame_pointer);
  }
  switch (rule.step) {
    case Step::kSignal:
      return arch::interrupted_frame(
          frame.stack_pointer, [&memory](uintptr_t address) { return memory.word_at(address); });
    case Step::kReturnCell:
      return {arch::return_address_behind(frame.address) - 1,
              frame.stack_pointer + arch::bytes_pushed_in_cell(frame.address), frame.frame_pointer};
    case Step::kRealigned:
      return above_realigned(memory, frame);
    case Step::kNoTable:
      return above_untabled(memory, frame);
    default:
      return kNoFrame;
  }
}

struct NoScriptFrames {
  NoScriptFrames(size_t /*most*/, bool /*is_struck*/) {}
  static bool is_interpreter(uintptr_t /*address*/) { return false; }
  static uint32_t take(uintptr_t /*low*/, uintptr_t /*high*/, std::span<uintptr_t> /*addresses*/) {
    return 0;
  }
};

enum class Start { kHere, kStruck, kAsleep };

bool needs_frame_pointer(FrameRule rule) {
  return rule.step == Step::kFromFramePointer || rule.step == Step::kRealigned ||
         rule.step == Step::kNoTable;
}

template <Start From, class Scripts>
uint32_t walk_up(FrameRules& rules, StackMemory& memory, Frame frame, Scripts& scripts,
                 std::span<uintptr_t> addresses) {
  bool lacks_frame_pointer = From == Start::kAsleep;
  uint32_t count = 0;
  for (int step = 0; step < kMostSteps && count < addresses.size() &&
                     frame.address >= kLowestCode && frame.address < arch::kAddressLimit;
       ++step) {
    const FrameRule rule = rules.at(frame.address);
    const bool was_struck = step == 0 && From == Start::kStruck;
    const bool is_interpreter = scripts.is_interpreter(frame.address);
    if (!is_interpreter && (was_struck || (rule.is_ours == 0 && rule.step != Step::kSignal))) {
      addresses[count++] = frame.address;
    }
    const uintptr_t lowest_place = is_interpreter ? 0 : frame.stack_pointer;
    if (lacks_frame_pointer && needs_frame_pointer(rule)) {
      frame.frame_pointer = search_frame_pointer(memory, frame);
    }
    frame = caller_of(memory, frame, rule);
    lacks_frame_pointer = lacks_frame_pointer && frame.frame_pointer == 0;
    if (rule.step != Step::kSignal) {  // which may lead to another stack
      count += scripts.take(lowest_place, frame.stack_pointer, addresses.subspan(count));
    }
  }
  return count + scripts.take(0, UINTPTR_MAX, addresses.subspan(count));
}

// Not inlined, since the scripts' frames take much of a small stack.
template <class Scripts>
[[gnu::noinline]] uint32_t unwind_with(FrameRules& rules, const ucontext_t* signal_context,
                                       std::span<uintptr_t> addresses) {
  Scripts scripts(addresses.size(), signal_context != nullptr);
  StackMemory memory;
  if (signal_context == nullptr) {
    return walk_up<Start::kHere>(rules, memory, arch::current_frame(), scripts, addresses);
  }
  const Frame struck = arch::interrupted_frame(
      reinterpret_cast<uintptr_t>(signal_context),
      [](uintptr_t address) { return *reinterpret_cast<const uintptr_t*>(address); });
  return walk_up<Start::kStruck>(rules, memory, struck, scripts, addresses);
}

}  // namespace

uint32_t unwind(FrameRules& rules, const ucontext_t* signal_context,
                std::span<uintptr_t> addresses) {
  return ScriptFrames::has_sources()
             ? unwind_with<ScriptFrames>(rules, signal_context, addresses)
             : unwind_with<NoScriptFrames>(rules, signal_context, addresses);
}

uint32_t unwind(FrameRules& rules, const shim_sleeper& sleeper, std::span<uintptr_t> addresses) {
  PageCopies copies;
  StackMemory memory(copies);
  ScriptFrames scripts(addresses.size(), true, sleeper.handle, &copies);
  return walk_up<Start::kAsleep>(rules, memory, {sleeper.address, sleeper.stack_pointer, 0},
                                 scripts, addresses);
}

bool meets_signal_frame(FrameRules& rules, uintptr_t limit) {
  StackMemory memory;
  Frame frame = arch::current_frame();
  while (frame.stack_pointer < limit && frame.address >= kLowestCode &&
         frame.address < arch::kAddressLimit) {
    const FrameRule rule = rules.at(frame.address);
    if (rule.step == Step::kSignal) {
      return true;
    }
    frame = caller_of(memory, frame, rule);
  }
  return false;
}

}  // namespace shim::stacks
