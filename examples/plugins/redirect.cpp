// A plugin that changes calls: it opens one file in place of another, or hides it.
#include <shim/api/posix.h>

#include <shim/plugin.hpp>

class Redirect {
 public:
  explicit Redirect(shim::Host& host)
      : from_(host.setting<std::string>("from")), to_(host.setting<std::string>("to")) {
    // Each covers its variants too, such as open64 and __open_2.
    host.on_enter<shim::posix::open>([this](auto& call) { redirect(call, -1); });
    host.on_enter<shim::posix::openat>([this](auto& call) { redirect(call, -1); });
    host.on_enter<shim::posix::fopen>([this](auto& call) { redirect(call, nullptr); });
  }

 private:
  template <class Call>
  void redirect(Call& call, typename Call::Result failure) const {
    if (call.args().path == nullptr || call.args().path != from_) {
      return;
    }
    if (to_.empty()) {
      call.answer(failure);
      call.error_number() = ENOENT;
    } else {
      call.args().path = to_.c_str();
    }
  }

  std::string from_;
  std::string to_;
};

SHIM_PLUGIN(Redirect);
