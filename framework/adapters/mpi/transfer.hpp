// A send, a receive or both, from posting to completion; or a collective with a request.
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

// Its functions need the lock. On an unknown communicator they report only that.
class Transfer {
 public:
  Transfer() = default;
  Transfer(SharedCommunicator communicator, Order order)
      : communicator_(std::move(communicator)), order_(order) {}
  explicit Transfer(const shim_message& collective) : begun_(collective) {}

  // A persistent collective, or a partitioned send or receive. Each start is like `model`, under an
  // id of its own. A send begins once its `partitions` are ready.
  static Transfer repeating(const shim_message& model, int partitions = 0);

  void set_bytes(uint64_t bytes) { bytes_ = bytes; }

  // Takes its places in the order of sends and of receives. That comes before the real call, which
  // may last while another thread posts more.
  void post();

  // For a posting that failed.
  void take_back();

  // For a matched probe, which decides what a later call will receive. It reports that.
  void match(const MPI_Status& status);

  // Returns whether those were the last.
  bool mark_ready(int partitions);

  // These add to the call's messages.
  void report_send();
  void report_start();  // of a request
  void report_awaited() const;
  void report_receive(const MPI_Status& status, int error);
  void report_completion(const MPI_Status& status, int error);

  void note_cancel();

  // Whether only its status can tell what became of its receive.
  bool is_in_doubt() const;

  // For a request that is freed while it is active. The status is null if it is not known.
  void abandon(const MPI_Status* status);

 private:
  void decide(const MPI_Status& status, int error);
  std::optional<shim_message> pending_receive(shim_message_side_role role) const;
  void report_withdrawal();

  SharedCommunicator communicator_;
  Order order_;
  uint64_t bytes_ = 0;
  std::optional<shim_message> begun_;  // a send or a collective
  std::optional<ReceiveOrder::Ticket> ticket_;
  std::optional<shim_message> received_;
  uint32_t posting_ = 0;  // the number of a receive that a request stands for
  bool is_cancelling_ = false;

  std::optional<shim_message> model_;
  uint64_t rounds_ = 0;
  int partitions_ = 0;
  int unready_ = 0;
};

// A receive that is cut short fails, but has taken its message.
inline bool has_taken_message(int error) {
  return error == MPI_SUCCESS || shim_mpi_error_class(error) == MPI_ERR_TRUNCATE;
}

}  // namespace shim::mpi_companion
