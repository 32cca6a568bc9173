#include "scan/reachability.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "scan/glibc.hpp"

namespace leak_checker {
namespace {

constexpr uintptr_t kWordBytes = sizeof(uintptr_t);

// A block only ever moves up this list.
enum class Reach : uint32_t { kLost, kFromLost, kPossible, kCertain };

struct Block : Range {
  Ledger* ledger;
  Holding* holding;
  Reach reach;
};

class Scan {
 public:
  Scan(const Memory& memory, std::span<Ledger* const> heap, const EarlyHeap& early)
      : memory_(memory), early_(early) {
    for (Ledger* ledger : heap) {
      for (Holding& holding : ledger->holdings()) {
        if (holding.references != 0) {
          blocks_.push_back(
              {{holding.value(), holding.value() + holding.bytes}, ledger, &holding, Reach::kLost});
        }
      }
    }
    std::ranges::sort(blocks_, {}, &Block::start);
  }

  void run(const StoppedProcess& process) {
    follow_roots(process);
    follow_pending();
    // Of blocks that point to each other, one is lost and the others are lost through it.
    for (Block& block : blocks_) {
      if (block.reach == Reach::kLost) {
        lost_head_ = &block;
        follow(block, Reach::kFromLost);
        follow_pending();
      }
    }
    constexpr std::array kLosses{kLost, kIndirect, kPossible};
    for (const Block& block : blocks_) {
      if (block.reach != Reach::kCertain) {
        block.ledger->mark_lost(*block.holding, kLosses[static_cast<size_t>(block.reach)]);
      }
    }
  }

 private:
  // Registers, and all writable memory that is alive and no known block.
  void follow_roots(const StoppedProcess& process) {
    for (const ThreadState& thread : process.threads) {
      for (const uintptr_t& word : thread.registers) {
        consider(reinterpret_cast<uintptr_t>(&word), Reach::kCertain);
      }
      if (Block* stack = block_at(thread.stack_pointer)) {
        raise(*stack, Reach::kCertain);
      }
    }
    MappedArray<Range> skipped;
    skipped.push_back(process.own_stack);
    glibc::find_dead_stacks(memory_, process.threads, skipped);
    MappedArray<glibc::Heap> heaps;
    glibc::find_heaps(memory_, heaps);
    for (const glibc::Heap& heap : heaps) {
      follow_unknown_blocks(heap);
      skipped.push_back(heap);
    }
    for (const Block& block : blocks_) {
      if (std::ranges::none_of(heaps, [&](Range heap) { return heap.contains(block.start); })) {
        skipped.push_back(block);
      }
    }
    std::ranges::sort(skipped, {}, &Range::start);
    skipped.push_back({UINTPTR_MAX, UINTPTR_MAX});
    const Range* next = skipped.begin();
    for (const Mapping& mapping : memory_.mappings()) {
      for (uintptr_t place = mapping.start; mapping.is_writable && place < mapping.end;) {
        while (next->end <= place) {
          ++next;
        }
        if (next->start > place) {
          follow({place, std::min(next->start, mapping.end)}, Reach::kCertain);
        }
        place = next->end;
      }
    }
  }

  // They are the loader's or a plugin's, or are older than the fork or than Shim.
  void follow_unknown_blocks(const glibc::Heap& heap) {
    const Block* known = std::ranges::lower_bound(blocks_, heap.start, {}, &Block::start);
    for (uintptr_t block = heap.first_block; heap.has_block(block);
         block = heap.next_block(block)) {
      while (known != blocks_.end() && known->start < block) {
        ++known;
      }
      if ((known == blocks_.end() || known->start != block) && !heap.is_free(block)) {
        follow_unknown({block, heap.next_block(block) - kWordBytes});
      }
    }
  }

  void follow_unknown(Range block) {
    const uintptr_t header = block.start - kWordBytes;  // whose low bit is its neighbour's state
    const bool is_early =
        early_.had(header, word_at(header)) || early_.had(header, word_at(header) ^ 1);
    for_each_word(block, [&](uintptr_t place) {
      // Nobody has cleared the block, so a string's end often shares a word with an old pointer's.
      const uintptr_t word = word_at(place);
      const Block* target = word % kWordBytes == 0 ? block_at(word) : nullptr;
      if (target != nullptr && (word == target->start || !is_text(word_at(place - kWordBytes))) &&
          !(is_early && early_.had(place, word))) {
        consider(place, Reach::kCertain);
      }
    });
  }

