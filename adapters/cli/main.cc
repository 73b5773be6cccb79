#include "adapters/cli/program.h"
#include "core/controllers/builtin.h"

int main(int argc, char** argv) { return reckon::run_program(argc, argv, reckon::builtin_controllers()); }
