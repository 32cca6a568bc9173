// The SDK as a third party gets it: installed, moved, packaged or fetched.
#include <algorithm>

#include "support/profile.hpp"

namespace shim::test {
namespace {

// Installs into one folder and moves it to another, whose name has a space.
struct Installed : Sandbox {
  Installed() {
    succeed(
        format("cmake --install '{}' --prefix first; mv first 'the prefix'", built("").string()));
  }

  Outcome attempt(const std::string& script) const {
    return shell("export PATH=\"$HOME/the prefix/bin:$PATH\" prefix=\"$HOME/the prefix\"\n" +
                 script);
  }

  std::string succeed(const std::string& script) const {
    const Outcome outcome = attempt(script);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.out, outcome.err);
    return outcome.out + outcome.err;
  }
};

// Two instances of the example, beside the analyzer, in every form of the report.
void check_reopens(const Installed& here) {
  here.write("two.json", R"({"Plugins": [{"name": "HostProfiler", "enable": true},
      {"name": "Texts", "lib": "libreopens.so", "enable": true, "values": {"files": ["*.txt"]}},
      {"name": "Logs", "lib": "libreopens.so", "enable": true, "values": {"files": ["*.log"]}}]})");
  here.write("rules.json", R"({"rules": [
      {"metric": "reopens[*/a.txt].opens"}, {"metric": "reopens@Logs[*/c.log].opens"},
      {"metric": "advice[reopened-file][plugin=Logs].stake_ns", "max": "1 us"}]})");
  const auto ctl = [&here](const std::string& words) {
    return here.attempt("HABANA_PLUGINS_LIB_PATH=b shim_ctl " + words);
  };
  const auto job = [](const char* folder, int opens) {
    return format(
        R"(run -o {} -c two.json -- bash -c 'for n in {{1..{}}}; do : < a.txt; : >> c.log; : >> c.log; done
                                                      dd if=/dev/zero of=d bs=1 count=20000')",
        folder, opens);
  };
  ctl(job("few", 150));
  for (const std::string& text :
       {ctl(job("many", 300)).err, ctl("report many --show reopens,advice").out,
        ctl("report many --all").out}) {
    for (const char* part :
         {"Files that are opened again (Texts):", "a.txt    300",
          "Files that are opened again (Logs):", "c.log    600", "Tiny writes"}) {
      CHECK_HAS(text, part);
    }
  }
  CHECK_HAS(ctl("report many --show advice").out, "A file is opened again and again (Logs)");
  const Json report = ctl("report many --json").json();
  const Json::Array& advice = report["advice"].items();
  CHECK(std::ranges::count(advice, Json("reopened-file"),
                           [](const Json& row) { return row["id"]; }) == 2);
  CHECK(std::ranges::is_sorted(advice, std::greater(),
                               [](const Json& row) { return row["stake_ns"].integer(); }));
  CHECK(report["trust"]["warnings"].strings() == Strings{});

  ctl("report many --html page.html");
  CHECK_HAS(read_text(here / "page.html"),
            R"json("title":"Files that are opened again (Logs)")json");
  const Json changes = ctl("diff few many --json").json();
  CHECK(changes["reopens"].items().at(0)["change"]["opens"] == Json(150));
  CHECK(changes["reopens@Logs"].items().at(0)["change"]["opens"] == Json(300));
  CHECK_HAS(ctl("diff few many --all").out, "reopened-file  Logs");
  const Outcome checked = ctl("check many rules.json");
  CHECK_HAS(checked.out, "a.txt].opens: 300 count\n");
  CHECK_HAS(checked.out, "c.log].opens: 600 count\n");
  CHECK_HAS(checked.err, "FAILED: 1 of 4 checks");
}

}  // namespace

