#include "runtime/modules/module_table.hpp"

#include <dlfcn.h>
#include <doctest/doctest.h>
#include <gnu/libc-version.h>
#include <iconv.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <shim/arch/cpu.hpp>
#include <thread>

#include "base/text.hpp"
#include "runtime/modules/unwind_tables.hpp"
#include "support/process.hpp"

namespace shim::modules {
namespace {

std::string module_name_at(uintptr_t address) {
  ModuleFinder finder;
  const Module* module = finder.at(address);
  return module != nullptr ? name_of(*module) : "none";
}

// The first and last byte of every segment, with the loader's name for its module.
std::map<uintptr_t, std::string> loaded_edges() {
  std::map<uintptr_t, std::string> edges;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* data) {
        auto& found = *static_cast<std::map<uintptr_t, std::string>*>(data);
        for (const Elf64_Phdr& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          if (const uintptr_t start = info->dlpi_addr + segment.p_vaddr;
              segment.p_type == PT_LOAD) {
            found[start] = found[start + segment.p_memsz - 1] = info->dlpi_name;
          }
        }
        return 0;
      },
      &edges);
  return edges;
}

size_t check_all_loaded() {
  const std::map<uintptr_t, std::string> edges = loaded_edges();
  for (const auto& [address, name] : edges) {
    CHECK(module_name_at(address) == name);
  }
  return edges.size();
}

uintptr_t entry_in(void* library) { return reinterpret_cast<uintptr_t>(dlsym(library, "entry")); }

// They have no start-up code, so nothing tells of their loading.
class BareLibraries : public test::Sandbox {
 public:
  std::string build(const std::string& name, const std::string& flags = "") const {
    write("entry.c", format("const char* entry(void) {{ return \"{}\"; }}\n", name));
    const test::Outcome outcome =
        shell(format("cc -shared -fPIC -nostdlib {} entry.c -o {}", flags, name));
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
    return *this / name;
  }
};

std::atomic<uintptr_t> pinned_entry = 0;
std::atomic<uintptr_t> anonymous_page = 0;
std::atomic<int> look_count = 0;
std::atomic<int> wrong_count = 0;

void look_around(int /*signal*/) {
  const uintptr_t entry = pinned_entry;
  const Region afresh = region_in_list(entry);
  ModuleFinder finder;
  const Module* kept = finder.at(entry);
  const bool is_right = afresh.is_module() && kept != nullptr &&
                        start_of_function(*kept, entry) == entry &&
                        finder.at(anonymous_page) == nullptr;
  wrong_count += is_right ? 0 : 1;
  ++look_count;
}

}  // namespace

TEST_CASE("the table of modules agrees with the loader, also on what glibc loads for itself") {
  const size_t before = check_all_loaded();
  CHECK(module_name_at(0) == "none");
  CHECK(module_name_at(reinterpret_cast<uintptr_t>(&before)) == "none");
  CHECK(module_name_at(UINTPTR_MAX) == "none");
  iconv_t converter = iconv_open("KOI8-R", "UTF-8");
  REQUIRE(check_all_loaded() > before);
  iconv_close(converter);
}

TEST_CASE_FIXTURE(BareLibraries, "the table of modules follows what takes a library's place") {
  // The fixed address makes the place the same.
  const std::string flags = "-Wl,-Ttext-segment=0x7e8000000000";
  const std::string first = build("first.so", flags);
  const std::string second = build("the_second.so", flags);
  void* library = dlopen(first.c_str(), RTLD_NOW);
  const uintptr_t entry = entry_in(library);
  CHECK(module_name_at(entry) == first);
  const uint64_t changes = change_count();
  dlclose(library);
  library = dlopen(second.c_str(), RTLD_NOW);
  REQUIRE(entry_in(library) == entry);
  CHECK(module_name_at(entry) == second);
  CHECK(change_count() > changes);
  dlclose(library);

  auto* page = reinterpret_cast<void*>(entry - entry % arch::kPageBytes);
  REQUIRE(mmap(page, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == page);
  CHECK(module_name_at(entry) == "none");
  munmap(page, 1);
  library = dlopen(first.c_str(), RTLD_NOW);
  CHECK(module_name_at(entry) == first);
  dlclose(library);
}

TEST_CASE_FIXTURE(BareLibraries, "a module is found after its program headers have been moved") {
  // As patchelf does: into a new segment, whose address is not its offset.
  const std::string path = build("moved.so");
  std::string file = test::read_text(path);
  file.resize(file.size() / arch::kPageBytes * arch::kPageBytes + arch::kPageBytes);
  Elf64_Ehdr header;
  std::memcpy(&header, file.data(), sizeof header);
  const std::string table = file.substr(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  const size_t bytes = table.size() + sizeof(Elf64_Phdr);
  constexpr uintptr_t kAddress = 1 << 24;
  const Elf64_Phdr added{PT_LOAD,  PF_R,  file.size(), kAddress,
                         kAddress, bytes, bytes,       arch::kPageBytes};
  header.e_phoff = file.size();
  ++header.e_phnum;
  std::memcpy(file.data(), &header, sizeof header);
  file.append(table).append(reinterpret_cast<const char*>(&added), sizeof added);
  std::ofstream(path, std::ios::binary) << file;

  void* library = dlopen(path.c_str(), RTLD_NOW);
  CHECK(module_name_at(entry_in(library)) == path);
  dlclose(library);
}

TEST_CASE_FIXTURE(BareLibraries, "the table of modules has the namespaces that the loader lists") {
  const std::string path = build("apart.so");
  const pid_t child = fork();  // a namespace stays for good
  if (child == 0) {
    const uintptr_t entry = entry_in(dlmopen(LM_ID_NEWLM, path.c_str(), RTLD_NOW));
    const bool is_listed = strverscmp(gnu_get_libc_version(), "2.35") >= 0;
    _exit(module_name_at(entry) == (is_listed ? path : "none") ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE_FIXTURE(BareLibraries,
                  "modules are found from a signal handler that strikes the loader") {
  const Strings passing{build("a.so"), build("b.so")};
  void* pinned = dlopen(build("pinned.so").c_str(), RTLD_NOW);
  void* page = mmap(nullptr, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pinned_entry = entry_in(pinned);
  anonymous_page = reinterpret_cast<uintptr_t>(page);
  const auto old_handler = std::signal(SIGUSR1, look_around);
  std::atomic<bool> is_done = false;
  std::thread striker([&is_done, loader = pthread_self()] {
    while (!is_done) {
      pthread_kill(loader, SIGUSR1);
      look_around(0);
      usleep(20);
    }
  });
  for (size_t round = 0; round < 500 || look_count < 2000; ++round) {
    void* older = dlopen(passing[round % 2].c_str(), RTLD_NOW);
    void* newer = dlopen(passing[1 - round % 2].c_str(), RTLD_NOW);
    wrong_count += module_name_at(entry_in(older)) == passing[round % 2] ? 0 : 1;
    dlclose(older);
    dlclose(newer);
  }
  is_done = true;
  striker.join();
  std::signal(SIGUSR1, old_handler);
  munmap(page, 1);
  dlclose(pinned);
  CHECK(wrong_count == 0);
}

}  // namespace shim::modules
