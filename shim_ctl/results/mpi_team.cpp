#include "results/mpi_team.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <future>
#include <map>
#include <thread>

#include "base/environment.hpp"
#include "console/output.hpp"

namespace shim::ctl {
namespace {

// An int in MPICH's interface and a pointer in the others. Either travels in one register.
using MpiHandle = uintptr_t;

// Each launcher can start only some of them.
Strings mpi_libraries() {
  if (const std::string named = environment("SHIM_MPI_LIBRARY"); !named.empty()) {
    return {named};
  }
  Strings names{"libmpich.so.12", "libmpi.so.12", "libmpi_abi.so.1"};
  if (!environment("OMPI_COMM_WORLD_RANK").empty()) {
    return {"libmpi.so.40", "libmpi_abi.so.1"};
  }
  if (!environment("PMIX_RANK").empty()) {
    names.insert(names.begin(), "libmpi.so.40");
  }
  return names;
}

// The few functions that a team needs, in any of MPI's three binary interfaces.
class MpiLibrary {
 public:
  MpiLibrary() {
    const Strings names = mpi_libraries();
    std::string first_failure;
    for (size_t index = 0; index < names.size() && handle_ == nullptr; ++index) {
      name = names[index];
      // Its components take their symbols from it.
      handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_GLOBAL);
      first_failure = handle_ == nullptr && index == 0 ? dlerror() : first_failure;
    }
    if (handle_ == nullptr) {
      throw Error("no MPI library could be loaded ({}); SHIM_MPI_LIBRARY can name one",
                  first_failure);
    }
    find_handles();
  }

  template <class... Arguments>
  void call(const char* function, Arguments... arguments) {
    void*& found = functions_[function];
    if (found == nullptr && (found = dlsym(handle_, function)) == nullptr) {
      throw Error("{} has no {}", name, function);
    }
    if (const int code = reinterpret_cast<int (*)(Arguments...)>(found)(arguments...); code != 0) {
      throw Error("{} of {} failed with code {}", function, name, code);
    }
  }

  std::string name;
  MpiHandle world = 0x44000000;
  MpiHandle byte = 0x4c00010d;

 private:
  void find_handles() {
    int major = -1;
    int minor = -1;
    if (dlsym(handle_, "MPI_Abi_get_version") != nullptr) {
      call("MPI_Abi_get_version", &major, &minor);
    }
    if (major > 0 || name.find("libmpi_abi") != std::string::npos) {
      world = 0x101;
      byte = 0x247;
    } else if (void* variable = dlsym(handle_, "ompi_mpi_comm_world")) {
      world = reinterpret_cast<MpiHandle>(variable);
      byte = reinterpret_cast<MpiHandle>(dlsym(handle_, "ompi_mpi_byte"));
    }
  }

  void* handle_ = nullptr;
  std::map<const char*, void*> functions_;
};

// MPI_Init waits for every rank, and would do so for ever if one runs something else.
class JoiningWatch {
 public:
  explicit JoiningWatch(size_t ranks)
      : thread_([joined = joined_.get_future(), seconds = 60 + ranks / 50] {
          if (joined.wait_for(std::chrono::seconds(seconds)) == std::future_status::timeout) {
            tell(
                format("shim: the job's other ranks have not joined this report within {} s; "
                       "with SHIM_SPREAD=off it does without them\n",
                       seconds));
            _exit(kBadInput);
          }
        }) {}
  JoiningWatch(const JoiningWatch&) = delete;
  JoiningWatch& operator=(const JoiningWatch&) = delete;
  ~JoiningWatch() {
    joined_.set_value();
    thread_.join();
  }

 private:
  std::promise<void> joined_;
  std::thread thread_;
};

class JoinedRanks : public MpiTeam {
 public:
  JoinedRanks(MpiLibrary mpi, int rank, int size)
      : MpiTeam(static_cast<size_t>(rank), static_cast<size_t>(size)), mpi_(std::move(mpi)) {}

  void send(size_t to, std::string_view bytes) override {
    const uint64_t length = bytes.size();
    move("MPI_Isend", to, reinterpret_cast<const char*>(&length), sizeof length);
    move("MPI_Isend", to, bytes.data(), length);
  }

  std::string receive(size_t from) override {
    uint64_t length = 0;
    move("MPI_Irecv", from, reinterpret_cast<char*>(&length), sizeof length);
    std::string bytes(length, '\0');
    move("MPI_Irecv", from, bytes.data(), length);
    return bytes;
  }

  void note_alone(const std::string& cause) override {
    if (leads() && !has_noted_.exchange(true)) {
      tell(format("shim: note: rank 0 reads the whole run by itself, as {}\n", cause));
    }
  }

  void abort(int status) override {
    mpi_.call("MPI_Abort", mpi_.world, status);
    _exit(status);
  }

 private:
  void leave() override { mpi_.call("MPI_Finalize"); }

  // In pieces, since a count is an int.
  template <class Byte>
  void move(const char* function, size_t peer, Byte* bytes, uint64_t length) {
    constexpr uint64_t kPieceBytes = 1 << 20;
    for (uint64_t done = 0; done < length; done += kPieceBytes) {
      MpiHandle request = 0;
      mpi_.call(function, bytes + done, static_cast<int>(std::min(length - done, kPieceBytes)),
                mpi_.byte, static_cast<int>(peer), 0, mpi_.world, &request);
      await(request);
    }
  }

  // MPI_Wait would spin, and take a core from the threads of a rank that still reads.
  void await(MpiHandle& request) {
    constexpr int kEagerTests = 200;
    std::array<int64_t, 8> status{};  // larger than any interface's
    for (int is_done = 0, tests = 0; is_done == 0; tests += tests < 10 * kEagerTests ? 1 : 0) {
      if (tests > kEagerTests) {
        std::this_thread::sleep_for(std::chrono::microseconds(tests - kEagerTests));
      }
      mpi_.call("MPI_Test", &request, &is_done, status.data());
    }
  }

  MpiLibrary mpi_;
  std::atomic<bool> has_noted_ = false;
};

}  // namespace

std::unique_ptr<MpiTeam> MpiTeam::join(const JobMember& member) {
  if (environment("PMIX_RANK").empty() && environment("PMI_RANK").empty()) {
    throw Error("the launcher offers MPI no way to start, as srun does with --mpi=pmix");
  }
  MpiLibrary mpi;
  const JoiningWatch watch(member.size);
  // MPI_THREAD_FUNNELED is 1, or in the standard interface 1024.
  const int funneled = mpi.world == 0x101 ? 1024 : 1;
  int provided = 0;
  int rank = 0;
  int size = 0;
  mpi.call("MPI_Init_thread", static_cast<int*>(nullptr), static_cast<char***>(nullptr), funneled,
           &provided);
  mpi.call("MPI_Comm_rank", mpi.world, &rank);
  mpi.call("MPI_Comm_size", mpi.world, &size);
  if (size == 1) {
    mpi.call("MPI_Finalize");
    throw Error("{} does not belong to this launcher; SHIM_MPI_LIBRARY can name the one that does",
                mpi.name);
  }
  return std::make_unique<JoinedRanks>(std::move(mpi), rank, size);
}

}  // namespace shim::ctl
