// Turns the devices' losses into advice.
#pragma once

#include "advice.hpp"
#include "device/scene.hpp"

namespace trace_analyzer::device {

void advise(Advice& advice, const Scene& scene);

}  // namespace trace_analyzer::device
