#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "reckon/files.h"

namespace reckon {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// "cannot ACTION PATH: reason", from errno. The code is kNotFound or kNoSpace where that fits.
tl::unexpected<Error> system_failure(std::string_view action, std::string_view path);
tl::unexpected<Error> system_failure(std::string_view action, std::string_view path, std::error_code cause);

Result<void> write_all(int fd, std::string_view bytes, std::string_view path);

enum class IfExists : bool { kKeep, kReplace };

// Readable by its owner alone, durable, and whole or absent after a crash.
Result<void> write_file(const std::string& path, std::string_view bytes, IfExists if_exists = IfExists::kReplace);

// With its parents, for its owner alone.
Result<void> make_directories(const std::string& path);

}  // namespace reckon
