# Compiler settings for everything below this project's directory.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-ffunction-sections -fdata-sections)
find_package(Threads REQUIRED)

# What the project's own programs are compiled with. Test workloads, whose
# stacks and counts must be known, stay clear of it.
add_library(pmc_build INTERFACE)
target_include_directories(pmc_build INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
target_compile_definitions(pmc_build INTERFACE
  LIBPMC_RELEASE="${PROJECT_VERSION}")
target_link_options(pmc_build INTERFACE LINKER:--gc-sections LINKER:--as-needed)
if(PMC_SANITIZE)
  target_compile_options(pmc_build INTERFACE -fsanitize=${PMC_SANITIZE}
    -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(pmc_build INTERFACE -fsanitize=${PMC_SANITIZE})
endif()

# The type checks, for source but not tests.
add_library(pmc_strict INTERFACE)
target_link_libraries(pmc_strict INTERFACE pmc_build)
target_compile_options(pmc_strict INTERFACE -Wall -Wextra -Wconversion -Wshadow
  -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wvla
  $<$<BOOL:${PMC_WERROR}>:-Werror>)

# Sets `variable' to every C file in and below the directories given.
function(pmc_sources variable)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()
