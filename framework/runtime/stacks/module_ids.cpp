#include "runtime/stacks/module_ids.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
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

uint64_t ModuleIds::locate(capture::Recorder& recorder, modules::ModuleFinder& finder,
                           uintptr_t address) {
  const modules::Module* module = finder.at(address);
  const uint64_t id = module != nullptr ? id_of(recorder, *module) : 0;
  return id == 0 ? address << kIdBits >> kIdBits
                 : id << capture::kModuleAddressBits | (address - module->bias);
}

uint32_t ModuleIds::id_of(capture::Recorder& recorder, const modules::Module& module) {
  constexpr uint64_t kScatter = 0x9E3779B97F4A7C15;
  const uint64_t key = (module.start + module.fingerprint) * kScatter >> kIdBits | 1;
  for (size_t probe = 0; probe < entries_.size(); ++probe) {
    std::atomic<uint64_t>& entry = entries_[((key >> 32) + probe) % entries_.size()];
    const uint64_t known = entry.load(std::memory_order_relaxed);
    if (known >> kIdBits == key) {
      return static_cast<uint16_t>(known);
    }
    if (known == 0) {
      const char* name = modules::name_of(module);
      if (name == nullptr) {
        return 0;
      }
      // If two threads race for the entry, the loser's module is defined again, which is harmless.
      const uint32_t id = define(recorder, name);
      entry.store(key << kIdBits | id, std::memory_order_relaxed);
      return id;
    }
  }
  return 0;
}

}  // namespace shim::stacks
