#include "call_messages.hpp"

#include <pthread.h>

#include <vector>

__thread shim_message_list shim_mpi_latest;

namespace shim::mpi_companion {
namespace {

using Storage = std::vector<shim_message>;

// Without a destructor, which would run before the exit handlers that may still call MPI.
thread_local Storage* storage;

Storage& thread_storage() {
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    pthread_key_create(&made, [](void* ended) {
      delete static_cast<Storage*>(ended);
      storage = nullptr;
    });
    return made;
  }();
  if (storage == nullptr) {
    storage = new Storage;
    pthread_setspecific(key, storage);
  }
  return *storage;
}

}  // namespace

void add_message(const shim_message& message) {
  Storage& messages = thread_storage();
  messages.resize(shim_mpi_latest.count);
  messages.push_back(message);
  shim_mpi_latest = {messages.data(), messages.size()};
}

}  // namespace shim::mpi_companion
