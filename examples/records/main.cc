#include "records.h"

int main(int argc, char** argv) {
  const reckon::Controller controllers[] = {records::controller()};
  return reckon::run_program(argc, argv, controllers);
}
