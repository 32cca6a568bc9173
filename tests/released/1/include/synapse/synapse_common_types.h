/* Statuses, data types and the structs that describe tensors, devices and traces.
 * Names, values and layouts are those of the SynapseAI_Core API. */
#ifndef SYNAPSE_COMMON_TYPES_H
#define SYNAPSE_COMMON_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HABANA_DIM_MAX 5
#define SYN_MAX_TENSOR_DIM 5
#define MAX_DIMENSIONS_NUM 5
#define SYN_GAUDI_MAX_TENSOR_DIM 8
#define MAX_CONV_DIMS 3
#define LSTM_MAX_DIRECTIONS 2
#define MAX_NUM_OF_DEVICES_PER_HOST 16

#define ENQUEUE_TENSOR_NAME_MAX_SIZE 1024
#define MAX_LAYOUT_SIZE 20
#define TEF_MAX_DATA_STRING_SIZE 64
#define TEF_MAX_NAME_STRING_SIZE 256
#define TEF_MAX_FILE_NAME_STRING_SIZE 512

/* For synLaunchByTensorIds: go by the names after all. */
#define SYN_FLAGS_TENSOR_NAME 0x1

#define TENSOR_INVALID_ID 0xFFFFFFFFFFFFFFFF
#define TENSOR_SHAPE_BIT (1UL << 63)
#define TENSOR_DYNAMIC_BIT (1UL << 62)
#define IS_TENSOR_INVALID(id) ((id) == TENSOR_INVALID_ID)
#define IS_TENSOR_SHAPE(id) ((id)&TENSOR_SHAPE_BIT)
#define IS_TENSOR_DYNAMIC(id) ((id)&TENSOR_DYNAMIC_BIT)

static const uint32_t INVALID_BATCH_POS = UINT32_MAX;
static const uint32_t INVALID_TENSOR_INDEX = UINT32_MAX;

typedef struct internalTensor* synTensor;
typedef struct syn_cb_internal* synCommandBuffer;
typedef struct internalWaitHandle* synWaitHandle;

typedef enum synStatus {
  synSuccess,
  synInvalidArgument,
  synCbFull,
  synOutOfHostMemory,
  synOutOfDeviceMemory,
  synObjectAlreadyInitialized,
  synObjectNotInitialized,
  synCommandSubmissionFailure,
  synNoDeviceFound,
  synDeviceTypeMismatch,
  synFailedToInitializeCb,
  synFailedToFreeCb,
  synFailedToMapCb,
  synFailedToUnmapCb,
  synFailedToAllocateDeviceMemory,
  synFailedToFreeDeviceMemory,
  synFailedNotEnoughDevicesFound,
  synDeviceReset,
  synUnsupported,
  synWrongParamsFile,
  synDeviceAlreadyAcquired,
  synNameIsAlreadyUsed,
  synBusy,
  synAllResourcesTaken,
  synUnavailable,
  synInvalidTensorDimensions,
  synFail
} synStatus;

/* Devices */

typedef enum synDeviceType {
  synDeviceGaudi,
  synDeviceGaudi2,
  synDeviceTypeInvalid,
  synDeviceTypeSize
} synDeviceType;

typedef struct synDeviceInfo {
  uint64_t sramBaseAddress;
  uint64_t dramBaseAddress;
  uint32_t sramSize;
  uint64_t dramSize;
  uint16_t tpcEnabledMask;
  uint8_t dramEnabled;
  uint32_t deviceId;
  uint32_t fd;
  synDeviceType deviceType;
} synDeviceInfo;

typedef enum synDmaDir { HOST_TO_DRAM, DRAM_TO_HOST, DRAM_TO_DRAM, DIRECTION_ENUM_MAX } synDmaDir;
typedef enum synMemFlags { synMemHost = 1, synMemDevice = 2 } synMemFlags;

/* Tensors. Sizes start with the dimension that varies fastest in memory. */

typedef enum synDataType {
  syn_type_na = 0,
  syn_type_int8 = 0x1,
  syn_type_bf16 = 0x2,
  syn_type_float = 0x4,
  syn_type_int16 = 0x8,
  syn_type_int32 = 0x10,
  syn_type_uint8 = 0x20,
  syn_type_uint16 = 0x200,
  syn_type_uint32 = 0x400,
  syn_type_max,
  syn_type_fixed = syn_type_int8,
  syn_type_single = syn_type_float
} synDataType;

typedef enum synTensorType {
  DATA_TENSOR,
  SHAPE_TENSOR,
  INPUT_DESCRIBING_SHAPE_TENSOR,
  DATA_TENSOR_DYNAMIC,
  DEVICE_SHAPE_TENSOR,
  TENSOR_TYPE_MAX,
  OUTPUT_DESCRIBING_SHAPE_TENSOR = SHAPE_TENSOR
} synTensorType;

