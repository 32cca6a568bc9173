// The editor's server: how it starts, and whom it answers.
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Serving : Sandbox {
  static bool is_built() {
    const bool is_there = is_present(built("libexec/shim/shim_gui"));
    if (!is_there) {
      skip("the GUI is not built");
    }
    return is_there;
  }

  // The script has $page, $origin and $port, and `status CURL_ARGUMENT...`. Returns its lines.
  Strings serve(const std::string& script, const std::string& start = "shim_ctl gui",
                const Strings& variables = {}) const {
    const Outcome outcome = shell(format(R"(
      rm -f address; mkfifo address
      {} >address &
      trap "kill $!" EXIT
      read -r page <address
      origin=${{page%/*/}}
      port=${{origin##*:}}
      get() {{ curl -s --noproxy '*' "$@"; }}
      status() {{ get -o /dev/null -w '%{{http_code}}\n' "$@"; }}
      json=(-H 'Content-Type: application/json' -d '{{}}')
      {})",
                                         start, script),
                                  Strings{"DISPLAY=", "WAYLAND_DISPLAY=", "BROWSER="} + variables);
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
    return lines_with(outcome.out, "");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Serving, "the editor answers only those who have its token") {
  if (!is_built()) {
    return;
  }
  CHECK(serve(R"(status "$page"; status "${page}main.js"; status "${json[@]}" "${page}api/overview"
                 status "$origin/"; status "$origin/main.js"; status "${page%??}/"
                 status "${json[@]}" "$origin/api/overview")") ==
        Strings{"200", "200", "200", "403", "403", "403", "403"});
  CHECK(serve("echo ${page#$origin}") != serve("echo ${page#$origin}"));
}

TEST_CASE_FIXTURE(Serving, "the editor refuses another site, and works through a tunnel") {
  if (!is_built()) {
    return;
  }
  CHECK(serve(R"(api=${page}api/overview
                 status -H "Host: other.invalid:$port" "$page"
                 status -H "Host: localhost.other.invalid" "$page"
                 status -H "Origin: http://other.invalid" "${json[@]}" "$api"
                 status -H "Origin: http://127.0.0.1:1" "${json[@]}" "$api"
                 status -H "Origin: null" "${json[@]}" "$api"
                 status -d '{}' "$api"
                 status -H "Host: localhost:9" -H "Origin: http://localhost:9" "${json[@]}" "$api")") ==
        Strings{"403", "403", "403", "403", "403", "403", "200"});
}

TEST_CASE_FIXTURE(Serving, "the editor listens on loopback alone, and on a port of its own") {
  if (!is_built()) {
    return;
  }
  const Strings lines = serve(R"sh(
      awk -v port="$(printf ':%04X$' "$port")" '$2 ~ port && $4 == "0A" {print substr($2, 1, 8)}' \
        /proc/net/tcp*
      shim_ctl gui --port "$port" 2>&1 || echo $?)sh");
  REQUIRE(lines.size() == 3);
  CHECK(lines[0] == "0100007F");
  CHECK_HAS(lines[1], "cannot listen on 127.0.0.1:");
  CHECK(lines[2] == "1");
}

TEST_CASE_FIXTURE(Serving, "hl-prof-config opens a browser with an address that works once") {
  if (!is_built()) {
    return;
  }
  write("browser", "#!/bin/sh\necho \"$1\" >opened\n");
  shell("chmod +x browser; mkfifo opened");
  CHECK(serve(R"(read -r ticket <opened
                 [[ $page != "$ticket"* ]]
                 [[ $(get -w '%{redirect_url}' "$ticket") == "$page" ]]
                 status "$ticket")",
              "hl-prof-config", {"BROWSER=./browser"}) == Strings{"403"});
}

TEST_CASE_FIXTURE(Serving, "the editor asks the shim_ctl that SHIM_CONFIG_PATH names") {
  if (!is_built()) {
    return;
  }
  write("other/shim_ctl", "#!/bin/sh\necho \"$2\" >>asked\nexec shim_ctl \"$@\"\n");
  shell("chmod +x other/shim_ctl");
  CHECK(serve(R"(status "${json[@]}" "${page}api/browse"; tail -1 asked)", "shim_ctl gui",
              {"SHIM_CONFIG_PATH=other"}) == Strings{"200", "browse"});
  const Outcome outcome = ctl({"gui"}, {"SHIM_CONFIG_PATH=/nowhere"});
  CHECK(outcome.exit_code() == 1);
  CHECK_HAS(outcome.err, "SHIM_CONFIG_PATH must name shim_ctl or its folder");
}

TEST_CASE_FIXTURE(Serving, "the editor does not start on a file that it cannot open") {
  if (!is_built()) {
    return;
  }
  write("broken.json", "{\n\"Plugins\": [,]}");
  const Outcome outcome = ctl({"gui", "-c", "broken.json"});
  CHECK(outcome.exit_code() == 1);
  CHECK_HAS(outcome.err, "broken.json:2:");
}

TEST_CASE_FIXTURE(Sandbox, "an installation without the editor says so") {
  const Outcome outcome =
      shell(format("mkdir bin; cp '{}' bin; bin/shim_ctl gui", built("bin/shim_ctl").string()));
  CHECK(outcome.exit_code() == 1);
  CHECK_HAS(outcome.err, "npm's packages and cpp-httplib");
}

}  // namespace shim::test
