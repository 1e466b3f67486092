pmc_program(workload_marked ${CMAKE_CURRENT_LIST_DIR}/subjects/marked.c workloads)
target_compile_definitions(workload_marked PRIVATE _GNU_SOURCE)
target_link_libraries(workload_marked PRIVATE pmc_static pmc_build
  Threads::Threads)
