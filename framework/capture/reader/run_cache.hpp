// What a large run's folder keeps so that the next report need not read it again. Nothing here is
// ever an error: what is stale, damaged or another's is not found, and what cannot be written is
// not kept.
#pragma once

#include <optional>

#include "capture/reader/run_folder.hpp"

namespace shim {

constexpr const char* kCacheName = "cache";

// Something is saved as a series of blocks, none of which is empty. The source gives an empty one
// after the last.
using BlockSink = std::function<void(std::string_view block)>;
using BlockSource = std::function<std::string()>;

class RunCache {
 public:
  // Nothing for a run that is quick to read anyway, or with SHIM_CACHE=off.
  // What is kept depends on the file `symbols`, which a reading may write.
  static std::optional<RunCache> of(const RunFolder& folder, const Path& symbols);

  // For all that is found or kept from now on.
  void depend_on(std::string_view more);

  // `key` names all that the blocks depend on, apart from the captures, the journals, the
  // manifest and this program. What was kept with more bits of `contents` is found too. Null if
  // there is none.
  BlockSource find(const std::string& key, uint64_t contents = 0) const;

  // Calls `write` only if the folder can be written. The sink throws once there is too much.
  void keep(const std::string& key, uint64_t contents,
            const std::function<void(const BlockSink&)>& write) const;

 private:
  RunCache() = default;

  std::string stem_of(const std::string& key) const;
  void make_room(const Path& newest) const;

  RunFolder folder_;  // without its captures
  Path symbols_;
  uint64_t identity_ = 0;
  uint64_t most_bytes_ = 0;  // of all its files
};

}  // namespace shim
