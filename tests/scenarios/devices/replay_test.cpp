// RecipeDumper's OpenCL side and `shim_ctl replay`, on a real OpenCL device.
#include <algorithm>
#include <cstring>
#include <set>

#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Dumps : Profile {
  // Compiling takes most of the time, so the tests share the driver's cache.
  Dumps() {
    make_directories(built("tests/opencl_cache"));
    std::filesystem::create_directory_symlink(built("tests/opencl_cache"), *this / ".cache");
  }

  static Strings dumping(const Strings& settings) {
    Strings flags{"-p", "RecipeDumper"};
    for (const std::string& setting : settings) {
      flags = flags + Strings{"--set", "RecipeDumper." + setting};
    }
    return flags;
  }

  // Returns what Shim said. The program must print what it does without Shim.
  std::string dump_scene(const std::string& scene, const Strings& settings = {"kernels=*"}) {
    const Strings program{"/usr/bin/python3", source("tests/fixtures/opencl_launches.py"), scene};
    const Outcome plain = run(program);
    REQUIRE_MESSAGE(plain.exit_code() == 0, plain.err);
    const Outcome dumped = succeed(dumping(settings), program);
    CHECK(!plain.out.empty());
    CHECK(dumped.out == plain.out);
    return dumped.err;
  }

  std::string dump_heat(const Strings& settings) {
    return succeed(dumping(settings), {built("examples/heat"), "5"}).err;
  }

  Path launch(const std::string& name) const { return run_directory() / "launches" / name; }

  Strings names_in(const char* folder) const {
    Strings names;
    for (const Path& path : list_directory(run_directory() / folder, "")) {
      names.push_back(path.filename());
    }
    return names;
  }

  // The entry of a launch that must match.
  Json replayed(const std::string& name, const Strings& flags = {}) const {
    const Outcome outcome = ctl(Strings{"replay", launch(name), "--json"} + flags);
    REQUIRE_MESSAGE(outcome.exit_code() == 0, (outcome.out + outcome.err));
    return outcome.json()["launches"].items().at(0);
  }

  std::vector<int32_t> ints(const Path& file) const {
    const std::string bytes = read_text(launch(file));
    std::vector<int32_t> values(bytes.size() / sizeof(int32_t));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  void edit(const Path& file, const std::string& from, const std::string& to) const {
    std::string text = read_text(file);
    REQUIRE_MESSAGE(text.find(from) != std::string::npos, text);
    write(file, text.replace(text.find(from), from.size(), to));
  }
};

}  // namespace

TEST_CASE_FIXTURE(Dumps, "launches are chosen by name and number, and what is missing is said") {
  CHECK_HAS(dump_heat({}), "RecipeDumper: 1 program in out/");
  CHECK(names_in("launches").empty());
  CHECK_HAS(ctl({"replay", "out"}).err, "no launch was dumped in this run");

  const std::string said = dump_heat({"kernels=diff*,blur", "launches=2,4-9"});
  CHECK_HAS(said, "1 program and 3 launches in out/");
  CHECK_HAS(said, "no kernel that matches 'blur' was launched");
  CHECK_HAS(said, "launch 9 of diffuse never happened: the last one seen was launch 5");
  CHECK(names_in("launches") == Strings{"diffuse_2", "diffuse_4", "diffuse_5"});
  CHECK(ints("diffuse_4/arg_1.after.bin") == ints("diffuse_5/arg_0.before.bin"));
  CHECK(lines_with(ctl({"replay", "out", "--list"}).out, "65536").size() == 3);
  CHECK_HAS(ctl({"replay", "out"}).out, "3 of 3 launches match");

  const Json repeated =
      replayed("diffuse_2", {"--repeat", "3", "--device", "cpu", "--platform", "0"});
  CHECK(repeated["runs"] == Json(3));
  CHECK(repeated["min_ns"].integer() > 0);
  CHECK(replayed("diffuse_2", {"--binary"})["built_from"] == Json("binary"));
  CHECK_HAS(ctl({"replay", "out", "--device", "abacus"}).err, "--platform 0 --device 0");
  CHECK(ctl({"replay", "out", "--repeat", "0"}).exit_code() == 2);
  CHECK(ctl({"replay", "out", "--tolerance", "-1"}).exit_code() == 2);
  CHECK(ctl({"replay", "nowhere"}).exit_code() == 1);
}

