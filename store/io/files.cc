#include "store/io/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace reckon {
namespace {

std::string parent_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash + 1);
}

Result<void> publish(const Descriptor& file, const std::string& temporary, const std::string& path,
                     IfExists if_exists) {
  if (fsync(file.get()) != 0) return system_failure("sync", path);
  const bool placed = if_exists == IfExists::kReplace ? rename(temporary.c_str(), path.c_str()) == 0
                                                      : link(temporary.c_str(), path.c_str()) == 0 || errno == EEXIST;
  if (!placed) return system_failure("write", path);
  const Descriptor parent(open(parent_of(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (parent && fsync(parent.get()) != 0) return system_failure("sync the folder of", path);
  return {};
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

tl::unexpected<Error> system_failure(std::string_view action, std::string_view path) {
  return system_failure(action, path, {errno, std::generic_category()});
}

tl::unexpected<Error> system_failure(std::string_view action, std::string_view path, std::error_code cause) {
  const int number = cause.value();
  ErrorCode code = number == ENOENT ? ErrorCode::kNotFound : ErrorCode::kFailed;
  if (number == ENOSPC || number == EDQUOT) code = ErrorCode::kNoSpace;
  return fail(Error{fmt::format("cannot {} {}: {}", action, path, cause.message()), code, {}, std::errc(number)});
}

Result<std::string> read_file(const std::string& path, size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return system_failure("read", path);
  std::string bytes;
  std::array<char, 16384> buffer{};
  for (;;) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) return system_failure("read", path);
    if (count > 0) bytes.append(buffer.data(), count);
    if (bytes.size() > limit)
      return fail(fmt::format("cannot read {}: it is larger than {} bytes", path, limit),
                  "check that it is the right file");
  }
}

Result<void> write_all(int fd, std::string_view bytes, std::string_view path) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return system_failure("write", path);
    if (count > 0) bytes.remove_prefix(count);
  }
  return {};
}

Result<void> write_file(const std::string& path, std::string_view bytes, IfExists if_exists) {
  std::string temporary = path + ".tmpXXXXXX";
  const Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) return system_failure("write", path);
  Result<void> written = write_all(file.get(), bytes, path);
  if (written) written = publish(file, temporary, path, if_exists);
  unlink(temporary.c_str());
  return written;
}

Result<void> make_directories(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string folder = path.substr(0, end);
    struct stat status{};
    if (stat(folder.c_str(), &status) != 0 && mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
      return system_failure("create the folder", folder);
    }
  }
  return {};
}

}  // namespace reckon
