// The sum over devices, whose threads meet here.
#include <algorithm>
#include <bit>

#include "core/device.hpp"
#include "core/settings.hpp"
#include "kernels/kernel.hpp"

namespace synapse {
namespace {

// Each element's terms are sorted, so that the order in which devices arrive does not show.
Floats sum_of(const std::vector<Floats>& parts) {
  Floats sums(parts[0].size());
  Floats terms(parts.size());
  for (size_t index = 0; index < sums.size(); ++index) {
    std::ranges::transform(parts, terms.begin(),
                           [index](const Floats& part) { return part[index]; });
    std::ranges::sort(terms, {}, [](float term) { return std::bit_cast<uint32_t>(term); });
    double sum = 0;
    for (const float term : terms) {
      sum += term;
    }
    sums[index] = static_cast<float>(sum);
  }
  return sums;
}

class Meetings {
 public:
  Floats attend(const synAllReduceParams& params, const Operand& input) {
    Floats part = input.load();
    const std::string terms =
        formatted("{} ranks of {} {}", params.ranks, type_name(input.type), to_text(input.sizes));
    std::unique_lock lock(mutex_);
    std::shared_ptr<Meeting>& open = open_[params.group];
    if (open == nullptr) {
      open = std::make_shared<Meeting>(Meeting{terms, {}, {}, {}, false});
    }
    const std::shared_ptr<Meeting> meeting = open;
    meeting->parts.push_back(std::move(part));

    const auto close = [&](std::string problem) {
      meeting->problem = std::move(problem);
      meeting->is_over = true;
      open_.erase(params.group);
      has_closed_.notify_all();
    };
    const std::chrono::milliseconds patience(timeout_ms_setting.value);
    if (terms != meeting->terms) {
      close(formatted("one device came for {}, and another for {}", meeting->terms, terms));
    } else if (meeting->parts.size() == params.ranks) {
      meeting->sums = sum_of(meeting->parts);
      close("");
    } else if (!has_closed_.wait_for(lock, patience, [&] { return meeting->is_over; })) {
      close(formatted("only {} of {} devices came within {} ms", meeting->parts.size(),
                      params.ranks, patience.count()));
    }
    if (!meeting->problem.empty()) {
      fail(synFail, "group {}: {}", params.group, meeting->problem);
    }
    return meeting->sums;
  }

 private:
  struct Meeting {
    std::string terms;  // what all must agree on
    std::vector<Floats> parts;
    Floats sums;
    std::string problem;
    bool is_over;
  };

  std::mutex mutex_;
  std::condition_variable has_closed_;
  std::map<uint32_t, std::shared_ptr<Meeting>> open_;
};

}  // namespace

void add_all_reduce_kernel(KernelTable& table) {
  table.add("all_reduce", [meetings = std::make_shared<Meetings>()](const Signature& node) -> Run {
    node.require_counts({1});
    node.require_type(node.float_type());
    node.require_output(0, node.inputs[0].sizes);
    const auto params = node.params_as<synAllReduceParams>();
    require(params.ranks >= 1 && params.ranks <= kDeviceCount,
            "it has {} ranks, and there are {} devices", params.ranks, kDeviceCount);
    return [meetings, params](const Operands& call) {
      call.outputs[0].store(meetings->attend(params, call.inputs[0]));
    };
  });
}

}  // namespace synapse
