#include "files.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>

#include "own_work.hpp"

SHIM_MPI_THREAD const char* shim_mpi_latest_file;

namespace shim::mpi_companion {
namespace {

struct KnownFiles {
  std::mutex mutex;
  std::set<std::string> names;
  std::unordered_map<MPI_File, const char*> open;
  std::unordered_map<MPI_Request, const char*> requests;
};

// So that a program without files pays nothing at its waits.
std::atomic<bool> has_file_requests = false;

// Never destroyed, as programs call MPI from exit handlers.
KnownFiles& known_files() {
  static KnownFiles& all = *new KnownFiles;
  return all;
}

const char* take_name(auto& names, auto handle) {
  const auto entry = names.extract(handle);
  return entry ? entry.mapped() : nullptr;
}

[[gnu::noinline]] void take_file_request(MPI_Request request) {
  const OwnWork own;
  const std::lock_guard lock(known_files().mutex);
  if (const char* name = take_name(known_files().requests, request)) {
    shim_mpi_latest_file = name;
  }
  has_file_requests.store(!known_files().requests.empty(), std::memory_order_relaxed);
}

}  // namespace

const char* resolve_file_name(const char* given) {
  const OwnWork own;
  char* whole = realpath(given, nullptr);
  // A name may begin with its file system, as in "ufs:out.dat".
  if (const char* colon = std::strchr(given, ':'); whole == nullptr && colon != nullptr) {
    whole = realpath(colon + 1, nullptr);
  }
  const std::lock_guard lock(known_files().mutex);
  const char* name = known_files().names.emplace(whole != nullptr ? whole : given).first->c_str();
  std::free(whole);
  return name;
}

void add_file(MPI_File file, const char* name) {
  const OwnWork own;
  const std::lock_guard lock(known_files().mutex);
  known_files().open[file] = name;
}

const char* forget_file(MPI_File file) {
  const OwnWork own;
  const std::lock_guard lock(known_files().mutex);
  return take_name(known_files().open, file);
}

void add_file_request(MPI_Request request, MPI_File file) {
  const OwnWork own;
  const char* name = shim_mpi_file_name(file);
  const std::lock_guard lock(known_files().mutex);
  if (!SHIM_MPI_IS_NULL(request)) {
    known_files().requests[request] = name;
    has_file_requests.store(true, std::memory_order_relaxed);
  }
}

void end_file_request(MPI_Request request) {
  if (has_file_requests.load(std::memory_order_relaxed)) {
    take_file_request(request);
  }
}

}  // namespace shim::mpi_companion

const char* shim_mpi_file_name(MPI_File file) {
  auto& files = shim::mpi_companion::known_files();
  const std::lock_guard lock(files.mutex);
  const auto found = files.open.find(file);
  return found != files.open.end() ? found->second : nullptr;
}
