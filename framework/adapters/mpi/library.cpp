#include "library.hpp"

#include <algorithm>
#include <array>
#include <climits>

namespace shim::mpi_companion {

[[gnu::noinline]] const shim_source_host& host() {
  // Not shim_connect, as the program may have changed its environment by now.
  static const shim_source_host* const attached = reinterpret_cast<shim_attach_function>(
      dlsym(dlopen("libshim.so", RTLD_NOW | RTLD_NOLOAD), "shim_attach"))(SHIM_ABI_MAJOR);
  return *attached;
}

[[gnu::noinline]] void* find_variable(const char* name) {
  if (void* variable = dlsym(RTLD_DEFAULT, name)) {
    return variable;
  }
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(SHIM_REAL(MPI_Init)), &library);
  return dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

uint64_t bytes_in(const MPI_Status& status) {
  MPI_Count bytes = 0;
  SHIM_REAL(MPI_Get_elements_x)(&status, MPI_BYTE, &bytes);
  return static_cast<uint64_t>(std::max<MPI_Count>(bytes, 0));
}

int count_destinations(MPI_Comm comm, int rank) {
  int topology = MPI_UNDEFINED;
  int count = 0;
  SHIM_REAL(MPI_Topo_test)(comm, &topology);
  if (topology == MPI_CART) {
    SHIM_REAL(MPI_Cartdim_get)(comm, &count);
    count *= 2;
  } else if (topology == MPI_GRAPH) {
    SHIM_REAL(MPI_Graph_neighbors_count)(comm, rank, &count);
  } else if (topology == MPI_DIST_GRAPH) {
    int sources = 0;
    int is_weighted = 0;
    SHIM_REAL(MPI_Dist_graph_neighbors_count)(comm, &sources, &count, &is_weighted);
  }
  return count;
}

}  // namespace shim::mpi_companion

using namespace shim;

bool shim_mpi_is_null(uintptr_t handle) {
  // In C's way, since a handle is a pointer in one library and an integer in the other.
  const auto numbers_of = [](auto... handles) { return std::array{(uintptr_t)handles...}; };
  static const std::array nulls =
      numbers_of(MPI_REQUEST_NULL, MPI_COMM_NULL, MPI_WIN_NULL, MPI_FILE_NULL, MPI_OP_NULL,
                 MPI_INFO_NULL, MPI_GROUP_NULL, MPI_GROUP_EMPTY, MPI_DATATYPE_NULL);
  return std::ranges::count(nulls, handle) != 0;
}

// Open MPI returns classes, and aborts if it is asked about a code that a plugin has made up.
int shim_mpi_error_class(int code) {
  constexpr int kLastKnownClass = SHIM_MPI_PICK(INT_MAX, 0, 0x3FFF);
  if (code > kLastKnownClass) {
    SHIM_REAL(MPI_Error_class)(code, &code);
  }
  return code;
}

uint64_t shim_mpi_bytes(int64_t count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count > 0 && type != MPI_DATATYPE_NULL) {
    SHIM_REAL(MPI_Type_size_x)(type, &size);
  }
  return size > 0 ? static_cast<uint64_t>(size) * static_cast<uint64_t>(count) : 0;
}

uint64_t shim_mpi_bytes_read(const MPI_Status* status, int64_t count, MPI_Datatype type) {
  const uint64_t wanted = shim_mpi_bytes(count, type);
  return status == MPI_STATUS_IGNORE ? wanted : std::min(wanted, mpi_companion::bytes_in(*status));
}
