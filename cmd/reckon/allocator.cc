#include <jemalloc/jemalloc.h>

// jemalloc reads this before main(). It samples nothing until the profiles' port is opened.
const char* malloc_conf = "prof:true,prof_active:false";
