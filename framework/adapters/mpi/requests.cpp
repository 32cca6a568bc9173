#include "requests.hpp"

#include <pthread.h>

namespace shim::mpi_companion {
namespace {

struct Entry {
  Request request;
  const MPI_Request* place;
  pthread_t thread;
};

// Those with one handle stay in the order of their making.
using Requests = std::multimap<MPI_Request, Entry>;

// Never destroyed, as programs call MPI from exit handlers.
Requests& requests() {
  static Requests& all = *new Requests;
  return all;
}

std::unordered_map<MPI_Message, Transfer>& matched() {
  static auto& all = *new std::unordered_map<MPI_Message, Transfer>;
  return all;
}

// The one that was put in this place, or else the thread's oldest, or else the oldest.
Requests::iterator locate(MPI_Request handle, const MPI_Request* place) {
  constexpr int kMostCompared = 64;
  auto best = requests().end();
  int best_likeness = -1;
  auto entry = requests().lower_bound(handle);
  for (int compared = 0;
       compared < kMostCompared && entry != requests().end() && entry->first == handle;
       ++compared, ++entry) {
    if (entry->second.place == place) {
      return entry;
    }
    if (const int likeness = entry->second.thread == pthread_self() ? 1 : 0;
        likeness > best_likeness) {
      best = entry;
      best_likeness = likeness;
    }
  }
  return best;
}

}  // namespace

void add_request(const MPI_Request* place, Request request) {
  requests().emplace(*place, Entry{std::move(request), place, pthread_self()});
}

Request* find_request(MPI_Request handle, const MPI_Request* place) {
  const auto entry = locate(handle, place);
  return entry != requests().end() ? &entry->second.request : nullptr;
}

void forget_request(MPI_Request handle, const MPI_Request* place) {
  if (const auto entry = locate(handle, place); entry != requests().end()) {
    requests().erase(entry);
  }
}

void add_matched(MPI_Message handle, Transfer transfer) { matched()[handle] = std::move(transfer); }

Transfer take_matched(MPI_Message handle) {
  auto entry = matched().extract(handle);
  return entry ? std::move(entry.mapped()) : Transfer();
}

}  // namespace shim::mpi_companion