TEST_CASE_FIXTURE(Installed, "the installed tree runs the main job, and refers to no checkout") {
  CHECK_HAS(succeed("shim_ctl run -- clinfo --list"), "clGetDeviceIDs");
  CHECK(attempt(format(R"(grep -rlF -e '{}/' "$prefix"; find "$prefix" -lname "*/*")",
                       source("x").parent_path().string()))
            .out == "");
  const std::string page = succeed(
      R"(man --warnings -l "$prefix/share/man/man1/shim_ctl.1" 2>warnings; test ! -s warnings)");
  CHECK_HAS(page, "config move");
  CHECK_HAS(page, "--peak-tflops");
  CHECK(succeed(R"(source "$prefix/share/bash-completion/completions/shim_ctl"
    offer() { COMP_WORDS=(shim_ctl "$@") COMP_CWORD=$#; _shim_ctl; echo "${COMPREPLY[*]}"; }
    set +e; offer te; offer config -c a.json m; offer config move A --b; offer run -p A,Ho; offer run -t to
    offer export --format gaudi; offer report --gr)") ==
        "templates test-plugin\nmove\n--before\nA,HostProfiler\ntotals\ngaudi-json "
        "gaudi-csv\n--group-by\n");
}

TEST_CASE_FIXTURE(Installed,
                  "new-plugin in C builds and passes, and a bad scheme fails its build") {
  CHECK_HAS(succeed("shim_ctl new-plugin My-IOStats --lang c; cd my_io_stats; cmake -B b; cmake "
                    "--build b; ctest --test-dir b"),
            "100% tests passed");
  const Outcome bad = attempt(
      R"(cd my_io_stats; sed -i 's/"default": 1000/"default": -1/' scheme.json; cmake --build b)");
  CHECK(bad.exit_code() != 0);
  CHECK_HAS(bad.err,
            "scheme.json:9: error: slow_us.default: expected an integer of at least 0, found -1");

  CHECK_HAS(attempt("shim_ctl new-plugin My-IOStats --lang c").err, "exists already");
  CHECK_HAS(attempt("shim_ctl new-plugin HostProfiler").err, "is the name of");
  CHECK_HAS(attempt("shim_ctl new-plugin ../up").err, "cannot name a plugin");
}

TEST_CASE_FIXTURE(Installed, "a plugin builds with pkg-config and no CMake") {
  const std::string output = succeed(R"(
    ln -s "the prefix" plain; export PKG_CONFIG_PATH=$HOME/plain/lib/pkgconfig
    shim_ctl new-plugin Plain --lang c -o .
    shim_ctl embed-scheme scheme.json -o scheme.c
    echo 'int stray(void) { return 0; }' > stray.c
    cc -shared -fPIC $(pkg-config --cflags shim) plugin.c scheme.c stray.c -o libplain.so
    cc plugin_test.c $(pkg-config --cflags --libs shim-test-host) -o test; ./test ./libplain.so
    shim_ctl test-plugin libplain.so || true)");
  CHECK_HAS(output, "write took");
  CHECK_HAS(output, "FAIL exports         it exports 1 more");
}

TEST_CASE_FIXTURE(Installed, "the example plugins build against the installed SDK, and work") {
  succeed(
      R"(cmake -G Ninja -S "$prefix/share/doc/shim-framework/examples/plugins" -B b; cmake --build b
             echo real > a.txt; echo other > b.txt)");
  const auto run_with = [this](const std::string& words) {
    return attempt("HABANA_PLUGINS_LIB_PATH=b shim_ctl " + words);
  };
  succeed("strace -ttt -T -o a.log cat a.txt");
  CHECK_HAS(run_with("export a.log --format speedscope -o -").out, R"({"name":"execve",)");
  CHECK_HAS(succeed("shim_ctl test-plugin b/libspeedscope.so"), "speedscope writes a run");
  CHECK_HAS(succeed("shim_ctl test-plugin b/libstrace.so"), "strace survives a file");
  CHECK_HAS(run_with("run -p FailureLog -- cat absent").err, "FailureLog: open failed: ENOENT");
  CHECK_HAS(run_with("run -p SmallWrites -- dd if=a.txt of=c.txt bs=1").err,
            "SmallWrites: 5 small writes");
  CHECK(
      run_with(
          R"(run -p PathMap --set "PathMap.rules=[{\"from\": \"$PWD/a.txt\", \"to\": \"$PWD/b.txt\"}]" -- cat a.txt)")
          .out == "other\n");
  if (std::stoi(shell("c++ -dumpversion").out) >= 11) {
    CHECK(run_with("run -p FakeTime --set FakeTime.start=2001-02-03 -- date -u +%F").out ==
          "2001-02-03\n");
  }
  run_with("run -o out -- dd if=b.txt of=/dev/null");
  CHECK(run_with("report out -p BusiestFiles --json")
            .json()["busiest_files"][(*this / "b.txt").string()] == Json(6));
  check_reopens(*this);
}

TEST_CASE_FIXTURE(Sandbox, "each header compiles alone, as C and as C++, with gcc and clang") {
  const Outcome outcome =
      shell(format(R"(
    compile() {{ printf '#include <%s>\nint one;\n' "$header" | "$@" -Wall -Wextra -Wpedantic -Werror -I. -Isynapse $(api_flags) -fsyntax-only -; }}
    api_flags() {{
      case $header in
        *mpi_openmpi.h) pkg-config --cflags ompi-c | sed 's/-I/-isystem /g' ;;
        *mpi_mpich.h) pkg-config --cflags mpich | sed 's/-I/-isystem /g' ;;
        *mpi_abi.h) echo "-isystem {1}" ;;
        shim/arch/decoder.hpp) pkg-config --cflags capstone | sed 's/-I/-isystem /g' ;;
        shim/api/cuda.h) cat ../tests/fixtures/cuda/include_flags ;;
      esac
    }}
    cd '{0}'
    for header in shim/*.h shim/api/*.h synapse/*.h; do
      compile gcc -xc -std=gnu11; compile clang -xc -std=gnu17
      compile g++ -xc++ -std=c++11; compile clang++ -xc++ -std=c++20
    done
    header=shim/annotate.h; compile g++ -xc++ -Wold-style-cast; compile gcc -xc -std=c99 -Wdeclaration-after-statement
    for header in shim/*.hpp; do compile g++ -xc++ -std=c++20; compile clang++ -xc++ -std=c++20; done
    for header in shim/support/*.hpp shim/arch/*.hpp; do compile clang++ -xc++ -std=c++20; done)",
                   built("include").string(), source("framework/adapters/mpi/declared").string()));
  CHECK_MESSAGE(outcome.wait_status == 0, outcome.err);
}

TEST_CASE_FIXTURE(Sandbox, "the SDK's headers and an annotated program compile for aarch64") {
  if (shell("command -v aarch64-linux-gnu-g++").exit_code() != 0) {
    return skip("there is no compiler for aarch64");
  }
  const Outcome outcome = shell(format(R"(
    flags=(-Wall -Wextra -Werror -I '{0}/sdk/include')
    (cd '{0}/sdk/include'; printf '#include <%s>\n' shim/*.h) > all.c
    (cd '{0}/sdk/include'; printf '#include <%s>\n' shim/*.h*) > all.cpp
    aarch64-linux-gnu-gcc "${{flags[@]}}" -c -fkeep-inline-functions all.c
    aarch64-linux-gnu-g++ "${{flags[@]}}" -std=c++20 -fsyntax-only all.cpp
    aarch64-linux-gnu-gcc "${{flags[@]}}" -O2 '{0}/tests/released/1/program.c' -o program
    file program)",
                                       source("").string()));
  CHECK_MESSAGE(outcome.wait_status == 0, outcome.err);
  CHECK_HAS(outcome.out, "ARM aarch64");
}

TEST_CASE_FIXTURE(Installed, "a third party's plugin uses the support library") {
  write("mine/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.18)
    project(mine CXX)
    find_package(Shim REQUIRED)
    shim_add_plugin(mine SOURCES mine.cpp SCHEME scheme.json)
    target_link_libraries(mine PRIVATE Shim::support))");
  write(
      "mine/scheme.json",
      R"({"scheme": 1, "name": "Mine", "version": "1.0.0", "description": "A test.", "fields": []})");
  write("mine/mine.cpp", R"(#include <shim/arch/cpu.hpp>
    #include <shim/plugin.hpp>
    #include <shim/support/text_table.hpp>
    #include <shim/support/units.hpp>
    struct Mine {
      explicit Mine(const shim::Host& host) {
        host.log(shim::aligned_lines({{"page", shim::show_bytes(shim::arch::kPageBytes)}}).at(0));
      }
    };
    SHIM_PLUGIN(Mine);)");
  const std::string output = succeed(R"(cd mine; cmake -B b; cmake --build b
    shim_ctl run -p b/libmine.so -- true
    ln -s "$prefix" plain; shim_ctl embed-scheme scheme.json -o scheme.c
    c++ -std=c++20 -shared -fPIC mine.cpp scheme.c -Wl,--no-undefined -o libplain.so \
      $(PKG_CONFIG_PATH=plain/lib/pkgconfig pkg-config --cflags --libs shim-support))");
  CHECK_HAS(output, "Mine: page  4.00 KiB");
}

TEST_CASE_FIXTURE(Sandbox, "typed hooks are checked at compile time") {
  const auto compile = [this](const std::string& statement) {
    write("a.cpp", format("#include <shim/api/opencl.h>\n#include <shim/api/posix.h>\n#include "
                          "<shim/plugin.hpp>\n"
                          "using Launch = shim::opencl::clEnqueueNDRangeKernel;\nvoid "
                          "f(shim::Host& host) {{ {}; }}",
                          statement));
    return run({"g++", "-std=c++20", "-fsyntax-only", "-I", built("include"), "a.cpp"});
  };
  CHECK(compile("host.on_exit<Launch>([](auto& call) { const size_t* s = "
                "call.args().global_work_size; cl_int& r = call.result(); })")
            .wait_status == 0);
  CHECK_HAS(compile("host.on_exit<Launch>([](auto& call) { cl_mem m = call.args().kernel; })").err,
            "cannot convert");
  CHECK_HAS(compile("host.on_enter<shim::posix::write>([](shim::Call<Launch>&) {})").err,
            "the enter hook does not take this function's Call");
}

TEST_CASE_FIXTURE(Sandbox, "CPack makes a deb, an rpm and a tarball that work") {
  const Outcome outcome = shell(format(R"(
    cpack --config '{}' -B . >&2
    dpkg-deb -f shim-framework_*.deb Package; dpkg-deb -x shim-framework_*.deb deb
    rpm -qp --qf '%{{NAME}}\n' shim-framework-*.rpm; rpm -qp --provides shim-framework-*.rpm | sed -n /lib/p
    rpm -qpl shim-framework-*.rpm | grep -v -e ^/opt/shim-framework -e ^/usr/share/
    find deb ! -type d ! -path 'deb/opt/shim-framework/*' ! -path 'deb/usr/share/*'
    tar xf shim-framework-*.tar.gz
    for ctl in deb/usr/bin/shim_ctl shim-framework-*/bin/shim_ctl; do $ctl run -- cat /dev/null; done
    LD_PRELOAD=$PWD/deb/opt/shim-framework/lib/libshim.so HABANA_PROFILE=1 cat /dev/null
    dpkg-deb -f shim-framework_*.deb Depends | grep -o libsqlite3)",
                                       built("CPackConfig.cmake").string()));
  CHECK_MESSAGE(
      outcome.out ==
          "shim-framework\nshim-framework\n/usr/bin/shim_ctl\ndeb/usr/bin/shim_ctl\nlibsqlite3\n",
      outcome.err);
  CHECK(lines_with(outcome.err, "calls recorded in 1 process").size() == 3);
}