TEST_CASE_FIXTURE(Dumps, "an edited source is replayed, and compared with a tolerance") {
  dump_heat({"kernels=diffuse"});
  const Path file = launch("diffuse_1/program/source.cl");
  edit(file, "0.5f", "0.5005f");
  write(file, "\xEF\xBB\xBF" + read_text(file) + "\r\n");
  const Outcome differing = ctl({"replay", "out"});
  CHECK(differing.exit_code() == 1);
  CHECK_HAS(differing.out, "built from edited source");
  CHECK_HAS(differing.out, "1 DIFFER, first [32768]: dumped 500, now 500.5");
  CHECK(ctl({"replay", "out", "--tolerance", "0.0009"}).exit_code() == 1);
  CHECK(replayed("diffuse_1", {"--tolerance", "0.0011"})["outputs"].items().at(
            1)["within_tolerance"] == Json(1));
  CHECK(replayed("diffuse_1", {"--abs-tolerance", "0.6"})["matches"] == Json(true));

  edit(file, "0.5005f", "half_of_it");
  const Outcome broken = ctl({"replay", "out"});
  CHECK(broken.exit_code() == 1);
  CHECK_HAS(broken.err, "half_of_it");

  edit(file, "half_of_it", "now[cell + (1L << 44)]");
  CHECK_HAS(ctl({"replay", "out"}).err, "diffuse_1: the replay was killed by SIG");
}

TEST_CASE_FIXTURE(Dumps, "a damaged dump is refused with its file, place and cause") {
  dump_heat({"kernels=diffuse"});
  const Path manifest = launch("diffuse_1/launch.json");
  const std::string whole = read_text(manifest);
  std::filesystem::create_symlink(write("outside.bin", ""), launch("diffuse_1/link.bin"));
  write(launch("diffuse_1/short.bin"), "abc");
  for (const auto& [from, to, message] : std::vector<std::array<std::string, 3>>{
           {"\"kernel\":", "\"kernel\"", "launch.json:3:"},
           {"\"format\": 1", "\"format\": 2", "launch.json:2: error: format: expected"},
           {"\"diffuse\"", "\"blur\"", "kernel: clCreateKernel failed with CL_INVALID_KERNEL_NAME"},
           {"[65536]", "[-1]", "global_size[0]: expected an integer"},
           {"[65536]", "[]", "global_size: expected 1 to 3 sizes"},
           {"\"local_size\": []", "\"local_size\": [1, 1]", "local_size: expected as many"},
           {"\"memory\": 1", "\"memory\": 2", "arguments[1].memory: \"memories\" has 2 entries"},
           {"\"memory\": 1", "\"value\": \"0g\"", "arguments[1].value: expected two hexadecimal"},
           {"\"memory\": 1", "\"value\": \"0100000000000000\"", "the kernel takes a pointer here"},
           {"arg_1.after.bin", "../../../../outside.bin", "is not inside the dump's folder"},
           {"arg_1.after.bin", (*this / "outside.bin").string(), "is not inside the dump's folder"},
           {"arg_1.after.bin", "link.bin", "memories[1].after: 'link.bin' is not inside"},
           {"arg_1.after.bin", "gone.bin", "cannot find 'gone.bin'"},
           {"arg_1.after.bin", "short.bin", "has 3 bytes, and \"bytes\" says 262144"}}) {
    edit(manifest, from, to);
    const Outcome outcome = ctl({"replay", "out"});
    CHECK(outcome.exit_code() == 1);
    CHECK_HAS(outcome.err, "diffuse_1/launch.json:");
    CHECK_HAS(outcome.err, message);
    write(manifest, whole);
  }
}

