// Around the calls that make and free communicators. The new one is usually the last argument.
#pragma once

#include "collective_calls.hpp"

namespace shim::mpi_companion {

MPI_Comm made_by(auto... args) { return *std::get<sizeof...(args) - 1>(std::tuple(args...)); }

// Runs `then` if the call has succeeded.
int after(int result, auto then) {
  clear_messages();
  if (result == MPI_SUCCESS) {
    then();
  }
  return result;
}

int init(auto real, auto... args) { return after(real(args...), open_world); }

int finalize(auto real) { return after(real(), close_world); }

int open_session(auto real, MPI_Info info, MPI_Errhandler handler, MPI_Session* session) {
  expect_session();
  return after(real(info, handler, session), [&] { add_session(*session); });
}

int close_session(auto real, MPI_Session* session) {
  if (session != nullptr) {
    forget_session(*session);
  }
  return after(real(session), [] {});
}

int duplicate(auto real, MPI_Comm original, auto... args) {
  return after(real(original, args...),
               [&] { add_duplicate(made_by(args...), original, join_making(original)); });
}

// Both libraries set the new handle at once.
int start_duplicate(auto real, MPI_Comm original, MPI_Comm* made, MPI_Request* request) {
  return after(real(original, made, request),
               [&] { add_duplicate(*made, original, join_making(original, request)); });
}

int start_duplicate(auto real, MPI_Comm original, MPI_Info info, MPI_Comm* made,
                    MPI_Request* request) {
  return after(real(original, info, made, request),
               [&] { add_duplicate(*made, original, join_making(original, request)); });
}

// For a call that all members of the parent make.
int derive(auto real, MPI_Comm parent, auto... args) {
  return after(real(parent, args...), [&] {
    if (const uint64_t id = join_making(parent); id != 0) {
      add_derived(made_by(args...), id);
    }
  });
}

// For a call that only the members of the new communicator make.
int assemble(auto real, auto... args) {
  return after(real(args...), [&] { add_assembled(made_by(args...)); });
}

// It stays known during the call, in which the program's callbacks may still use it.
int free_communicator(auto real, MPI_Comm* place) {
  MPI_Comm handle = place != nullptr ? *place : MPI_Comm{};
  std::unique_lock lock(state_mutex());
  const SharedCommunicator known = find_communicator(handle);
  lock.unlock();
  return after(real(place), [&] { forget_communicator(handle, known); });
}

}  // namespace shim::mpi_companion
