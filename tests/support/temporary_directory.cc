#include "tests/support/temporary_directory.h"

#include <cstdlib>
#include <filesystem>

#include "reckon/check.h"

namespace reckon {

TemporaryDirectory::TemporaryDirectory() : path_(std::filesystem::temp_directory_path() / "reckon-test-XXXXXX") {
  RECKON_CHECK(mkdtemp(path_.data()) != nullptr);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace reckon
