// Code is loaded only from where the process's owner has said.
#include <sys/stat.h>
#include <unistd.h>

#include "support/unchanged.hpp"

namespace shim::test {
namespace {

struct Loading : Unchanged {
  // A copy of one of our fixtures that runs with another group. Empty if that cannot be had here.
  std::string setgid_copy(const std::string& name) const {
    const Path copy = *this / Path(name).filename();
    std::filesystem::copy_file(fixture(name), copy);
    std::vector<gid_t> groups(static_cast<size_t>(getgroups(0, nullptr)));
    groups.resize(static_cast<size_t>(getgroups(static_cast<int>(groups.size()), groups.data())));
    groups.push_back(65534);  // which root may give
    for (const gid_t group : groups) {
      if (chown(copy.c_str(), getuid(), group) == 0 && chmod(copy.c_str(), 02710) == 0 &&
          run({copy}).out.starts_with("privileged")) {
        return copy;
      }
    }
    skip("no setgid program can be made here");
    return "";
  }

  // A library that leaves a mark when it is loaded.
  void plant_library(const Path& name) const {
    write(name, "");
    std::filesystem::copy_file(fixture("survival/libplanted.so"), *this / name,
                               std::filesystem::copy_options::overwrite_existing);
  }

  bool has_mark() const { return std::filesystem::remove(*this / "planted-was-loaded"); }
};

constexpr const char* kPlantedConfig =
    R"({"Plugins": [{"name": "X", "lib": "libplanted.so", "enable": true}]})";

}  // namespace

TEST_CASE_FIXTURE(Loading, "loading: a privileged process ignores the environment and the home") {
  const std::string annotated = setgid_copy("survival/privileged");
  const std::string synapse = setgid_copy("survival/privileged_synapse");
  if (annotated.empty()) {
    return;
  }
  plant_library("plugins/libplanted.so");
  write(".habana/templates/mine.json", kPlantedConfig);
  const std::string library = built("lib/libshim.so");
  const std::string search = "HABANA_PLUGINS_LIB_PATH=" + (*this / "plugins").string();
  const std::string config = write("config.json", kPlantedConfig);
  const std::string plan =
      lines_with(succeed({"-c", config}, {"env"}, {search}).out, "SHIM_PLAN=").at(0);
  REQUIRE(has_mark());
  for (const Strings& variables :
       {Strings{search, "HABANA_PROF_CONFIG=" + config}, {search, "HABANA_PROFILE=mine"}, {plan}}) {
    CAPTURE(variables);
    CHECK(run({fixture("survival/privileged"), library}, variables).out ==
          "ordinary, loaded, profiled\n");
    CHECK(has_mark());
    CHECK(run({fixture("survival/privileged_synapse")}, variables).out ==
          "ordinary, loaded, profiled\n");
    CHECK(has_mark());

    const Outcome loaded = run({annotated, library}, variables);
    CHECK(loaded.out + loaded.err == "privileged, loaded, not profiled\n");
    for (const std::string& program : {annotated, synapse}) {
      const Outcome outcome = run({program}, variables + Strings{"LD_PRELOAD=" + library});
      CHECK(outcome.out + outcome.err == "privileged, not loaded, not profiled\n");
    }
    CHECK_FALSE(has_mark());
  }
  CHECK_HAS(profile({}, {annotated}).err, "is setgid, so the loader ignores LD_PRELOAD");
}

TEST_CASE_FIXTURE(Loading, "loading: nothing comes from the working directory by accident") {
  for (const char* folder : {"", "plugins/", ".habana/plugins/", ".habana/adapters/", "lib/"}) {
    for (const char* name : {"libplanted.so", "libhost_profiler.so", "libtrace_analyzer.so",
                             "libshim.so", "libshim_posix.so", "libgcc_s.so.1"}) {
      plant_library(std::string(folder) + name);
    }
  }
  for (const char* name : {"prof_config.json", "default.json", "templates/default.json",
                           ".habana/prof_config.json", ".habana/templates/default.json"}) {
    write(name, "not JSON");
  }
  for (const char* home : {"HOME=", "HOME=."}) {
    for (const char* search : {"", ":", "/nowhere::", ".", "plugins"}) {
      const Strings variables{home, format("HABANA_PLUGINS_LIB_PATH={}", search)};
      CAPTURE(variables);
      CHECK_HAS(succeed({}, hazard("add", 3), variables).err, "3 calls recorded");
      CHECK(run({fixture("survival/privileged_synapse")}, variables + Strings{"HABANA_PROFILE=1"})
                .out == "ordinary, loaded, profiled\n");
      CHECK_FALSE(has_mark());
    }
  }
  // A bare name is looked for on the search path, which an empty entry does not extend.
  const Strings empty_entry{"HOME=", "HABANA_PLUGINS_LIB_PATH=:"};
  CHECK(profile({"-p", "X=libplanted.so"}, {"true"}, empty_entry).exit_code() == 125);
  CHECK(profile({"-c", write("config.json", kPlantedConfig)}, {"true"}, empty_entry).exit_code() ==
        125);
  CHECK_HAS(run({fixture("leaks/leaky_synapse")},
                {"SHIM_SYNAPSE_KERNELS=:libplanted.so", "SHIM_SYNAPSE_LOG=1"})
                .err,
            "libplanted.so: cannot open");
  CHECK_FALSE(has_mark());

  succeed({"-p", "./libplanted.so"}, {"true"}, empty_entry);
  CHECK(has_mark());
}

TEST_CASE_FIXTURE(Loading, "loading: a run that came from elsewhere loads nothing that it names") {
  plant_library("libplanted.so");
  succeed({"-p", "./libplanted.so,HostProfiler"}, hazard("add", 1));
  REQUIRE(has_mark());
  CHECK_HAS(ctl({"report", "out"}).err, "is not installed");
  CHECK_FALSE(has_mark());
}

TEST_CASE_FIXTURE(Loading, "loading: no run path of ours has an empty or relative entry") {
  const Outcome paths = shell(format(
      R"(cd '{}'; find bin lib libexec -type f -exec readelf -d {{}} + 2>&- | sed -n 's/.*R.*PATH.*\[\(.*\)\]/:\1:/p' || true)",
      built("").string()));
  CHECK_HAS(paths.out, "$ORIGIN");
  for (const std::string& line : split(paths.out, '\n')) {
    for (size_t colon = 0; colon + 1 < line.size(); colon = line.find(':', colon + 1)) {
      CHECK_MESSAGE((line[colon + 1] == '/' || line[colon + 1] == '$'), line);
    }
  }
}

}  // namespace shim::test
