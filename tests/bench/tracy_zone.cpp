// Makes a zone of Tracy's around each call. The benchmark compiles it, if it is told of a Tracy.
#if __has_include(<tracy/Tracy.hpp>)
#include <dlfcn.h>
#include <sys/socket.h>

#include <tracy/Tracy.hpp>

static const auto real_step = reinterpret_cast<int (*)(int)>(dlsym(RTLD_NEXT, "tiny_step"));

extern "C" int tiny_step(int value) {
  ZoneScoped;
  return real_step(value);
}

// Tracy's client would announce itself to the whole network.
extern "C" ssize_t sendto(int, const void*, size_t bytes, int, const sockaddr*, socklen_t) {
  return static_cast<ssize_t>(bytes);
}
#endif