TEST_CASE_FIXTURE(Dumps, "each build is dumped once, failed and asynchronous ones too") {
  CHECK_HAS(dump_scene("builds", {}), "4 programs in");
  const std::vector<Path> programs = list_directory(run_directory() / "programs", "");
  REQUIRE(programs.size() == 4);
  CHECK(std::set{read_text(programs[0] / "options.txt"), read_text(programs[1] / "options.txt")} ==
        std::set<std::string>{"-DA\n", "-DB\n"});
  CHECK(programs[2].filename().string().starts_with("failed_"));
  CHECK_HAS(read_text(programs[2] / "device_0.log"), "no_such_name");
  CHECK(read_text(programs[3] / "source.cl") == "kernel void later() {}");
  CHECK(!read_text(programs[3] / "device_0.bin").empty());
}

TEST_CASE_FIXTURE(Dumps, "programs from binaries, objects and -I folders replay anywhere") {
  write("headers/sub/outer.h", "  # include \"inner.h\"\n");
  write("headers/sub/inner.h", "#define STEP 5\n");
  dump_scene("origins");
  std::filesystem::remove_all(*this / "headers");
  std::filesystem::remove_all(run_directory() / "programs");
  CHECK(replayed("add_1")["built_from"] == Json("binary"));
  CHECK(replayed("linked_1")["built_from"] == Json("objects"));
  CHECK(read_text(launch("linked_1/program/object_0/header_0_lib_twice.h")) == "int twice(int);");
  CHECK(replayed("included_1")["built_from"] == Json("source"));
  CHECK_HAS(join(replayed("computed_1")["notes"].strings(), ""), "the dumped binary is used");

  edit(launch("included_1/program/include/sub/inner.h"), "5", "6");
  CHECK_HAS(ctl({"replay", launch("included_1")}).out, "dumped 7, now 8");
}

TEST_CASE_FIXTURE(Dumps, "every kind of argument is dumped, and aliases stay aliases") {
  dump_scene("arguments");
  const Json outputs = replayed("blend_1")["outputs"];
  REQUIRE(outputs.items().size() == 4);
  CHECK(ints("blend_1/arg_0.before.bin").at(0) == 32);
  CHECK(ints("blend_1/arg_8.after.bin").at(0) == 2 * -(64 + 9 + 1001));

  dump_scene("images");
  CHECK(replayed("shift_1")["outputs"].items().at(1)["written"] == Json(true));
  edit(launch("shift_1/launch.json"), "\"repeat\"", "\"clamp\"");
  CHECK_HAS(ctl({"replay", "out"}).out, "DIFFERS");

  dump_scene("clones", {"kernels=add", "launches=2"});
  CHECK(read_json(launch("add_2/launch.json"))["arguments"].items().at(2)["value"] ==
        Json("01000000"));
  CHECK(replayed("add_2")["matches"] == Json(true));
}

TEST_CASE_FIXTURE(Dumps, "a dump waits for producers, and later commands wait for the dump") {
  dump_scene("gated");
  CHECK(std::ranges::count(ints("add_1/arg_1.before.bin"), 7) == 1 << 20);
  CHECK(std::ranges::count(ints("add_1/arg_0.after.bin"), 8) == 1 << 20);
  CHECK(!is_present(launch("add_1/arg_1.after.bin")));
  CHECK(replayed("add_1")["matches"] == Json(true));
}

TEST_CASE_FIXTURE(Dumps, "a launch that cannot be dumped leaves a reason and no folder") {
  const std::string said = dump_scene("refused", {"kernels=add", "launches=1-", "max_bytes=4096"});
  CHECK_HAS(said, "launch 1 of add was not dumped: the call failed with error -54");
  CHECK_HAS(said, "launch 2 of add was not dumped: argument 0 is a pointer to shared virtual");
  CHECK_HAS(said, "launch 3 of add was not dumped: its memory objects hold 16384 bytes");
  CHECK(names_in("launches") == Strings{"add_4"});

  CHECK_HAS(dump_scene("abandoned"), "launch 1 of add was not dumped: the program ended before");
  CHECK(names_in("launches").empty());
}

TEST_CASE_FIXTURE(Dumps, "neither RecipeDumper nor shim_ctl links libOpenCL") {
  const Outcome outcome =
      run({"ldd", built("lib/shim/plugins/librecipe_dumper.so"), built("bin/shim_ctl")});
  CHECK_HAS(outcome.out, "libc.so");
  CHECK_LACKS(outcome.out, "OpenCL");
}

}  // namespace shim::test
