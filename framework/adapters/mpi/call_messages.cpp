#include "call_messages.hpp"

#include <pthread.h>

#include <algorithm>
#include <utility>

SHIM_MPI_THREAD shim_message_list shim_mpi_latest;

namespace shim::mpi_companion {

SHIM_MPI_THREAD uint64_t message_room;

// A key frees the room, as a thread_local would do that before exit handlers that may call MPI.
[[gnu::noinline]] void grow_messages() {
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    pthread_key_create(&made, [](void* ended) {
      delete[] static_cast<shim_message*>(ended);
      shim_mpi_latest = {};
      message_room = 0;
    });
    return made;
  }();
  auto* items = new shim_message[2 * message_room + 8];
  std::copy_n(shim_mpi_latest.items, shim_mpi_latest.count, items);
  delete[] std::exchange(shim_mpi_latest.items, items);
  message_room = 2 * message_room + 8;
  pthread_setspecific(key, items);
}

}  // namespace shim::mpi_companion
