// Runs every target on its seeds and past findings, with any compiler.
#include <fmt/core.h>

#include <filesystem>

#include "store/io/files.h"
#include "tests/fuzz/targets.h"

int main(int count, char** arguments) try {
  using namespace reckon::fuzz;
  constexpr std::pair<const char*, void (*)(std::string_view)> kTargets[] = {{"cron", cron},
                                                                             {"framing", framing},
                                                                             {"importers", importers},
                                                                             {"quantities", quantities},
                                                                             {"records", records},
                                                                             {"versions", versions},
                                                                             {"yaml", yaml}};
  if (count != 2) throw std::invalid_argument("usage: fuzz_tests INPUTS");
  for (const auto& [name, target] : kTargets) {
    for (const auto& file : std::filesystem::directory_iterator(std::filesystem::path(arguments[1]) / name)) {
      fmt::print(stderr, "{}\n", file.path().string());
      target(reckon::read_file(file.path()).value());
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
