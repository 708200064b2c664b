cmake_minimum_required(VERSION 3.16)
project(gr-paralimr LANGUAGES NONE)

# There is nothing to compile, so GNU Radio's development files are not needed: only its Python.
if(NOT PYTHON_EXECUTABLE)
    find_program(path_python NAMES python3 python)
    foreach(candidate "${path_python}" /usr/bin/python3)
        execute_process(COMMAND "${candidate}" -c "import gnuradio.gr"
            RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
        if(NOT failed)
            set(PYTHON_EXECUTABLE "${candidate}" CACHE FILEPATH "The Python that has GNU Radio")
            break()
        endif()
    endforeach()
endif()
if(NOT PYTHON_EXECUTABLE)
    message(FATAL_ERROR "No Python with GNU Radio was found; set -DPYTHON_EXECUTABLE.")
endif()

if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT AND DEFINED ENV{CONDA_PREFIX})
    set(CMAKE_INSTALL_PREFIX "$ENV{CONDA_PREFIX}" CACHE PATH "Install prefix" FORCE)
endif()

execute_process(
    COMMAND "${PYTHON_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/cmake/probe.py" "${CMAKE_INSTALL_PREFIX}"
    OUTPUT_VARIABLE probe OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
if(failed)
    message(FATAL_ERROR "${PYTHON_EXECUTABLE} does not run.")
endif()
list(GET probe 0 default_python_dir)
list(GET probe 1 missing_packages)
if(NOT GR_PYTHON_DIR)
    set(GR_PYTHON_DIR "${default_python_dir}")
endif()
if(NOT missing_packages STREQUAL "none")
    message(WARNING "Python packages are missing. Install them with:\n"
        "  ${PYTHON_EXECUTABLE} -m pip install ${missing_packages}")
endif()
message(STATUS "Python modules go to ${GR_PYTHON_DIR}, under ${CMAKE_INSTALL_PREFIX}")

install(
    DIRECTORY gr-paralimr/gnuradio gr-paralimr/paralimr gr-paralimr/paralimr_cli
        python_training/paralimr_training
    DESTINATION "${GR_PYTHON_DIR}" PATTERN __pycache__ EXCLUDE)
install(DIRECTORY grc/ DESTINATION share/gnuradio/grc/blocks)
install(DIRECTORY examples/ DESTINATION share/gnuradio/examples/paralimr
    PATTERN __pycache__ EXCLUDE)
configure_file(cmake/paralimr.in paralimr @ONLY)
install(PROGRAMS "${PROJECT_BINARY_DIR}/paralimr" DESTINATION bin)

add_custom_target(uninstall COMMAND "${CMAKE_COMMAND}" -P "${PROJECT_SOURCE_DIR}/cmake/uninstall.cmake")

enable_testing()
add_test(NAME demo COMMAND "${PYTHON_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/examples/demo.py")
set_tests_properties(demo PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/gr-paralimr:$ENV{PYTHONPATH}")
