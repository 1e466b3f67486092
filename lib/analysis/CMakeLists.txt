# pmc_need(library header package) links a library, or names its package.
# Loading shared libraries takes a quarter of the time of counting a brief
# command, so an archive comes first.
function(pmc_need library header package)
  if(PMC_STATIC_DEPENDENCIES)
    set(archive lib${library}.a)
  endif()
  # The choice is cached under another name for each kind.
  find_library(PMC_LIBRARY_${library}_${archive} NAMES ${archive} ${library})
  set(PMC_LIB_${library} ${PMC_LIBRARY_${library}_${archive}})
  find_path(PMC_INCLUDE_${library} ${header})
  if(NOT PMC_LIB_${library} OR NOT PMC_INCLUDE_${library})
    message(FATAL_ERROR "The tools need lib${library}: install ${package}, "
      "or pass -DPMC_TOOLS=OFF to build libpmc alone")
  endif()
  target_link_libraries(pmc_analysis PUBLIC ${PMC_LIB_${library}})
  target_include_directories(pmc_analysis SYSTEM PUBLIC
    ${PMC_INCLUDE_${library}})
endfunction()

pmc_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
# libipt is packaged for x86 alone. Without it, traces are kept but not decoded.
find_library(PMC_LIB_ipt ipt)
if(PMC_LIB_ipt)
  list(FILTER sources EXCLUDE REGEX "/trace/pt_none\\.c$")
else()
  list(FILTER sources EXCLUDE REGEX "/trace/pt_(config|insn|packets)\\.c$")
endif()
add_library(pmc_analysis STATIC ${sources})
target_link_libraries(pmc_analysis PRIVATE pmc_strict
  PUBLIC pmc_static Threads::Threads m ${CMAKE_DL_LIBS})

pmc_need(dw elfutils/libdw.h libdw-dev)
pmc_need(elf libelf.h libelf-dev)
pmc_need(iberty libiberty/demangle.h libiberty-dev)
pmc_need(zstd zstd.h libzstd-dev)
pmc_need(deflate libdeflate.h libdeflate-dev)
pmc_need(z zlib.h zlib1g-dev)
pmc_need(lzma lzma.h liblzma-dev)
pmc_need(jansson jansson.h libjansson-dev)
pmc_need(traceevent traceevent/event-parse.h libtraceevent-dev)
pmc_need(ncursesw curses.h libncurses-dev)
pmc_need(tinfo term.h libncurses-dev)

if(PMC_LIB_ipt)
  pmc_need(ipt intel-pt.h libipt-dev)
  target_compile_definitions(pmc_analysis PUBLIC HAVE_LIBIPT)
endif()

include(format/assets.cmake)
