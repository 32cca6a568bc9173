#include <shim/plugin.hpp>

struct Empty {
  explicit Empty(shim::Host& host) {
    host.around(
        {}, [](const shim::AnyCall&) {}, [](const shim::AnyCall&) {});
  }
};

SHIM_PLUGIN(Empty);
