// The tables of one MPI job.
#pragma once

#include "mpi/report.hpp"

namespace trace_analyzer {

// An object under `key`, with their sum as `total`.
void add_waits(const shim::Report& report, const char* key, const shim::Key& total,
               const Waits& waits);

// Each table gets `flags`.
void add_tables(const shim::Report& report, const Job& job, const std::string& sort,
                uint32_t flags);

}  // namespace trace_analyzer
