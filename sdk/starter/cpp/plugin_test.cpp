// Runs the plugin in a test host: no preloading, and the test stands in for the real functions.
#include <shim/api/posix.h>

#include <iostream>
#include <shim/test_host.hpp>

int main(int /*count*/, char** arguments) {
  shim::TestHost host(arguments[1], R"({"functions": ["write"], "slow_us": 1000})");
  const auto slowly = [](auto& args) {
    usleep(2000);
    return args.count;
  };
  host.call<shim::posix::read>({.fd = 0, .buffer = nullptr, .count = 0}, slowly);
  const ssize_t written =
      host.call<shim::posix::write>({.fd = 1, .buffer = "abc", .count = 3}, slowly);

  std::cout << host.log();
  return written == 3 && host.log().starts_with("write took ") ? 0 : 1;
}
