find_package(Python3 REQUIRED COMPONENTS Interpreter)

papillon_register_test(layout ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_layout.py)
set_tests_properties(layout PROPERTIES LABELS unsanitized)
