#include "launch_dump.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "manifest.hpp"
#include "model/files.hpp"

namespace recipe_dumper::opencl {
namespace {

const char* type_name(cl_mem_object_type type) {
  constexpr std::array kNames{"buffer",  "image2d",       "image3d",       "image2d_array",
                              "image1d", "image1d_array", "image1d_buffer"};
  return kNames.at(type - CL_MEM_OBJECT_BUFFER);
}

void write_argument(const NamedArgument& argument, const std::vector<Memory>& memories,
                    Manifest& manifest) {
  if (!argument.name.empty()) {
    manifest.text("name", argument.name);
    manifest.text("type", argument.type);
  }
  if (argument.kind == Argument::kValue) {
    manifest.bytes("value", argument.bytes);
  } else if (argument.kind == Argument::kMemory) {
    manifest.number(
        "memory", std::ranges::find(memories, argument.memory, &Memory::handle) - memories.begin());
  } else if (argument.kind == Argument::kSampler) {
    constexpr std::array kModes{"none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"};
    manifest.object("sampler", [&] {
      manifest.flag("normalized", argument.sampler.is_normalized);
      manifest.text("addressing", kModes.at(argument.sampler.addressing - CL_ADDRESS_NONE));
      manifest.text("filter", argument.sampler.filter == CL_FILTER_LINEAR ? "linear" : "nearest");
    });
  } else if (argument.space == 0 || argument.space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
    manifest.number("local_bytes", argument.size);  // a null buffer is set in the same way
  } else {
    manifest.flag("null", true);
  }
}

void write_memory(const Memory& memory, const std::vector<Memory>& memories,
                  const DumpFolder& folder, Manifest& manifest) {
  manifest.text("type", type_name(memory.type));
  manifest.text("access", (memory.flags & CL_MEM_READ_ONLY) != 0    ? "read_only"
                          : (memory.flags & CL_MEM_WRITE_ONLY) != 0 ? "write_only"
                                                                    : "read_write");
  manifest.number("bytes", memory.size);
  if (memory.image) {
    manifest.object("image", [&, image = *memory.image] {
      manifest.number("channel_order", image.format.image_channel_order);
      manifest.number("channel_type", image.format.image_channel_data_type);
      manifest.numbers("region", image.region);
    });
  } else if (std::ranges::count(memories, memory.root, &Memory::root) > 1) {
    manifest.object("shares", [&] {
      manifest.number("group",
                      std::ranges::find(memories, memory.root, &Memory::root) - memories.begin());
      manifest.number("offset", memory.offset);
    });
  }
  const std::string stem = fmt::format("arg_{}", memory.first_argument);
  const std::string before = folder.write(stem + ".before.bin", memory.before);
  manifest.text("before", before);
  manifest.text("after", memory.after == memory.before
                             ? before
                             : folder.write(stem + ".after.bin", memory.after));
}

}  // namespace

void write_dump(const shim::Host& host, const Launch& launch) {
  const DumpFolder folder(host, Path(host.run_directory()) / "launches");
  Manifest manifest;
  manifest.text("kernel", launch.kernel);
  manifest.number("invocation", launch.invocation);
  manifest.number("pid", getpid());
  manifest.object("device", [&] {
    manifest.text("name", launch.device_name);
    manifest.text("type", launch.device_type);
    manifest.text("platform", launch.platform_name);
  });
  manifest.text("program", folder.copy_folder("program", launch.program));
  manifest.numbers("global_size", launch.global_size);
  manifest.numbers("global_offset", launch.global_offset);
  manifest.numbers("local_size", launch.local_size);
  manifest.objects("arguments", launch.arguments, [&](const NamedArgument& argument) {
    write_argument(argument, launch.memories, manifest);
  });
  manifest.objects("memories", launch.memories, [&](const Memory& memory) {
    write_memory(memory, launch.memories, folder, manifest);
  });
  folder.write("launch.json", manifest.finish());

  const std::string first =
      fmt::format("{}_{}", gaudi::safe_file_name(launch.kernel), launch.invocation);
  std::string name = first;
  for (int attempt = 2; !folder.publish(name); ++attempt) {
    name = fmt::format("{}.{}", first, attempt);  // each process counts its own launches
  }
}

}  // namespace recipe_dumper::opencl
