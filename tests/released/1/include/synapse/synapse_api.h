/* The functions of the SynapseAI_Core API, as Shim's reference library runs them on the CPU.
 * Any thread may call any of them. `flags` are 0 unless a comment says otherwise. */
#ifndef SYNAPSE_API_H
#define SYNAPSE_API_H

#include "synapse_api_types.h"

#define SYN_API_CALL

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The library. synDestroy waits for the devices and frees everything. */

synStatus synInitialize(void);
synStatus synDestroy(void);
synStatus synDriverGetVersion(char* version, int capacity);
synStatus synConfigurationSet(const char* name, const char* value);
synStatus synConfigurationGet(const char* name, char* value, uint64_t capacity);

/* Devices */

synStatus synDeviceGetCount(uint32_t* count);
synStatus synDeviceGetCountByDeviceType(uint32_t* count, synDeviceType device_type);
/* Takes the first free device if `pci_bus` is null or empty. */
synStatus synDeviceAcquire(synDeviceId* device, const char* pci_bus);
/* Takes any type for synDeviceTypeInvalid. */
synStatus synDeviceAcquireByDeviceType(synDeviceId* device, synDeviceType device_type);
synStatus synDeviceAcquireByModuleId(synDeviceId* device, synModuleId module_id);
synStatus synDeviceRelease(synDeviceId device);
synStatus synDeviceSynchronize(synDeviceId device);
synStatus synDeviceGetName(char* name, int capacity, synDeviceId device);
synStatus synDeviceGetInfo(synDeviceId device, synDeviceInfo* info);
synStatus synDeviceGetMemoryInfo(synDeviceId device, uint64_t* free_bytes, uint64_t* total_bytes);
synStatus synDeviceGetAttribute(uint64_t* values, const synDeviceAttribute* attributes,
                                unsigned count, synDeviceId device);
synStatus synDeviceTypeGetAttribute(uint64_t* values, const synDeviceAttribute* attributes,
                                    unsigned count, synDeviceType device_type);

/* Memory. A copy reaches only host memory that came from synHostMalloc or was mapped. */

/* `requested_address` is a hint. */
synStatus synDeviceMalloc(synDeviceId device, uint64_t size, uint64_t requested_address,
                          uint32_t flags, uint64_t* address);
synStatus synDeviceFree(synDeviceId device, uint64_t address, uint32_t flags);
synStatus synHostMalloc(synDeviceId device, uint64_t size, uint32_t flags, void** buffer);
synStatus synHostFree(synDeviceId device, const void* buffer, uint32_t flags);
synStatus synHostMap(synDeviceId device, uint64_t size, const void* buffer);
synStatus synHostUnmap(synDeviceId device, const void* buffer);

synStatus synMemCopyAsync(synStreamHandle stream, uint64_t source, uint64_t size,
                          uint64_t destination, synDmaDir direction);
synStatus synMemCopyAsyncMultiple(synStreamHandle stream, const uint64_t* sources,
                                  const uint64_t* sizes, const uint64_t* destinations,
                                  synDmaDir direction, uint64_t count);
/* `count` is in elements. */
synStatus synMemsetD8Async(uint64_t address, unsigned char value, size_t count,
                           synStreamHandle stream);
synStatus synMemsetD16Async(uint64_t address, uint16_t value, size_t count, synStreamHandle stream);
synStatus synMemsetD32Async(uint64_t address, uint32_t value, size_t count, synStreamHandle stream);

/* Streams and events. While work is pending, the queries and synStreamDestroy give synBusy. */

synStatus synStreamCreate(synStreamHandle* stream, synDeviceId device, synStreamType stream_type,
                          uint32_t flags);
synStatus synStreamDestroy(synStreamHandle stream);
synStatus synStreamQuery(synStreamHandle stream);
synStatus synStreamSynchronize(synStreamHandle stream);
synStatus synStreamWaitEvent(synStreamHandle stream, synEventHandle event, uint32_t flags);

/* `flags` may be EVENT_COLLECT_TIME, which synEventElapsedTime needs. */
synStatus synEventCreate(synEventHandle* event, synDeviceId device, uint32_t flags);
synStatus synEventDestroy(synEventHandle event);
synStatus synEventRecord(synEventHandle event, synStreamHandle stream);
synStatus synEventQuery(synEventHandle event);
synStatus synEventSynchronize(synEventHandle event);
synStatus synEventElapsedTime(uint64_t* nanoseconds, synEventHandle start, synEventHandle end);

/* Graphs. Nodes may be created in any order. */

synStatus synGraphCreate(synGraphHandle* graph, synDeviceType device_type);
synStatus synGraphDestroy(synGraphHandle graph);
/* `build_log` is null, or names a file for the order of the nodes or the cause of a failure. */
synStatus synGraphCompile(synRecipeHandle* recipe, synGraphHandle graph, const char* name,
                          const char* build_log);

/* `guid` names the operation. `name` and the layouts may be null. */
synStatus synNodeCreate(synGraphHandle graph, const synTensor* inputs, const synTensor* outputs,
                        uint32_t input_count, uint32_t output_count, const void* params,
                        unsigned params_size, const char* guid, const char* name,
                        const char** input_layouts, const char** output_layouts);
synStatus synNodeCreateWithId(synGraphHandle graph, const synTensor* inputs,
                              const synTensor* outputs, uint32_t input_count, uint32_t output_count,
                              const void* params, unsigned params_size, const char* guid,
                              const char* name, synNodeId* node_id, const char** input_layouts,
                              const char** output_layouts);
/* Every blocked node runs after all the blocking ones. */
synStatus synNodeDependencySet(synGraphHandle graph, const synNodeId* blocking,
                               const synNodeId* blocked, uint32_t blocking_count,
                               uint32_t blocked_count);
