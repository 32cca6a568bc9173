// Whole programs on the reference Synapse library: examples, custom kernels and profiling.
#include "support/profile.hpp"

namespace shim::test {
namespace {

// Runs the node argv[1] on {-2, 4} with the parameter 0.5, and exits with the first bad status.
constexpr const char* kOneNode = R"(
#include <perf_lib_layer_params.h>
#include <stdio.h>
#include <synapse_api.h>
#define TRY(call) do { synStatus status = call; if (status) return status; } while (0)
int main(int count, char** arguments) {
  float values[] = {-2, 4}, slope = 0.5f;
  synTensorDescriptor descriptor = {.m_dataType = syn_type_float, .m_dims = 1, .m_sizes = {2}};
  synDeviceId device;
  synStreamHandle stream;
  synTensor tensor;
  uint64_t at[2];
  TRY(synInitialize());
  TRY(synDeviceAcquire(&device, NULL));
  TRY(synStreamCreate(&stream, device, STREAM_TYPE_COMPUTE, 0));
  TRY(synHostMap(device, sizeof values, values));
  TRY(synDeviceMalloc(device, sizeof values, 0, 0, at));
  at[1] = at[0];
  TRY(synTensorCreate(&tensor, &descriptor, NULL, 0));
  TRY(synMemCopyAsync(stream, (uint64_t)values, sizeof values, at[0], HOST_TO_DRAM));
  TRY(synImperativeLaunch(stream, &tensor, &tensor, 1, 1, &slope, count > 2 ? 0 : 4, arguments[1], at));
  TRY(synMemCopyAsync(stream, at[0], sizeof values, (uint64_t)values, DRAM_TO_HOST));
  TRY(synStreamSynchronize(stream));
  printf("%g %g\n", values[0], values[1]);
  return 0;
})";

constexpr const char* kFailingKernel = R"(
#include <synapse_kernels.h>
static const char* pass(const synKernelCall* call) { return NULL; }
static const char* refuse(const synKernelCall* call) { return "out of luck"; }
static const synKernel kernel = {GUID, pass, refuse};
const synKernelLibrary synapse_kernel_library = {ABI, 1, &kernel};)";

const Strings kLog{"SHIM_SYNAPSE_LOG=1"};

struct Programs : Profile {
  // With the flags of pkg-config, as a user would.
  void compile(const char* code, const std::string& flags) const {
    write("code.c", code);
    const Outcome outcome =
        shell("cc -Wall -Werror code.c " + flags + " $(pkg-config --cflags --libs shim-synapse)",
              {"PKG_CONFIG_PATH=" + built("lib/pkgconfig").string()});
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  }

  // Without the launcher. The run goes where the queries look.
  Outcome run_profiled(const Strings& program, const Strings& variables = {}) const {
    const std::string config =
        write("config.json", R"({"GeneralSettings": {"values": {"outdir": {"value": "out"}}}})");
    return run(program, variables + Strings{"HABANA_PROFILE=1", "HABANA_PROF_CONFIG=" + config});
  }

