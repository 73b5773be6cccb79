reckon_library(store)
target_link_libraries(reckon_store PUBLIC reckon_core)
