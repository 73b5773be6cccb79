#include "controller.h"

int main(int argc, char** argv) {
  const reckon::Controller controllers[] = {controller()};
  return reckon::run_program(argc, argv, controllers);
}
