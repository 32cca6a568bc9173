#include "memories.hpp"

#include <algorithm>
#include <map>

namespace shim::replay {
namespace {

constexpr std::array<size_t, 3> kOrigin{};

struct Parent {
  size_t begin = SIZE_MAX;
  size_t end = 0;
  cl_mem handle = nullptr;
};

std::string contents(const Node& memory, const char* key) {
  const Node file = memory[key];
  std::error_code not_a_file;
  const size_t size = std::filesystem::file_size(file.path(), not_a_file);
  if (!not_a_file && size != memory["bytes"].count()) {
    file.fail(format("'{}' has {} bytes, and \"bytes\" says {}", printable(file.text()), size,
                     memory["bytes"].count()));
  }
  return file.file_bytes();
}

cl_mem_flags access_of(const Node& memory) {
  const std::string access = memory["access"].text();
  return access == "read_only"    ? CL_MEM_READ_ONLY
         : access == "write_only" ? CL_MEM_WRITE_ONLY
                                  : CL_MEM_READ_WRITE;
}

cl_mem make_buffer(const Device& device, cl_mem_flags access, size_t bytes, const Node& cause) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = cl().clCreateBuffer(device.context, access, bytes, nullptr, &status);
  check(status, "clCreateBuffer", cause);
  return buffer;
}

void make_image(Memory& memory, const Device& device) {
  static const std::map<std::string, cl_mem_object_type> types{
      {"image1d", CL_MEM_OBJECT_IMAGE1D},
      {"image1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY},
      {"image1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER},
      {"image2d", CL_MEM_OBJECT_IMAGE2D},
      {"image2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY},
      {"image3d", CL_MEM_OBJECT_IMAGE3D}};
  const Node image = memory.manifest["image"];
  const std::vector<size_t> region = image["region"].counts();
  if (region.size() != 3 || std::ranges::count(region, 0) > 0) {
    image["region"].fail("expected 3 sizes above zero");
  }
  std::ranges::copy(region, memory.region.begin());
  const cl_image_format format_of_image{static_cast<cl_uint>(image["channel_order"].count()),
                                        static_cast<cl_uint>(image["channel_type"].count())};
  cl_image_desc shape{};
  shape.image_type = types.at(memory.manifest["type"].text());
  shape.image_width = region[0];
  if (shape.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    shape.image_array_size = region[1];
  } else if (shape.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    shape.buffer = make_buffer(device, CL_MEM_READ_WRITE, memory.before.size(), memory.manifest);
  } else if (shape.image_type != CL_MEM_OBJECT_IMAGE1D) {
    shape.image_height = region[1];
    shape.image_depth = shape.image_type == CL_MEM_OBJECT_IMAGE3D ? region[2] : 0;
    shape.image_array_size = shape.image_type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? region[2] : 0;
  }
  cl_int status = CL_SUCCESS;
  memory.handle = cl().clCreateImage(device.context, access_of(memory.manifest), &format_of_image,
                                     &shape, nullptr, &status);
  check(status, "clCreateImage", image);
  auto bytes = static_cast<double>(
      opencl::value_of<size_t>(cl().clGetImageInfo, memory.handle, CL_IMAGE_ELEMENT_SIZE));
  for (const size_t extent : region) {
    bytes *= static_cast<double>(extent);
  }
  if (bytes != static_cast<double>(memory.before.size())) {
    image.fail(
        format("such an image has {} bytes, and \"bytes\" says {}", bytes, memory.before.size()));
  }
}

void make_part(Memory& memory, Parent& parent, const Device& device) {
  const Node shares = memory.manifest["shares"];
  if (parent.handle == nullptr) {
    parent.handle = make_buffer(device, CL_MEM_READ_WRITE, parent.end - parent.begin, shares);
  }
  const cl_buffer_region region{shares["offset"].count() - parent.begin, memory.before.size()};
  cl_int status = CL_SUCCESS;
  memory.handle = cl().clCreateSubBuffer(parent.handle, access_of(memory.manifest),
                                         CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
  check(status, "clCreateSubBuffer", shares);
}

}  // namespace

void Memory::restore(const Device& device) const {
  check(region[0] > 0
            ? cl().clEnqueueWriteImage(device.queue, handle, CL_TRUE, kOrigin.data(), region.data(),
                                       0, 0, before.data(), 0, nullptr, nullptr)
            : cl().clEnqueueWriteBuffer(device.queue, handle, CL_TRUE, 0, before.size(),
                                        before.data(), 0, nullptr, nullptr),
        "writing it to the device", manifest);
}

std::string Memory::read(const Device& device) const {
  std::string bytes(before.size(), '\0');
  check(region[0] > 0
            ? cl().clEnqueueReadImage(device.queue, handle, CL_TRUE, kOrigin.data(), region.data(),
                                      0, 0, bytes.data(), 0, nullptr, nullptr)
            : cl().clEnqueueReadBuffer(device.queue, handle, CL_TRUE, 0, bytes.size(), bytes.data(),
                                       0, nullptr, nullptr),
        "reading it from the device", manifest);
  return bytes;
}

std::vector<Memory> make_memories(const Node& list, const Device& device) {
  std::vector<Memory> memories;
  std::map<size_t, Parent> parents;
  for (const Node& item : list.items()) {
    memories.push_back({item, contents(item, "before"), contents(item, "after")});
    if (item.has("shares")) {
      Parent& parent = parents[item["shares"]["group"].count()];
      const size_t offset = item["shares"]["offset"].count();
      parent.begin = std::min(parent.begin, offset);
      parent.end = std::max(parent.end, offset + item["bytes"].count());
    }
  }
  for (Memory& memory : memories) {
    const Node& item = memory.manifest;
    const bool is_image = item["type"].text() != "buffer";
    if (const char* misfit = is_image ? "shares" : "image"; item.has(misfit)) {
      item[misfit].fail(format("does not go with the type {}", item["type"].text()));
    }
    if (is_image) {
      make_image(memory, device);
    } else if (item.has("shares")) {
      make_part(memory, parents[item["shares"]["group"].count()], device);
    } else {
      memory.handle = make_buffer(device, access_of(item), memory.before.size(), item);
    }
  }
  return memories;
}

}  // namespace shim::replay
