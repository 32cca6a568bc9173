/* Handles, and the structs and enums that only the functions of <synapse_api.h> take. */
#ifndef SYNAPSE_API_TYPES_H
#define SYNAPSE_API_TYPES_H

#include "synapse_common_types.h"

typedef uint32_t synDeviceId;
typedef uint32_t synModuleId;
typedef uint64_t synNodeId;
typedef struct InternalStreamHandle* synStreamHandle;
typedef struct EventInterface* synEventHandle;
typedef struct InternalGraphHandle* synGraphHandle;
typedef struct InternalSectionHandle* synSectionHandle;
typedef struct InternalRecipeHandle* synRecipeHandle;

static const uint32_t INVALID_MODULE_ID = UINT32_MAX;

/* Devices, streams and events */

typedef enum synDeviceAttribute {
  DEVICE_ATTRIBUTE_SRAM_BASE_ADDRESS,
  DEVICE_ATTRIBUTE_DRAM_BASE_ADDRESS,
  DEVICE_ATTRIBUTE_SRAM_SIZE,
  DEVICE_ATTRIBUTE_DRAM_SIZE,
  DEVICE_ATTRIBUTE_DRAM_FREE_SIZE,
  DEVICE_ATTRIBUTE_TPC_ENABLED_MASK,
  DEVICE_ATTRIBUTE_DRAM_ENABLED,
  DEVICE_ATTRIBUTE_DEVICE_TYPE,
  DEVICE_ATTRIBUTE_CLK_RATE,
  DEVICE_ATTRIBUTE_MAX_RMW_SIZE,
  DEVICE_ATTRIBUTE_STREAMS_TOTAL_MEM_SIZE,
  DEVICE_ATTRIBUTE_MAX_DIMS
} synDeviceAttribute;

typedef enum synStreamType {
  STREAM_TYPE_COPY_DEVICE_TO_HOST,
  STREAM_TYPE_COPY_HOST_TO_DEVICE,
  STREAM_TYPE_COPY_DEVICE_TO_DEVICE,
  STREAM_TYPE_COMPUTE,
  STREAM_TYPE_NETWORK_COLLECTIVE,
  STREAM_TYPE_MAX_USER_TYPES,
  STREAM_TYPE_MAX,
  STREAM_TYPE_RESERVED_1 = STREAM_TYPE_MAX_USER_TYPES
} synStreamType;

typedef enum StreamQuery_t { STREAM_HW_ID, STREAM_QUERY_ID_MAX } StreamQuery_t;

enum eventCreateFlags { EVENT_COLLECT_TIME = 1 };

/* Tensors */

typedef struct synTensorGeometry {
  uint32_t sizes[HABANA_DIM_MAX];
  uint32_t dims;
} synTensorGeometry;

typedef enum synGeometryType {
  synGeometryMinSizes,
  synGeometryMaxSizes,
  synGeometrySizes = synGeometryMaxSizes
} synGeometryType;

typedef struct synTensorDeviceLayout {
  uint32_t strides[HABANA_DIM_MAX - 1]; /* in bytes, from dimension 1 on; zeros mean dense */
  synDataType deviceDataType;
} synTensorDeviceLayout;

typedef enum synQuantizationProperty {
  SYN_QUANT_DYNAMIC_RANGE,
  SYN_QUANT_METADATA,
  SYN_QUANT_FLAGS
} synQuantizationProperty;

/* Recipes */

typedef enum synRecipeAttribute {
  RECIPE_ATTRIBUTE_BATCH_SIZE,
  RECIPE_ATTRIBUTE_WORKSPACE_SIZE,
  RECIPE_ATTRIBUTE_NUM_PERSISTENT_TENSORS,
  RECIPE_ATTRIBUTE_HOST_MEM_SIZE,
  RECIPE_ATTRIBUTE_MAX
} synRecipeAttribute;

typedef struct synLaunchTensorInfo {
  const char* tensorName;
  uint64_t pTensorAddress;
  synTensorType tensorType;
  uint32_t tensorSize[SYN_MAX_TENSOR_DIM]; /* only dynamic tensors have a use for it */
} synLaunchTensorInfo;

typedef struct synLaunchTensorInfoExt {
  const char* tensorName;
  uint64_t pTensorAddress;
  synTensorType tensorType;
  uint32_t tensorSize[SYN_MAX_TENSOR_DIM];
  uint64_t tensorId; /* from synTensorRetrieveIds */
} synLaunchTensorInfoExt;

#endif
