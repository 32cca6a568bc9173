// libshim.so's own calls of these go straight to the kernel; the program does not see the symbols.
//
// UCX and Open MPI patch libc's, to follow what is mapped. Their hooks take locks, and so work
// neither in a signal handler nor on the onlooker, and the capture grows in both.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // which must follow it too

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, cert-dcl50-cpp)
extern "C" {

void* mmap(void* place, size_t bytes, int rights, int flags, int file, off_t offset) noexcept {
  return reinterpret_cast<void*>(
      syscall(SYS_mmap, place, bytes, long{rights}, long{flags}, long{file}, offset));
}

void* mremap(void* pages, size_t bytes, size_t new_bytes, int flags, ...) noexcept {
  va_list rest;
  va_start(rest, flags);
  void* place = (flags & MREMAP_FIXED) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  return reinterpret_cast<void*>(syscall(SYS_mremap, pages, bytes, new_bytes, long{flags}, place));
}

int munmap(void* pages, size_t bytes) noexcept {
  return static_cast<int>(syscall(SYS_munmap, pages, bytes));
}

int madvise(void* pages, size_t bytes, int advice) noexcept {
  return static_cast<int>(syscall(SYS_madvise, pages, bytes, advice));
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name, cert-dcl50-cpp)

#endif
