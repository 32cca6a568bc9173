// Unit tests of a plugin, in any test framework. See <shim/test_host.h>.
#pragma once

#include <shim/test_host.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace shim {

// Every member throws std::runtime_error once something has gone wrong; see shim_test_error.
class TestHost {
 public:
  explicit TestHost(const std::string& plugin, const std::string& values = "{}",
                    const char* adapter = nullptr)
      : host_(shim_test_open(plugin.c_str(), values.c_str(), adapter), shim_test_close) {
    check();
  }

  // `real` takes the Function::Args& that the hooks leave, and returns the function's result.
  template <class Function, class Real>
  typename Function::Result call(typename Function::Args args, Real real) {
    using Args = typename Function::Args;
    using Result = typename Function::Result;
    std::conditional_t<std::is_void_v<Result>, char, Result> result{};
    const auto call_real = [](void* data, void* block, [[maybe_unused]] void* into) {
      if constexpr (std::is_void_v<Result>) {
        (*static_cast<Real*>(data))(*static_cast<Args*>(block));
      } else {
        *static_cast<Result*>(into) =
            static_cast<Result>((*static_cast<Real*>(data))(*static_cast<Args*>(block)));
      }
    };
    shim_test_call(host_.get(), Function::shim_api, Function::shim_name, &args, &result, call_real,
                   &real);
    check();
    return static_cast<Result>(result);
  }

  // With a real function that returns zero.
  template <class Function>
  typename Function::Result call(typename Function::Args args) {
    return call<Function>(args, [](auto&) { return typename Function::Result(); });
  }

  void set_recording(bool recording) {
    shim_test_set_recording(host_.get(), recording);
    check();
  }

  void finish() {
    shim_test_finish(host_.get());
    check();
  }

  std::string log() const { return shim_test_log(host_.get()); }
  std::string report_text() const { return shim_test_report(host_.get(), false); }
  std::string report_json() const { return shim_test_report(host_.get(), true); }

 private:
  void check() const {
    if (const char* error = shim_test_error(host_.get())) {
      throw std::runtime_error(error);
    }
  }

  std::unique_ptr<shim_test_host, void (*)(shim_test_host*)> host_;
};

}  // namespace shim
