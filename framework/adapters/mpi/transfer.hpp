// A send, a receive or both, from posting to completion; or a non-blocking collective.
#pragma once

#include "communicators.hpp"

namespace shim::mpi_companion {

// What a call asks for. MPI_PROC_NULL stands for no send, or no receive.
struct Order {
  int destination = MPI_PROC_NULL;
  int send_tag = 0;
  int source = MPI_PROC_NULL;
  int receive_tag = 0;
};

// Its functions need the lock. On an unknown communicator they do nothing.
class Transfer {
 public:
  Transfer() = default;
  Transfer(SharedCommunicator communicator, const Order& order)
      : communicator_(std::move(communicator)), order_(order) {}
  explicit Transfer(const shim_message& collective) : begun_(collective) {}

  void set_bytes(uint64_t bytes) { bytes_ = bytes; }

  // Takes its places in the order of sends and of receives. That comes before the real call, which
  // may last while another thread posts more.
  void post();

  // For a posting that failed.
  void take_back();

  // For a matched probe, which decides what a later call will receive.
  void match(const MPI_Status& status);

  // These add to the call's messages.
  void report_send();
  void report_receive(const MPI_Status& status, int error);
  void report_completion(const MPI_Status& status, int error);

  void note_cancel();

  // Whether only its status can tell what became of its receive.
  bool is_in_doubt() const;

  // For a request that is freed while it is active. The status is null if it is not known.
  void abandon(const MPI_Status* status);

 private:
  void decide(const MPI_Status& status, int error);

  SharedCommunicator communicator_;
  Order order_;
  uint64_t bytes_ = 0;
  std::optional<shim_message> begun_;  // a send or a collective
  std::optional<ReceiveOrder::Ticket> ticket_;
  std::optional<shim_message> received_;
  bool is_cancelling_ = false;
};

// A receive that is cut short fails, but has taken its message.
inline bool has_taken_message(int error) {
  return error == MPI_SUCCESS || shim_mpi_error_class(error) == MPI_ERR_TRUNCATE;
}

}  // namespace shim::mpi_companion
