// What became of the chosen launches. Each process appends lines, and shim_ctl sums them up.
#pragma once

#include <shim/host.hpp>

namespace recipe_dumper::opencl {

class Ledger {
 public:
  explicit Ledger(const shim::Host& host);

  void launched(const std::string& kernel, uint64_t times) const;
  void begun(const std::string& kernel, uint64_t invocation) const;
  // With no cause, it was dumped.
  void ended(const std::string& kernel, uint64_t invocation, std::string_view cause) const;

  // A line for each chosen launch that is missing, with the reason.
  std::vector<std::string> shortfalls() const;

 private:
  void add(const char* verb, const std::string& kernel, uint64_t number,
           std::string_view cause) const;

  const shim::Host& host_;
  std::string path_;
};

}  // namespace recipe_dumper::opencl
