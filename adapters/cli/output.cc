#include "adapters/cli/output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "adapters/cli/progress.h"
#include "reckon/json.h"
#include "reckon/text.h"
#include "reckon/yaml.h"
#include "store/io/files.h"

namespace reckon {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets the environment.
  return value == nullptr ? "" : value;
}

}  // namespace

void print(std::string_view text) {
  reading_progress().clear();
  // A failure sticks to the stream, and is reported once at the end.
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
}

Palette output_palette() {
  return {isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb"};
}

bool print_structured(const Arguments& arguments, const Value& value) {
  const std::string form = arguments.text(kOutputFlag.name);
  if (form != "json" && form != "yaml") return false;
  print(form == "json" ? to_pretty_json(value) : to_yaml(value));
  return true;
}

void remark(std::string_view text) {
  reading_progress().clear();
  fmt::print(stderr, "{}: {}\n", program_name(), printable(text));
}

Result<void> check_replaceable(const std::string& path, std::string_view result,
                               FunctionRef<bool(std::string_view head)> is_one) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return {};
  if (S_ISREG(status.st_mode)) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 1024> head{};
    const ssize_t count = file ? read(file.get(), head.data(), head.size()) : -1;
    if (count < 0) return system_failure("read", path);
    if (count == 0 || is_one({head.data(), static_cast<size_t>(count)})) return {};
  }
  return fail(fmt::format("{} exists and is not {}, so it is left alone", path, result), "name a new file");
}

}  // namespace reckon
