pmc_program(workload_script_log ${CMAKE_CURRENT_LIST_DIR}/script_log.c workloads)
target_link_libraries(workload_script_log PRIVATE pmc_static pmc_build)
