// A report as text, from its JSON and its layout.
#pragma once

#include "report/demand.hpp"

namespace shim::report {

// Printable lines. The tables of a summary give up rows until it fits a screen.
Strings text_lines(const Json& report, const View& view);

}  // namespace shim::report
