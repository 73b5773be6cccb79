# find_package(reckon) gives the target reckon::reckon.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/reckonTargets.cmake)