// CI builds through a compiler cache, and so never with these.
TEST_CASE_FIXTURE(Sandbox, "a plain build with GCC uses precompiled headers, and never npm") {
  const Outcome outcome = shell(R"(
    unset CMAKE_C_COMPILER_LAUNCHER CMAKE_CXX_COMPILER_LAUNCHER
    mkdir bin; echo 'touch ~/asked-npm' > bin/npm; chmod +x bin/npm; PATH=~/bin:$PATH
    CC=gcc CXX=g++ cmake -G Ninja -S "$source" -B b -DSHIM_WERROR=ON
    cmake --build b --target shim_pthread --verbose
    test ! -e asked-npm)",
                                {"source=" + source("").string()});
  CHECK_MESSAGE(outcome.wait_status == 0, outcome.out, outcome.err);
  CHECK_HAS(outcome.out, "-Winvalid-pch");
}

TEST_CASE_FIXTURE(Sandbox,
                  "FetchContent builds Shim from a git URL, leaving out what cannot be built") {
  write("user/CMakeLists.txt", format(R"(cmake_minimum_required(VERSION 3.25)
    project(user CXX)
    include(FetchContent)
    FetchContent_Declare(Shim GIT_REPOSITORY "file://{}" GIT_TAG main)
    FetchContent_MakeAvailable(Shim)
    shim_add_plugin(small_writes SOURCES small_writes.cpp SCHEME small_writes.json)
    target_link_libraries(small_writes PRIVATE Shim::api_posix))",
                                      (*this / "origin").string()));
  const Outcome outcome = shell(format(R"(
    git init -q -b main origin
    tar c -C '{0}' --exclude node_modules CMakeLists.txt cmake examples framework packaging plugins schemes sdk \
      shim_ctl templates | tar x -C origin
    cp '{0}'/examples/plugins/small_writes.* user
    git -C origin add .; git -C origin -c user.name=test -c user.email=test@localhost commit -qm all
    export CCACHE_BASEDIR=$PWD
    cmake -G Ninja -S user -B b -DCMAKE_DISABLE_FIND_PACKAGE_{{OpenCL,CUDAToolkit}}=ON \
      '-DSHIM_WITHOUT=capstone;libarchive;libcsv;libisal;otf2;protozero;simdjson;sqlite;xlsxwriter'
    cmake --build b --target small_writes
    test ! -e b/_deps/shim-build/bin/shim_ctl
    cmake --build b
    PATH=b/_deps/shim-build/bin:$PATH
    shim_ctl run -p b/libsmall_writes.so -- dd if=/dev/zero of=/dev/null bs=1 count=3
    shim_ctl run -o out -- dd if=/dev/zero of=/dev/null count=1
    shim_ctl export out --format json -o out.json
    shim_ctl export out --format sqlite -o out.db || shim_ctl report out.json || test ! -e out.db)",
                                       source("").string()));
  CHECK_MESSAGE(outcome.wait_status == 0, outcome.out, outcome.err);
  CHECK(lines_with(outcome.out, "leaving out the OpenCL adapter").size() == 1);
  CHECK(lines_with(outcome.out, "leaving out the export to").size() == 3);
  CHECK_HAS(outcome.err, "SmallWrites: 3 small writes");
  CHECK_HAS(outcome.err, "calls recorded in 1 process");
  CHECK_HAS(outcome.err, "cannot write out.db: Shim was built without SQLite");
  CHECK_HAS(outcome.err, "cannot read out.json: Shim was built without simdjson");
}

}  // namespace shim::test
