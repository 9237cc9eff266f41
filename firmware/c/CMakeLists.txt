# Builds and installs the libraries, and the files by which other projects find them. It needs
# neither Fortran nor MPI, since those layers are installed as source.

cmake_minimum_required(VERSION 3.18...3.25)

file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(exacta VERSION ${version} LANGUAGES C)

if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" OR CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "This installs only natively, on Linux and other ELF systems. "
        "Elsewhere, `cargo build --release` in ${PROJECT_SOURCE_DIR} builds the static library.")
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

find_program(CARGO cargo REQUIRED)
find_program(RUSTC rustc REQUIRED)
execute_process(COMMAND "${RUSTC}" --print host-tuple WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    OUTPUT_VARIABLE host OUTPUT_STRIP_TRAILING_WHITESPACE)
set(EXACTA_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
set(archive "${EXACTA_CARGO_TARGET_DIR}/${host}/release/libexacta.a")
# Rust's standard library calls these.
set(system_libraries -lpthread -ldl -lm)

add_custom_target(archive
    COMMAND "${CARGO}" build --locked --release --target ${host}
        --target-dir "${EXACTA_CARGO_TARGET_DIR}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" BYPRODUCTS "${archive}" USES_TERMINAL VERBATIM)

# The shared library is linked from the static one, so the Rust code is compiled only once. CMake
# wants a source for it all the same.
file(CONFIGURE OUTPUT header.c CONTENT "#include <exacta.h>\n")
add_library(exacta SHARED "${PROJECT_BINARY_DIR}/header.c")
add_dependencies(exacta archive)
set(exports "${PROJECT_SOURCE_DIR}/package/exports.map")
target_include_directories(exacta PRIVATE include)
target_link_libraries(exacta PRIVATE
    -Wl,--whole-archive "${archive}" -Wl,--no-whole-archive ${system_libraries})
target_link_options(exacta PRIVATE
    "LINKER:--version-script=${exports}" LINKER:--gc-sections LINKER:--no-undefined)
# Every release keeps the promises of those before it, so the soname does not follow the version.
set(soname_version 0)
set_target_properties(exacta PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${soname_version} LINK_DEPENDS "${exports}")

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/exacta")
set(fortran_dir "${CMAKE_INSTALL_DATADIR}/exacta")
configure_package_config_file(package/exacta-config.cmake.in exacta-config.cmake
    INSTALL_DESTINATION "${package_dir}"
    PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR fortran_dir)
write_basic_package_version_file(exacta-config-version.cmake COMPATIBILITY AnyNewerVersion)

# The pkg-config file gives each path from its own folder, so that a prefix can be moved.
foreach(dir INCLUDEDIR DATADIR)
    file(RELATIVE_PATH relative_${dir}
        "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_${dir}}")
    string(REPLACE " " "\\ " relative_${dir} "${relative_${dir}}")
endforeach()
list(JOIN system_libraries " " system_flags)
configure_file(package/exacta.pc.in exacta.pc @ONLY)

install(TARGETS exacta)
install(FILES "${archive}" TYPE LIB)
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY fortran/ DESTINATION "${fortran_dir}")
install(FILES "${PROJECT_BINARY_DIR}/exacta.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${PROJECT_BINARY_DIR}/exacta-config.cmake"
    "${PROJECT_BINARY_DIR}/exacta-config-version.cmake" DESTINATION "${package_dir}")
install(FILES ../../LICENSE-APACHE ../../LICENSE-MIT TYPE DOC)
