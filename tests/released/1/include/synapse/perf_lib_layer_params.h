/* The parameters of the vector kernels that this library has. C++ spells them as SynapseAI_Core
 * does, ns_Softmax::Params; C spells them ns_Softmax_Params. */
#ifndef PERF_LIB_LAYER_PARAMS_H
#define PERF_LIB_LAYER_PARAMS_H

#include <stdbool.h>

typedef union fint_t {
  float f;
  int i;
} fint_t;

/* Whether the size of a pool's output is rounded down or up. */
typedef enum EPoolingConvention {
  POOLING_CONVENTION_VALID,
  POOLING_CONVENTION_FULL
} EPoolingConvention;

/* reduce_{sum,mean,max,min}_fwd_* */
typedef struct ns_Reduction_Params {
  unsigned reductionDimension;
} ns_Reduction_Params;

/* softmax_fwd_* */
typedef struct ns_Softmax_Params {
  int dim;
} ns_Softmax_Params;

/* layer_norm_fwd_* */
typedef struct ns_LayerNormKernel_Params {
  bool epsValid; /* if not, eps is 1e-5 */
  float eps;
} ns_LayerNormKernel_Params;

/* maxpool_2d_fwd_* */
typedef struct ns_SpatialReduction_Params {
  int pad_w_begin, pad_w_end;
  int pad_h_begin, pad_h_end;
  int kernel_w, kernel_h;
  int stride_w, stride_h;
  int dilation_w, dilation_h;
  EPoolingConvention pooling_convention;
} ns_SpatialReduction_Params;

/* avg_pool_2d_fwd_* */
#ifdef __cplusplus
struct ns_AveragePooling_Params : ns_SpatialReduction_Params {
  int includePadding;
};
#else
typedef struct ns_AveragePooling_Params {
  ns_SpatialReduction_Params window;
  int includePadding;
} ns_AveragePooling_Params;
#endif

#ifdef __cplusplus
// clang-format off
namespace ns_Reduction { using Params = ns_Reduction_Params; }
namespace ns_Softmax { using Params = ns_Softmax_Params; }
namespace ns_LayerNormKernel { using Params = ns_LayerNormKernel_Params; }
namespace ns_SpatialReduction { using Params = ns_SpatialReduction_Params; }
namespace ns_AveragePooling { using Params = ns_AveragePooling_Params; }
// clang-format on
#endif

#endif
