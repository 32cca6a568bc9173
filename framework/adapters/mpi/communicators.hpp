// The communicators of this process, under ids that their other members give them too.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <memory>
#include <vector>

#include "library.hpp"
#include "receive_order.hpp"
#include "state_lock.hpp"

namespace shim::mpi_companion {

inline Envelope wanted(int source, int tag) {
  return {source == MPI_ANY_SOURCE ? kAny : source, tag == MPI_ANY_TAG ? kAny : tag};
}

struct Members {
  std::vector<int> peers;  // the world rank of each rank that calls can name, or -1
  int local_size = 0;
  int rank = 0;  // this process's, in the local group
  int world_rank = 0;
  bool is_inter = false;
  uint64_t id = 0;
};

// Requests keep it after the program has freed it. Its functions need the lock.
class Communicator {
 public:
  Communicator(uint64_t id, std::shared_ptr<const Members> members);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() = default;

  const std::shared_ptr<const Members>& members() const { return members_; }
  int world_rank_of(int peer) const;

  // These leave the bytes to the caller.
  shim_message post_send(int destination, int tag);
  shim_message complete_receive(const ReceiveOrder::Ticket& ticket, Envelope got);
  shim_message join_collective();
  shim_message next_collective() const;
  // Partitioned requests are paired once, in the order of their making.
  shim_message pair_partitions(shim_message_role role, int peer, int tag);

  // Without an id.
  shim_message describe(shim_message_side_role role, Envelope envelope) const;
  std::optional<shim_message> probe(Envelope found) const;

  // For a send that failed, unless another thread has posted one since.
  void take_back_send(int destination, const shim_message& message);

  ReceiveOrder& receives() { return receives_; }

 private:
  // These two do not need the lock.
  friend void intrusive_ptr_add_ref(Communicator* shared) { shared->count_users(1); }
  friend void intrusive_ptr_release(Communicator* shared) {
    if (shared->count_users(-1) == 0) {
      destroy(shared);
    }
  }
  int count_users(int more) {
    return state_mutex().is_needed() ? __atomic_add_fetch(&users_, more, __ATOMIC_ACQ_REL)
                                     : users_ += more;
  }
  static void destroy(Communicator* unused);

  uint64_t id_of_message(int sender, int receiver, int tag, uint64_t number) const;
  uint64_t id_of_send(int destination, int tag, uint64_t number) const;
  uint64_t id_of_receive(Envelope got, uint64_t number) const;
  uint64_t provisional_id(uint64_t place) const;

  int users_ = 0;
  uint64_t id_;
  std::shared_ptr<const Members> members_;
  uint64_t collectives_ = 0;
  std::unordered_map<uint64_t, uint64_t> sends_;  // by destination and tag
  std::map<std::pair<shim_message_role, uint64_t>, uint64_t> partitioned_;
  ReceiveOrder receives_;
};

using SharedCommunicator = boost::intrusive_ptr<Communicator>;

// Needs the lock. Null for one that is invalid, or that leads out of this job.
SharedCommunicator find_communicator(MPI_Comm handle);
// The same, for as long as the lock is held.
Communicator* peek_communicator(MPI_Comm handle);

// These take the lock. `collective_id` is that of the call which made the communicator.
void open_world();
void close_world();
void expect_session();
void add_session(MPI_Session session);
void forget_session(MPI_Session session);
void add_duplicate(MPI_Comm made, MPI_Comm original, uint64_t collective_id);
void add_derived(MPI_Comm made, uint64_t collective_id);
void add_assembled(MPI_Comm made);
void forget_communicator(MPI_Comm handle, const SharedCommunicator& known);

}  // namespace shim::mpi_companion
