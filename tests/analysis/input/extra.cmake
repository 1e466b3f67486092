target_compile_definitions(test_input PRIVATE CORPUS="${here}/fuzz/corpus")