typedef struct synTensorDescriptor {
  synDataType m_dataType;
  unsigned m_dims;
  unsigned m_sizes[SYN_MAX_TENSOR_DIM];
  void* m_ptr; /* the data, for synConstTensorCreate */
  const char* m_name;
  unsigned m_strides[SYN_MAX_TENSOR_DIM];  /* zeros */
  unsigned m_minSizes[SYN_MAX_TENSOR_DIM]; /* zeros, or the same as m_sizes */
  synTensorType m_tensorType;

#ifdef __cplusplus
  synTensorDescriptor() : synTensorDescriptor(syn_type_na, 0, nullptr, nullptr) {}
  synTensorDescriptor(synDataType type, unsigned dims, const unsigned* sizes, void* data,
                      const char* name = nullptr)
      : m_dataType(type),
        m_dims(dims),
        m_sizes(),
        m_ptr(data),
        m_name(name),
        m_strides(),
        m_minSizes(),
        m_tensorType(DATA_TENSOR) {
    for (unsigned dim = 0; dim < dims && dim < SYN_MAX_TENSOR_DIM; ++dim) {
      m_sizes[dim] = sizes[dim];
    }
  }
#endif
} synTensorDescriptor;

typedef struct synTensorNDimDescriptor synTensorNDimDescriptor;

typedef struct TensorMetadataInfo {
  const char* tensorName; /* set by the caller; the library fills in the rest */
  uint32_t elementType;   /* a synDataType */
  double zp;
  double scale;
  uint32_t dimensions;
  uint32_t dimensionsSize[SYN_MAX_TENSOR_DIM];
  uint32_t roiSizeInBytes;
  uint16_t batchSize;
  uint8_t isInput;
  char layout[MAX_LAYOUT_SIZE];
  uint32_t sectionId;
  uint64_t offsetInSection;
} TensorMetadataInfo;

/* Traces */

typedef enum synTraceType {
  synTraceAll = 1,
  synTraceHost,
  synTraceDevice,
  synTraceTypeSize
} synTraceType;

typedef enum synTraceFormat { synTraceFormatTEF = 1, synTraceFormatSize } synTraceFormat;

/* An event of the Chrome trace format, whose keys the comments give. Times are microseconds. */
typedef struct synTraceEvent {
  const char* name;
  const char* category;  /* cat */
  char type;             /* ph */
  long double timestamp; /* ts */
  long double duration;  /* dur */
  uint32_t engineType;   /* pid */
  uint32_t engineIndex;  /* tid */
  uint32_t contextId;    /* id */
  union {
    __extension__ struct { /* of a span */
      const char* dataType;
      const char* operation;
      const char* kernel_file_name;
    };
    __extension__ struct { /* of a counter */
      double minimum;
      double maximum;
      double average;
      uint16_t matches;
    };
    __extension__ struct { /* of metadata */
      const char* name;
      const char* group;
    };
    uint64_t value; /* of a performance monitor */
  } arguments;
} synTraceEvent;

/* The parameters of nodes. SynapseAI_Core has none of these four; the others are in
 * <perf_lib_layer_params.h>. */

/* "gemm" and "batch_gemm": A [K, M] times B [N, K] gives [N, M]. */
typedef struct synGEMMParams {
  bool transpose_a; /* A is [M, K] */
  bool transpose_b; /* B is [K, N] */
} synGEMMParams;

#ifdef __cplusplus
#define SYN_DEFAULT(value) = value
#else
#define SYN_DEFAULT(value)
#endif

/* "spatial_convolution": [C, W, H, N] with weights [K, C / nGroups, kW, kH] gives [K, W', H', N].
 */
typedef struct synConvolutionParams {
  unsigned kW SYN_DEFAULT(1), kH SYN_DEFAULT(1);
  unsigned dW SYN_DEFAULT(1), dH SYN_DEFAULT(1); /* strides */
  int padT SYN_DEFAULT(0), padB SYN_DEFAULT(0), padL SYN_DEFAULT(0), padR SYN_DEFAULT(0);
  unsigned dilW SYN_DEFAULT(1), dilH SYN_DEFAULT(1);
  unsigned nGroups SYN_DEFAULT(1);
} synConvolutionParams;

/* "transpose": dimension i of the output is dimension permutation[i] of the input. */
typedef struct synTransposeParams {
  unsigned permutation[MAX_DIMENSIONS_NUM];
  unsigned tensorDim;
} synTransposeParams;

/* "all_reduce": the sum over the `ranks` devices of this process that launch it with `group`. */
typedef struct synAllReduceParams {
  uint32_t group;
  uint32_t ranks;
} synAllReduceParams;

#ifdef __cplusplus
#include "synapse_common_types.hpp"
#endif

#endif
