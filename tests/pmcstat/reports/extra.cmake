pmc_program(workload_script_log ${CMAKE_CURRENT_LIST_DIR}/script_log.c workloads)
target_link_libraries(workload_script_log PRIVATE pmc_static pmc_build)

pmc_program(workload_large_log ${CMAKE_CURRENT_LIST_DIR}/large_log.c workloads)
target_link_libraries(workload_large_log PRIVATE pmc_static pmc_build)

pmc_program(workload_judge_noise ${CMAKE_CURRENT_LIST_DIR}/judge_noise.c workloads)
target_link_libraries(workload_judge_noise PRIVATE pmc_analysis pmc_build)
