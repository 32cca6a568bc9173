/* What later releases of HIP have, for an adapter that is built from older headers, and what the
 * header does not declare for C. */
#define SHIM_HIP_RELEASE (HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR)

#if SHIM_HIP_RELEASE < 600
hipError_t hipGetDevicePropertiesR0600(void* prop, int deviceId);
hipError_t hipChooseDeviceR0600(int* device, const void* prop);
#endif

#if SHIM_HIP_RELEASE < 601
hipError_t hipGetProcAddress(const char* symbol, void** pfn, int hipVersion, uint64_t flags,
                             void* symbolStatus);
#endif

#if SHIM_HIP_RELEASE < 503
hipError_t hipEventRecord_spt(hipEvent_t event, hipStream_t stream);
hipError_t hipGraphLaunch_spt(hipGraphExec_t graphExec, hipStream_t stream);
hipError_t hipMemsetAsync_spt(void* dst, int value, size_t sizeBytes, hipStream_t stream);
#endif

hipError_t hipProfilerStart(void);
hipError_t hipProfilerStop(void);

/* AMD's libraries launch their kernels with this. It was a C++ function at first. */
#define SHIM_EXT_LAUNCH_PARAMETERS                                                               \
  hipFunction_t f, uint32_t globalWorkSizeX, uint32_t globalWorkSizeY, uint32_t globalWorkSizeZ, \
      uint32_t localWorkSizeX, uint32_t localWorkSizeY, uint32_t localWorkSizeZ,                 \
      size_t sharedMemBytes, hipStream_t hStream, void **kernelParams, void **extra,             \
      hipEvent_t startEvent, hipEvent_t stopEvent, uint32_t flags
hipError_t hipExtModuleLaunchKernel(SHIM_EXT_LAUNCH_PARAMETERS);
hipError_t hipExtModuleLaunchKernel_cxx(SHIM_EXT_LAUNCH_PARAMETERS) __asm__(
    "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_"
    "j");
