pmc_program(workload_reuse ${CMAKE_CURRENT_LIST_DIR}/subjects/reuse.c workloads)
target_compile_options(workload_reuse PRIVATE -O1 -g -Wall)
