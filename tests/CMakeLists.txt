find_path(cmocka_INCLUDE_DIR cmocka.h)
find_library(cmocka_LIBRARY cmocka)

# Without libFuzzer they are still compiled, so that they can't fall behind.
file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/*.c)
foreach(source ${fuzz_targets})
  cmake_path(GET source STEM name)
  if(EDGEPACK_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE edgepack_engine)
endforeach()

# The first Python that has what the system tests import.
function(has_test_modules result python)
  execute_process(COMMAND ${python} -c "import h5py, networkx, pandas, pytest, scipy, xxhash" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
foreach(candidate /usr/bin/python3 python3)
  set(usable TRUE)
  has_test_modules(usable ${candidate})
  if(usable)
    set(EDGEPACK_PYTHON ${candidate} CACHE STRING "The Python that runs the system tests")
    break()
  endif()
endforeach()

if(NOT cmocka_INCLUDE_DIR OR NOT cmocka_LIBRARY OR NOT EDGEPACK_PYTHON)
  message(STATUS "The tests need cmocka, and Python with h5py, networkx, pandas, pytest, scipy and xxhash; tests/run installs them")
  add_test(NAME missing_test_tools COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

# Every test runs on both back ends. Without a GPU, the CUDA ones end with 77 and show as skipped.
function(add_backend_test name backend)
  add_test(NAME ${name}.${backend} COMMAND ${ARGN})
  set_tests_properties(${name}.${backend} PROPERTIES LABELS ${backend} SKIP_RETURN_CODE 77 TIMEOUT 900
    ENVIRONMENT "EDGEPACK=$<TARGET_FILE:edgepack>;EDGEPACK_MPIEXEC=${MPIEXEC_EXECUTABLE};PYTHONDONTWRITEBYTECODE=1")
endfunction()

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_tests})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_include_directories(${name} SYSTEM PRIVATE ${cmocka_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE edgepack_engine xxhash m ${cmocka_LIBRARY})
  if(source MATCHES "/src/exchange/") # test_exchange.py starts it on several ranks
    continue()
  endif()
  foreach(backend cpu threads cuda)
    add_backend_test(${name} ${backend} ${name} ${backend})
  endforeach()
endforeach()

target_sources(test_codec PRIVATE ${PROJECT_SOURCE_DIR}/io/plugin/filter.c)

file(GLOB system_tests CONFIGURE_DEPENDS system/*/test_*.py)
foreach(source ${system_tests})
  cmake_path(GET source STEM name)
  foreach(backend cpu cuda)
    add_backend_test(${name} ${backend} ${EDGEPACK_PYTHON} -m pytest -q -rs -p no:cacheprovider --backend ${backend} ${source})
  endforeach()
endforeach()

# By far the longest. A fresh build knows no times, and would start it late, to finish alone.
set_tests_properties(test_faults.cpu test_faults.cuda PROPERTIES COST 1000)
