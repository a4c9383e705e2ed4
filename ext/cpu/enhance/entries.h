// The entry points that enhancement uses.
#pragma once
#include "planes.h"
#include "rows.h"

EXPORT int lutbench_planes_with_prior(const PlanesJob* job, const Pool* pool) {
    return status_of([&] { look_up_planes(*job, *pool); });
}

EXPORT int lutbench_rows(const RowProgram* program, const Pool* pool) {
    return status_of([&] { run_rows(*program, *pool); });
}
