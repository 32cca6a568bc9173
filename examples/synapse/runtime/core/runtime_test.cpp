// Devices, memory, streams and launches.
#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <set>
#include <synapse_kit.hpp>

namespace {

using kit::Floats;

// y = -|x|, through the workspace.
synRecipeHandle two_steps(synDeviceType type = synDeviceGaudi2) {
  kit::Graph graph(type);
  graph.op("neg_fwd_f32", "y", {graph.op("abs_fwd_f32", "t", {graph.tensor("x", {4})})});
  return graph.compile("two_steps");
}

synRecipeHandle sum_over(uint32_t ranks, uint32_t group = 0, unsigned size = 1,
                         synDataType type = syn_type_float) {
  kit::Graph graph;
  graph.op("all_reduce", "y", {graph.tensor("x", {size}, type)}, {},
           synAllReduceParams{group, ranks});
  return graph.compile("sum");
}

uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

struct Running {
  kit::Library library;
  kit::Device device;
  kit::Device peer;

  uint64_t allocate(uint64_t size, uint64_t hint = 0) const {
    uint64_t address = 0;
    KIT_CALL(synDeviceMalloc, device.id, size, hint, 0, &address);
    return address;
  }
};

}  // namespace

TEST_CASE("synapse: handles end with the library") {
  synGraphHandle graph = nullptr;
  CHECK(synGraphCreate(&graph, synDeviceGaudi) == synObjectNotInitialized);
  {
    const kit::Library library;
    CHECK(synInitialize() == synObjectAlreadyInitialized);
    CHECK(synGraphCreate(&graph, synDeviceGaudi) == synSuccess);
  }
  CHECK(synDestroy() == synObjectNotInitialized);
  const kit::Library library;
  const kit::Graph other;
  CHECK(synGraphDestroy(graph) == synInvalidArgument);
}

TEST_CASE_FIXTURE(kit::Library, "synapse: devices are acquired by type, module or bus") {
  uint32_t count = 0;
  KIT_CALL(synDeviceGetCountByDeviceType, &count, synDeviceGaudi);
  std::set<synDeviceId> ids;
  synDeviceId id = 0;
  while (synDeviceAcquireByDeviceType(&id, synDeviceGaudi) == synSuccess) {
    ids.insert(id);
  }
  CHECK(ids.size() == count);
  CHECK(synDeviceAcquireByModuleId(&id, id) == synDeviceAlreadyAcquired);
  CHECK(synDeviceAcquireByModuleId(&id, INVALID_MODULE_ID) == synNoDeviceFound);
  CHECK(synDeviceAcquire(&id, "0000:ff:00.0") == synNoDeviceFound);
  KIT_CALL(synDeviceAcquire, &id, "0000:13:00.0");
  synDeviceInfo info{};
  char name[16];
  KIT_CALL(synDeviceGetInfo, id, &info);
  KIT_CALL(synDeviceGetName, name, sizeof name, id);
  CHECK((id == 3 && info.deviceType == synDeviceGaudi2 && std::string(name) == "GAUDI2"));

  const synDeviceAttribute attribute = DEVICE_ATTRIBUTE_DRAM_FREE_SIZE;
  uint64_t address = 0;
  uint64_t free_bytes = 0;
  KIT_CALL(synDeviceMalloc, id, 1000, 0, 0, &address);
  KIT_CALL(synDeviceGetAttribute, &free_bytes, &attribute, 1, id);
  CHECK(free_bytes == info.dramSize - 1024);
  CHECK(synDeviceMalloc(id, free_bytes + 1, 0, 0, &address) == synOutOfDeviceMemory);
  CHECK(synDeviceMalloc(id, UINT64_MAX, 0, 0, &address) == synOutOfDeviceMemory);
  KIT_CALL(synDeviceRelease, id);
  CHECK(synDeviceFree(id, address, 0) == synInvalidArgument);
}

