// shim_ctl doctor and test-plugin, and what an empty run says.
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Diagnosis : Profile {
  // "name: detail" for each check that fails.
  std::string failures(const Strings& words) const {
    const Outcome outcome = ctl(Strings{"test-plugin", "--json"} + words);
    const Json result = outcome.json();
    std::string text;
    for (const Json& check : result["checks"].items()) {
      text += check["passed"].boolean()
                  ? ""
                  : format("{}: {}\n", check["name"].string(), check["detail"].string());
    }
    CHECK(outcome.exit_code() == (text.empty() ? 0 : 1));
    return text;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Diagnosis, "doctor says what it searched, found and skipped") {
  write("mine/libbad.so", "text");
  const Outcome outcome = ctl({"doctor", "ls"}, {"HABANA_PLUGINS_LIB_PATH=mine"});
  CHECK(outcome.exit_code() == 0);
  CHECK_HAS(outcome.out, format("searched {}\n", (*this / "mine").string()));
  CHECK_HAS(outcome.out, "found HostProfiler");
  CHECK_HAS(outcome.out, "libbad.so: not an ELF file");
  CHECK_HAS(outcome.out, "/ls can be intercepted");
}

TEST_CASE_FIXTURE(Diagnosis, "doctor and run say why a program cannot be intercepted") {
  const std::string program = read_text(fixture("files"));
  write("arm", std::string(program).replace(18, 1, "\xb7"));
  write("script", "#!" + fixture("files_static") + " -x\n");
  shell("chmod +x arm script");
  const auto obstacle = [this](const std::string& path) {
    const Outcome outcome = ctl({"doctor", "--json", path});
    CHECK(outcome.exit_code() == 1);
    return join(outcome.json()["obstacles"].strings(), "\n");
  };
  CHECK_HAS(obstacle("./arm"), "built for another architecture");
  CHECK_HAS(obstacle("./script"), "files_static: it is statically linked");
  CHECK_HAS(obstacle("absent"), "is not found");
  CHECK_HAS(succeed({}, {fixture("files_static")}).err, "files_static: it is statically linked");

  // Only root can give a file away; for anyone else, su belongs to another user already.
  const bool has_own = shell("cp /bin/true other; chown 1 other; chmod u+s other").wait_status == 0;
  CHECK_HAS(obstacle(has_own ? "./other" : "su"), "is setuid");
}

TEST_CASE_FIXTURE(Diagnosis, "a run with no calls tells a chain that records none from no call") {
  CHECK_HAS(succeed(chain_of_probes({"hold-lock"}, {}), {fixture("files")}).err,
            "\n  to record calls, add HostProfiler to the chain");
  CHECK_HAS(succeed({}, {"true"}).err, "\n  the program made no intercepted call");
  CHECK(report()["elapsed_ns"].integer() > 0);
}

TEST_CASE_FIXTURE(Diagnosis, "a summary counts a process once, however many programs it runs") {
  CHECK_HAS(succeed({}, {"sh", "-c", "cat /dev/null; : </dev/null; exec env cat /dev/null"}).err,
            "recorded in 2 processes (3 programs);");
  CHECK_HAS(ctl({"diff", "out", "out"}).out, " in 2 processes;");
}

TEST_CASE_FIXTURE(Diagnosis, "test-plugin passes the shipped plugins, and prints a cost") {
  for (const Path& plugin : list_directory(built("lib/shim/plugins"), ".so")) {
    CHECK(failures({plugin}) == "");
  }
  CHECK_HAS(ctl({"test-plugin", built("lib/shim/plugins/libfault_injector.so")}).out,
            "ok   cost            write +");
  CHECK_HAS(ctl({"test-plugin", fixture("libprobe.so")}).out, "not measured");
}

TEST_CASE_FIXTURE(Diagnosis, "test-plugin judges a program by how it ends, and not by its words") {
  const std::string probe = fixture("libprobe.so");
  CHECK(failures({probe, "--", "sh", "-c", "echo 'warning: of its own' >&2"}) == "");
  CHECK(failures({probe, "--", "sh", "-c", "echo oops >&2; exit 3"}) ==
        "your program: the process exited with status 3\noops\n");
  CHECK_HAS(failures({built("lib/shim/plugins/libtrace_analyzer.so"), "--", "false"}),
            "your program: ");
}

TEST_CASE_FIXTURE(Diagnosis, "test-plugin finds each kind of fault") {
  CHECK_HAS(failures({fixture("libfuture_abi.so")}), "scheme and ABI: built for ABI 2.1");
  CHECK_HAS(failures({fixture("libundefined_symbol.so")}), "undefined symbol: nobody_defines_this");
  CHECK_HAS(failures({fixture("libaborts_on_load.so")}),
            "life cycle: the process was killed by SIGABRT");
  CHECK_HAS(failures({fixture("libsingle_instance.so")}), "killed by SIGABRT");

  const std::string probe = fixture("libprobe.so");
  CHECK_HAS(failures({probe, "--set", "act=refuse"}), "life cycle: the plugin Probe is disabled");
  CHECK_HAS(failures({probe, "--set", "Probe.act=crash-later"}),
            "the process stage was killed by SIGSEGV");
  CHECK_HAS(failures({probe, "--set", "akt=refuse"}), "no field 'akt'; did you mean 'act'?");
  CHECK_HAS(failures({probe, "--set", "act=offer"}), "two instances: ");
  CHECK_HAS(failures({probe, "--set", "act=hold-lock", "--timeout", "4"}), "fork: it hung");
  CHECK_HAS(failures({probe, "--set", "act=crash", "--adapter", fixture("libshim_sample.so"), "--",
                      fixture("calls"), "add", "5"}),
            "was in a hook of the plugin Probe");
}

}  // namespace shim::test
