// What C++ programs written for SynapseAI_Core expect to get along with its types.
#pragma once

#include <assert.h>
#include <string.h>

#include <map>
#include <vector>

#include "synapse_common_types.h"

static const size_t TENSOR_DEFAULT_MIN_SIZE = 0;