TEST_CASE_FIXTURE(Running, "synapse: null, made-up, mistaken and destroyed handles are refused") {
  const kit::Graph live;
  for (const uint64_t number : {uint64_t{0}, uint64_t{0xDEADBEEF}, address_of(live.handle())}) {
    uint64_t size = 0;
    auto* stream = reinterpret_cast<synStreamHandle>(number);
    auto* recipe = reinterpret_cast<synRecipeHandle>(number);
    for (const synStatus status :
         {synStreamSynchronize(stream), synStreamDestroy(stream), synMemsetD8Async(0, 0, 0, stream),
          synEventRecord(reinterpret_cast<synEventHandle>(number), device.compute),
          synTensorDestroy(reinterpret_cast<synTensor>(number)),
          synSectionSetRMW(reinterpret_cast<synSectionHandle>(number), true),
          synWorkspaceGetSize(&size, recipe), synLaunch(device.compute, nullptr, 0, 0, recipe)}) {
      CHECK(status == synInvalidArgument);
    }
  }
  synRecipeHandle recipe = two_steps();
  CHECK(synWorkspaceGetSize(nullptr, recipe) == synInvalidArgument);
  CHECK(synLaunch(device.compute, nullptr, 2, 0, recipe) == synInvalidArgument);
  CHECK(synRecipeDestroy(recipe) == synSuccess);
  CHECK(synRecipeDestroy(recipe) == synInvalidArgument);
  KIT_CALL(synDeviceRelease, peer.id);
  CHECK(synStreamQuery(peer.compute) == synInvalidArgument);
}

TEST_CASE_FIXTURE(Running, "synapse: copies and fills stay within allocations") {
  std::vector<uint32_t> host(4);
  const uint64_t there = allocate(16);
  const uint64_t here = address_of(host.data());
  CHECK(synMemCopyAsync(device.download, there, 16, here, DRAM_TO_HOST) == synInvalidArgument);
  KIT_CALL(synHostMap, device.id, 16, host.data());
  CHECK(synHostMap(device.id, 4, &host[1]) == synInvalidArgument);
  CHECK(synHostFree(device.id, host.data(), 0) == synInvalidArgument);
  CHECK(synMemCopyAsync(device.download, there + 1, 16, here, DRAM_TO_HOST) == synInvalidArgument);
  CHECK(synMemCopyAsync(device.download, there, UINT64_MAX, here, DRAM_TO_HOST) ==
        synInvalidArgument);
  CHECK(synMemCopyAsync(device.upload, there, 16, here, DRAM_TO_HOST) == synInvalidArgument);
  CHECK(synMemsetD32Async(there, 0, 5, device.compute) == synInvalidArgument);
  CHECK(synMemsetD32Async(there, 0, size_t{1} << 62, device.compute) == synInvalidArgument);
  CHECK(synMemsetD8Async(there, 0, 1, peer.compute) == synInvalidArgument);

  KIT_CALL(synMemsetD8Async, there, 0x11, 4, device.compute);
  KIT_CALL(synMemsetD16Async, there + 4, 0x2233, 2, device.compute);
  KIT_CALL(synMemsetD32Async, there + 8, 7, 1, device.compute);
  KIT_CALL(synMemCopyAsync, device.compute, there, 4, there + 12, DRAM_TO_DRAM);
  const uint64_t sources[] = {there + 8, there};
  const uint64_t sizes[] = {8, 8};
  const uint64_t destinations[] = {here, here + 8};
  KIT_CALL(synMemCopyAsyncMultiple, device.download, sources, sizes, destinations, DRAM_TO_HOST, 2);
  KIT_CALL(synDeviceFree, device.id, there, 0);
  KIT_CALL(synHostUnmap, device.id, host.data());
  CHECK((host == std::vector<uint32_t>{7, 0x11111111, 0x11111111, 0x22332233}));

  CHECK(allocate(16) != there);
  CHECK(synDeviceFree(device.id, there, 0) == synInvalidArgument);
  CHECK(allocate(16, there) == there);
  CHECK(allocate(16, there) != there);
}

