#include "results/html/rank_blocks.hpp"

#include <shim/event.hpp>

namespace shim::ctl {

void RankBlocks::add(const shim_event& event) {
  for (const shim_message& message : messages_of(event)) {
    const shim_process& process = *event.track->process;
    const auto from = static_cast<uint32_t>(process.rank);
    const auto to = static_cast<uint32_t>(message.peer);
    if (message.role == SHIM_MESSAGE_SENT && from < process.rank_count && to < process.rank_count) {
      ranks_in_block_ = (process.rank_count - 1) / kBlocks + 1;
      Traffic& traffic = traffic_.at(from / ranks_in_block_).at(to / ranks_in_block_);
      ++traffic.messages;
      traffic.bytes += message.bytes;
    }
  }
}

Json RankBlocks::json() const {
  Json list = Json::Array();
  for (uint32_t from = 0; from < kBlocks; ++from) {
    for (uint32_t to = 0; to < kBlocks; ++to) {
      if (const Traffic& traffic = traffic_.at(from).at(to); traffic.messages != 0) {
        list.append(Json::Object{{"from", from * ranks_in_block_},
                                 {"to", to * ranks_in_block_},
                                 {"messages", traffic.messages},
                                 {"bytes", traffic.bytes}});
      }
    }
  }
  return list;
}

}  // namespace shim::ctl
