#include <chrono>
#include <shim/plugin.hpp>

using Clock = std::chrono::steady_clock;

struct Plugin {
  explicit Plugin(shim::Host& host) {
    const auto slow_us = host.setting<int64_t>("slow_us");
    host.around(
        {.apis = "", .functions = host.setting<std::string>("functions")},
        [](shim::AnyCall& call) { call.slot<Clock::time_point>() = Clock::now(); },
        [&host, slow_us](shim::AnyCall& call) {
          const auto taken = Clock::now() - call.slot<Clock::time_point>();
          if (const int64_t us = taken / std::chrono::microseconds(1); us >= slow_us) {
            host.log(std::string(call.name()) + " took " + std::to_string(us) + " us");
          }
        });
  }
};

SHIM_PLUGIN(Plugin);