TEST_CASE_FIXTURE(Running, "synapse: a launch needs each tensor once, and room for all") {
  kit::Runner runner(device, two_steps());
  const synLaunchTensorInfo x = runner.bindings().at(0);
  const synLaunchTensorInfo y = runner.bindings().at(1);
  const auto launch = [&](const std::vector<synLaunchTensorInfo>& tensors, uint64_t workspace) {
    return synLaunch(device.compute, tensors.data(), static_cast<uint32_t>(tensors.size()),
                     workspace, runner.recipe());
  };
  const auto at = [](const char* name, uint64_t address) {
    return synLaunchTensorInfo{name, address, DATA_TENSOR, {}};
  };
  const uint64_t room = runner.workspace();
  CHECK(launch({y, x}, room) == synSuccess);
  CHECK(launch({x, at("y", x.pTensorAddress)}, room) == synSuccess);
  for (const synStatus status :
       {launch({x}, room), launch({x, y, y}, room), launch({x, y, at("t", allocate(16))}, room),
        launch({x, at(nullptr, 0)}, room), launch({x, at("y", 0)}, room),
        launch({x, at("y", allocate(15))}, room), launch({x, at("y", allocate(32) + 2)}, room),
        launch({x, at("y", room + 16)}, room), launch({x, y}, 0), launch({x, y}, allocate(64)),
        synLaunch(device.upload, runner.bindings().data(), 2, room, runner.recipe()),
        synLaunch(peer.compute, runner.bindings().data(), 2, room, runner.recipe())}) {
    CHECK(status == synInvalidArgument);
  }
  CHECK(synLaunch(device.compute, runner.bindings().data(), 2, room, two_steps(synDeviceGaudi)) ==
        synDeviceTypeMismatch);
}

TEST_CASE_FIXTURE(Running, "synapse: launches by id and without a graph") {
  Floats host{1, -2, 3, -4};
  const uint64_t there = allocate(16);
  KIT_CALL(synHostMap, device.id, 16, host.data());
  KIT_CALL(synMemCopyAsync, device.upload, address_of(host.data()), 16, there, HOST_TO_DRAM);

  synRecipeHandle recipe = two_steps();
  const char* names[] = {"x", "y", "t"};
  uint64_t ids[3];
  KIT_CALL(synTensorRetrieveIds, recipe, names, ids, 3);
  CHECK(ids[2] == TENSOR_INVALID_ID);
  const synLaunchTensorInfoExt tensors[] = {{nullptr, there, DATA_TENSOR, {}, ids[0]},
                                            {nullptr, there, DATA_TENSOR, {}, ids[1]},
                                            {nullptr, there, DATA_TENSOR, {}, ids[2]}};
  CHECK(synLaunchByTensorIds(device.compute, tensors, 3, allocate(128), recipe, 0) ==
        synInvalidArgument);
  KIT_CALL(synLaunchByTensorIds, device.compute, tensors, 2, allocate(128), recipe, 0);

  kit::Graph graph;
  const synTensor operands[] = {graph.tensor("x", {4}).handle,
                                graph.constant("c", {1}, {10}).handle};
  const uint64_t addresses[] = {there, 0, there};
  KIT_CALL(synImperativeLaunch, device.compute, operands, operands, 2, 1, nullptr, 0, "add_f32",
           addresses);
  CHECK(synImperativeLaunch(device.compute, operands, operands, 2, 1, nullptr, 0, "gemm",
                            addresses) == synInvalidTensorDimensions);
  KIT_CALL(synMemCopyAsync, device.download, there, 16, address_of(host.data()), DRAM_TO_HOST);
  KIT_CALL(synDeviceSynchronize, device.id);
  CHECK((host == Floats{9, 8, 7, 6}));
}

TEST_CASE_FIXTURE(Running, "synapse: work is pending until it can run, and outlives its handles") {
  synEventHandle start = nullptr;
  synEventHandle end = nullptr;
  uint64_t nanoseconds = 0;
  KIT_CALL(synEventCreate, &start, device.id, EVENT_COLLECT_TIME);
  KIT_CALL(synEventCreate, &end, device.id, EVENT_COLLECT_TIME);
  CHECK(synEventQuery(end) == synSuccess);
  CHECK(synEventElapsedTime(&nanoseconds, start, end) == synObjectNotInitialized);
  CHECK(synEventRecord(start, peer.compute) == synInvalidArgument);
  KIT_CALL(synEventRecord, start, device.compute);
  {
    // It cannot end before the peer joins.
    kit::Runner held(device, sum_over(2));
    held.set("x", {1});
    held.launch();
  }
  KIT_CALL(synEventRecord, end, device.compute);
  KIT_CALL(synStreamWaitEvent, device.upload, end, 0);
  for (const synStatus status :
       {synStreamQuery(device.upload), synStreamDestroy(device.compute), synEventQuery(end),
        synEventElapsedTime(&nanoseconds, start, end)}) {
    CHECK(status == synBusy);
  }

  kit::Runner other(peer, sum_over(2));
  other.set("x", {2});
  other.run();
  CHECK(other.get("y").at(0) == 3);
  KIT_CALL(synEventSynchronize, end);
  KIT_CALL(synEventElapsedTime, &nanoseconds, start, end);
  CHECK(nanoseconds > 0);
  CHECK(synStreamDestroy(device.compute) == synSuccess);
}

