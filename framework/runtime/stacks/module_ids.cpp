#include "runtime/stacks/module_ids.hpp"

#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <shim/arch/cpu.hpp>
#include <span>

#include "capture/format/module_stamp.hpp"

namespace shim::stacks {
namespace {

constexpr int kIdBits = 64 - capture::kModuleAddressBits;
constexpr const char* kProgram = "/proc/thread-self/exe";  // the main thread may have ended

struct Description {
  capture::ModuleStamp stamp;
  std::array<char, PATH_MAX> path;
};

// Returns its length. A name with no slash, such as the vDSO's, is no file's.
size_t find_path(std::string_view name, std::span<char> path) {
  if (name.empty()) {
    return static_cast<size_t>(std::max<ssize_t>(0, readlink(kProgram, path.data(), path.size())));
  }
  size_t length = 0;
  if (name.find('/') != std::string_view::npos && !name.starts_with('/') &&
      getcwd(path.data(), path.size()) != nullptr) {
    length = std::string_view(path.data()).size();
    path[length++] = '/';
  }
  return length + name.copy(path.data() + length, path.size() - length);
}

uint32_t define(capture::Recorder& recorder, const char* name) {
  const QuietLock lock(recorder.mutex());
  static Description description;  // a signal handler's stack may be small
  description.stamp = {};
  const size_t length = find_path(name, description.path);
  if (struct stat status{}; stat(*name == '\0' ? kProgram : name, &status) == 0) {
    description.stamp = capture::ModuleStamp::of(status);
  }
  return recorder.add_module(
      {reinterpret_cast<const char*>(&description), sizeof description.stamp + length});
}

}  // namespace

uint64_t ModuleIds::locate(capture::Recorder& recorder, uintptr_t address) {
  dl_find_object module;
  const uint64_t id =
      _dl_find_object(reinterpret_cast<void*>(address), &module) == 0 ? id_of(recorder, module) : 0;
  return id == 0 ? address << kIdBits >> kIdBits
                 : id << capture::kModuleAddressBits | (address - module.dlfo_link_map->l_addr);
}

uint32_t ModuleIds::id_of(capture::Recorder& recorder, const dl_find_object& module) {
  const uint64_t page = reinterpret_cast<uintptr_t>(module.dlfo_map_start) / arch::kPageBytes;
  constexpr uint64_t kScatter = 0x9E3779B97F4A7C15;
  for (size_t probe = 0; probe < entries_.size(); ++probe) {
    std::atomic<uint64_t>& entry = entries_[((page * kScatter >> 32) + probe) % entries_.size()];
    const uint64_t known = entry.load(std::memory_order_relaxed);
    if (known >> kIdBits == page) {
      return static_cast<uint16_t>(known);
    }
    if (known == 0) {
      // If two threads race for the entry, the loser's module is defined again, which is harmless.
      const uint32_t id = define(recorder, module.dlfo_link_map->l_name);
      entry.store(page << kIdBits | id, std::memory_order_relaxed);
      return id;
    }
  }
  return 0;
}

}  // namespace shim::stacks
