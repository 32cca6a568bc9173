#include "capture/reader/team.hpp"

#include <bit>
#include <numeric>

#include "capture/reader/packing.hpp"

namespace shim {

// A binomial tree: a member's parent has its index without the lowest bit that is set.
void Team::go_up(const std::function<void(size_t)>& take, const std::function<void(size_t)>& give) {
  is_within_step_ = true;
  for (size_t step = 1; (index_ & step) == 0 && index_ + step < size_; step *= 2) {
    take(index_ + step);
  }
  if (!leads()) {
    give(index_ & (index_ - 1));
  }
  is_within_step_ = false;
}

std::string Team::go_down(std::string bytes) {
  is_within_step_ = true;
  if (!leads()) {
    bytes = receive(index_ & (index_ - 1));
  }
  const size_t reach = leads() ? std::bit_ceil(size_) : size_t{1} << std::countr_zero(index_);
  for (size_t step = reach / 2; step != 0; step /= 2) {
    if (index_ + step < size_) {
      send(index_ + step, bytes);
    }
  }
  is_within_step_ = false;
  return bytes;
}

void Team::agree(std::string failure) {
  go_up(
      [&](size_t from) {
        std::string theirs = receive(from);
        failure = failure.empty() ? std::move(theirs) : failure;
      },
      [&](size_t to) { send(to, failure); });
  if (failure = go_down(std::move(failure)); !failure.empty()) {
    is_disbanded_ = true;
    leave();
    throw TeamFailure(failure);
  }
}

void Team::merge_up(const std::function<void(size_t)>& take,
                    const std::function<void(size_t)>& give) {
  agree("");
  go_up(take, give);
}

std::string Team::from_leader(std::string bytes) {
  agree("");
  return go_down(std::move(bytes));
}

Strings Team::gather(std::string own, bool is_for_all) {
  Strings all{std::move(own)};
  merge_up(
      [&](size_t from) {
        Strings more;
        unpack(receive(from), more);
        std::ranges::move(more, std::back_inserter(all));
      },
      [&](size_t to) { send(to, pack(all)); });
  if (is_for_all) {
    unpack(go_down(leads() ? pack(all) : ""), all);
  }
  return leads() || is_for_all ? std::move(all) : Strings();
}

Strings Team::gather_lists(const Strings& own) {
  Strings all;
  for (const std::string& packed : gather(pack(own), false)) {
    Strings more;
    unpack(packed, more);
    std::ranges::move(more, std::back_inserter(all));
  }
  return all;
}

void Team::disband() {
  agree("");
  is_disbanded_ = true;
  leave();
}

void Team::fail(const std::string& cause) {
  agree(leads() ? cause + (cause.empty() ? "it failed" : "")
                : format("on rank {} of the report: {}", index_, cause));
}

std::vector<size_t> share_out(std::span<const uint64_t> weights, size_t shares) {
  const double all = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<size_t> starts{0};
  double before = 0;
  for (size_t index = 0; index < weights.size(); ++index) {
    // Each goes to the share in which its middle lies.
    const auto weight = static_cast<double>(weights[index]);
    while (starts.size() < shares && (before + weight / 2) * static_cast<double>(shares) >
                                         all * static_cast<double>(starts.size())) {
      starts.push_back(index);
    }
    before += weight;
  }
  starts.resize(shares + 1, weights.size());
  return starts;
}

}  // namespace shim
