# find_package(pmc) gives the targets pmc::pmc and pmc::pmc_static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/pmcTargets.cmake)
