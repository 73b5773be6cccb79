reckon_library(replay)
target_link_libraries(reckon_replay PUBLIC reckon_store PRIVATE
  LibArchive::LibArchive ZLIB::ZLIB BZip2::BZip2 LibLZMA::LibLZMA PkgConfig::libzstd ICU::uc
  absl::strings absl::time ${RECKON_LIBCSV})

# The report's page is bundled with jsdiff, and compiled in.
find_program(RECKON_ESBUILD esbuild REQUIRED)
find_path(RECKON_NODE_MODULES diff/package.json PATHS /usr/share/nodejs REQUIRED)
find_file(RECKON_JSDIFF_COPYRIGHT copyright PATHS /usr/share/doc/node-diff NO_DEFAULT_PATH REQUIRED)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS report/page/*)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/page)
add_custom_command(OUTPUT ${bundle}/assets.cc
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${RECKON_NODE_MODULES} ${RECKON_ESBUILD} main.js page.css --bundle
    --minify-whitespace --target=es2022 --log-level=warning --outdir=${bundle}
  COMMAND ${CMAKE_COMMAND} -DMARKUP=page.html -DBUNDLE=${bundle} -DCOPYRIGHT=${RECKON_JSDIFF_COPYRIGHT}
    -DOUT=${bundle}/assets.cc -P ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/report/page
  DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
target_sources(reckon_replay PRIVATE ${bundle}/assets.cc)
