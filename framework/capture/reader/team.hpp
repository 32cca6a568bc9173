// The processes that read one run together, each a share of its captures. The first leads: it alone
// reports.
#pragma once

#include <functional>
#include <span>

#include "base/text.hpp"

namespace shim {

// Every member gets it, with the cause that the first failing one gave.
struct TeamFailure : std::runtime_error {
  using runtime_error::runtime_error;
};

// All members take the same steps in the same order. Each step begins with their agreeing that none
// has failed, so one that has can say so in place of whichever step comes next.
class Team {
 public:
  Team(size_t index, size_t size) : index_(index), size_(size) {}
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  virtual ~Team() = default;

  size_t index() const { return index_; }
  size_t size() const { return size_; }
  bool leads() const { return index_ == 0; }

  // Only within `merge_up`. The bytes may be of any length.
  virtual void send(size_t to, std::string_view bytes) = 0;
  virtual std::string receive(size_t from) = 0;

  // Tells the user that the leader does alone what the team was to share.
  virtual void note_alone(const std::string& cause) = 0;

  // The steps. They throw a TeamFailure.

  void wait_for_all() { agree(""); }
  // Up a tree: each member takes from some later ones, in their order, and then gives to an earlier
  // one. So whatever one holds is of consecutive members.
  void merge_up(const std::function<void(size_t from)>& take,
                const std::function<void(size_t to)>& give);
  std::string from_leader(std::string bytes);
  // What each member gave, in order. All get that, or else only the leader.
  Strings gather(std::string own, bool is_for_all);
  // The leader gets the lists of all, one after another.
  Strings gather_lists(const Strings& own);
  // The last step, after which the leader goes on alone.
  void disband();
  void fail(const std::string& cause);

  bool is_disbanded() const { return is_disbanded_; }
  // After an exception within a step, the others cannot be reached any more.
  bool is_within_step() const { return is_within_step_; }

 protected:
  virtual void leave() = 0;

 private:
  void agree(std::string failure);
  void go_up(const std::function<void(size_t)>& take, const std::function<void(size_t)>& give);
  std::string go_down(std::string bytes);

  size_t index_;
  size_t size_;
  bool is_within_step_ = false;
  bool is_disbanded_ = false;
};

// Cuts a list into consecutive shares of about equal weight. Returns where each begins, and the
// end.
std::vector<size_t> share_out(std::span<const uint64_t> weights, size_t shares);

}  // namespace shim
