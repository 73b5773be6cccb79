#include "controllers/builtin.h"
#include "reckon/program.h"

int main(int argc, char** argv) { return reckon::run_program(argc, argv, reckon::builtin_controllers()); }
