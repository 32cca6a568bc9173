// Tells the program's calls from those that MPI makes for its own ends, by where they come from.
#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <span>
#include <string>

#include "library.hpp"

const void* shim_mpi_recent_callers[SHIM_MPI_CALLER_SLOTS];

namespace shim::mpi_companion {
namespace {

// The program or library that has an address. dladdr would search its every symbol too.
struct CodeFile {
  const void* headers = nullptr;  // null if there is none
  const char* path = "";
};

CodeFile file_with(const void* address) {
  struct Search {
    uintptr_t address;
    CodeFile found;
  } search{reinterpret_cast<uintptr_t>(address), {}};
  dl_iterate_phdr(
      [](dl_phdr_info* file, size_t /*size*/, void* data) {
        auto& [wanted, found] = *static_cast<Search*>(data);
        for (const auto& part : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
          if (part.p_type == PT_LOAD && wanted - file->dlpi_addr - part.p_vaddr < part.p_memsz) {
            found = {file->dlpi_phdr, file->dlpi_name};
            return 1;
          }
        }
        return 0;
      },
      &search);
  return search.found;
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [text](auto start) { return text.starts_with(start); });
}

// All that the Fortran bindings call on the way to another function.
bool may_be_helper(std::string_view function) {
  return function.ends_with("_f2c") || function.ends_with("_c2f") || function.ends_with("_toint") ||
         function.ends_with("_fromint") ||
         starts_with_any(function, {"Comm_size", "Comm_rank", "Comm_remote_size", "Comm_test_inter",
                                    "Cartdim_get", "Topo_test", "Graph_neighbors_count",
                                    "Dist_graph_neighbors_count", "Type_"});
}

// A routine has many names: MPI_COMM_SIZE, pmpi_comm_size_, ompi_comm_size_f and so on.
// Those of the large-count forms lack the _c.
bool is_named_after(const void* code, std::string_view function) {
  function.remove_suffix(function.ends_with("_c") ? 2 : 0);
  Dl_info place{};
  return dladdr(code, &place) != 0 && place.dli_sname != nullptr &&
         strcasestr(place.dli_sname, std::string(function).c_str()) != nullptr;
}

bool counts(const void* caller, const char* function) {
  const void* code = static_cast<const char*>(caller) - 1;
  const CodeFile place = file_with(code);
  if (place.headers == nullptr) {
    return true;
  }
  const std::string_view path = place.path;
  const std::string_view file = path.substr(path.rfind('/') + 1);
  // The library returns to this adapter from a function that ends by jumping to another.
  if (place.headers == file_with(reinterpret_cast<void*>(SHIM_REAL(MPI_Init))).headers ||
      place.headers == file_with(shim_mpi_recent_callers).headers ||
      starts_with_any(file, {"mca_", "libmca_"})) {
    return false;
  }
  const char* stem = function + strlen("MPI_");
  return !starts_with_any(file,
                          {"libmpi_mpifh.", "libmpi_usempi", "libmpichfort.", "libmpifort"}) ||
         !may_be_helper(stem) || is_named_after(code, stem);
}

// Each is an address, doubled, plus its verdict.
std::array<std::atomic<uintptr_t>, 1 << 14> verdicts;

bool counts_by_cache(const void* caller, const char* function) {
  constexpr size_t kMostProbes = 16;
  const auto address = reinterpret_cast<uintptr_t>(caller);
  std::atomic<uintptr_t>* slot = nullptr;
  for (size_t probe = 0; probe < kMostProbes; ++probe) {
    slot = &verdicts.at(((address * 0x9E3779B97F4A7C15U >> 40) + probe) % verdicts.size());
    const uintptr_t known = slot->load(std::memory_order_relaxed);
    if (known >> 1 == address) {
      return (known & 1) != 0;
    }
    if (known == 0) {
      break;
    }
  }
  const int error_number = errno;
  const bool verdict = counts(caller, function);
  errno = error_number;
  slot->store(address << 1 | (verdict ? 1 : 0), std::memory_order_relaxed);
  return verdict;
}

}  // namespace
}  // namespace shim::mpi_companion

bool shim_mpi_judge_caller(const void* caller, const char* function) {
  const bool counts = shim::mpi_companion::counts_by_cache(caller, function);
  if (counts) {
    __atomic_store_n(shim_mpi_caller_slot(caller), caller, __ATOMIC_RELAXED);
  }
  return counts;
}
