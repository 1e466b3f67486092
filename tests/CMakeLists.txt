# Found by name:
#   **/test_NAME.c    a cmocka program, tests/bin/test_NAME
#   **/fuzz_NAME.c    a libFuzzer target, tests/fuzzers/fuzz_NAME
#   support/*.c       helpers for both
#   workloads/NAME.c  a program with known behaviour, tests/workloads/NAME
#   **/extra.cmake    rules for anything else
if(NOT PMC_TOOLS)
  message(FATAL_ERROR "PMC_TESTS needs PMC_TOOLS")
endif()
find_library(PMC_LIB_cmocka cmocka REQUIRED)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(built ${CMAKE_CURRENT_BINARY_DIR})

pmc_sources(sources ${here}/support)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ${here})
target_compile_options(test_support PUBLIC -Wall)
target_compile_definitions(test_support PRIVATE
  PROJECT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC pmc_tools pmc_build
  ${PMC_LIB_cmocka})

# pmc_program(target source directory)
function(pmc_program target source directory)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${target} ${source})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${built}/${directory})
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  pmc_program(${name} ${source} bin)
  target_link_libraries(${name} PRIVATE test_support)
endforeach()

# Without libFuzzer, a target is linked to a main() that replays files.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  pmc_program(${name} ${source} fuzzers)
  target_link_libraries(${name} PRIVATE test_support)
  if(PMC_SANITIZE MATCHES fuzzer)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name} PRIVATE fuzz/replay.c)
  endif()
endforeach()

file(GLOB sources CONFIGURE_DEPENDS workloads/*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  pmc_program(workload_${name} ${source} workloads)
  target_compile_options(workload_${name} PRIVATE -O1 -g -Wall
    -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer)
  target_link_libraries(workload_${name} PRIVATE Threads::Threads)
endforeach()

file(GLOB_RECURSE extras CONFIGURE_DEPENDS extra.cmake)
foreach(extra ${extras})
  include(${extra})
endforeach()

get_directory_property(workloads BUILDSYSTEM_TARGETS)
list(FILTER workloads INCLUDE REGEX "^workload_")
add_custom_target(tools_and_workloads)
add_dependencies(tools_and_workloads pmc_command pmcstat pmccontrol pmcannotate test_support
  ${workloads})

# What runs in the emulated guest.
add_custom_target(guest)
add_dependencies(guest tools_and_workloads)
file(GLOB sources CONFIGURE_DEPENDS guest/test_*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_dependencies(guest ${name})
endforeach()
