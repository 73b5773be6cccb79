set(CAPNPC_SRC_PREFIX ${PROJECT_SOURCE_DIR})
set(CAPNPC_OUTPUT_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${CAPNPC_OUTPUT_DIR})
file(GLOB schemas CONFIGURE_DEPENDS *.capnp)
capnp_generate_cpp(sources headers ${schemas})

add_library(reckon_schemas STATIC ${sources})
target_include_directories(reckon_schemas SYSTEM PUBLIC $<BUILD_INTERFACE:${CAPNPC_OUTPUT_DIR}>)
target_link_libraries(reckon_schemas PUBLIC CapnProto::capnp)
set_target_properties(reckon_schemas PROPERTIES CXX_STANDARD 17)  # Clang refuses Cap'n Proto 0.9 as C++20.
