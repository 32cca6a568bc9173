// What a call will wait for. It is recorded before the call, which may never return.
#include "call_messages.hpp"
#include "requests.hpp"

using namespace shim::mpi_companion;

namespace {

const shim_message_list* list_awaited(auto add) {
  clear_messages();
  const Lock lock(state_mutex());
  add();
  return shim_mpi_latest.count != 0 ? &shim_mpi_latest : nullptr;
}

}  // namespace

[[gnu::flatten]] const shim_message_list* shim_mpi_awaits_messages(MPI_Comm comm, int destination,
                                                                   int send_tag, int source,
                                                                   int receive_tag) {
  return list_awaited([&] {
    const Communicator* communicator = peek_communicator(comm);
    if (communicator != nullptr && destination != MPI_PROC_NULL) {
      add_message(communicator->describe(SHIM_MESSAGE_AWAITS_SEND, {destination, send_tag}));
    }
    if (communicator != nullptr && source != MPI_PROC_NULL) {
      add_message(communicator->describe(SHIM_MESSAGE_AWAITS_RECEIVE, wanted(source, receive_tag)));
    }
  });
}

// A wait for any one is often repeated for each of its requests, so it lists only the first.
[[gnu::flatten]] const shim_message_list* shim_mpi_awaits_requests(int count,
                                                                   const MPI_Request* requests,
                                                                   bool needs_all) {
  constexpr int kMostAlternatives = 8;
  return list_awaited([&] {
    int room = needs_all ? count : kMostAlternatives;
    const MPI_Request null = MPI_REQUEST_NULL;  // NOLINT(misc-misplaced-const)
    for (int index = 0; requests != nullptr && index < count && room > 0; ++index) {
      const Request* request =
          requests[index] != null ? find_request(requests[index], requests + index) : nullptr;
      if (request != nullptr) {
        const uint64_t listed = shim_mpi_latest.count;
        request->transfer.report_awaited();
        room -= shim_mpi_latest.count != listed ? 1 : 0;
      }
    }
  });
}

const shim_message_list* shim_mpi_awaits_collective(MPI_Comm comm) {
  return list_awaited([&] {
    if (const Communicator* communicator = peek_communicator(comm)) {
      add_message(with_role(communicator->next_collective(), SHIM_MESSAGE_AWAITS_COLLECTIVE));
    }
  });
}