synStatus synNodeTypeSetPrecision(synGraphHandle graph, const char* guid, synDataType precision);

/* Sections. A new one is persistent. `descriptor` has no meaning in this API. */

synStatus synSectionCreate(synSectionHandle* section, uint64_t descriptor, synGraphHandle graph);
synStatus synSectionDestroy(synSectionHandle section);
synStatus synSectionSetPersistent(synSectionHandle section, bool is_persistent);
synStatus synSectionGetPersistent(synSectionHandle section, bool* is_persistent);
synStatus synSectionSetRMW(synSectionHandle section, bool is_rmw);
synStatus synSectionGetRMW(synSectionHandle section, bool* is_rmw);
synStatus synSectionSetGroup(synSectionHandle section, uint64_t group);
synStatus synSectionGetGroup(synSectionHandle section, uint64_t* group);

/* Tensors. One is persistent, and so gets its address from each launch, if its section is. One
 * without a section is persistent if no node writes it or no node reads it. Constants live in the
 * recipe, and all the others in the workspace. */

/* `section` may be null. */
synStatus synTensorCreate(synTensor* tensor, const synTensorDescriptor* descriptor,
                          synSectionHandle section, uint64_t offset);
synStatus synConstTensorCreate(synTensor* tensor, const synTensorDescriptor* descriptor);
/* The nodes that use the tensor keep it. */
synStatus synTensorDestroy(synTensor tensor);

/* An empty tensor for the setters below, which goes when its graph does. */
synStatus synTensorHandleCreate(synTensor* tensor, synGraphHandle graph, synTensorType tensor_type,
                                const char* name);
synStatus synTensorGetName(synTensor tensor, uint64_t capacity, char* name);
synStatus synTensorSetGeometry(synTensor tensor, const synTensorGeometry* geometry,
                               synGeometryType geometry_type);
synStatus synTensorGetGeometry(synTensor tensor, synTensorGeometry* geometry,
                               synGeometryType geometry_type);
synStatus synTensorSetDeviceLayout(synTensor tensor, const synTensorDeviceLayout* layout);
synStatus synTensorGetDeviceLayout(synTensor tensor, synTensorDeviceLayout* layout);
synStatus synTensorAssignToSection(synTensor tensor, synSectionHandle section, uint64_t offset);
synStatus synTensorGetSection(synTensor tensor, synSectionHandle* section, uint64_t* offset);
/* Makes the tensor a constant. Without `copy`, the data must last until the graph is compiled. */
synStatus synTensorSetHostPtr(synTensor tensor, void* data, uint64_t size, synDataType data_type,
                              bool copy);
synStatus synTensorGetHostPtr(synTensor tensor, void** data, uint64_t* size,
                              synDataType* data_type);
synStatus synTensorSetQuantizationData(synTensor tensor, synQuantizationProperty property,
                                       void* value, uint64_t size);
synStatus synTensorGetQuantizationData(synTensor tensor, synQuantizationProperty property,
                                       void* value, uint64_t size);

/* Recipes, and their persistent tensors */

synStatus synRecipeDestroy(synRecipeHandle recipe);
synStatus synRecipeSerialize(synRecipeHandle recipe, const char* path);
synStatus synRecipeDeSerialize(synRecipeHandle* recipe, const char* path);
synStatus synRecipeGetAttribute(uint64_t* values, const synRecipeAttribute* attributes,
                                unsigned count, synRecipeHandle recipe);
synStatus synWorkspaceGetSize(uint64_t* size, synRecipeHandle recipe);
synStatus synTensorRetrievePersistentAmount(synRecipeHandle recipe, uint32_t* count);
synStatus synTensorRetrieveNames(synRecipeHandle recipe, char names[][ENQUEUE_TENSOR_NAME_MAX_SIZE],
                                 uint32_t count);
/* An unknown name gets TENSOR_INVALID_ID. */
synStatus synTensorRetrieveIds(synRecipeHandle recipe, const char** names, uint64_t* ids,
                               uint32_t count);
synStatus synTensorRetrieveInfosByName(synRecipeHandle recipe, uint32_t count,
                                       TensorMetadataInfo* infos);

/* Launches. They return at once; a kernel's failure comes out of the next synchronization. */

synStatus synLaunch(synStreamHandle stream, const synLaunchTensorInfo* tensors,
                    uint32_t tensor_count, uint64_t workspace, synRecipeHandle recipe);
/* `flags` may be SYN_FLAGS_TENSOR_NAME. */
synStatus synLaunchByTensorIds(synStreamHandle stream, const synLaunchTensorInfoExt* tensors,
                               uint32_t tensor_count, uint64_t workspace, synRecipeHandle recipe,
                               uint32_t flags);
/* One node without a graph. `addresses` has those of the inputs and then those of the outputs. */
synStatus synImperativeLaunch(synStreamHandle stream, const synTensor* inputs,
                              const synTensor* outputs, uint32_t input_count, uint32_t output_count,
                              const void* params, unsigned params_size, const char* guid,
                              const uint64_t* addresses);

/* Profiling. These give synUnsupported unless a profiler plugin answers. A host trace needs no
 * device. */

synStatus synProfilerStart(synTraceType type, synDeviceId device);
synStatus synProfilerStop(synTraceType type, synDeviceId device);
/* A null `size` writes files. A null `buffer` asks for the size in bytes and the number of events.
 * Otherwise `size` goes in as the capacity and comes out as the bytes used, and the buffer holds
 * the events, their strings, and two size_t: the number of events and a version. */
synStatus synProfilerGetTrace(synTraceType type, synDeviceId device, synTraceFormat format,
                              void* buffer, size_t* size, size_t* entry_count SYN_DEFAULT(nullptr));

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