  static bool is_text(uintptr_t word) {
    return std::ranges::all_of(std::bit_cast<std::array<char, kWordBytes>>(word),
                               [](char letter) { return letter >= ' ' && letter <= '~'; });
  }

  void follow_pending() {
    while (!pending_.empty()) {
      const Block& block = blocks_[pending_.back()];
      pending_.shrink(pending_.size() - 1);
      follow(block, block.reach);
    }
  }

  void follow(Range range, Reach reach) {
    for_each_word(range, [&](uintptr_t place) { consider(place, reach); });
  }

  template <class Visit>
  void for_each_word(Range range, Visit visit) const {
    memory_.for_each_part(range, [&](Range part) {
      for (uintptr_t place = (part.start + kWordBytes - 1) & ~(kWordBytes - 1);
           place + kWordBytes <= part.end; place += kWordBytes) {
        visit(place);
      }
    });
  }

  void consider(uintptr_t place, Reach source) {
    const uintptr_t pointer = word_at(place);
    Block* block = block_at(pointer);
    if (block == nullptr || block == lost_head_ || block->reach >= source) {
      return;
    }
    if (pointer == block->start || is_usual_offset(*block, pointer)) {
      raise(*block, source);
    } else if (!is_next_header(*block, pointer) && !is_writer_origin(place)) {
      raise(*block, std::min(source, Reach::kPossible));
    }
  }

  void raise(Block& block, Reach reach) {
    if (block.reach < reach) {
      block.reach = reach;
      pending_.push_back(static_cast<size_t>(&block - blocks_.begin()));
    }
  }

  Block* block_at(uintptr_t address) const {
    if (address < blocks_[0].start || address > blocks_.back().end) {
      return nullptr;
    }
    Block* block = std::ranges::upper_bound(blocks_, address, {}, &Block::start) - 1;
    return address == block->start || address < block->end ? block : nullptr;
  }

  // The allocator's own pointers lead there.
  bool is_next_header(const Block& block, uintptr_t pointer) const {
    return block.end - pointer <= kWordBytes && is_readable(block.start - kWordBytes) &&
           pointer == block.start + glibc::chunk_bytes(block.start) - glibc::kHeaderBytes;
  }

  // It lies some way before the writer's chunk, and so in whatever is mapped there.
  bool is_writer_origin(uintptr_t place) const {
    const uintptr_t first = place + offsetof(shim_writer, first) - offsetof(shim_writer, origin);
    const Mapping* chunk = is_readable(first)
                               ? memory_.mapping_of(word_at(place) + word_at(first) * kWordBytes)
                               : nullptr;
    return chunk != nullptr && chunk->is_capture;
  }

  // C++ points into a block behind an array's length, behind the head of a string of the old ABI,
  // and at a second base class.
  bool is_usual_offset(const Block& block, uintptr_t pointer) const {
    const uintptr_t offset = pointer - block.start;
    if (offset % kWordBytes != 0 || !is_readable(block.start) || !is_readable(pointer)) {
      return false;
    }
    const uintptr_t first = word_at(block.start);
    const uintptr_t rest = block.end - pointer;
    return (offset == kWordBytes && first != 0 && rest % first == 0) ||
           (offset == 3 * kWordBytes && word_at(block.start + kWordBytes) + 1 == rest) ||
           (is_virtual_table(first) && is_virtual_table(word_at(pointer)));
  }

  bool is_virtual_table(uintptr_t address) const {
    const Mapping* table = address % kWordBytes == 0 ? memory_.mapping_of(address) : nullptr;
    const Mapping* code = nullptr;
    if (table != nullptr && !table->is_anonymous && !table->is_writable && table->is_readable) {
      code = memory_.mapping_of(word_at(address));
    }
    return code != nullptr && code->is_executable;
  }

  bool is_readable(uintptr_t address) const {
    const Mapping* mapping = memory_.mapping_of(address);
    return mapping != nullptr && mapping->is_readable;
  }

  const Memory& memory_;
  const EarlyHeap& early_;
  MappedArray<Block> blocks_;
  MappedArray<size_t> pending_;
  const Block* lost_head_ = nullptr;
};

}  // namespace

shim_leaks_outcome find_lost_blocks(std::span<Ledger* const> heap, const EarlyHeap& early,
                                    const ThreadState& caller, std::string_view run_name) {
  const auto work = [&](const StoppedProcess& process) {
    const Memory memory(run_name);
    if (memory.is_known()) {
      Scan(memory, heap, early).run(process);
    }
    return memory.is_known();
  };
  return with_threads_stopped(caller, std::cref(work));  // a copy would be allocated
}

}  // namespace leak_checker
