#include "greeter.h"

int main(int argc, char** argv) {
  const reckon::Controller controllers[] = {greeter()};
  return reckon::run_program(argc, argv, controllers);
}
