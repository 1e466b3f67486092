# One program with known call paths, built in each way that changes unwinding.
set(subjects ${CMAKE_CURRENT_LIST_DIR}/subjects)
set(no_tables -fno-asynchronous-unwind-tables -fno-unwind-tables)

function(pmc_paths name)
  cmake_parse_arguments(arg "" "" "COMPILE;LINK" ${ARGN})
  add_executable(workload_${name} ${subjects}/paths.c)
  set_target_properties(workload_${name} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${built}/workloads)
  target_compile_options(workload_${name} PRIVATE -O2 -g -Wall -fno-builtin
    -fomit-frame-pointer ${arg_COMPILE})
  target_link_options(workload_${name} PRIVATE LINKER:--build-id ${arg_LINK})
  target_link_libraries(workload_${name} PRIVATE Threads::Threads
    ${CMAKE_DL_LIBS})
endfunction()

pmc_paths(paths)
pmc_paths(paths-fixed COMPILE -fno-pie LINK -no-pie)
pmc_paths(paths-static COMPILE -DSTATIC LINK -static)
pmc_paths(paths-debug COMPILE ${no_tables})
pmc_paths(paths-fp COMPILE -g0 ${no_tables} -fno-omit-frame-pointer
  -mno-omit-leaf-frame-pointer -DFRAMED)
pmc_paths(paths-framed COMPILE -fno-omit-frame-pointer
  -mno-omit-leaf-frame-pointer -DFRAMED)

foreach(plugin first:16 second:96)
  string(REPLACE : ";" plugin ${plugin})
  list(GET plugin 0 name)
  list(GET plugin 1 room)
  add_library(workload_${name} MODULE ${subjects}/plugin.c)
  set_target_properties(workload_${name} PROPERTIES OUTPUT_NAME plugin-${name}
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${built}/workloads)
  target_compile_options(workload_${name} PRIVATE -O2 -fomit-frame-pointer
    -DNAME=${name} -DROOM=${room})
endforeach()

target_compile_definitions(test_unwind PRIVATE
  UNWIND_CORPUS="${PROJECT_SOURCE_DIR}/tests/fuzz/corpus/unwind")
add_dependencies(test_machine workload_paths-fixed workload_first)
add_dependencies(test_symbolize_stage workload_first workload_second)
