#include "dumper.hpp"

#include "launches.hpp"

namespace recipe_dumper::opencl {

struct Dumper::Parts {
  explicit Parts(shim::Host& host) : ledger(host), programs(host) {
    if (!host.setting<std::string>("kernels").empty()) {
      launches.emplace(host, programs, ledger);
    }
  }

  Ledger ledger;
  Programs programs;
  std::optional<Launches> launches;
};

Dumper::Dumper(shim::Host& host) : parts_(std::make_unique<Parts>(host)) {}

Dumper::~Dumper() = default;

void Dumper::after_fork() {
  parts_->programs.after_fork();
  if (auto& launches = parts_->launches) {
    launches->after_fork();
  }
}

void Dumper::finish() {
  if (auto& launches = parts_->launches) {
    launches->finish();
  }
}

std::vector<std::string> Dumper::shortfalls() const { return parts_->ledger.shortfalls(); }

}  // namespace recipe_dumper::opencl
