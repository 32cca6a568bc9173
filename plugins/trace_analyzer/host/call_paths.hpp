// Where the time went, by the chain of calls and ranges that led to each call.
#pragma once

#include <deque>
#include <shim/saving.hpp>
#include <shim/support/caller_fold.hpp>
#include <unordered_map>

#include "host/times.hpp"
#include "interface.hpp"
#include "tools/merging.hpp"

namespace trace_analyzer {

class CallPaths {
 public:
  explicit CallPaths(const Setup& setup) : setup_(setup) {}

  void add(const shim_event& event);
  void merge(CallPaths&& other);
  void report(const shim::Report& report);

 private:
  struct Node {
    static constexpr bool kIsPointedTo = true;

    const shim_name* name;
    Node* parent;
    uint32_t number;
    uint32_t depth;
    Arrival arrival{};
    Times times{SHIM_TOTALS_BITS};  // coarser, as there may be many
    Node* latest_child = nullptr;
    std::vector<Node*> children{};
    int64_t weight_ns = 0;  // no less than its children's, even if it is unfinished or filtered
    size_t row = 0;

    SHIM_SAVED_EXCEPT((latest_child, children, weight_ns, row), name, parent, number, depth,
                      arrival, times);
  };

  // Null once there are too many.
  Node* child_of(Node& parent, const shim_name& name);
  // Links the first nodes to their parents, and leaves out the calls of the rest.
  std::vector<Node*> keep_first();
  std::vector<Node*> depth_first();

  const Setup& setup_;
  uint32_t process_ = 0;
  Series series_;
  shim::CallerFold<Node*> callers_;
  Node root_{nullptr, nullptr, 0, 0};
  std::deque<Node> nodes_;
  std::unordered_map<uint64_t, Node*> by_parent_and_name_;
  uint64_t calls_left_out_ = 0;

  SHIM_SAVED_EXCEPT((setup_, process_, callers_, by_parent_and_name_), series_, root_, nodes_,
                    calls_left_out_);
};

}  // namespace trace_analyzer
