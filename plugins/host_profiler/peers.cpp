#include "peers.hpp"

#include <arpa/inet.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <string_view>

namespace host_profiler {
namespace {

// Linux gives a client a port from here on, and another for each connection.
constexpr uint16_t kFirstPassingPort = 32768;

union Address {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
  sockaddr_un local;

  uint16_t port() const { return ntohs(v4.sin_port); }  // which lies alike in both versions
};

class SocketName {
 public:
  explicit SocketName(std::span<char> text) : rest_(text.first(text.size() - 1)) {
    std::ranges::fill(text, '\0');
    add("socket:");
  }

  void add(std::string_view piece) {
    rest_ = rest_.subspan(piece.copy(rest_.data(), rest_.size()));
  }

  void add(unsigned number, int base = 10) {
    std::array<char, 8> digits{};
    add({digits.data(), std::to_chars(digits.begin(), digits.end(), number, base).ptr});
  }

  // Not by inet_ntop, which uses stdio.
  void add_host(const Address& address) {
    const in6_addr& v6 = address.v6.sin6_addr;
    if (address.any.sa_family == AF_INET || IN6_IS_ADDR_V4MAPPED(&v6)) {
      const uint32_t host =
          ntohl(address.any.sa_family == AF_INET ? address.v4.sin_addr.s_addr : v6.s6_addr32[3]);
      for (int shift = 24; shift >= 0; shift -= 8) {
        add(host >> shift & 0xFF);
        add(shift != 0 ? "." : "");
      }
    } else if (IN6_IS_ADDR_LOOPBACK(&v6)) {
      add("[::1]");
    } else {
      for (const uint16_t& group : v6.s6_addr16) {
        add(&group == v6.s6_addr16 ? "[" : ":");
        add(ntohs(group), 16);
      }
      add("]");
    }
  }

  // False for an unnamed one.
  bool add_path(const Address& address) {
    const std::string_view whole(address.local.sun_path, sizeof address.local.sun_path);
    const std::string_view path = whole.substr(whole.front() == '\0' ? 1 : 0);
    add(whole.front() == '\0' && path.front() != '\0' ? "@" : "");
    add(path.substr(0, path.find('\0')));
    return path.front() != '\0';
  }

 private:
  std::span<char> rest_;
};

}  // namespace

bool name_socket(int descriptor, std::span<char> name) {
  Address own{.local = {}};
  Address peer{.local = {}};
  socklen_t size = sizeof own;
  getsockname(descriptor, &own.any, &size);
  size = sizeof peer;
  const bool is_connected = getpeername(descriptor, &peer.any, &size) == 0;
  SocketName text(name);
  if (own.any.sa_family == AF_UNIX) {
    if (!text.add_path(peer) && !text.add_path(own)) {
      text.add("(unnamed)");
    }
  } else if (own.any.sa_family != AF_INET && own.any.sa_family != AF_INET6) {
    text.add(own.any.sa_family == AF_NETLINK ? "(netlink)" : "(other)");
  } else {
    is_connected ? text.add_host(peer) : text.add("(no peer)");
    if (is_connected && peer.port() < kFirstPassingPort) {
      text.add(":");
      text.add(peer.port());
    } else if (own.port() != 0 && own.port() < kFirstPassingPort) {
      text.add(" at port ");
      text.add(own.port());
    }
  }
  int type = 0;
  size = sizeof type;
  return is_connected || getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size) != 0 ||
         type != SOCK_STREAM;
}

}  // namespace host_profiler
