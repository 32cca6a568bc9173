#include "server.hpp"

#include <httplib.h>
#include <sys/random.h>

#include "console/page_files.hpp"
#include "gui/requests.hpp"

namespace shim::gui {
namespace {

using Verdict = httplib::Server::HandlerResponse;

constexpr const char* kLoopback = "127.0.0.1";
constexpr const char* kJson = "application/json";
constexpr int kBadRequest = 400;
constexpr int kForbidden = 403;
constexpr int kServerError = 500;

std::string random_word() {
  std::array<uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof bits) != 0) {
    throw Error("cannot get random bytes: {}", std::strerror(errno));
  }
  return format("{:016x}{:016x}", bits[0], bits[1]);
}

// Takes as long wherever they differ.
bool begins_with_secret(const std::string& path, const std::string& secret) {
  const std::string expected = "/" + secret;
  int difference = path.size() < expected.size() ? 1 : 0;
  for (size_t index = 0; index < std::min(path.size(), expected.size()); ++index) {
    difference |= path[index] ^ expected[index];
  }
  return difference == 0;
}

void fail(httplib::Response& response, int status, const std::string& message) {
  response.status = status;
  response.set_content(to_json(Json::Object{{"error", message}}), kJson);
}

// Empty if the request comes from this machine's own page. A tunnel may change the port.
std::string objection_to(const httplib::Request& request) {
  static const std::regex loopback(R"((127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?)");
  const std::string host = request.get_header_value("Host");
  if (!std::regex_match(host, loopback)) {
    return "the editor answers only as 127.0.0.1 or localhost";
  }
  if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host) {
    return "the request comes from another site";
  }
  if (request.method == "POST" && !request.get_header_value("Content-Type").starts_with(kJson)) {
    return "the request is not JSON";
  }
  return "";
}

void add_page(httplib::Server& server, const std::string& root) {
  server.Get(root, [root](const httplib::Request& /*request*/, httplib::Response& response) {
    response.set_redirect(root + "/");
  });
  for (const auto& [path, name, type] : {std::tuple("/", "index.html", "text/html"),
                                         {"/main\\.js", "main.js", "text/javascript"},
                                         {"/main\\.css", "main.css", "text/css"}}) {
    server.Get(root + path, [text = ctl::page_file(name), type = format("{}; charset=utf-8", type)](
                                const httplib::Request& /*request*/, httplib::Response& response) {
      response.set_content(std::string(text), type);
    });
  }
}

void add_operations(httplib::Server& server, const std::string& root, const Backend& backend) {
  server.set_payload_max_length(kMaxRequestBytes);
  server.Post(root + "/api/([a-z]{1,20})",
              [&backend](const httplib::Request& request, httplib::Response& response) {
                try {
                  const Backend::Reply reply = backend.ask(request.matches[1], request.body);
                  response.status = reply.succeeded ? 200 : kBadRequest;
                  // With a charset, the library does not spend 100 ms on compressing it.
                  response.set_content(reply.json, format("{}; charset=utf-8", kJson));
                } catch (const Error& error) {
                  fail(response, kServerError, error.what());
                }
              });
}

// Returns the port.
int bind_to_loopback(httplib::Server& server, int port) {
  // The library's own choice, SO_REUSEPORT, would let two servers share a port.
  server.set_socket_options([](int socket) {
    const int enabled = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof enabled);
  });
  const int bound = port == 0                              ? server.bind_to_any_port(kLoopback)
                    : server.bind_to_port(kLoopback, port) ? port
                                                           : -1;
  if (bound < 0) {
    throw Error("cannot listen on {}:{}: {}", kLoopback, port, std::strerror(errno));
  }
  return bound;
}

}  // namespace

void serve(int port, const Backend& backend, const std::function<void(const Addresses&)>& ready) {
  const std::string token = random_word();
  const std::string ticket = random_word();
  std::atomic<bool> is_ticket_used = false;

  httplib::Server server;
  server.set_keep_alive_max_count(1);  // a refused request's body must not be read as a request
  server.set_tcp_nodelay(true);
  server.set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
       {"Referrer-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
  server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    if (const std::string objection = objection_to(request); !objection.empty()) {
      fail(response, kForbidden, objection);
    } else if (begins_with_secret(request.path, token)) {
      return Verdict::Unhandled;
    } else if (begins_with_secret(request.path, ticket) && !is_ticket_used.exchange(true)) {
      response.set_redirect(format("/{}/", token));
    } else {
      fail(response, kForbidden, "use the whole address that the editor printed when it started");
    }
    return Verdict::Handled;
  });
  add_page(server, "/" + token);
  add_operations(server, "/" + token, backend);

  const std::string origin = format("http://{}:{}", kLoopback, bind_to_loopback(server, port));
  ready({format("{}/{}/", origin, token), format("{}/{}", origin, ticket)});
  server.listen_after_bind();
  throw Error("the editor's server has stopped: {}", std::strerror(errno));
}

}  // namespace shim::gui
