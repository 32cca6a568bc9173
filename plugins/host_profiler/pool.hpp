// Items that never move, and whose room can be taken before a signal handler needs it.
#pragma once

#include <algorithm>
#include <forward_list>
#include <vector>

namespace host_profiler {

template <class Item>
class Pool {
 public:
  // Where that many more can be added without allocating. It allocates only if they could not.
  std::vector<Item>& with_room(size_t count) {
    constexpr size_t kLeastItems = 16;
    if (blocks_.empty() || blocks_.front().capacity() - blocks_.front().size() < count) {
      blocks_.emplace_front().reserve(std::max(count, kLeastItems));
    }
    return blocks_.front();
  }

 private:
  std::forward_list<std::vector<Item>> blocks_;
};

}  // namespace host_profiler
