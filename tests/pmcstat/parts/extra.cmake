# Parts of pmcstat that are tested apart from the program.
set(tools ${PROJECT_SOURCE_DIR}/tools)
foreach(target test_group_spec fuzz_group)
  target_sources(${target} PRIVATE ${tools}/pmcstat/options/group.c)
  target_include_directories(${target} PRIVATE ${tools})
endforeach()
target_sources(test_run_statistics PRIVATE ${tools}/pmcstat/repeat/statistics.c)
target_include_directories(test_run_statistics PRIVATE ${tools})
foreach(part count/count count/lines count/prometheus count/ratio count/summary
    count/table output/fields output/figure output/grid output/message
    totals/check)
  target_sources(test_gaps PRIVATE ${tools}/pmcstat/${part}.c)
endforeach()
target_include_directories(test_gaps PRIVATE ${tools})
