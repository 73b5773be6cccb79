#include <jemalloc/jemalloc.h>

// jemalloc reads this before main(). It samples nothing until the profiles' port is opened. The log's and the index's
// large buffers come and go, so they are given back at once: kept, they were a third of a small operator's memory.
const char* malloc_conf = "prof:true,prof_active:false,oversize_threshold:131072";
