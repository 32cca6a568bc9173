#include "requests.hpp"

#include <pthread.h>

#include "call_messages.hpp"
#include "files.hpp"

namespace shim::mpi_companion {
namespace {

struct Entry {
  Entry(Transfer&& transfer, bool is_persistent, const MPI_Request* given_place)
      : request{std::move(transfer), is_persistent}, place(given_place) {}

  Request request;
  const MPI_Request* place;
  pthread_t thread = pthread_self();
};

// Those with one handle stay in the order of their making.
using Requests = std::multimap<MPI_Request, Entry>;

Requests::iterator found_last;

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

void add_request(const MPI_Request* place, Transfer&& transfer, bool is_persistent) {
  requests().emplace(std::piecewise_construct, std::tuple(*place),
                     std::forward_as_tuple(std::move(transfer), is_persistent, place));
}

Request* find_request(MPI_Request handle, const MPI_Request* place) {
  found_last = locate(handle, place);
  return found_last != requests().end() ? &found_last->second.request : nullptr;
}

void forget_found_request() { requests().erase(found_last); }

[[gnu::flatten, gnu::noinline]] void complete_request(MPI_Request handle, const MPI_Request* place,
                                                      const MPI_Status& status, int error) {
  end_file_request(handle);
  const Lock lock(state_mutex());
  if (Request* request = find_request(handle, place)) {
    request->transfer.report_completion(status, error);
    if (!request->is_persistent || *place != handle) {
      forget_found_request();
    }
  } else if (handle != MPI_REQUEST_NULL) {
    add_unfollowed();
  }
}

void add_matched(MPI_Message handle, Transfer transfer) { matched()[handle] = std::move(transfer); }

Transfer take_matched(MPI_Message handle) {
  auto entry = matched().extract(handle);
  return entry ? std::move(entry.mapped()) : Transfer();
}

}  // namespace shim::mpi_companion