TEST_CASE_FIXTURE(Running, "synapse: a misused all-reduce fails, and the devices go on") {
  kit::Runner first(device, sum_over(2));
  SUBCASE("alone") { KIT_CALL(synConfigurationSet, "SHIM_SYNAPSE_TIMEOUT_MS", "1"); }
  SUBCASE("with other sizes") { kit::Runner(peer, sum_over(2, 0, 5)).launch(); }
  SUBCASE("with other ranks") { kit::Runner(peer, sum_over(3)).launch(); }
  first.launch();
  CHECK(synStreamSynchronize(device.download) == synFail);
  CHECK(synDeviceSynchronize(device.id) == synSuccess);

  KIT_CALL(synConfigurationSet, "SHIM_SYNAPSE_TIMEOUT_MS", "60000");
  kit::Runner(peer, sum_over(2)).launch();
  CHECK_NOTHROW(first.run());
}

TEST_CASE_FIXTURE(kit::Library, "synapse: threads drive six devices in two groups") {
  const auto drive = [](uint32_t rank) {
    const kit::Device device;
    Floats sums;
    for (int round = 0; round < 20; ++round) {
      kit::Runner runner(device,
                         sum_over(3, rank % 2, 1, round % 2 == 0 ? syn_type_float : syn_type_bf16));
      runner.set("x", {static_cast<float>(rank + round)});
      runner.run();
      sums.push_back(runner.get("y").at(0) - static_cast<float>(3 * round));
    }
    return sums;
  };
  std::vector<std::future<Floats>> threads;
  for (uint32_t rank = 0; rank < 6; ++rank) {
    threads.push_back(std::async(std::launch::async, drive, rank));
  }
  for (size_t rank = 0; rank < threads.size(); ++rank) {
    CHECK((threads[rank].get() == Floats(20, rank % 2 == 0 ? 0 + 2 + 4 : 1 + 3 + 5)));
  }
}

TEST_CASE_FIXTURE(Running, "synapse: the child of a fork starts afresh") {
  const pid_t child = fork();
  if (child == 0) {
    _exit(synDeviceSynchronize(device.id) == synObjectNotInitialized ? synInitialize() : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE_FIXTURE(Running, "synapse: settings and profiler calls check their arguments") {
  char value[8];
  KIT_CALL(synConfigurationSet, "SHIM_SYNAPSE_TIMEOUT_MS", "250");
  CHECK(synConfigurationSet("SHIM_SYNAPSE_TIMEOUT_MS", "1s") == synInvalidArgument);
  CHECK(synConfigurationSet("OTHER", "1") == synInvalidArgument);
  KIT_CALL(synConfigurationGet, "SHIM_SYNAPSE_TIMEOUT_MS", value, sizeof value);
  CHECK(std::string(value) == "250");

  CHECK(synProfilerStart(synTraceHost, 99) == synUnsupported);
  CHECK(synProfilerStart(synTraceDevice, 99) == synInvalidArgument);
  CHECK(synProfilerStop(synTraceAll, device.id) == synUnsupported);
  CHECK(synProfilerStop(synTraceTypeSize, device.id) == synInvalidArgument);
  CHECK(synProfilerGetTrace(synTraceAll, device.id, synTraceFormatTEF, nullptr, nullptr) ==
        synUnsupported);
  CHECK(synProfilerGetTrace(synTraceAll, device.id, synTraceFormatSize, nullptr, nullptr) ==
        synInvalidArgument);
}
