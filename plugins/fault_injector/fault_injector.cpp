// FaultInjector: delays or fails calls.
#include <shim/origin.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <shim/plugin.hpp>

#include "error_names.hpp"

namespace fault_injector {
namespace {

std::optional<int> errno_named(const std::string& name) {
  for (const shim_constant& known : kErrorNames) {
    if (name == known.name) {
      return static_cast<int>(known.value);
    }
  }
  return std::nullopt;
}

// A hash of the call's number and not a generator, so that threads share no state but a counter.
double draw(uint64_t seed, uint64_t number) {
  uint64_t bits = seed * 0xD1342543DE82EF95U + number * 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
  return std::ldexp(static_cast<double>((bits ^ bits >> 31) >> 11), -53);
}

void wait(int64_t microseconds) {
  const shim::Uncancellable uncancellable;
  timespec rest{microseconds / 1'000'000, microseconds % 1'000'000 * 1000};
  while (nanosleep(&rest, &rest) != 0 && errno == EINTR) {
  }
}

}  // namespace

class FaultInjector {
 public:
  explicit FaultInjector(shim::Host& host)
      : host_(host),
        delay_us_(host.setting<int64_t>("delay_us")),
        fail_nth_(host.setting<uint64_t>("fail_nth")),
        fail_share_(host.setting<double>("fail_share")),
        seed_(static_cast<uint64_t>(host.setting<int64_t>("seed"))),
        result_(host.setting<int64_t>("result")),
        error_number_(errno_named(host.setting<std::string>("errno"))) {
    host.leave_arguments();
    host.on_enter({host.setting<std::string>("apis"), host.setting<std::string>("functions")},
                  [this](const shim::AnyCall& call) { disturb(call); });
  }

  void after_fork() { call_count_ = 0; }

 private:
  void disturb(const shim::AnyCall& call) {
    if (delay_us_ > 0) {
      wait(delay_us_);
    }
    if ((call.function().flags & SHIM_FUNCTION_CHANGEABLE) == 0) {
      explain(call.function());
      return;
    }
    const uint64_t number = ++call_count_;
    if (number == fail_nth_ || draw(seed_, number) < fail_share_) {
      fail(call);
    }
  }

  void explain(const shim_function& function) {
    if ((fail_nth_ != 0 || fail_share_ > 0) && shim_origin_of(&function) != nullptr &&
        !has_explained_.exchange(true)) {
      std::array<char, 512> text{};
      static_cast<void>(std::snprintf(
          text.data(), text.size(),
          "%.200s cannot be made to fail, as it is not known how to make its result; that takes "
          "an adapter from 'shim_ctl wrap', or a library with debug information and a plain result",
          function.name));
      host_.raw()->log(host_.raw(), text.data());
    }
  }

  void fail(const shim::AnyCall& call) const {
    call.answer();
    const uint32_t type_class = call.result().type().type_class;
    if (result_ >= 0 || type_class == SHIM_TYPE_SIGNED || type_class == SHIM_TYPE_FLOAT) {
      call.result().set(result_);
    }
    for (const shim_field& param : shim::params_of(call.function())) {
      if ((param.flags & SHIM_FIELD_STATUS_OUT) != 0) {
        if (int32_t* status = *static_cast<int32_t**>(call.arg(param).address())) {
          *status = static_cast<int32_t>(result_);
        }
      }
    }
    call.error_number() = error_number_.value_or(call.error_number());
  }

  const shim::Host& host_;
  std::atomic<bool> has_explained_ = false;
  int64_t delay_us_;
  uint64_t fail_nth_;
  double fail_share_;
  uint64_t seed_;
  int64_t result_;
  std::optional<int> error_number_;
  std::atomic<uint64_t> call_count_ = 0;
};

}  // namespace fault_injector

SHIM_PLUGIN(fault_injector::FaultInjector);
