#include "launch.hpp"

#include <algorithm>

#include "compare.hpp"
#include "memories.hpp"
#include "program.hpp"

namespace shim::replay {
namespace {

// The first argument that names a memory object.
struct Output {
  size_t argument;
  std::string name;
  std::string type;
  const Memory* memory;
};

cl_sampler make_sampler(const Node& sampler, const Device& device) {
  const Strings modes{"none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"};
  const auto mode = std::ranges::find(modes, sampler["addressing"].text()) - modes.begin();
  cl_int status = CL_SUCCESS;
  cl_sampler handle = cl().clCreateSampler(
      device.context, sampler["normalized"].json().boolean() ? CL_TRUE : CL_FALSE,
      CL_ADDRESS_NONE + static_cast<cl_uint>(mode),
      sampler["filter"].text() == "linear" ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
  check(status, "clCreateSampler", sampler);
  return handle;
}

Node read_launch(const Path& folder) {
  Node launch = Node::read(folder, "launch.json", kLaunchSchema);
  const size_t dimensions = launch.items("global_size").size();
  if (dimensions < 1 || dimensions > 3) {
    launch["global_size"].fail("expected 1 to 3 sizes");
  }
  for (const char* key : {"global_offset", "local_size"}) {
    if (const size_t count = launch.items(key).size(); count != 0 && count != dimensions) {
      launch[key].fail(
          format("expected as many sizes as global_size has ({}), or none", dimensions));
    }
  }
  const Strings kinds{"value", "memory", "local_bytes", "null", "sampler"};
  for (const Node& argument : launch.items("arguments")) {
    if (std::ranges::count_if(kinds, [&](const auto& kind) { return argument.has(kind); }) != 1) {
      argument.fail("expected exactly one of " + join(kinds, ", "));
    }
    if (const size_t count = launch.items("memories").size();
        argument.has("memory") && argument["memory"].count() >= count) {
      argument["memory"].fail(format("\"memories\" has {} entries, counted from 0", count));
    }
  }
  return launch;
}

class Replay {
 public:
  explicit Replay(const Json& request)
      : request_(request),
        tolerance_{request["tolerance"].number(), request["abs_tolerance"].number()},
        launch_(read_launch(request["launch"].string())),
        device_(Device::open(launch_["device"], request["platform"].string(),
                             request["device"].string())),
        memories_(make_memories(launch_["memories"], device_)),
        program_(rebuild(launch_["program"].path(), device_, request["binary"].boolean(), notes_)) {
    if (const std::string dumped = launch_["device"]["name"].text(); dumped != device_.name) {
      notes_.push_back("it was dumped on another device: " + dumped);
    }
    cl_int status = CL_SUCCESS;
    kernel_ = cl().clCreateKernel(program_.handle, launch_["kernel"].text().c_str(), &status);
    check(status, "clCreateKernel", launch_["kernel"]);
    const std::vector<Node> arguments = launch_.items("arguments");
    const auto count = opencl::value_of<cl_uint>(cl().clGetKernelInfo, kernel_, CL_KERNEL_NUM_ARGS);
    if (count != arguments.size()) {
      launch_["arguments"].fail(format("has {}, and the kernel takes {}", arguments.size(), count));
    }
    for (cl_uint index = 0; index < count; ++index) {
      check(set_argument(index, arguments[index]), "clSetKernelArg", arguments[index]);
    }
  }

  // The outputs shown are those of the first run that differs.
  Json run() {
    std::vector<uint64_t> times_ns;
    Json::Array shown;
    int64_t mismatches = 0;
    for (int64_t round = 0; round < request_["repeat"].integer(); ++round) {
      times_ns.push_back(run_once());
      const Json::Array outputs = compare_outputs();
      shown = mismatches == 0 ? outputs : shown;
      mismatches += std::ranges::any_of(
          outputs, [](const Json& output) { return output["differing"].integer() > 0; });
    }
    for (const Json& output : shown) {
      if (tolerance_.is_set() && output["type"].string() == "byte" && output.has("first")) {
        notes_.push_back(
            format("the type of argument {} is not known, so it has no tolerance; "
                   "give one with --type",
                   output["argument"].integer()));
      }
    }
    std::ranges::sort(times_ns);
    return Json::Object{{"kernel", launch_["kernel"].text()},
                        {"invocation", launch_["invocation"].json()},
                        {"platform", device_.platform},
                        {"device", device_.name},
                        {"built_from", program_.built_from},
                        {"matches", mismatches == 0},
                        {"runs", times_ns.size()},
                        {"differing_runs", mismatches},
                        {"min_ns", times_ns.front()},
                        {"median_ns", times_ns[times_ns.size() / 2]},
                        {"max_ns", times_ns.back()},
                        {"outputs", shown},
                        {"notes", notes_}};
  }

 private:
  cl_int set_argument(cl_uint index, const Node& argument) {
    const auto set = [&](size_t size, const void* value) {
      return cl().clSetKernelArg(kernel_, index, size, value);
    };
    if (argument.has("value")) {
      const std::string bytes = argument["value"].hex_bytes();
      const auto space = opencl::value_of<cl_uint>(cl().clGetKernelArgInfo, kernel_, index,
                                                   CL_KERNEL_ARG_ADDRESS_QUALIFIER);
      if (space != 0 && space != CL_KERNEL_ARG_ADDRESS_PRIVATE &&
          bytes != std::string(bytes.size(), '\0')) {
        argument["value"].fail("the kernel takes a pointer here");
      }
      return set(bytes.size(), bytes.data());
    }
    if (argument.has("memory")) {
      const Memory& memory = memories_[argument["memory"].count()];
      if (std::ranges::count(outputs_, &memory, &Output::memory) == 0) {
        add_output(index, argument, memory);
      }
      return set(sizeof(cl_mem), &memory.handle);
    }
    if (argument.has("sampler")) {
      cl_sampler sampler = make_sampler(argument["sampler"], device_);
      return set(sizeof(cl_sampler), &sampler);
    }
    return set(argument.has("null") ? sizeof(cl_mem) : argument["local_bytes"].count(), nullptr);
  }

  void add_output(cl_uint index, const Node& argument, const Memory& memory) {
    const auto known = [&](const char* key, cl_kernel_arg_info query) {
      return argument.has(key) ? argument[key].text()
                               : opencl::text_of(cl().clGetKernelArgInfo, kernel_, index, query);
    };
    const bool is_float = memory.manifest.json()["image"]["channel_type"].integer() == CL_FLOAT;
    std::string type = is_float ? "float" : element_type(known("type", CL_KERNEL_ARG_TYPE_NAME));
    if (type.empty() && !memory.manifest.has("image")) {
      type = request_["type"].string();
    }
    outputs_.push_back({index, known("name", CL_KERNEL_ARG_NAME), type, &memory});
  }

  uint64_t run_once() const {
    for (const Memory& memory : memories_) {
      memory.restore(device_);
    }
    const std::vector<size_t> offset = launch_["global_offset"].counts();
    const std::vector<size_t> global = launch_["global_size"].counts();
    const std::vector<size_t> local = launch_["local_size"].counts();
    cl_event event = nullptr;
    const cl_int status =
        cl().clEnqueueNDRangeKernel(device_.queue, kernel_, static_cast<cl_uint>(global.size()),
                                    offset.empty() ? nullptr : offset.data(), global.data(),
                                    local.empty() ? nullptr : local.data(), 0, nullptr, &event);
    const bool is_local =
        status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE;
    check(status, "clEnqueueNDRangeKernel", launch_[is_local ? "local_size" : "kernel"]);
    check(cl().clWaitForEvents(1, &event), "the kernel", launch_["kernel"]);
    const auto time_of = [event](cl_profiling_info key) {
      return opencl::value_of<cl_ulong>(cl().clGetEventProfilingInfo, event, key);
    };
    const uint64_t time_ns =
        time_of(CL_PROFILING_COMMAND_END) - time_of(CL_PROFILING_COMMAND_START);
    cl().clReleaseEvent(event);
    return time_ns;
  }

  Json::Array compare_outputs() const {
    Json::Array results;
    for (const auto& [argument, name, type, memory] : outputs_) {
      Json result = Json::Object{
          {"argument", argument}, {"name", name}, {"written", memory->before != memory->after}};
      const Json compared = compare(memory->after, memory->read(device_), type, tolerance_);
      std::ranges::copy(compared.members(), std::back_inserter(result.edit_members()));
      results.push_back(std::move(result));
    }
    return results;
  }

  const Json& request_;
  Tolerance tolerance_;
  Strings notes_;
  Node launch_;
  Device device_;
  std::vector<Memory> memories_;
  Program program_;
  cl_kernel kernel_ = nullptr;
  std::vector<Output> outputs_;
};

}  // namespace

Json replay_launch(const Json& request) { return Replay(request).run(); }

}  // namespace shim::replay
