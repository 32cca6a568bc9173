// The communicators of this process, under ids that their other members give them too.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "library.hpp"
#include "receive_order.hpp"

namespace shim::mpi_companion {

// Guards all that the companion shares between threads. No call that may wait is made under it.
std::mutex& state_mutex();
using Lock = std::lock_guard<std::mutex>;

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

  // For a send that failed, unless another thread has posted one since.
  void take_back_send(int destination, const shim_message& message);

  ReceiveOrder& receives() { return receives_; }

 private:
  uint64_t id_of_send(int destination, int tag, uint64_t number) const;
  uint64_t id_of_receive(Envelope got, uint64_t number) const;
  uint64_t provisional_id(uint64_t place) const;

  uint64_t id_;
  std::shared_ptr<const Members> members_;
  uint64_t collectives_ = 0;
  std::unordered_map<uint64_t, uint64_t> sends_;  // by destination and tag
  ReceiveOrder receives_;
};

using SharedCommunicator = std::shared_ptr<Communicator>;

// Needs the lock. Null for one that is invalid, or that leads out of this job.
SharedCommunicator find_communicator(MPI_Comm handle);

// These take the lock. `collective_id` is that of the call which made the communicator.
void add_predefined_communicators();
void add_duplicate(MPI_Comm made, MPI_Comm original, uint64_t collective_id);
void add_derived(MPI_Comm made, uint64_t collective_id);
void add_assembled(MPI_Comm made);
void forget_communicator(MPI_Comm handle, const SharedCommunicator& known);

}  // namespace shim::mpi_companion
