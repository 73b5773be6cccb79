reckon_library(replay)
target_link_libraries(reckon_replay PUBLIC reckon_store PRIVATE LibArchive::LibArchive)
