reckon_library(replay)
target_link_libraries(reckon_replay PUBLIC reckon_store PRIVATE
  LibArchive::LibArchive ZLIB::ZLIB BZip2::BZip2 LibLZMA::LibLZMA PkgConfig::libzstd ICU::uc
  absl::strings absl::time ${RECKON_LIBCSV})

# The report's page is compiled in.
foreach(part html css js)
  file(READ report/page.${part} report_${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.${part})
endforeach()
configure_file(report/assets.h.in generated/replay/report/assets.h @ONLY)
set_property(SOURCE report/report.cc PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
