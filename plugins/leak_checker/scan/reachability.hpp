// Tells lost blocks from reachable ones, by following every word that could be a pointer.
#pragma once

#include "ledger.hpp"
#include "scan/early_heap.hpp"
#include "scan/threads.hpp"

namespace leak_checker {

// Marks the lost blocks in the heap's ledgers, which are locked and hold at least one block.
shim_leaks_outcome find_lost_blocks(std::span<Ledger* const> heap, const EarlyHeap& early,
                                    const ThreadState& caller, std::string_view run_name);

}  // namespace leak_checker
