// A C++ plugin with a typed hook: it counts writes that would be better buffered.
#include <shim/api/posix.h>

#include <atomic>
#include <shim/plugin.hpp>

class SmallWrites {
 public:
  explicit SmallWrites(shim::Host& host) : host_(host) {
    host.on_enter<shim::posix::write>([this, limit = host.setting<size_t>("bytes")](auto& call) {
      count_ += call.args().count < limit ? 1 : 0;
    });
  }

  void after_fork() { count_ = 0; }
  void finish() const { host_.log(std::to_string(count_) + " small writes"); }

 private:
  shim::Host& host_;
  std::atomic<uint64_t> count_ = 0;
};

SHIM_PLUGIN(SmallWrites);
