// The transfers behind the program's requests and matched messages. All of these need the lock.
#pragma once

#include "transfer.hpp"

namespace shim::mpi_companion {

struct Request {
  Transfer transfer;
  bool is_persistent = false;
};

// A handle may stand for several requests: libraries give one to all that are complete at once, and
// hand a freed one to another thread before its first owner is back here. So a request is also
// known by `place`, where the program keeps the handle.
void add_request(const MPI_Request* place, Transfer&& transfer, bool is_persistent = false);

// Null for one that is not followed.
Request* find_request(MPI_Request handle, const MPI_Request* place);
// For the one that was found last.
void forget_found_request();

// Reports what a wait or a test has completed. `handle` is what was in that place before the call.
// This one takes the lock.
void complete_request(MPI_Request handle, const MPI_Request* place, const MPI_Status& status,
                      int error);

void add_matched(MPI_Message handle, Transfer transfer);
Transfer take_matched(MPI_Message handle);

}  // namespace shim::mpi_companion