  static std::string kernels(const std::string& more = "") {
    return "SHIM_SYNAPSE_KERNELS=" + built("examples/libmy_kernels.so").string() + more;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Programs, "synapse: the examples check themselves, and are silent otherwise") {
  for (const char* name : {"network", "all_reduce"}) {
    const Outcome outcome = run({built("examples") / name}, kLog);
    CHECK_MESSAGE(outcome.wait_status == 0, outcome.out);
    CHECK(outcome.err == "");
  }
}

TEST_CASE_FIXTURE(Programs, "synapse: the library exports the header's functions and no more") {
  const Outcome declared = shell(format(R"(grep -oP '^synStatus \K\w+' '{}' | sort)",
                                        built("include/synapse/synapse_api.h").string()));
  CHECK_HAS(declared.out, "synLaunch\n");
  CHECK(
      shell(format("nm -Dj --defined-only '{}' | sort", built("lib/libSynapse.so").string())).out ==
      declared.out);
}

TEST_CASE_FIXTURE(Programs, "synapse: custom kernels run, and their failures are explained") {
  compile(kOneNode, "-o one");
  CHECK(run({"./one", "leaky_relu_fwd_f32"}, {kernels()}).out == "-1 4\n");
  CHECK(run({"./one", "leaky_relu_fwd_f32"}).err == "");
  CHECK(run({"./one", "leaky_relu_fwd_f32"}, kLog).err ==
        "synapse: synImperativeLaunch: no kernel has the guid 'leaky_relu_fwd_f32'\n");
  CHECK_HAS(run({"./one", "leaky_relu_fwd_f32", "no parameter"}, kLog + Strings{kernels()}).err,
            "(leaky_relu_fwd_f32): it takes one input, one output and a float\n");

  const auto with_second = [this](const char* flags) {
    compile(kFailingKernel, format("-shared -fPIC -o second.so {}", flags));
    return run({"./one", "mine"}, kLog + Strings{kernels(":./second.so")});
  };
  const Outcome failed = with_second(R"(-DABI=1 -DGUID='"mine"')");
  CHECK(failed.exit_code() == 26);
  CHECK(
      failed.err ==
      "synapse: synStreamSynchronize: the node 'mine' (mine) of the recipe 'mine': out of luck\n");
  CHECK_HAS(with_second(R"(-DABI=2 -DGUID='"mine"')").err, "./second.so: it is for ABI 2");
  CHECK_HAS(with_second(R"(-DABI=1 -DGUID='"gemm"')").err, "there is already a kernel 'gemm'");
  CHECK_HAS(run({"./one", "mine"}, kLog + Strings{kernels(":./absent.so")}).err, "No such file");
}

TEST_CASE_FIXTURE(Programs, "synapse: HABANA_PROFILE alone traces a program, however it is bound") {
  SUBCASE("lazily") { compile(kOneNode, "-o one -Wl,-z,lazy"); }
  SUBCASE("at once") { compile(kOneNode, "-o one -fno-plt -Wl,-z,now,-z,relro"); }
  SUBCASE("from a library that it opens") {
    compile(kOneNode, "-shared -fPIC -Dmain=start -o one.so");
    compile(R"(#include <dlfcn.h>
      int main(int count, char** arguments) {
        return ((int (*)(int, char**))dlsym(dlopen("./one.so", RTLD_NOW), "start"))(count, arguments);
      })",
            "-o one -Wl,--as-needed");
  }
  REQUIRE(run_profiled({"./one", "neg_f32", "no parameter"}).out == "2 -4\n");
  CHECK(calls("synInitialize") == 1);
  CHECK(calls("synMemCopyAsync") == 2);
  // The graph of an imperative launch shows as nested calls.
  for (const char* name :
       {"synGraphCreate", "synNodeCreateWithId", "synGraphCompile", "synLaunch"}) {
    CHECK(events(name).at(0).depth == events("synImperativeLaunch").at(0).depth + 1);
  }
  const Json document = report();
  for (const Json& row : document["functions"].items()) {
    // From GCC 13 on, the C++ library flushes its streams at exit in every program.
    const std::string& name = row["name"].string();
    CHECK_MESSAGE((name.starts_with("syn") || name == "printf" || name == "fflush" ||
                   name == "_IO_file_write"),
                  name);
  }
}

TEST_CASE_FIXTURE(Programs, "synapse: so is one that looks each function up, with its errors") {
  compile(R"(#include <dlfcn.h>
    int main(int count, char** arguments) {
      return ((int (*)(void))dlsym(dlopen(arguments[1], RTLD_LAZY), "synDestroy"))();
    })",
          "-o one -Wl,--as-needed");
  const Outcome outcome = run_profiled({"./one", built("lib/libSynapse.so")});
  CHECK(outcome.exit_code() == 6);
  CHECK_HAS(to_json(events("synDestroy").at(0).attributes), "synObjectNotInitialized");
}

}  // namespace shim::test
